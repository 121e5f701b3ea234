//! Size classes: calls that are alike enough to share one choice.

use std::fmt;

use crate::abi::{self, MAX_RANK};
use crate::{Argument, Array, Values};

/// The sizes of a call's arguments, roughly, and where its arrays lie.
///
/// Each axis of an array is rounded up to a power of 2. A whole-number scalar may be a count of
/// steps, but may as well be a seed, so it is rounded up to a power of 16. So is a list's length.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SizeClass(Vec<Size>);

/// Each size is held as its logarithm to the base 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Size {
    Array { axes: [u8; MAX_RANK], rank: u8, is_away: bool },
    Count(u8),
    Float,
}

impl SizeClass {
    /// The class of a call with these arguments.
    pub fn of(arguments: &[Argument]) -> Self {
        let size = |argument: &Argument| match argument {
            Argument::Array(array) => Size::Array {
                axes: abi::pad(&array.shape(), 1).map(|extent| logarithm(extent as u64)),
                rank: array.shape().rank() as u8,
                is_away: is_away(array),
            },
            Argument::Values(values) => {
                count(values).map_or(Size::Float, |n| Size::Count(logarithm(n).next_multiple_of(4)))
            }
        };
        Self(arguments.iter().map(size).collect())
    }
}

/// Whether an array counts as lying on the accelerator: it does if a kernel writes any of it.
pub(super) fn is_away(array: &Array) -> bool {
    array.parts.list.iter().any(|part| part.storage.home.is_some())
}

/// A list's length, or a whole number's bits.
fn count(values: &Values) -> Option<u64> {
    match (values.len(), values.element().kind, values.bytes()) {
        (1, b'f', _) => None,
        (1, _, &[byte]) => Some(byte.into()),
        (1, _, &[a, b]) => Some(u16::from_ne_bytes([a, b]).into()),
        (1, _, &[a, b, c, d]) => Some(u32::from_ne_bytes([a, b, c, d]).into()),
        (1, _, bytes) => Some(bytemuck::pod_read_unaligned(&bytes[..8])),
        (len, ..) => Some(len as u64),
    }
}

/// Rounded up.
fn logarithm(n: u64) -> u8 {
    (u64::BITS - n.saturating_sub(1).leading_zeros()) as u8
}

/// Written as `(16, _, [128, 64] on the accelerator)`, with the largest sizes of the class.
impl fmt::Display for SizeClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |size: &Size| match *size {
            Size::Array { axes, rank, is_away } => {
                let place = if is_away { " on the accelerator" } else { "" };
                format!("{:?}{place}", &axes.map(|bits| 1_u64 << bits)[..rank.into()])
            }
            Size::Count(bits) => (1_u128 << bits).to_string(),
            Size::Float => "_".into(),
        };
        write!(f, "({})", Vec::from_iter(self.0.iter().map(describe)).join(", "))
    }
}
