//! Lab 01: seven small functions, one for each rule.
//!
//! Each version here walks the whole array from its start, so none is right on a tile of it.

use thalweg_function::prelude::*;

use crate::{Cost, Inputs, Problem, Random};

pub const PROBLEMS: &[Problem] = &[
    exact(unhex::FUNCTION, &["digits", "invalid"], text),
    exact(medians::FUNCTION, NUMBERS, |inputs, data, random| {
        inputs.fill("readings", numbers(data, random, |bits| bits as i32));
    }),
    Problem {
        cost: |inputs| Cost::Items(inputs.scalar::<u32>("n") as usize, "numbers"),
        ..exact(random::FUNCTION, NUMBERS, |inputs, data, random| {
            inputs.fill("seed", numbers(data, random, |bits| bits));
        })
    },
    exact(peaks::FUNCTION, NUMBERS, |inputs, data, random| {
        inputs.fill("heights", numbers(data, random, |bits| bits as i32));
    }),
    exact(weekly::FUNCTION, NUMBERS, |inputs, data, random| {
        inputs.fill("daily", numbers(data, random, |bits| bits as u16));
    }),
    exact(winners::FUNCTION, NUMBERS, |inputs, data, random| {
        inputs.fill("votes", numbers(data, random, |bits| bits as u8));
    }),
    exact(changes::FUNCTION, NUMBERS, |inputs, data, random| {
        inputs.fill("levels", numbers(data, random, |bits| bits as i16));
    }),
];

/// A function whose answers are not rounded, and whose cost is the size of its input.
const fn exact(
    reference: thalweg::abi::Function,
    data: &'static [&'static str],
    generate: fn(&mut Inputs, &str, Random),
) -> Problem {
    let cost = |inputs: &Inputs| {
        Cost::Items(inputs.iter().map(|(_, data)| data.shape().cells()).sum(), "cells")
    };
    Problem { reference, data, generate, oracle: None, residual: None, cost, callees: &[] }
}

#[function]
#[shape(text = [n], result = [n])]
fn unhex(text: In<u8, 1>, mut result: Out<u8, 1>) -> Status {
    for i in 0..text.len() {
        ensure!(text[i].is_ascii_hexdigit(), "text[{i}] is no hexadecimal digit");
        let symbol = text[i].to_ascii_lowercase();
        result[i] = if symbol <= b'9' { symbol - b'0' } else { symbol - b'a' + 10 };
    }
    Ok(())
}

#[function]
#[shape(readings = [m, k], result = [m])]
fn medians(readings: In<i32, 2>, mut result: Out<i32, 1>) -> Status {
    let [m, k] = readings.shape();
    for i in 0..m {
        // The median is the greatest reading that has at most k / 2 others below it.
        let row = readings.row(i, 0..k);
        let is_low = |&reading: &&i32| row.iter().filter(|&other| other < reading).count() <= k / 2;
        let median = row.iter().filter(is_low).max();
        result[i] = *median.ok_or_else(|| Error::invalid("a row of no readings has no median"))?;
    }
    Ok(())
}

#[function]
#[shape(result = [n as usize])]
fn random(seed: u64, n: u32, mut result: Out<u64, 1>) -> Status {
    let mut state = seed;
    for i in 0..n as usize {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        result[i] = bits ^ (bits >> 31);
    }
    Ok(())
}

#[function]
#[shape(heights = [n], result = [n])]
fn peaks(heights: In<i32, 1>, mut result: Out<u8, 1>) -> Status {
    let mut marks = vec![0; heights.len()];
    for (i, three) in heights.slice(0..heights.len()).windows(3).enumerate() {
        marks[i + 1] = u8::from(three[1] > three[0].max(three[2]));
    }
    result.slice_mut(0..marks.len()).copy_from_slice(&marks);
    Ok(())
}

#[function]
#[shape(daily = [n], result = [n.div_ceil(7)])]
fn weekly(daily: In<u16, 1>, mut result: Out<u32, 1>) -> Status {
    for (week, days) in daily.slice(0..daily.len()).chunks(7).enumerate() {
        result[week] = days.iter().copied().map(u32::from).sum();
    }
    Ok(())
}

#[function]
#[shape(votes = [m, k], result = [m])]
fn winners(votes: In<u8, 2>, mut result: Out<u8, 1>) -> Status {
    let [m, k] = votes.shape();
    for i in 0..m {
        let row = votes.row(i, 0..k);
        let against = |candidate| row.iter().filter(|&&vote| vote != candidate).count();
        let winner = row.iter().min_by_key(|&&candidate| (against(candidate), candidate));
        result[i] = *winner.ok_or_else(|| Error::invalid("a row of no votes has no winner"))?;
    }
    Ok(())
}

#[function]
#[shape(levels = [n], result = [n])]
fn changes(levels: In<i16, 1>, mut result: Out<i32, 1>) -> Status {
    let mut previous = 0;
    for i in 0..levels.len() {
        result[i] = i32::from(levels[i]) - previous;
        previous = levels[i].into();
    }
    Ok(())
}

/// The kinds of data that `numbers` makes.
const NUMBERS: &[&str] = &["digits", "wide"];

/// Digits from 1 to 9, or any values of a type. No digit is 0, which would hide a missing term.
fn numbers<T>(data: &str, random: Random, narrow: fn(u64) -> T) -> impl Fn(usize) -> T + Sync {
    let is_wide = data == "wide";
    move |i| narrow(if is_wide { random.bits(i) } else { 1 + random.below(i, 9) as u64 })
}

/// Hexadecimal digits. In invalid text, one is replaced by a byte that a range could let slip in.
fn text(inputs: &mut Inputs, data: &str, random: Random) {
    let ([n], flaw) = (inputs.shape("text"), random.fork("invalid"));
    let spoiled = (data == "invalid").then(|| flaw.below(0, n));
    inputs.fill("text", |i| {
        let symbols: &[u8] =
            if spoiled == Some(i) { b"/:@G`g \xff" } else { b"0123456789abcdefABCDEF" };
        symbols[random.below(i, symbols.len())]
    });
}

#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn the_seed_zero_gives_the_known_numbers_of_splitmix64() {
        let mut result = Cells::filled([2], 0);
        random(0, 2, result.tile(0..2)).unwrap();
        assert_eq!(result.values(), [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn an_even_row_has_the_upper_median() {
        let readings = Cells::new([2, 4], [7, 1, 5, 3, 2, 9, 2, 2]);
        let mut result = Cells::filled([2], 0);
        medians(readings.input(), result.tile(0..2)).unwrap();
        assert_eq!(result.values(), [5, 2]);
    }

    #[test]
    fn the_lowest_number_wins_only_a_tie() {
        let votes = Cells::new([2, 4], [8, 3, 8, 3, 1, 6, 6, 2]);
        let mut result = Cells::filled([2], 0);
        winners(votes.input(), result.tile(0..2)).unwrap();
        assert_eq!(result.values(), [3, 6]);
    }
}
