//! Rearranges numbers, without loss, so that they compress well.
//!
//! Neighbouring cells of a field are alike, and so are their bits when read as integers. Taking
//! from each number the one a *lag* before it leaves a small difference. Doing so again, along
//! another axis, leaves a smaller one. The differences are then split into *planes*: all their
//! lowest bytes, then all their next bytes, and so on. The high planes are nearly constant, and
//! the noise is kept apart in the low ones.

use std::num::Wrapping;
use std::ops::{Add, Sub};

use bytemuck::Pod;

/// The two distances, in numbers, at which differences are taken. A lag of 0 takes none.
pub type Lags = [usize; 2];

/// How many numbers are looked at to choose the lags.
const SAMPLES: usize = 128;

/// A number's bits, as an integer that wraps round.
pub trait Word: Pod + Add<Output = Self> + Sub<Output = Self> {
    /// The low bits of `bits`.
    fn narrow(bits: u64) -> Self;
    /// The same value, in 64 bits.
    fn widen(self) -> u64;
}

macro_rules! words {
    ($($integer:ty),+) => {$(
        impl Word for Wrapping<$integer> {
            fn narrow(bits: u64) -> Self {
                Self(bits as $integer)
            }
            fn widen(self) -> u64 {
                self.0.into()
            }
        }
    )+};
}
words!(u8, u16, u32, u64);

/// Added to every difference. A small one of either sign then has 0x80 in all its high bytes.
const BIAS: u64 = 0x8080_8080_8080_8080;

/// Writes the planes of `words`, and returns the lags that it chose from among the `strides`.
/// It leaves `words` changed.
pub fn apply<W: Word>(words: &mut [W], strides: &[usize], planes: &mut [W]) -> Lags {
    let lags = choose(words, strides);
    difference(words, lags[0], planes);
    difference(planes, lags[1], words);
    for (byte, plane) in bytemuck::cast_slice_mut(planes).chunks_mut(words.len()).enumerate() {
        for (to, &word) in plane.iter_mut().zip(&*words) {
            *to = ((word + W::narrow(BIAS)).widen() >> (8 * byte)) as u8;
        }
    }
    lags
}

/// The inverse of [`apply`], for words of `SIZE` bytes.
pub fn undo<W: Word, const SIZE: usize>(planes: &[u8], lags: Lags, words: &mut [W]) {
    let count = words.len();
    let planes: [&[u8]; SIZE] = std::array::from_fn(|byte| &planes[byte * count..][..count]);
    for at in 0..count {
        let bits = (0..SIZE).fold(0, |bits, byte| bits | u64::from(planes[byte][at]) << (8 * byte));
        words[at] = W::narrow(bits) - W::narrow(BIAS);
    }
    lags.into_iter().for_each(|lag| accumulate(words, lag));
}

/// The lags that leave the fewest bits in a sample of the differences.
fn choose<W: Word>(words: &[W], strides: &[usize]) -> Lags {
    let useful = strides.iter().copied().filter(|&stride| stride <= words.len() / 3);
    let lags = Vec::from_iter([0].into_iter().chain(useful));
    let first = 2 * lags.iter().max().unwrap_or(&0);
    let cost = |&[a, b]: &Lags| -> u32 {
        let once = |at: usize| if a == 0 { words[at] } else { words[at] - words[at - a] };
        let twice = |at: usize| if b == 0 { once(at) } else { once(at) - once(at - b) };
        let bits = |word: W| {
            let size = word.widen().min((W::zeroed() - word).widen());
            u64::BITS - size.leading_zeros()
        };
        // Steps of a large prime fall on every column and every lane alike.
        let samples = (0..SAMPLES).map(|sample| first + sample * 104_729 % (words.len() - first));
        samples.map(twice).map(bits).sum()
    };
    let pairs = (0..lags.len()).flat_map(|b| (0..=b).map(move |a| [a, b]));
    pairs.map(|pair| pair.map(|at| lags[at])).min_by_key(cost).unwrap_or_default()
}

fn difference<W: Word>(from: &[W], lag: usize, to: &mut [W]) {
    let kept = if lag == 0 { from.len() } else { lag };
    to[..kept].copy_from_slice(&from[..kept]);
    for ((to, &word), &earlier) in to[kept..].iter_mut().zip(&from[kept..]).zip(from) {
        *to = word - earlier;
    }
}

/// The inverse of [`difference`], in place.
fn accumulate<W: Word>(words: &mut [W], lag: usize) {
    match lag {
        0 => {}
        1 => accumulate_near::<W, 1>(words),
        2 => accumulate_near::<W, 2>(words),
        4 => accumulate_near::<W, 4>(words),
        _ => {
            for start in (lag..words.len()).step_by(lag) {
                let (done, rest) = words.split_at_mut(start);
                rest.iter_mut().zip(&done[start - lag..]).for_each(|(w, &sum)| *w = *w + sum);
            }
        }
    }
}

/// With a short lag each sum is needed again at once, so the sums stay in registers.
fn accumulate_near<W: Word, const LAG: usize>(words: &mut [W]) {
    let mut sums = [W::zeroed(); LAG];
    let (groups, rest) = words.as_chunks_mut::<LAG>();
    for group in groups {
        sums = std::array::from_fn(|lane| sums[lane] + group[lane]);
        *group = sums;
    }
    rest.iter_mut().zip(sums).for_each(|(word, sum)| *word = *word + sum);
}
