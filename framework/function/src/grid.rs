//! How a function asks for its outputs to be cut.

use std::ops::RangeFull;

use crate::abi;

/// How one axis is cut, in `#[tile]` or `#[grain]`.
///
/// A length gives even pieces, `..` leaves the axis whole, and a list gives uneven pieces.
#[derive(Clone, Debug)]
pub enum Cuts {
    /// Pieces of this length. The last may be shorter.
    Every(usize),
    /// Pieces between these bounds, which rise from 0 to the extent of the axis.
    At(Vec<usize>),
}

impl Cuts {
    /// No cut at all.
    pub const WHOLE: Self = Self::Every(usize::MAX);

    pub(crate) fn lend(&self) -> abi::Cuts {
        match self {
            &Self::Every(step) => abi::Cuts { step, at: std::ptr::null(), count: 0 },
            Self::At(bounds) => abi::Cuts { step: 0, at: bounds.as_ptr(), count: bounds.len() },
        }
    }
}

impl From<usize> for Cuts {
    fn from(length: usize) -> Self {
        Self::Every(length)
    }
}

impl From<RangeFull> for Cuts {
    fn from(_: RangeFull) -> Self {
        Self::WHOLE
    }
}

impl From<Vec<usize>> for Cuts {
    fn from(bounds: Vec<usize>) -> Self {
        Self::At(bounds)
    }
}

impl From<&[usize]> for Cuts {
    fn from(bounds: &[usize]) -> Self {
        Self::At(bounds.to_vec())
    }
}
