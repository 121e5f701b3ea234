//! Lab 01: the seven rules. Read book/src/labs/01-rules.md, then run `cargo run -- test 01`.
//!
//! The comment above each function says what it must do. The first function breaks rule 1, the
//! second rule 2, and so on. Mend them, and keep each one cut into tiles.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use thalweg_function::prelude::*;

/// The value, from 0 to 15, of each hexadecimal digit in `text`. Any other byte is invalid.
#[function]
#[shape(text = [n], result = [n])]
#[tile(result = [4096])]
#[footprint(text = tile)]
fn unhex(text: In<u8, 1>, mut result: Out<u8, 1>) -> Status {
    for i in result.tile().range() {
        let digit = char::from(text[i]).to_digit(16).unwrap();
        result[i] = digit as u8;
    }
    Ok(())
}

/// The median of each row: the value at the index `k / 2`, if the row were sorted.
#[function]
#[shape(readings = [m, k], result = [m])]
#[tile(result = [512])]
#[footprint(readings = [tile.range(), 0..k])]
fn medians(readings: In<i32, 2>, mut result: Out<i32, 1>) -> Status {
    let [_, k] = readings.shape();
    ensure!(k > 0, "a row of no readings has no median");
    for i in result.tile().range() {
        let row = readings.row(i, 0..k);
        // The compiler would not let `row` be sorted, until this line was added.
        let row = unsafe { std::slice::from_raw_parts_mut(row.as_ptr().cast_mut(), k) };
        row.sort_unstable();
        result[i] = row[k / 2];
    }
    Ok(())
}

/// The first `n` numbers of the generator SplitMix64. Its state starts at `seed`. For each number
/// it adds `STRIDE` to the state, wrapping round, and gives out `scramble(state)`.
#[function]
#[shape(result = [n as usize])]
#[tile(result = [4096])]
fn random(seed: u64, n: u32, mut result: Out<u64, 1>) -> Status {
    // How far the state has moved from the seed.
    static MOVED: AtomicU64 = AtomicU64::new(STRIDE);
    for i in result.tile().range() {
        let state = seed.wrapping_add(MOVED.fetch_add(STRIDE, Ordering::Relaxed));
        result[i] = scramble(state);
    }
    Ok(())
}

/// What each number adds to the state. It is odd, so the state takes every value before it repeats.
const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Makes each bit of the result depend on every bit of the state. There is no fault here.
fn scramble(state: u64) -> u64 {
    let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// 1 where a height is greater than both of its neighbours, and 0 elsewhere. The ends are no peaks.
#[function]
#[shape(heights = [n], result = [n])]
#[tile(result = [4096])]
#[footprint(heights = tile.grow([1]))]
fn peaks(heights: In<i32, 1>, mut result: Out<u8, 1>) -> Status {
    for i in result.tile().range() {
        if i == 0 || i + 1 == heights.len() {
            continue;
        }
        if heights[i] > heights[i - 1] && heights[i] > heights[i + 1] {
            result[i] = 1;
        }
    }
    Ok(())
}

/// The total of each 7 days. The last week may be short.
#[function]
#[shape(daily = [n], result = [n.div_ceil(7)])]
#[tile(result = [512])]
#[footprint(daily = 7 * tile.start[0]..n.min(7 * tile.end[0]))]
fn weekly(daily: In<u16, 1>, mut result: Out<u32, 1>) -> Status {
    let weeks = result.tile().range();
    for day in 7 * weeks.start..daily.len().min(7 * weeks.end) {
        result[day / 7] += u32::from(daily[day]);
    }
    Ok(())
}

/// The candidate with the most votes in each row. In a tie, the one with the lowest number wins.
#[function]
#[shape(votes = [m, k], result = [m])]
#[tile(result = [512])]
#[footprint(votes = [tile.range(), 0..k])]
fn winners(votes: In<u8, 2>, mut result: Out<u8, 1>) -> Status {
    let [_, k] = votes.shape();
    for i in result.tile().range() {
        let mut counts = HashMap::new();
        for &candidate in votes.row(i, 0..k) {
            *counts.entry(candidate).or_insert(0) += 1;
        }
        let Some((winner, _)) = counts.into_iter().max_by_key(|&(_, count)| count) else {
            return Err(Error::invalid("a row of no votes has no winner"));
        };
        result[i] = winner;
    }
    Ok(())
}

/// How much each level differs from the one before it. The level before the first counts as 0.
#[function]
#[shape(levels = [n], result = [n])]
#[tile(result = [4096])]
#[footprint(levels = tile)]
fn changes(levels: In<i16, 1>, mut result: Out<i32, 1>) -> Status {
    let mut previous = 0;
    for i in result.tile().range() {
        let level = i32::from(levels[i]);
        result[i] = level - previous;
        previous = level;
    }
    Ok(())
}

// Run these with `cargo test` in this lab's folder, and add your own.
// ANCHOR: test
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn each_week_gets_its_total() {
        let daily = Cells::new([9], [1, 1, 1, 1, 1, 1, 1, 20, 30]);
        let mut result = Cells::filled([2], 0);
        weekly(daily.input(), result.tile(0..2)).unwrap();
        assert_eq!(result.values(), [7, 50]);
    }
}
// ANCHOR_END: test
