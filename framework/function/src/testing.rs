//! Arrays for unit tests, which call a function directly on one tile.
//!
//! ```
//! use thalweg_function::prelude::*;
//! use thalweg_function::testing::Cells;
//!
//! #[function]
//! fn negate(x: In<i32, 1>, mut result: Out<i32, 1>) -> Status {
//!     result.fill(|i| -x[i]);
//!     Ok(())
//! }
//!
//! let x = Cells::new([4], [1, 2, 3, 4]);
//! let mut result = Cells::filled([4], 0);
//! negate(x.input(), result.tile(1..3)).unwrap();
//! assert_eq!(result.values(), [0, -2, -3, 0]);
//! ```

use std::cell::RefCell;
use std::ffi::c_void;

use crate::abi::{self, Block, Window};
use crate::{Boundary, Element, Footprint, In, Out, Region, Scratch};

/// An array in the test's own memory.
pub struct Cells<T, const N: usize> {
    shape: [usize; N],
    values: Vec<T>,
    /// Windows on `values`, which is never resized.
    footprint: Vec<Window>,
    boundary: Boundary,
}

impl<T: Element, const N: usize> Cells<T, N> {
    /// An array of the given values, in row-major order.
    #[track_caller]
    pub fn new(shape: [usize; N], values: impl IntoIterator<Item = T>) -> Self {
        let values = Vec::from_iter(values);
        assert_eq!(values.len(), shape.iter().product(), "the values do not fill {shape:?}");
        let cells = Self { shape, values, footprint: Vec::new(), boundary: Boundary::Stop };
        cells.footprint([..; N])
    }

    /// An array with one value everywhere.
    pub fn filled(shape: [usize; N], value: T) -> Self {
        Self::new(shape, std::iter::repeat_n(value, shape.iter().product()))
    }

    /// Lets [`input`](Self::input) see only this footprint, with its boundary rule.
    pub fn footprint(mut self, footprint: impl Into<Footprint<N>>) -> Self {
        let (footprint, whole) = (footprint.into(), self.window());
        self.boundary = footprint.boundary;
        self.footprint.clear();
        for reach in &footprint.boxes {
            let add = |block| self.footprint.push(whole.narrowed(block, size_of::<T>()));
            self.boundary.resolve(reach, whole.block.end, add);
        }
        self
    }

    /// The array as an input.
    pub fn input(&self) -> In<'_, T, N> {
        // SAFETY: the windows lie in `values`, which stays borrowed.
        unsafe { In::new("input", self.shape, &self.footprint, self.boundary, false) }
    }

    /// One tile of the array as an output.
    #[track_caller]
    pub fn tile(&mut self, tile: impl Into<Region<N>>) -> Out<'_, T, N> {
        let (tile, whole) = (tile.into(), self.window());
        let inside = whole.block.overlap(&tile.block()) == Some(tile.block());
        assert!(inside, "{tile:?} is not a tile of an array of the shape {:?}", self.shape);
        // SAFETY: the tile was just seen to lie in `values`, which stays borrowed.
        unsafe { Out::new("output", self.shape, &whole.narrowed(tile.block(), size_of::<T>())) }
    }

    /// The values, in row-major order.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    fn window(&mut self) -> Window {
        Window::packed(Block::whole(abi::pad(&self.shape, 1)), self.values.as_mut_ptr().cast())
    }
}

/// Owns the memory behind a [`Scratch`]: pass `Arena::default().scratch()` to the function.
///
/// The memory starts out as NaN or all ones, so that reading before writing shows.
#[derive(Default)]
pub struct Arena(RefCell<Vec<Vec<u8>>>);

impl Arena {
    /// Scratch space that lasts as long as this arena.
    pub fn scratch(&self) -> Scratch<'_> {
        unsafe extern "C" fn lend(arena: *mut c_void, bytes: usize) -> *mut u8 {
            let mut memory = vec![0xff_u8; bytes + abi::ALIGNMENT];
            let start = memory.as_mut_ptr();
            // SAFETY: `scratch` passes a live arena.
            unsafe { &*arena.cast::<Arena>() }.0.borrow_mut().push(memory);
            start.wrapping_add(start.align_offset(abi::ALIGNMENT))
        }
        // SAFETY: `lend` gives out fresh, aligned memory, and the arena keeps it.
        unsafe { Scratch::new(std::ptr::from_ref(self).cast_mut().cast(), lend) }
    }
}
