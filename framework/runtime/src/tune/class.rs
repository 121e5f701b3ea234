//! Classes of input: calls that are alike enough to share one setting.

use std::fmt;

use crate::abi::Type;
use crate::{Argument, Array, Result};

/// The pattern of an array is judged from this many evenly spaced windows, each of this many cells.
const WINDOWS: usize = 64;
const WINDOW: usize = 256;

/// The largest groups of consecutive numbers that are looked for.
const LARGEST_GROUP: i128 = 8;

/// A call's sizes, roughly, and the pattern of those of its arrays that may hold indices.
///
/// Each axis, each whole-number scalar and each list's length is rounded up to a power of 2. An
/// array of whole numbers with one axis, and 16 bits or more, adds three things about a sample:
///
/// - how often a number is one more than the last, in quarters
/// - the size of the *groups*: the largest number at whose multiples nearly all such runs begin
/// - how far the numbers jump between runs: the median, rounded up to a power of 16
///
/// So the columns of a matrix of 3×3 blocks, of 2×2 blocks, of a stencil and of a scattered matrix
/// fall in four classes. The values of floats play no part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputClass(Vec<String>);

impl InputClass {
    /// The class of a call with these arguments. It waits for those that it samples.
    pub fn of(arguments: &[Argument]) -> Result<Self> {
        let describe = |argument: &Argument| {
            Ok(match argument {
                Argument::Values(list) if list.len() != 1 => {
                    rounded(list.len() as u128).to_string()
                }
                Argument::Values(scalar) => whole_numbers(scalar.element(), scalar.bytes())
                    .map_or("_".into(), |numbers| rounded(numbers[0].unsigned_abs()).to_string()),
                Argument::Array(array) => {
                    let axes = Vec::from_iter(array.shape().iter().map(|&n| rounded(n as u128)));
                    format!("{axes:?}{}", pattern(&sample(array)?))
                }
            })
        };
        arguments.iter().map(describe).collect::<Result<_>>().map(Self)
    }
}

/// Written as `([1024] with 3/4 in runs, groups of 3, jumps to 256; [512]; 16)`.
impl fmt::Display for InputClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", self.0.join("; "))
    }
}

fn rounded(size: u128) -> u128 {
    size.next_power_of_two()
}

/// Pairs of neighbouring cells from all over an array, if it may hold indices.
fn sample(array: &Array) -> Result<Vec<[i128; 2]>> {
    let (element, mut pairs) = (array.element(), Vec::new());
    let ([len], 16.., false) = (&array.shape()[..], element.bits, element.is_float()) else {
        return Ok(pairs);
    };
    for start in (0..*len).step_by((len / WINDOWS).max(WINDOW)) {
        let cells = start..(start + WINDOW).min(*len);
        let window = array.slice(&[cells])?.save()?;
        pairs.extend(whole_numbers(element, window.bytes()).unwrap_or_default().array_windows());
    }
    Ok(pairs)
}

fn pattern(pairs: &[[i128; 2]]) -> String {
    if pairs.is_empty() {
        return String::new();
    }
    let breaks = Vec::from_iter(pairs.iter().filter(|[last, next]| next - last != 1));
    let quarters = (4.0 - 4.0 * breaks.len() as f64 / pairs.len() as f64).round();
    let is_group = |size: &i128| {
        let aligned =
            breaks.iter().filter(|[last, next]| (last + 1) % size == 0 && next % size == 0);
        10 * aligned.count() > 9 * breaks.len()
    };
    let group = (2..=LARGEST_GROUP).rfind(is_group).unwrap_or(1);
    let mut jumps = Vec::from_iter(breaks.iter().map(|[last, next]| next.abs_diff(*last)));
    jumps.sort_unstable();
    let median = jumps.get(jumps.len() / 2).copied().unwrap_or(1);
    let jump = 1_u128 << rounded(median).ilog2().next_multiple_of(4);
    format!(" with {quarters}/4 in runs, groups of {group}, jumps to {jump}")
}

/// The values in some bytes, if they are single whole numbers.
fn whole_numbers(element: Type, bytes: &[u8]) -> Option<Vec<i128>> {
    fn widened<T: bytemuck::Pod + Into<i128>>(bytes: &[u8]) -> Vec<i128> {
        bytemuck::cast_slice::<u8, T>(bytes).iter().map(|&number| number.into()).collect()
    }
    Some(match (element.kind, element.bits, element.width) {
        (b'u', 8, 1) => widened::<u8>(bytes),
        (b'u', 16, 1) => widened::<u16>(bytes),
        (b'u', 32, 1) => widened::<u32>(bytes),
        (b'u', 64, 1) => widened::<u64>(bytes),
        (b'i', 8, 1) => widened::<i8>(bytes),
        (b'i', 16, 1) => widened::<i16>(bytes),
        (b'i', 32, 1) => widened::<i32>(bytes),
        (b'i', 64, 1) => widened::<i64>(bytes),
        _ => return None,
    })
}
