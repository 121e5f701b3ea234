//! Lab 02: a sum, a histogram and a scan.
//!
//! A sum may be taken in any order, and the worst order of many terms loses every digit. So the
//! data is chosen to keep the bound tight: either no order rounds at all, or few terms are not zero.

use rayon::prelude::*;
use thalweg_function::prelude::*;

use crate::{Cost, Estimate, Inputs, Oracle, Problem, Random};

/// `f32` holds every whole number up to this one.
const EXACT: usize = 1 << f32::MANTISSA_DIGITS;
/// About how many terms are not zero, in data that rounds.
const ROUNDED_TERMS: usize = 256;

pub const PROBLEMS: &[Problem] = &[
    Problem {
        reference: sum::FUNCTION,
        data: &["digits", "ones", "uniform", "wide", "tiny"],
        generate: |inputs, data, random| {
            let [n] = inputs.shape("x");
            inputs.fill("x", terms(n, data, random));
        },
        oracle: Some(oracle),
        residual: None,
        callees: &[],
        cost: |inputs| Cost::Flops(inputs.values::<f32>("x").len()),
    },
    Problem {
        reference: histogram::FUNCTION,
        data: &["digits", "random", "all-equal", "skewed"],
        generate: generate_bytes,
        oracle: None,
        residual: None,
        callees: &[],
        cost: |inputs| Cost::Items(inputs.values::<u8>("x").len(), "bytes"),
    },
    Problem {
        reference: scan::FUNCTION,
        data: &["digits", "random", "largest"],
        generate: generate_words,
        oracle: None,
        residual: None,
        callees: &[],
        cost: |inputs| Cost::Items(inputs.values::<u32>("x").len(), "values"),
    },
];

#[function]
#[shape(x = [n], result = [1])]
fn sum(x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    result[0] = x.slice(0..x.len()).iter().fold(0.0, |total, term| total + term);
    Ok(())
}

#[function]
#[shape(x = [n], result = [256])]
fn histogram(x: In<u8, 1>, mut result: Out<u32, 1>) -> Status {
    let mut counts = [0; 256];
    for &byte in x.slice(0..x.len()) {
        counts[usize::from(byte)] += 1;
    }
    result.fill(|bin| counts[bin]);
    Ok(())
}

#[function]
#[shape(x = [n], result = [n])]
fn scan(x: In<u32, 1>, mut result: Out<u64, 1>) -> Status {
    let mut total = 0;
    for i in 0..x.len() {
        total += u64::from(x[i]);
        result[i] = total;
    }
    Ok(())
}

/// The terms of a sum. `digits` has no zero, and is exact up to six million terms. `ones` is exact
/// at any size. Its terms cannot cancel, so leaving out any part of them shows.
fn terms(n: usize, data: &str, random: Random) -> impl Fn(usize) -> f32 + Sync {
    let (wanted, value) = match data {
        "digits" => (n, Some(random.floats(data))),
        "ones" => (n.div_ceil(2).min(EXACT / 8 * 7), None),
        _ => (ROUNDED_TERMS, Some(random.floats(data))),
    };
    let places = random.fork("places");
    move |i| {
        // The two ends are where a loop most often slips, so they are never zero.
        let is_kept = (places.below(i, n) < wanted) | (i == 0) | (i + 1 == n);
        f32::from(u8::from(is_kept)) * value.as_ref().map_or(1.0, |value| value(i))
    }
}

fn generate_bytes(inputs: &mut Inputs, data: &str, random: Random) {
    match data {
        "digits" => inputs.fill("x", |i| random.below(i, 10) as u8),
        "all-equal" => inputs.fill("x", |_| random.bits(0) as u8),
        "skewed" => inputs.fill("x", |i| !(random.bits(i) as u8 >> random.below(i, 8))),
        _ => inputs.fill("x", |i| random.bits(i) as u8),
    }
}

fn generate_words(inputs: &mut Inputs, data: &str, random: Random) {
    match data {
        "digits" => inputs.fill("x", |i| 1 + random.below(i, 9) as u32),
        "largest" => inputs.fill("x", |_| u32::MAX),
        _ => inputs.fill("x", |i| random.bits(i) as u32),
    }
}

fn oracle(inputs: &Inputs) -> Oracle<'_> {
    let estimate = estimate(inputs.values("x"));
    Box::new(move |_, _| estimate)
}

/// The sum of the terms, with a bound that holds for every order of addition.
fn estimate(terms: &[f32]) -> Estimate {
    let tallies: Vec<_> = terms.par_chunks(1 << 12).map(Tally::of).collect();
    let positive: f64 = tallies.iter().map(|tally| tally.positive).sum();
    let negative: f64 = tallies.iter().map(|tally| tally.negative).sum();
    let nonzero: usize = tallies.iter().map(|tally| tally.nonzero).sum();
    // Any partial sum lies between `negative` and `positive`. If it is also whole, it is exact.
    let is_exact =
        tallies.iter().all(|tally| tally.is_whole) && positive.max(-negative) <= EXACT as f64;
    // Adding zero rounds nothing.
    Estimate::sum([positive, negative], if is_exact { 0 } else { nonzero.saturating_sub(1) })
}

/// What the bound needs to know of some terms.
struct Tally {
    /// The sum of those above zero.
    positive: f64,
    /// The sum of those below zero.
    negative: f64,
    nonzero: usize,
    is_whole: bool,
}

impl Tally {
    fn of(terms: &[f32]) -> Self {
        let Estimate { value, scale, .. } = Estimate::sum(terms.iter().map(|&t| t.into()), 0);
        Self {
            positive: (value + scale) / 2.0,
            negative: (value - scale) / 2.0,
            nonzero: terms.iter().filter(|&&term| term != 0.0).count(),
            is_whole: terms.iter().all(|&term| term as i32 as f32 == term),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(n: usize, data: &str, seed: u64) -> Vec<f32> {
        (0..n).into_par_iter().map(terms(n, data, Random::new(seed))).collect()
    }

    /// Adds up groups of `width` terms, then groups of those sums, and so on.
    fn tree(terms: &[f32], width: usize) -> f32 {
        let level = Vec::from_iter(terms.chunks(width).map(|group| group.iter().sum::<f32>()));
        if level.len() > 1 { tree(&level, width) } else { level.iter().sum() }
    }

    fn lanes(terms: &[f32]) -> f32 {
        let mut lanes = [0.0; 16];
        terms.iter().enumerate().for_each(|(i, term)| lanes[i % 16] += term);
        lanes.iter().sum()
    }

    fn assert_orders_pass(terms: &[f32]) {
        let (estimate, mut rising) = (estimate(terms), terms.to_vec());
        rising.sort_unstable_by(f32::total_cmp);
        let orders = [
            ("running total", terms.iter().sum()),
            ("reversed", terms.iter().rev().sum()),
            ("rising", rising.iter().sum()),
            ("pairwise", tree(terms, 2)),
            ("blocks", tree(terms, 1000)),
            ("blocks of lanes", terms.chunks(4096).map(lanes).sum()),
            ("in f64", terms.iter().map(|&term| f64::from(term)).sum::<f64>() as f32),
        ];
        for (order, sum) in orders {
            assert!(estimate.admits(sum.into()), "{order}: {sum} is outside {estimate:?}");
        }
    }

    /// Each of these mistakes is refused. `slips` are terms that may be dropped or doubled.
    fn assert_mistakes_fail(terms: &[f32], slips: impl IntoIterator<Item = f32>) {
        let (estimate, n) = (estimate(terms), terms.len());
        let right = f64::from(tree(terms, 1000));
        let without_last_block = tree(&terms[..(n - 1) / 4096 * 4096], 1000).into();
        let slips = slips.into_iter().map(f64::from).flat_map(|term| [right - term, right + term]);
        for sum in [0.0, 0.5, n as f64 / 2.0, without_last_block].into_iter().chain(slips) {
            assert!(!estimate.admits(sum), "{sum} passes for {n} terms: {estimate:?}");
        }
    }

    #[test]
    fn every_order_passes_on_every_kind_of_data() {
        for data in PROBLEMS[0].data {
            for (seed, n) in (0..).zip((0..200).chain([1009, 65_537, 600_011])) {
                assert_orders_pass(&draw(n, data, seed));
            }
        }
    }

    #[test]
    fn no_digit_may_be_dropped_or_doubled() {
        for n in [1, 7, 4097, 600_011, 1 << 22] {
            let terms = draw(n, "digits", 1);
            assert_mistakes_fail(&terms, terms.iter().copied());
        }
    }

    #[test]
    fn ones_stay_exact_where_so_many_terms_could_round() {
        let terms = draw(3 * EXACT, "ones", 2);
        assert!(estimate(&terms).admits(terms.iter().sum::<f32>().into()));
        assert_mistakes_fail(&terms, [1.0]);
    }

    #[test]
    fn rounded_data_keeps_a_tight_bound_at_any_size() {
        for data in ["uniform", "wide", "tiny"] {
            for n in [2, 100, 600_011] {
                let terms = draw(n, data, 3);
                let Estimate { bound, scale, .. } = estimate(&terms);
                assert!(0.0 < bound && bound < 2e-5 * scale, "{bound} of {scale}");
            }
        }
        for data in ["uniform", "tiny"] {
            let terms = draw(600_011, data, 3);
            assert_mistakes_fail(&terms, [terms[0], terms[600_010]]);
        }
    }

    #[test]
    fn whole_numbers_may_round_once_they_outgrow_f32() {
        let largest = EXACT as f32;
        assert_eq!(estimate(&[largest - 1.0, 1.0, -largest]).bound, 0.0);
        assert_orders_pass(&[largest, 1.0, 1.0, -largest]);
        assert_orders_pass(&[-largest, -1.0, -1.0, 2.0]);
    }
}
