//! The loops that measure this machine: its arithmetic, and its memory.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use thalweg_function::prelude::fearless_simd::{Level, dispatch};
use thalweg_function::prelude::*;

/// How long a job takes.
fn time(job: impl FnOnce()) -> Duration {
    let started = Instant::now();
    job();
    started.elapsed()
}

/// Does about `flops` floating-point operations in registers, on all of the current rayon pool.
pub fn peak(flops: usize) -> Duration {
    // Enough independent sums to hide the latency of a multiply-add, and few enough for 16 registers.
    const SUMS: usize = 12;
    const PIECES: usize = 1024;

    #[simd]
    fn spin<S: Simd>(simd: S, flops: usize) {
        let [factor, term] = black_box([0.5, 0.25]).map(|value| S::f32s::splat(simd, value));
        let mut sums: [_; SUMS] =
            std::array::from_fn(|i| S::f32s::splat(simd, black_box(i as f32)));
        for _ in 0..flops / (2 * SUMS * S::f32s::LEN) {
            for sum in &mut sums {
                *sum = sum.mul_add(factor, term);
            }
        }
        black_box(sums.into_iter().fold(term, |all, sum| all + sum).reduce_sum());
    }
    let piece = |_| dispatch!(Level::new(), simd => spin(simd, flops / PIECES));
    time(|| (0..PIECES).into_par_iter().with_max_len(1).for_each(piece))
}

/// Reads each array once, on all of the current rayon pool.
pub fn stream(arrays: &[&[u8]]) -> Duration {
    /// Four streams at once keep more cache lines in flight than one does.
    #[simd]
    fn read<S: Simd>(_simd: S, bytes: &[u8]) {
        let lines = bytes.as_chunks::<64>().0;
        let quarters = [0, 1, 2, 3].map(|q| &lines[q * (lines.len() / 4)..][..lines.len() / 4]);
        let mut seen = [0_u8; 64];
        for line in 0..quarters[0].len() {
            for quarter in quarters {
                seen.iter_mut().zip(&quarter[line]).for_each(|(seen, byte)| *seen |= byte);
            }
        }
        black_box(seen);
    }
    let pieces = Vec::from_iter(arrays.iter().flat_map(|bytes| bytes.chunks(1 << 20)));
    let piece = |bytes: &&[u8]| dispatch!(Level::new(), simd => read(simd, bytes));
    time(|| pieces.par_iter().with_max_len(1).for_each(piece))
}

/// The most that the current rayon pool can do in a second.
pub struct Roofline {
    /// Floating-point operations, in `f32`.
    pub flops: f64,
    /// Bytes read from memory.
    pub bytes: f64,
}

impl Roofline {
    /// Takes the best of a few tries, on an array that is larger than any cache.
    pub fn measure() -> thalweg::Result<Self> {
        let cores = rayon::current_num_threads();
        let (flops, bytes) = (cores << 30, (cores << 26).clamp(256 << 20, 2 << 30));
        let mut array = thalweg::Data::zeros(<u8 as thalweg::Element>::TYPE, [bytes])?;
        array.bytes_mut().par_chunks_mut(2 << 20).for_each(|chunk| chunk.fill(1));
        let best = |job: &dyn Fn() -> Duration| {
            (0..7).map(|_| job()).min().unwrap_or_default().as_secs_f64()
        };
        Ok(Self {
            flops: flops as f64 / best(&|| peak(flops)),
            bytes: bytes as f64 / best(&|| stream(&[array.bytes()])),
        })
    }
}
