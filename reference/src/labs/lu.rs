//! Lab 10: LU with partial pivoting.
//!
//! Where two pivots tie, or nearly do, right answers differ entirely. So an answer is held to its own
//! other values: each number must be what elimination gives from the numbers before it, and no
//! multiplier may be larger than 1. That bounds each cell of PA - LU by the rounding of |L||U|.

use std::sync::Arc;

use thalweg::Data;
use thalweg_cluster::Priced;
use thalweg_function::prelude::*;

use crate::{Callee, Cost, Estimate, Inputs, Oracle, Problem, Random};

const LU: Problem = Problem {
    reference: lu::FUNCTION,
    data: &["exact", "uniform", "wide", "tiny", "ties", "singular"],
    generate,
    oracle: None,
    residual: Some(residual),
    cost: |inputs| Cost::Flops(2 * inputs.shape::<2>("a")[0].pow(3) / 3),
    callees: &[],
};

pub const PROBLEMS: &[Problem] =
    &[LU, Problem { reference: blocked::FUNCTION, callees: CALLEES, ..LU }];

/// A tile pays for its arithmetic, and for each cell that it writes.
const CALLEES: &[Callee] = &[
    Callee { reference: panel::FUNCTION, price: |_| Arc::new(|tile| price(tile, "a", 1)) },
    Callee { reference: solve::FUNCTION, price: |_| Arc::new(|tile| price(tile, "factors", 1)) },
    Callee { reference: update::FUNCTION, price: |_| Arc::new(|tile| price(tile, "factors", 2)) },
    Callee { reference: swap::FUNCTION, price: |_| Arc::new(|tile| price(tile, "a", 0)) },
];

/// The price of a tile, each of whose cells takes so many operations for each column of `panel`.
fn price(tile: Priced, panel: &str, operations: u64) -> u64 {
    let width = tile.call.input(panel).map_or(0, |input| input.view.shape[1] as u64);
    tile.cells_written().saturating_mul(1 + operations * width)
}

#[function]
#[shape(a = [n, n], factors = [n, n], pivots = [n])]
fn lu(a: In<f64, 2>, factors: Out<f64, 2>, pivots: Out<u32, 1>) -> Status {
    panel(a, 0, factors, pivots)
}

#[function]
#[shape(a = [n, n], factors = [n, n], pivots = [n])]
fn blocked(a: In<f64, 2>, width: u32, factors: Out<f64, 2>, pivots: Out<u32, 1>) -> Status {
    ensure!(width > 0, "the width is 0");
    lu(a, factors, pivots)
}

#[function]
#[shape(a = [m, w], factors = [m, w], pivots = [w])]
fn panel(a: In<f64, 2>, row: usize, mut factors: Out<f64, 2>, mut pivots: Out<u32, 1>) -> Status {
    let [m, w] = a.shape();
    ensure!(w <= m, "the panel is wider than it is tall");
    let mut rows = Vec::from_iter((0..m).map(|i| a.row(i, 0..w).to_vec()));
    for j in 0..w {
        let larger =
            |best: usize, i: usize| if rows[i][j].abs() > rows[best][j].abs() { i } else { best };
        let pivot = (j..m).fold(j, larger);
        pivots[j] = row.wrapping_add(pivot) as u32;
        rows.swap(j, pivot);
        let (above, below) = rows.split_at_mut(j + 1);
        for row in below.iter_mut().filter(|_| above[j][j] != 0.0) {
            row[j] /= above[j][j];
            let multiplier = row[j];
            subtract(&mut row[j + 1..], multiplier, &above[j][j + 1..]);
        }
    }
    factors.fill(|[i, j]| rows[i][j]);
    Ok(())
}

#[function]
#[shape(a = [m, n], pivots = [k], swapped = [m, n])]
fn swap(
    a: In<f64, 2>,
    pivots: In<u32, 1>,
    row: usize,
    column: usize,
    mut swapped: Out<f64, 2>,
) -> Status {
    let rows = swapped_rows(a, pivots, [row, column])?;
    swapped.fill(|[i, j]| rows[i][j]);
    Ok(())
}

#[function]
#[shape(factors = [m, w], pivots = [w], a = [m, n], u = [w, n])]
fn solve(
    factors: In<f64, 2>,
    pivots: In<u32, 1>,
    a: In<f64, 2>,
    row: usize,
    column: usize,
    mut u: Out<f64, 2>,
) -> Status {
    let mut known: Vec<Vec<f64>> = Vec::new();
    for (i, cells) in swapped_rows(a, pivots, [row, column])?.iter().take(pivots.len()).enumerate()
    {
        let mut cells = cells.to_vec();
        known
            .iter()
            .enumerate()
            .for_each(|(p, above)| subtract(&mut cells, factors[[i, p]], above));
        known.push(cells);
    }
    u.fill(|[i, j]| known[i][j]);
    Ok(())
}

#[function]
#[shape(factors = [m, w], pivots = [w], u = [w, n], a = [m, n], rest = [m.saturating_sub(w), n])]
fn update(
    factors: In<f64, 2>,
    pivots: In<u32, 1>,
    u: In<f64, 2>,
    a: In<f64, 2>,
    row: usize,
    column: usize,
    mut rest: Out<f64, 2>,
) -> Status {
    let [w, n] = u.shape();
    for (i, cells) in swapped_rows(a, pivots, [row, column])?.iter().enumerate().skip(w) {
        let into = rest.row_mut(i - w, 0..n);
        into.copy_from_slice(cells);
        (0..w).for_each(|p| subtract(into, factors[[i, p]], u.row(p, 0..n)));
    }
    Ok(())
}

/// The rows of a matrix after the swaps. `corner` says where it lies in the whole one.
fn swapped_rows<'a>(
    a: In<'a, f64, 2>,
    pivots: In<u32, 1>,
    corner: [usize; 2],
) -> Result<Vec<&'a [f64]>> {
    let [m, n] = a.shape();
    let mut rows = Vec::from_iter((0..m).map(|i| a.row(i, 0..n)));
    for j in 0..pivots.len() {
        let pivot = (pivots[j] as usize).wrapping_sub(corner[0]);
        ensure!((j..m).contains(&pivot), "pivots[{j}] is no row of `a` from {j} on");
        rows.swap(j, pivot);
    }
    Ok(rows)
}

fn subtract(cells: &mut [f64], multiplier: f64, other: &[f64]) {
    cells.iter_mut().zip(other).for_each(|(cell, other)| *cell -= multiplier * other);
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    let [n, _] = inputs.shape("a");
    let uniform = |at| f64::from(random.uniform(at)) / 3.0;
    match data {
        "exact" => inputs.fill("a", exact(n, random)),
        "wide" => inputs.fill("a", |at| f64::from(random.wide(at)) / 3.0),
        "tiny" => inputs.fill("a", |at| uniform(at) * 1e-40),
        "ties" => inputs.fill("a", |at| random.below(at, 3) as f64 - 1.0),
        // Every third column is zero.
        "singular" => inputs.fill("a", |at| if at % n % 3 == 1 { 0.0 } else { uniform(at) }),
        _ => inputs.fill("a", uniform),
    }
}

/// The shuffled rows of a product LU that rounds nowhere: the multipliers are 0 or ±1/2, the rest of
/// U is digits, and its diagonal is powers of two.
fn exact(n: usize, random: Random) -> impl Fn(usize) -> f64 + Sync {
    let [lower, upper, shuffle] = ["l", "u", "order"].map(|name| random.fork(name));
    let l = move |i, p| if i == p { 1.0 } else { lower.below(i * n + p, 3) as f64 / 2.0 - 0.5 };
    let u = move |p, j| match p == j {
        true => f64::from(2 << upper.below(p * n + j, 3)),
        false => f64::from(upper.digit(p * n + j)),
    };
    let mut order = Vec::from_iter(0..n);
    order.sort_by_key(|&i| shuffle.bits(i));
    move |at| (0..=order[at / n].min(at % n)).map(|p| l(order[at / n], p) * u(p, at % n)).sum()
}

fn residual<'a>(inputs: &'a Inputs, outputs: &[&'a Data]) -> Oracle<'a> {
    let (a, [n, _]) = (inputs.values::<f64>("a"), inputs.shape("a"));
    let (factors, pivots) = (outputs[0].values::<f64>(), outputs[1].values::<u32>());
    let is_valid = move |j: usize| (j..n).contains(&(pivots[j] as usize));
    let (mut order, all_valid) = (Vec::from_iter(0..n), (0..n).all(is_valid));
    (0..n).filter(|_| all_valid).for_each(|j| order.swap(j, pivots[j] as usize));
    let exactly = |value: f64| Estimate { value, bound: 0.0, scale: 0.0 };

    let factor = move |i: usize, j: usize| {
        let terms = (0..i.min(j)).map(|p| -factors[i * n + p] * factors[p * n + j]);
        // A product, the subtractions, and a division or a reciprocal with its product.
        let rest = Estimate::sum_f64(terms.chain([a[order[i] * n + j]]), i.min(j) + 3);
        match factors[j * n + j] {
            _ if i <= j => rest,
            0.0 if rest.admits(0.0) => exactly(factors[i * n + j]),
            // No multiplier can make up for a pivot of zero.
            0.0 => exactly(f64::INFINITY),
            pivot => Estimate {
                value: rest.value / pivot,
                bound: rest.bound / pivot.abs(),
                scale: rest.scale / pivot.abs(),
            },
        }
    };
    // The student's own pivot, unless a multiplier shows that another row was larger.
    let pivot = move |j: usize| {
        let size = |&i: &usize| factors[i * n + j].abs();
        let largest = (j + 1..n).max_by(|a, b| size(a).total_cmp(&size(b)));
        let unswap = |i: usize, k: usize| match pivots[k] as usize {
            other if i == k => other,
            other if i == other => k,
            _ => i,
        };
        match largest.filter(|i| all_valid && size(i) > 1.0 + 4.0 * f64::EPSILON) {
            Some(i) => (j..n).rev().fold(i, unswap),
            None => (pivots[j] as usize).clamp(j, n - 1),
        }
    };
    Box::new(move |output, at| match output {
        0 if all_valid => factor(at / n, at % n),
        // The factors mean nothing then, and the pivots take the blame.
        0 => exactly(factors[at]),
        _ => exactly(pivot(at) as f64),
    })
}

#[cfg(test)]
mod tests {
    use thalweg::Element;
    use thalweg_function::testing::Cells;

    use super::*;

    const N: usize = 40;

    fn draw(data: &str) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.push("a", true, Data::zeros(f64::TYPE, [N, N]).unwrap());
        generate(&mut inputs, data, Random::new(3));
        inputs
    }

    /// Elimination with fused arithmetic and reciprocals, which takes the last of equal pivots.
    fn eliminate(inputs: &Inputs, size: impl Fn(f64) -> f64) -> (Vec<f64>, Vec<u32>) {
        let (mut a, mut pivots) = (inputs.values::<f64>("a").to_vec(), Vec::new());
        for j in 0..N {
            let pivot =
                (j..N).max_by(|p, q| size(a[p * N + j]).total_cmp(&size(a[q * N + j]))).unwrap();
            pivots.push(pivot as u32);
            (0..N).for_each(|k| a.swap(j * N + k, pivot * N + k));
            let reciprocal = if a[j * N + j] == 0.0 { 0.0 } else { 1.0 / a[j * N + j] };
            for i in j + 1..N {
                a[i * N + j] *= reciprocal;
                (j + 1..N)
                    .for_each(|k| a[i * N + k] = a[j * N + k].mul_add(-a[i * N + j], a[i * N + k]));
            }
        }
        (a, pivots)
    }

    fn passes(inputs: &Inputs, (factors, pivots): &(Vec<f64>, Vec<u32>)) -> bool {
        let outputs = [Data::new([N, N], factors).unwrap(), Data::new([N], pivots).unwrap()];
        let oracle = residual(inputs, &outputs.each_ref());
        (0..N * N).all(|at| oracle(0, at).admits(factors[at]))
            && (0..N).all(|j| oracle(1, j).admits(pivots[j].into()))
    }

    #[test]
    fn other_arithmetic_and_other_ties_pass() {
        for data in LU.data {
            assert!(passes(&draw(data), &eliminate(&draw(data), f64::abs)), "{data}");
        }
        let (inputs, mut factors, mut pivots) =
            (draw("ties"), Cells::filled([N, N], 0.0), Cells::filled([N], 0));
        let a = Cells::new([N, N], inputs.values::<f64>("a").to_vec());
        lu(a.input(), factors.tile([0..N, 0..N]), pivots.tile(0..N)).unwrap();
        assert_ne!(pivots.values(), eliminate(&inputs, f64::abs).1);
    }

    #[test]
    fn a_small_error_or_a_poor_pivot_fails() {
        for data in ["uniform", "tiny"] {
            let (inputs, right) = (draw(data), eliminate(&draw(data), f64::abs));
            assert!(!passes(&inputs, &eliminate(&inputs, |value| value)));
            for at in [0, N + 5, 7 * N + 2, N * N - 1] {
                let mut wrong = right.clone();
                wrong.0[at] *= 1.0 + 1e-10;
                assert!(!passes(&inputs, &wrong), "{data} at {at}");
            }
            let mut wrong = right.clone();
            wrong.1[5] = 4;
            assert!(!passes(&inputs, &wrong));
        }
    }
}
