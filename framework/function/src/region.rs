//! Boxes and indices, in the coordinates of a whole array.

use std::fmt;
use std::ops::Range;

use crate::abi::{self, Block};

/// A box of cells in an array of rank `N`. A tile is one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Region<const N: usize> {
    /// The first index on each axis.
    pub start: [usize; N],
    /// One past the last index on each axis.
    pub end: [usize; N],
}

impl<const N: usize> Region<N> {
    /// The box with the given range on each axis.
    #[inline]
    pub fn new(axes: [Range<usize>; N]) -> Self {
        Self { start: axes.clone().map(|axis| axis.start), end: axes.map(|axis| axis.end) }
    }

    /// The indices on one axis.
    #[inline]
    pub fn axis(&self, axis: usize) -> Range<usize> {
        self.start[axis]..self.end[axis]
    }

    /// The extent on each axis.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        std::array::from_fn(|axis| self.axis(axis).len())
    }

    /// The number of cells.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether it holds no cell.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first cell of each row, in row-major order.
    #[inline(always)]
    pub(crate) fn row_starts(self) -> impl Iterator<Item = [usize; N]> {
        let rows = if self.is_empty() { 0 } else { self.shape()[..N - 1].iter().product() };
        let mut next = self.start;
        (0..rows).map(move |_| {
            let row = next;
            for axis in (0..N - 1).rev() {
                next[axis] += 1;
                if next[axis] < self.end[axis] {
                    break;
                }
                next[axis] = self.start[axis];
            }
            row
        })
    }

    #[inline]
    pub(crate) fn from_block(block: &Block) -> Self {
        Self { start: leading(&block.start), end: leading(&block.end) }
    }

    #[inline]
    pub(crate) fn block(&self) -> Block {
        Block { start: abi::pad(&self.start, 0), end: abi::pad(&self.end, 1) }
    }
}

impl Region<1> {
    /// The indices.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.axis(0)
    }
}

impl Region<2> {
    /// The indices of the rows.
    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.axis(0)
    }

    /// The indices of the columns.
    #[inline]
    pub fn columns(&self) -> Range<usize> {
        self.axis(1)
    }
}

impl<const N: usize> From<[Range<usize>; N]> for Region<N> {
    fn from(axes: [Range<usize>; N]) -> Self {
        Self::new(axes)
    }
}

impl From<Range<usize>> for Region<1> {
    fn from(range: Range<usize>) -> Self {
        Self::new([range])
    }
}

impl<const N: usize> fmt::Debug for Region<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.block().describe(N))
    }
}

/// The index of a cell: `i` in one dimension, and `[i, j]` and so on in more.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index of an array with {N} axes",
    note = "write `x[i]` for one axis and `a[[i, j]]` for two, where each index is a `usize`",
    note = "for a run of cells, write `x.slice(range)` or `a.row(i, columns)`"
)]
pub trait Point<const N: usize>: Copy {
    /// The index on each axis.
    fn axes(self) -> [usize; N];
}

impl Point<1> for usize {
    #[inline]
    fn axes(self) -> [usize; 1] {
        [self]
    }
}

impl<const N: usize> Point<N> for [usize; N] {
    #[inline]
    fn axes(self) -> [usize; N] {
        self
    }
}

/// The index of a row: all of a cell's index but the last axis.
pub trait Leading<const N: usize>: Copy {
    /// The cell of this row that lies in the given column.
    fn cell(self, column: usize) -> [usize; N];
}

macro_rules! leading {
    ($($rank:literal: $row:ty, $pattern:pat => [$($axis:ident),+];)+) => {$(
        impl Leading<$rank> for $row {
            #[inline]
            fn cell(self, column: usize) -> [usize; $rank] {
                let $pattern = self;
                [$($axis,)+ column]
            }
        }
    )+};
}

leading! {
    2: usize, i => [i];
    3: [usize; 2], [i, j] => [i, j];
    4: [usize; 3], [i, j, k] => [i, j, k];
}

/// Undoes [`abi::pad`].
#[inline]
pub(crate) fn leading<T: Copy, const N: usize>(padded: &[T; abi::MAX_RANK]) -> [T; N] {
    std::array::from_fn(|axis| padded[axis])
}
