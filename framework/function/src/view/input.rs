//! The read-only view of an input.

use std::marker::PhantomData;
use std::ops::{Index, Range};

use super::pane::Pane;
use super::stray;
use crate::abi::Window;
use crate::{Boundary, Element, Leading, Point};

/// An input array with elements `T` and `N` axes, as far as this tile's footprint goes.
///
/// Read one cell with `x[i]` or `a[[i, j]]`, and a run of cells with [`slice`](Self::slice) or
/// [`row`](Self::row). Indices count from the corner of the whole array, not of the tile. Reading
/// outside the footprint panics.
#[derive(Clone, Copy)]
pub struct In<'a, T, const N: usize> {
    /// The first of `windows`, where most reads land.
    first: Pane<T, N>,
    windows: &'a [Window],
    /// Whether the footprint is known, at compile time, to be a single box. A read that misses
    /// `first` can then only panic, and that leaves a loop simple enough to use vectors.
    one_box: bool,
    shape: [usize; N],
    boundary: Boundary,
    name: &'static str,
    cells: PhantomData<&'a [T]>,
}

impl<'a, T: Element, const N: usize> In<'a, T, N> {
    /// # Safety
    /// Each window must describe values of `T` that nobody changes during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn new(
        name: &'static str,
        shape: [usize; N],
        windows: &'a [Window],
        boundary: Boundary,
        one_box: bool,
    ) -> Self {
        let first = Pane::new(windows.first().unwrap_or(&Window::EMPTY));
        Self { first, windows, one_box, shape, boundary, name, cells: PhantomData }
    }

    /// The shape of the whole array.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The cell at an index that may lie past an edge, by the footprint's [`Boundary`] rule.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, index: [isize; N]) -> T {
        self.run(self.inside(index), 1)[0]
    }

    /// Copies the cells of one row, from `first` on, until `into` is full. Like [`at`](Self::at),
    /// and unlike [`row`](Self::row), it may cross edges and the seams between boxes.
    #[track_caller]
    pub fn copy_row(&self, mut first: [isize; N], mut into: &mut [T]) {
        while !into.is_empty() {
            let cell = self.inside(first);
            let holder = self.panes().find(|pane| pane.find(cell, 1).is_some());
            let len = match holder {
                _ if self.boundary == Boundary::Clamp && first[N - 1] < 0 => 1,
                Some(pane) => into.len().min(pane.region().end[N - 1] - cell[N - 1]),
                None => 1,
            };
            let (done, rest) = into.split_at_mut(len);
            done.copy_from_slice(self.run(cell, len));
            into = rest;
            first[N - 1] += len as isize;
        }
    }

    /// Some columns of one row: `a.row(i, 0..k)`, or `a.row([i, j], 0..k)` with three axes. They
    /// must lie in one box of the footprint.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, row: impl Leading<N>, columns: Range<usize>) -> &'a [T] {
        self.run(row.cell(columns.start), stray::length(&columns))
    }

    /// Applies the boundary rule. An index that it leaves outside fails the bounds check later.
    #[inline(always)]
    fn inside(&self, index: [isize; N]) -> [usize; N] {
        let apply = |a: usize| self.boundary.apply(index[a], self.shape[a]);
        std::array::from_fn(|axis| apply(axis).unwrap_or(index[axis] as usize))
    }

    #[inline(always)]
    fn panes(&self) -> impl Iterator<Item = Pane<T, N>> + use<'a, T, N> {
        self.windows.iter().map(Pane::new)
    }

    #[inline(always)]
    #[track_caller]
    fn run(&self, cell: [usize; N], len: usize) -> &'a [T] {
        if len == 0 {
            return &[];
        }
        let found = match self.first.find(cell, len) {
            None if !self.one_box => search(self.windows, cell, len),
            found => found,
        };
        let Some(first) = found else {
            stray::input(self.name, &{ cell }, len, &{ self.shape }, self.windows)
        };
        // SAFETY: `find` checked that a window holds these cells, and `new` vouches for windows.
        unsafe { std::slice::from_raw_parts(first, len) }
    }
}

#[inline(never)]
fn search<T, const N: usize>(windows: &[Window], cell: [usize; N], len: usize) -> Option<*mut T> {
    windows.iter().find_map(|window| Pane::new(window).find(cell, len))
}

impl<'a, T: Element> In<'a, T, 1> {
    /// The length of the whole array.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape[0]
    }

    /// Whether the whole array is empty.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A run of cells, which must lie in one box of the footprint.
    #[inline(always)]
    #[track_caller]
    pub fn slice(&self, range: Range<usize>) -> &'a [T] {
        self.run([range.start], stray::length(&range))
    }
}

impl<T: Element, const N: usize, P: Point<N>> Index<P> for In<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: P) -> &T {
        &self.run(index.axes(), 1)[0]
    }
}
