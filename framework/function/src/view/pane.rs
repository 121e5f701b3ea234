//! One box of an array in memory, and the bounds check that all views rely on.

use crate::abi::Window;
use crate::region::{Region, leading};

/// A [`Window`] whose element type and rank are known.
#[derive(Clone, Copy)]
pub(super) struct Pane<T, const N: usize> {
    data: *mut T,
    start: [usize; N],
    shape: [usize; N],
    strides: [usize; N],
}

impl<T, const N: usize> Pane<T, N> {
    #[inline]
    pub fn new(window: &Window) -> Self {
        Self {
            data: window.data.cast(),
            start: leading(&window.block.start),
            shape: leading(&window.block.shape()),
            strides: leading(&window.strides),
        }
    }

    #[inline]
    pub fn region(&self) -> Region<N> {
        Region { start: self.start, end: std::array::from_fn(|a| self.start[a] + self.shape[a]) }
    }

    /// The address of `cell`, if this pane holds it and the `len - 1` cells after it in its row.
    #[inline(always)]
    pub fn find(&self, cell: [usize; N], len: usize) -> Option<*mut T> {
        let mut offset = 0;
        for (axis, index) in cell.into_iter().enumerate() {
            // An index before the start wraps round to a huge one, so one test serves both ends.
            let local = index.wrapping_sub(self.start[axis]);
            if local >= self.shape[axis] {
                return None;
            }
            if axis < N - 1 {
                offset += local * self.strides[axis];
            } else if len <= self.shape[axis] - local {
                offset += local;
            } else {
                return None;
            }
        }
        Some(self.data.wrapping_add(offset))
    }
}
