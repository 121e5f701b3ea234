//! The solved example: Conway's Life on a torus.

use std::sync::Arc;

use thalweg_cluster::Priced;
use thalweg_function::prelude::*;

use crate::{Callee, Cost, Inputs, Problem, Random};

pub const PROBLEMS: &[Problem] = &[Problem {
    reference: life::FUNCTION,
    data: &["soup", "glider", "invalid"],
    generate,
    oracle: None,
    residual: None,
    callees: &[Callee { reference: advance::FUNCTION, price: |_| Arc::new(price) }],
    cost: |inputs| {
        let steps = inputs.scalar::<u32>("steps") as usize;
        Cost::Items(inputs.values::<u8>("cells").len() * steps, "cells")
    },
}];

#[function]
#[shape(cells = [h, w], result = [h, w])]
fn life(cells: In<u8, 2>, steps: u32, mut result: Out<u8, 2>) -> Status {
    let [h, w] = cells.shape();
    let mut now = Vec::from_iter((0..h).flat_map(|i| cells.row(i, 0..w)).copied());
    ensure!(now.iter().all(|&cell| cell <= 1), "a cell is neither 0 nor 1");
    let mut next = now.clone();
    let before = |i, n| if i == 0 { n - 1 } else { i - 1 };
    let after = |i, n| if i + 1 == n { 0 } else { i + 1 };
    for _ in 0..steps {
        for i in 0..h {
            let row = |i| &now[i * w..][..w];
            let (above, here, below) = (row(before(i, h)), row(i), row(after(i, h)));
            for (j, cell) in next[i * w..][..w].iter_mut().enumerate() {
                let column = |j: usize| above[j] + here[j] + below[j];
                let neighbours = column(before(j, w)) + above[j] + below[j] + column(after(j, w));
                *cell = u8::from((neighbours == 3) | ((neighbours == 2) & (here[j] == 1)));
            }
        }
        std::mem::swap(&mut now, &mut next);
    }
    result.fill(|[i, j]| now[i * w + j]);
    Ok(())
}

#[function]
#[shape(cells = [h, w], result = [h, w])]
fn advance(cells: In<u8, 2>, steps: usize, result: Out<u8, 2>) -> Status {
    life(cells, steps.try_into().unwrap_or(u32::MAX), result)
}

/// One operation for each cell of each step, in a tile with the margin that its first step needs.
fn price(tile: Priced) -> u64 {
    let steps = tile.call.scalar::<usize>("steps").unwrap_or(0) as f64;
    let [height, width, ..] = tile.tile().shape().map(|extent| extent as f64 + 2.0 * steps);
    (height * width * steps.max(1.0)) as u64
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    let [h, w] = inputs.shape("cells");
    let glider = [(0, 1), (1, 2), (2, 0), (2, 1), (2, 2)];
    let odd_one = random.fork("invalid").below(0, h * w);
    match data {
        "glider" => inputs.fill("cells", |at| u8::from(glider.contains(&(at / w, at % w)))),
        "invalid" => {
            inputs.fill("cells", |at| if at == odd_one { 2 } else { random.below(at, 2) as u8 })
        }
        _ => inputs.fill("cells", |at| u8::from(random.below(at, 3) == 0)),
    }
}

#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn a_glider_crosses_the_torus_in_four_steps_a_cell() {
        let start = (0..36).map(|at| u8::from([1, 8, 12, 13, 14].contains(&at)));
        let (cells, mut result) = (Cells::new([6, 6], start), Cells::filled([6, 6], 9));
        life(cells.input(), 4, result.tile([0..6, 0..6])).unwrap();
        assert_eq!(
            Vec::from_iter((0..36).filter(|&at| result.values()[at] != 0)),
            [8, 15, 19, 20, 21]
        );
        life(cells.input(), 24, result.tile([0..6, 0..6])).unwrap();
        assert_eq!(result.values(), cells.values());
    }
}
