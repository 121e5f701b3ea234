//! Lab 01, solved.

use std::cmp::Reverse;
use std::collections::HashMap;

use thalweg_function::prelude::*;

/// The value, from 0 to 15, of each hexadecimal digit in `text`. Any other byte is invalid.
#[function]
#[shape(text = [n], result = [n])]
#[tile(result = [4096])]
#[footprint(text = tile)]
fn unhex(text: In<u8, 1>, mut result: Out<u8, 1>) -> Status {
    for i in result.tile().range() {
        let Some(digit) = char::from(text[i]).to_digit(16) else {
            return Err(Error::invalid(format!("text[{i}] is no hexadecimal digit")));
        };
        result[i] = digit as u8;
    }
    Ok(())
}

/// The median of each row: the value at the index `k / 2`, if the row were sorted.
#[function]
#[shape(readings = [m, k], result = [m])]
#[tile(result = [512])]
#[footprint(readings = [tile.range(), 0..k])]
fn medians(readings: In<i32, 2>, mut result: Out<i32, 1>, scratch: Scratch) -> Status {
    let [_, k] = readings.shape();
    ensure!(k > 0, "a row of no readings has no median");
    let row = scratch.take::<i32>(k);
    for i in result.tile().range() {
        row.copy_from_slice(readings.row(i, 0..k));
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
    // By the time of the number `i`, the state has taken `i + 1` strides.
    result.fill(|i| scramble(seed.wrapping_add(STRIDE.wrapping_mul(i as u64 + 1))));
    Ok(())
}

/// What each number adds to the state. It is odd, so the state takes every value before it repeats.
const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Makes each bit of the result depend on every bit of the state.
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
    result.fill(|i| {
        let is_inside = i > 0 && i + 1 < heights.len();
        u8::from(is_inside && heights[i] > heights[i - 1] && heights[i] > heights[i + 1])
    });
    Ok(())
}

/// The total of each 7 days. The last week may be short.
#[function]
#[shape(daily = [n], result = [n.div_ceil(7)])]
#[tile(result = [512])]
#[footprint(daily = 7 * tile.start[0]..n.min(7 * tile.end[0]))]
fn weekly(daily: In<u16, 1>, mut result: Out<u32, 1>) -> Status {
    result.fill(|week| {
        let days = daily.slice(7 * week..daily.len().min(7 * week + 7));
        days.iter().map(|&amount| u32::from(amount)).sum()
    });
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
        // No two candidates have the same rank, so the map's order cannot matter.
        let rank = |&(candidate, count): &(u8, usize)| (count, Reverse(candidate));
        let Some((winner, _)) = counts.into_iter().max_by_key(rank) else {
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
#[footprint(levels = tile.start[0].saturating_sub(1)..tile.end[0])]
fn changes(levels: In<i16, 1>, mut result: Out<i32, 1>) -> Status {
    result.fill(|i| {
        let previous = if i == 0 { 0 } else { levels[i - 1] };
        i32::from(levels[i]) - i32::from(previous)
    });
    Ok(())
}
