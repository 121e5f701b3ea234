//! States of real flows, in which some cells are then corrupted.
//!
//! Students design the sanity check, so there is none here to copy. The reference finds only what is
//! not a number, and the oracle does not look at the state: the generator tells it what it planted.

use thalweg_function::prelude::*;

use super::lattice::{Fluid, Lattice, Threads};
use super::{PUSH, obstacles};
use crate::{Cost, Estimate, Inputs, Oracle, Problem, Random};

pub const PROBLEM: Problem = Problem {
    reference: sane::FUNCTION,
    data: &[
        "rest", "disc", "dam", "porous", "nan", "infinite", "negative", "huge", "zeroed",
        "drained", "swollen",
    ],
    generate,
    oracle: Some(oracle),
    residual: None,
    callees: &[],
    cost: |inputs| Cost::Items(inputs.values::<f32>("state").len(), "populations"),
};

/// The side of the square of cells that gets one verdict.
const BLOCK: usize = 16;

/// The obstacles of the flows.
const SCENES: [&str; 3] = ["disc", "dam", "porous"];

#[function]
#[shape(state = [9, h, w], verdicts = [h.div_ceil(BLOCK), w.div_ceil(BLOCK)])]
fn sane(state: In<f32, 3>, mut verdicts: Out<u8, 2>) -> Status {
    let [_, h, w] = state.shape();
    verdicts.fill(|_| 1);
    for (q, i) in (0..9).flat_map(|q| (0..h).map(move |i| (q, i))) {
        for (j, population) in state.row([q, i], 0..w).iter().enumerate() {
            verdicts[[i / BLOCK, j / BLOCK]] &= u8::from(!population.is_nan());
        }
    }
    Ok(())
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    let [_, h, w] = inputs.shape("state");
    let is_scene = data == "rest" || SCENES.contains(&data);
    let scene = if is_scene { data } else { SCENES[random.fork("scene").below(0, SCENES.len())] };
    let mut lattice = stirred(scene, [h, w], random);

    // The last block, which may be ragged, is always hit. So are about half of the others.
    let (across, blocks) = (w.div_ceil(BLOCK), h.div_ceil(BLOCK) * w.div_ceil(BLOCK));
    let is_hit = |&block: &usize| block + 1 == blocks || random.fork("hit").below(block, 2) == 0;
    let planted = Vec::from_iter((0..blocks).filter(|_| !is_scene).filter(is_hit));
    for (number, &block) in planted.iter().enumerate() {
        // One cell in three is on each edge, where a loop is likeliest to stop short.
        let place = |axis: &str, start: usize, end: usize| {
            let (random, last) = (random.fork(axis), BLOCK.min(end - start) - 1);
            start + [0, last, random.below(2 * block, last + 1)][random.below(2 * block + 1, 3)]
        };
        let (i, j) = (place("i", block / across * BLOCK, h), place("j", block % across * BLOCK, w));
        let (cell, q) = (&mut lattice.cells[i * w + j], number % 9);
        match data {
            "nan" => cell[q] = f64::NAN,
            "infinite" => cell[q] *= [f64::INFINITY, f64::NEG_INFINITY][number % 2],
            "negative" => cell[q] = -cell[q],
            "huge" => cell[q] *= 2_f64.powi(4 << (number % 5)),
            "zeroed" => cell[q] = 0.0,
            "drained" => *cell = cell.map(|population| population / 2.0),
            _ => *cell = cell.map(|population| population * 2.0),
        }
    }
    inputs.fill("state", |at| lattice.cells[at % (h * w)][at / (h * w)] as f32);
    inputs.plant(planted);
}

/// A thin fluid that has been pushed as hard as the contract allows.
fn stirred(scene: &str, [h, w]: [usize; 2], random: Random) -> Lattice {
    let solid = (0..h * w).map(obstacles(scene, [h, w], random)).collect();
    let mut lattice = Lattice::at_rest([h, w], solid);
    if scene != "rest" {
        let steps = 10 + random.fork("steps").below(0, 20) as u32;
        let force = (PUSH / steps as f32).copysign(random.fork("force").uniform(0));
        let fluid = Fluid::new(0.02, force).expect("the viscosity is above 0");
        lattice.advance(steps, Threads::One, |cell, is_solid| fluid.update(cell, is_solid));
    }
    lattice
}

fn oracle(inputs: &Inputs) -> Oracle<'_> {
    Box::new(|_, block| {
        let is_sane = inputs.planted().binary_search(&block).is_err();
        Estimate { value: is_sane.into(), bound: 0.0, scale: 0.0 }
    })
}
