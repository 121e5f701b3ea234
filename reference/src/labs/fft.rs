//! Lab 08: the fast Fourier transform in three dimensions.

use std::f64::consts::TAU;
use std::sync::Arc;

use thalweg_cluster::Priced;
use thalweg_function::prelude::*;

use crate::{Callee, Cost, Estimate, Inputs, Oracle, Problem, Random};

const FFT: Problem = Problem {
    reference: fft::FUNCTION,
    data: &["digits", "uniform", "wide", "tiny", "impulse", "wave"],
    generate,
    oracle: Some(oracle),
    residual: None,
    callees: &[Callee { reference: pencils::FUNCTION, price: |_| Arc::new(price) }],
    cost: |inputs| Cost::Flops(flops(inputs.values::<Complex>("x").len())),
};

pub const PROBLEMS: &[Problem] = &[FFT, Problem { reference: fft_cluster::FUNCTION, ..FFT }];

/// The real part, then the imaginary part.
type Complex = [f32; 2];

/// The roundings that one level of butterflies may cost a term: 6 for a root of unity whose angle
/// is worked out in `f32`, 3 for the complex product, and 1 for the sum.
const ROUNDINGS_PER_LEVEL: usize = 10;

#[function]
#[shape(x = [n0, n1, n2], result = [n0, n1, n2])]
fn fft(x: In<Complex, 3>, result: Out<Complex, 3>) -> Status {
    along_axes(x, &[0, 1, 2], result)
}

/// The scalars describe the cluster, and change no value.
#[function]
#[shape(x = [n0, n1, n2], result = [n0, n1, n2])]
fn fft_cluster(x: In<Complex, 3>, nodes: u32, overhead: u32, result: Out<Complex, 3>) -> Status {
    let _ = (nodes, overhead);
    fft(x, result)
}

/// The list gives the shape of a tile, and changes no value.
#[function]
#[shape(x = [n0, n1, n2], result = [n0, n1, n2])]
fn pencils(x: In<Complex, 3>, axis: usize, extents: &[usize], result: Out<Complex, 3>) -> Status {
    let _ = extents;
    ensure!(axis < 3, "there is no axis {axis}");
    along_axes(x, &[axis], result)
}

fn along_axes(x: In<Complex, 3>, axes: &[usize], mut result: Out<Complex, 3>) -> Status {
    let shape @ [n0, n1, n2] = x.shape();
    let rows = (0..n0 * n1).flat_map(|row| x.row([row / n1, row % n1], 0..n2));
    let mut cells = Vec::from_iter(rows.map(|cell| cell.map(f64::from)));
    for &axis in axes {
        let n = shape[axis];
        ensure!(n.is_power_of_two(), "axis {axis} has {n} cells, which is no power of two");
        transform(&mut cells, shape, axis);
    }
    result.fill(|[i, j, k]| cells[(i * n1 + j) * n2 + k].map(|part| part as f32));
    Ok(())
}

/// Transforms an array along one axis, by Cooley and Tukey's method.
fn transform(cells: &mut [[f64; 2]], shape: [usize; 3], axis: usize) {
    let (n, stride): (_, usize) = (shape[axis], shape[axis + 1..].iter().product());
    let roots = Vec::from_iter((0..n / 2).map(|k| (-TAU * k as f64 / n as f64).sin_cos()));
    for block in cells.chunks_exact_mut(n * stride) {
        for i in 1..n {
            let reversed = i.reverse_bits() >> (usize::BITS - n.ilog2());
            if i < reversed {
                (0..stride).for_each(|at| block.swap(i * stride + at, reversed * stride + at));
            }
        }
        for half in (0..n.ilog2()).map(|level| 1 << level) {
            let roots = roots.iter().step_by(n / 2 / half);
            for both in block.chunks_exact_mut(2 * half * stride) {
                for (k, &(sin, cos)) in roots.clone().enumerate() {
                    for at in k * stride..(k + 1) * stride {
                        let (even, [re, im]) = (both[at], both[at + half * stride]);
                        let odd = [re * cos - im * sin, re * sin + im * cos];
                        both[at] = [even[0] + odd[0], even[1] + odd[1]];
                        both[at + half * stride] = [even[0] - odd[0], even[1] - odd[1]];
                    }
                }
            }
        }
    }
}

/// The customary count for `n` cells: log₂ n levels, each of n / 2 butterflies of 10 operations.
fn flops(n: usize) -> usize {
    n.saturating_mul(5 * n.max(1).ilog2() as usize)
}

/// A tile pays for the whole of each pencil that it touches, and one operation a cell at least.
fn price(tile: Priced) -> u64 {
    let axis = tile.call.scalar::<usize>("axis").unwrap_or(0).min(2);
    let (n, block) = (tile.call.grid().shape[axis], tile.tile());
    let pencils = block.len() / block.shape()[axis].max(1);
    pencils.saturating_mul(flops(n).max(n)) as u64
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    let shape @ [n0, n1, n2] = inputs.shape("x");
    // An odd index on each axis calls on every root of unity.
    let [i, j, k] = [0, 1, 2].map(|axis| 2 * random.below(axis, shape[axis] / 2) + 1);
    let spot = |at: usize| [at / n2 / n1, at / n2 % n1, at % n2];
    match data {
        "impulse" => inputs.fill("x", |at| -> Complex {
            if spot(at) == [i % n0, j % n1, k % n2] { [3.0, -4.0] } else { [0.0; 2] }
        }),
        // All terms cancel, in every cell of the result but one.
        "wave" => inputs.fill("x", |at| -> Complex {
            let turns =
                |axis: usize| (spot(at)[axis] * [i, j, k][axis]) as f64 / shape[axis] as f64;
            let (sin, cos) = (TAU * (turns(0) + turns(1) + turns(2))).sin_cos();
            [cos as f32, sin as f32]
        }),
        _ => {
            let number = random.floats(data);
            inputs.fill("x", |at| [number(2 * at), number(2 * at + 1)]);
        }
    }
}

/// Each cell of `x` reaches each cell of the result by one path, through log₂ N levels, and keeps
/// its modulus on the way. So the result is a sum of terms with the moduli of `x`.
fn oracle(inputs: &Inputs) -> Oracle<'_> {
    let (x, shape) = (inputs.values::<Complex>("x"), inputs.shape("x"));
    let mut cells = Vec::from_iter(x.iter().map(|cell| cell.map(f64::from)));
    let squares = || cells.iter().map(|[re, im]| re * re + im * im);
    let levels = x.len().max(1).ilog2() as usize;
    let bound = Estimate::sum(squares().map(f64::sqrt), ROUNDINGS_PER_LEVEL * levels).bound;
    // The root mean square of the result. Beside the sum of the moduli, which is up to √N times
    // larger, any wrong answer would look like a rounding error.
    let scale = squares().sum::<f64>().sqrt();
    if !x.is_empty() {
        (0..3).for_each(|axis| transform(&mut cells, shape, axis));
    }
    Box::new(move |_, at| Estimate { value: cells[at / 2][at % 2], bound, scale })
}

#[cfg(test)]
mod tests {
    use thalweg::{Data, Element};
    use thalweg_function::testing::Cells;

    use super::*;

    fn inputs(shape: [usize; 3], data: &str, seed: u64) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.push("x", true, Data::zeros(Complex::TYPE, shape).unwrap());
        generate(&mut inputs, data, Random::new(seed));
        inputs
    }

    fn admits(inputs: &Inputs, answer: &[Complex]) -> bool {
        let (oracle, mut parts) = (oracle(inputs), answer.as_flattened().iter().enumerate());
        parts.all(|(at, &part)| oracle(0, at).admits(part.into()))
    }

    /// A transform of one pencil that is all in `f32`, with roots that are off by an angle.
    fn recursive(x: &[Complex], skew: f32) -> Vec<Complex> {
        let n = x.len();
        if n == 1 {
            return x.to_vec();
        }
        let half = |first| Vec::from_iter(x[first..].iter().step_by(2).copied());
        let [even, odd] = [0, 1].map(|first| recursive(&half(first), skew));
        let cell = |k: usize| {
            let (sin, cos) = (skew - TAU as f32 * k as f32 / n as f32).sin_cos();
            let (even, [re, im]) = (even[k % (n / 2)], odd[k % (n / 2)]);
            [even[0] + (re * cos - im * sin), even[1] + (re * sin + im * cos)]
        };
        (0..n).map(cell).collect()
    }

    #[test]
    fn the_reference_and_the_oracle_follow_the_definition() {
        let (shape, spot) = ([4, 2, 8], |at: usize| [at / 16, at / 8 % 2, at % 8]);
        let inputs = inputs(shape, "digits", 1);
        let (x, mut result) = (inputs.values::<Complex>("x"), Cells::filled(shape, [0.0; 2]));
        fft(Cells::new(shape, x.to_vec()).input(), result.tile([0..4, 0..2, 0..8])).unwrap();
        for (k, cell) in result.values().iter().enumerate() {
            let sum = x.iter().enumerate().fold([0.0; 2], |sum, (j, term)| {
                let turns = (0..3).map(|a| (spot(j)[a] * spot(k)[a]) as f64 / shape[a] as f64);
                let (sin, cos) = (-TAU * turns.sum::<f64>()).sin_cos();
                let [re, im] = term.map(f64::from);
                [sum[0] + re * cos - im * sin, sum[1] + re * sin + im * cos]
            });
            assert!((0..2).all(|part| (f64::from(cell[part]) - sum[part]).abs() < 1e-5));
        }
        assert!(admits(&inputs, result.values()));
    }

    #[test]
    fn the_bound_admits_plain_f32_and_refuses_zeros() {
        for (data, levels) in FFT.data.iter().flat_map(|data| (0..=12).map(move |n| (data, n))) {
            let inputs = inputs([1, 1, 1 << levels], data, levels);
            assert!(admits(&inputs, &recursive(inputs.values("x"), 0.0)), "{data} {levels}");
            assert!(!admits(&inputs, &vec![[0.0; 2]; 1 << levels]), "{data} {levels}");
        }
    }

    #[test]
    fn an_impulse_shows_roots_with_five_right_digits() {
        for levels in 1..=12 {
            let inputs = inputs([1, 1, 1 << levels], "impulse", levels);
            assert!(!admits(&inputs, &recursive(inputs.values("x"), 1e-5)), "{levels}");
        }
    }
}
