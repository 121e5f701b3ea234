//! The sizes and values that the jobs run on.

/// Empty, a single cell, and lengths on and off the bounds of the tests' tiles.
pub const SIZES: [usize; 6] = [0, 1, 2, 16, 37, 203];

/// Scattered numbers below 1,000.
pub fn integers(len: usize, seed: u64) -> Vec<u32> {
    let mix = |i: u64| (i * i + seed).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    (1..=len as u64).map(|i| (mix(i) % 1000) as u32).collect()
}

/// Numbers between -1 and 1 whose sums are rounded, so that another order of adding shows.
pub fn floats(len: usize, seed: u64) -> Vec<f32> {
    integers(len, seed).into_iter().map(|i| i as f32 / 499.7 - 1.0).collect()
}
