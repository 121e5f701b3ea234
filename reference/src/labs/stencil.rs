//! Lab 07: heat spreads over a torus.

use std::ops::{Add, Mul};
use std::sync::Arc;

use thalweg_cluster::Priced;
use thalweg_function::prelude::*;

use crate::{Callee, Cost, Estimate, Inputs, Oracle, Problem, Random};

pub const PROBLEMS: &[Problem] = &[
    HEAT,
    Problem { reference: heat_ethernet::FUNCTION, ..HEAT },
    Problem { reference: heat_thalweg::FUNCTION, ..HEAT },
];

const HEAT: Problem = Problem {
    reference: heat::FUNCTION,
    data: &["round", "uniform", "wide", "tiny", "spot"],
    generate,
    oracle: Some(oracle),
    residual: None,
    callees: &[Callee { reference: diffuse::FUNCTION, price: |_| Arc::new(price) }],
    cost: |inputs| {
        let steps = inputs.scalar::<u32>("steps") as usize;
        Cost::Flops(FLOPS * inputs.values::<f32>("u").len() * steps)
    },
};

/// A cell's step is four additions and a product.
const FLOPS: usize = 5;

/// A step rounds a term in four additions, and in a division that OpenCL lets err as five would.
const ROUNDINGS: usize = 9;

/// The most cells for which the oracle takes the steps of the whole plate.
const SMALL_PLATE: usize = 1 << 20;

#[function]
#[shape(u = [h, w], result = [h, w])]
fn heat(u: In<f32, 2>, steps: u32, mut result: Out<f32, 2>) -> Status {
    let [h, w] = u.shape();
    let start = Vec::from_iter((0..h).flat_map(|i| u.row(i, 0..w)).copied());
    let end = evolve(start, [h, w], steps as usize, 0.2);
    result.fill(|[i, j]| end[i * w + j]);
    Ok(())
}

#[function]
#[shape(u = [h, w], result = [h, w])]
fn heat_ethernet(u: In<f32, 2>, steps: u32, result: Out<f32, 2>) -> Status {
    heat(u, steps, result)
}

#[function]
#[shape(u = [h, w], result = [h, w])]
fn heat_thalweg(u: In<f32, 2>, steps: u32, result: Out<f32, 2>) -> Status {
    heat(u, steps, result)
}

#[function]
#[shape(u = [h, w], result = [h, w])]
fn diffuse(u: In<f32, 2>, steps: u32, rows: usize, columns: usize, result: Out<f32, 2>) -> Status {
    // The size of a tile changes no value.
    _ = (rows, columns);
    heat(u, steps, result)
}

/// A plate as it is some steps later.
fn evolve<T>(mut now: Vec<T>, [h, w]: [usize; 2], steps: usize, fifth: T) -> Vec<T>
where
    T: Copy + Add<Output = T> + Mul<Output = T>,
{
    let mut next = now.clone();
    for _ in 0..steps {
        for (i, new) in next.chunks_exact_mut(w.max(1)).enumerate() {
            let row = |i: usize| &now[i % h * w..][..w];
            let (above, here, below, new) = (row(i + h - 1), row(i), row(i + 1), &mut new[..w]);
            let mean =
                |j: usize, left, right| (above[j] + left + here[j] + right + below[j]) * fifth;
            for (j, (cell, three)) in (1..w).zip(new[1..].iter_mut().zip(here.windows(3))) {
                *cell = mean(j, three[0], three[2]);
            }
            for j in [0, w - 1] {
                new[j] = mean(j, here[(j + w - 1) % w], here[(j + 1) % w]);
            }
        }
        std::mem::swap(&mut now, &mut next);
    }
    now
}

/// The last step computes the tile, and each step before it one more ring of cells.
fn price(tile: Priced) -> u64 {
    let steps = f64::from(tile.call.scalar::<u32>("steps").unwrap_or(0).max(1));
    let [rows, columns, ..] = tile.tile().shape().map(|extent| extent as f64);
    // The mean of (rows + 2 r) (columns + 2 r), for r in 0..steps.
    let cells = (rows + steps - 1.0) * (columns + steps - 1.0) + (steps * steps - 1.0) / 3.0;
    (FLOPS as f64 * steps * cells).round() as u64
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    match data {
        // Two steps lead to whole numbers.
        "round" => inputs.fill("u", |at| 25.0 * random.digit(at).abs()),
        "spot" => inputs.fill("u", |at| if at == 0 { 625_f32 } else { 0.0 }),
        _ => inputs.fill("u", random.floats(data)),
    }
}

/// A cell ends as a weighted sum of the cells within `steps` of it. The same steps, taken on their
/// magnitudes, give the sum of the terms' magnitudes.
fn oracle(inputs: &Inputs) -> Oracle<'_> {
    let (u, [h, w]) = (inputs.values::<f32>("u"), inputs.shape("u"));
    let steps = inputs.scalar::<u32>("steps") as usize;
    let growth = Estimate::sum([1.0], ROUNDINGS * steps).bound;
    // Far from a hot spot the values underflow, and a GPU may make them zero.
    let underflow = (FLOPS * steps) as f64 * f64::from(f32::MIN_POSITIVE);
    let estimate = move |value, scale| Estimate { value, scale, bound: growth * scale + underflow };

    let side = 2 * steps + 1;
    if u.len() <= SMALL_PLATE.max(side.saturating_mul(side)) {
        let end = |of: fn(f64) -> f64| {
            evolve(Vec::from_iter(u.iter().map(|&cell| of(cell.into()))), [h, w], steps, 0.2)
        };
        let (values, scales) = rayon::join(|| end(|cell| cell), || end(f64::abs));
        return Box::new(move |_, at| estimate(values[at], scales[at]));
    }

    // Of a large plate only some cells are asked for. The weights are what one hot cell becomes.
    let spot = Vec::from_iter((0..side * side).map(|at| f64::from(at == side * side / 2)));
    let weights = evolve(spot, [side, side], steps, 0.2);
    let back = |at: usize, by: usize, extent: usize| (at + extent - by % extent) % extent;
    Box::new(move |_, at| {
        let (mut value, mut scale) = (0.0, 0.0);
        for (down, weights) in weights.chunks_exact(side).enumerate() {
            let row = &u[back(at / w + down, steps, h) * w..][..w];
            let reach = steps - down.abs_diff(steps);
            let mut j = back(at % w, reach, w);
            for weight in &weights[steps - reach..=steps + reach] {
                let term = weight * f64::from(row[j]);
                (value, scale) = (value + term, scale + term.abs());
                j = if j + 1 == w { 0 } else { j + 1 };
            }
        }
        estimate(value, scale)
    })
}

#[cfg(test)]
mod tests {
    use thalweg::Data;

    use super::*;

    fn inputs(shape: [usize; 2], steps: u32) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.push("u", true, Data::zeros(<f32 as thalweg::Element>::TYPE, shape).unwrap());
        inputs.push("steps", false, Data::zeros(<u32 as thalweg::Element>::TYPE, [1]).unwrap());
        inputs.fill("steps", |_| steps);
        inputs
    }

    #[test]
    fn a_wave_fades_at_the_rate_that_theory_gives() {
        let ([h, w], steps) = ([6, 10], 7);
        let [down, across] = [h, w].map(|extent| std::f64::consts::TAU / extent as f64);
        let wave = |at: usize| (down * (at / w) as f64 + across * (at % w) as f64).cos();
        let fading = ((1.0 + 2.0 * down.cos() + 2.0 * across.cos()) / 5.0).powi(steps as i32);
        let end = evolve(Vec::from_iter((0..h * w).map(wave)), [h, w], steps, 0.2);
        assert!((0..h * w).all(|at| (end[at] - fading * wave(at)).abs() < 1e-12));
    }

    #[test]
    fn the_bound_admits_the_right_number_of_steps_and_no_other() {
        for shape in [[9, 14], [3, SMALL_PLATE / 2], [SMALL_PLATE / 2, 3]] {
            let mut inputs = inputs(shape, 5);
            generate(&mut inputs, "wide", Random::new(1));
            let (oracle, start) = (oracle(&inputs), inputs.values::<f32>("u"));
            let is_admitted = |steps| {
                let end = evolve(start.to_vec(), shape, steps, 0.2);
                let mut ends = (0..100).chain(end.len() - 100..end.len());
                ends.all(|at| oracle(0, at).admits(end[at].into()))
            };
            assert_eq!([4, 5, 6].map(is_admitted), [false, true, false], "{shape:?}");
        }
    }
}
