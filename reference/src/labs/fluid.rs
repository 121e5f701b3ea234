//! Lab 11: lattice Boltzmann flow, and a sanity check of its state.

mod corruption;
mod lattice;
mod pieces;
#[cfg(test)]
mod tests;

use lattice::{Fluid, Lattice, Threads};
use thalweg_function::prelude::*;

use crate::{Cost, Estimate, Inputs, Oracle, Problem, Random};

pub const PROBLEMS: &[Problem] = &[
    FLOW,
    corruption::PROBLEM,
    Problem { reference: flow_cluster::FUNCTION, callees: pieces::CALLEES, ..FLOW },
];

const FLOW: Problem = Problem {
    reference: flow::FUNCTION,
    data: &["open", "channel", "disc", "dam", "porous", "invalid"],
    generate,
    oracle: Some(oracle),
    residual: None,
    callees: &[],
    cost: |inputs| {
        let steps = inputs.scalar::<u32>("steps").max(1) as usize;
        Cost::Flops(OPERATIONS * steps * inputs.values::<u8>("solid").len())
    },
};

/// About what one step of one cell takes, once its common terms are shared.
const OPERATIONS: usize = 80;

/// The most that steps times force come to in generated cases. The method is for slow flows.
const PUSH: f32 = 0.1;

/// The most times that a step rounds a term: 8 in the density's sum, and 8 on the way from there.
const ROUNDINGS: usize = 16;

#[function]
#[shape(solid = [h, w], density = [h, w], velocity = [h, w])]
fn flow(
    solid: In<u8, 2>,
    viscosity: f32,
    force: f32,
    steps: u32,
    density: Out<f32, 2>,
    velocity: Out<[f32; 2], 2>,
) -> Status {
    let (fluid, mut lattice) = (Fluid::new(viscosity, force)?, pieces::at_rest(solid));
    lattice.advance(steps, Threads::One, |cell, is_solid| fluid.update(cell, is_solid));
    pieces::write_moments(&lattice, density, velocity);
    Ok(())
}

#[function]
#[shape(solid = [h, w], density = [h, w], velocity = [h, w])]
fn flow_cluster(
    solid: In<u8, 2>,
    viscosity: f32,
    force: f32,
    steps: u32,
    density: Out<f32, 2>,
    velocity: Out<[f32; 2], 2>,
) -> Status {
    flow(solid, viscosity, force, steps, density, velocity)
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    let strongest = (PUSH / inputs.scalar::<u32>("steps") as f32).min(0.004);
    let [viscosity, force] = ["viscosity", "force"].map(|name| random.fork(name).uniform(0));
    let (viscosity, force) = match data {
        "open" => (0.25, 1.0 / 1024.0),
        "invalid" => (0.0, strongest),
        _ => (0.02 + 0.2 * viscosity.abs(), strongest * (force + force.signum()) / 2.0),
    };
    inputs.fill("viscosity", |_| viscosity);
    inputs.fill("force", |_| force);
    inputs.fill("solid", obstacles(data, inputs.shape("solid"), random));
}

/// The value of `solid` at each position in row-major order.
fn obstacles(data: &str, [h, w]: [usize; 2], random: Random) -> impl Fn(usize) -> u8 + Sync {
    let centre = [random.fork("row").below(0, h), random.fork("column").below(0, w)];
    move |at| {
        let (i, j) = (at / w, at % w);
        let squared = || i.abs_diff(centre[0]).pow(2) + j.abs_diff(centre[1]).pow(2);
        match data {
            "channel" => u8::from(i == 0),
            "disc" => u8::from(squared() <= (h.min(w) / 4).pow(2)),
            "dam" => u8::from(j == centre[1]),
            "porous" if random.below(at, 8) == 0 => (random.bits(at) as u8).max(1),
            _ => 0,
        }
    }
}

/// Runs the whole flow in `f64`, and allows each step its own roundings.
///
/// Measure a cell's error by the root of the sum of each population's squared error over its weight.
/// That is no less than the error of its density or momentum. Streaming and bouncing only move
/// errors, and near rest a collision shrinks them, so the errors of the steps at worst add up. This
/// is exact for the root mean square over the cells of a slow flow. For one cell it is an estimate,
/// which the tests hold to a wide margin.
fn oracle(inputs: &Inputs) -> Oracle<'_> {
    let (steps, force) = (inputs.scalar::<u32>("steps"), inputs.scalar::<f32>("force"));
    let Ok(fluid) = Fluid::new(inputs.scalar("viscosity"), force) else {
        return Box::new(|_, _| Estimate { value: f64::NAN, bound: 0.0, scale: 0.0 });
    };
    let mut lattice = Lattice::at_rest(inputs.shape("solid"), inputs.values("solid").to_vec());
    lattice.advance(steps, Threads::All, |cell, is_solid| fluid.update(cell, is_solid));

    // The terms of f + rate × (equilibrium - f) come to 1 + 2 rate times the density, which is near 1.
    // The last term is for the weights at the start and the sums at the end.
    let magnitudes = [f64::from(steps) * (1.0 + 2.0 * fluid.rate), 1.0];
    let bound = Estimate::sum(magnitudes, ROUNDINGS).bound;
    // An error is small only beside what the force has changed.
    let scale = f64::from(steps) * fluid.force.abs();
    Box::new(move |output, at| {
        let value = match output {
            0 => lattice.measure(at).0,
            _ => lattice.measure(at / 2).1[at % 2],
        };
        Estimate { value, bound, scale }
    })
}
