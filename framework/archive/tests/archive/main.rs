//! Tests of archives, through the public interface and the format that the book specifies.

mod damage;
mod files;
mod round_trip;
mod version_1;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Bytes that do not compress.
fn noise(count: usize) -> Vec<u8> {
    let step = |x: &u64| Some(x.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1), step).map(|x| (x >> 56) as u8).take(count).collect()
}
