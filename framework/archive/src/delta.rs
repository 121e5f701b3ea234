//! Turns the numbers of a smooth field into small ones, without loss.
//!
//! Neighbouring cells of a field are alike, and so are their bits when read as integers. Taking
//! from each number the one a *lag* before it leaves a small difference. Doing so again, along the
//! same axis or another, leaves a smaller one. Running sums undo both.

use std::cell::Cell;

use crate::word::Word;

/// The two distances, in numbers, at which differences are taken. A lag of 0 takes none.
pub type Lags = [usize; 2];

/// How many numbers are looked at to choose the lags.
const SAMPLES: usize = 128;

/// Replaces `words` with their differences, and returns the lags, chosen from the `strides`.
pub fn apply<W: Word>(words: &mut [W], strides: &[usize], scratch: &mut [W]) -> Lags {
    let (lags, scratch) = (choose(words, strides), &mut scratch[..words.len()]);
    difference(words, lags[0], scratch);
    difference(scratch, lags[1], words);
    lags
}

/// The inverse of [`apply`].
pub fn undo<W: Word>(words: &mut [W], lags: Lags) {
    for lag in lags {
        match lag {
            0 => {}
            1 => accumulate_near::<W, 1>(words),
            2 => accumulate_near::<W, 2>(words),
            4 => accumulate_near::<W, 4>(words),
            3..32 => accumulate_each(words, lag),
            _ => accumulate_rows(words, lag),
        }
    }
}

/// The lags that leave the fewest bits in a sample of the differences.
fn choose<W: Word>(words: &[W], strides: &[usize]) -> Lags {
    let useful = strides.iter().copied().filter(|&stride| stride <= words.len() / 3);
    let lags = Vec::from_iter([0].into_iter().chain(useful));
    let first = 2 * lags.iter().max().unwrap_or(&0);
    // Steps of a large prime fall on every column and every lane alike.
    let samples: [usize; SAMPLES] =
        std::array::from_fn(|sample| first + sample * 104_729 % (words.len() - first));
    let cost = |&[a, b]: &Lags| -> usize {
        let once = |at: usize| if a == 0 { words[at] } else { words[at] - words[at - a] };
        let twice = |at: usize| if b == 0 { once(at) } else { once(at) - once(at - b) };
        samples.iter().map(|&at| twice(at).changes().length()).sum()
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

/// With a long lag, a whole row of sums is known at once, and vector instructions can add it.
fn accumulate_rows<W: Word>(words: &mut [W], lag: usize) {
    for start in (lag..words.len()).step_by(lag) {
        let (done, rest) = words.split_at_mut(start);
        rest.iter_mut().zip(&done[start - lag..]).for_each(|(word, &sum)| *word = *word + sum);
    }
}

fn accumulate_each<W: Word>(words: &mut [W], lag: usize) {
    let words = Cell::from_mut(words).as_slice_of_cells();
    for (word, earlier) in words[lag.min(words.len())..].iter().zip(words) {
        word.set(word.get() + earlier.get());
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
