//! The functions of which a flow is made on a cluster, and what their tiles cost.
//!
//! Each `cut` is a list for the student's own attributes, such as the shape of a tile.

use std::array::from_fn;
use std::sync::Arc;

use thalweg_cluster::Priced;
use thalweg_function::prelude::*;

use super::lattice::{Fluid, Lattice, Threads, WEIGHTS};
use super::{OPERATIONS, corruption};
use crate::Callee;

pub const CALLEES: &[Callee] = &[
    Callee { reference: start::FUNCTION, price: |_| Arc::new(|tile| tile.cells_written()) },
    Callee { reference: advance::FUNCTION, price: |_| Arc::new(price_of_steps) },
    Callee { reference: corruption::PROBLEM.reference, price: |_| Arc::new(price_of_a_pass) },
    Callee { reference: measure::FUNCTION, price: |_| Arc::new(price_of_a_pass) },
];

#[function]
#[shape(solid = [h, w], result = [9, h, w])]
fn start(solid: In<u8, 2>, cut: &[usize], mut result: Out<f32, 3>) -> Status {
    let _ = (solid, cut);
    result.fill(|[q, _, _]| WEIGHTS[q] as f32);
    Ok(())
}

#[function]
#[shape(state = [9, h, w], solid = [h, w], result = [9, h, w])]
fn advance(
    state: In<f32, 3>,
    solid: In<u8, 2>,
    viscosity: f32,
    force: f32,
    steps: u32,
    cut: &[usize],
    mut result: Out<f32, 3>,
) -> Status {
    let (fluid, mut lattice, _) = (Fluid::new(viscosity, force)?, load(state, solid), cut);
    lattice.advance(steps, Threads::One, |cell, is_solid| fluid.update(cell, is_solid));
    result.fill(|[q, i, j]| lattice.cells[i * lattice.shape[1] + j][q] as f32);
    Ok(())
}

#[function]
#[shape(state = [9, h, w], solid = [h, w], density = [h, w], velocity = [h, w])]
fn measure(
    state: In<f32, 3>,
    solid: In<u8, 2>,
    cut: &[usize],
    density: Out<f32, 2>,
    velocity: Out<[f32; 2], 2>,
) -> Status {
    let _ = cut;
    write_moments(&load(state, solid), density, velocity);
    Ok(())
}

pub fn at_rest(solid: In<u8, 2>) -> Lattice {
    let [h, w] = solid.shape();
    Lattice::at_rest([h, w], (0..h).flat_map(|i| solid.row(i, 0..w)).copied().collect())
}

fn load(state: In<f32, 3>, solid: In<u8, 2>) -> Lattice {
    let (mut lattice, [_, w]) = (at_rest(solid), solid.shape());
    for (at, cell) in lattice.cells.iter_mut().enumerate() {
        *cell = from_fn(|q| state[[q, at / w, at % w]].into());
    }
    lattice
}

pub fn write_moments(lattice: &Lattice, mut density: Out<f32, 2>, mut velocity: Out<[f32; 2], 2>) {
    let measure = |[i, j]: [usize; 2]| lattice.measure(i * lattice.shape[1] + j);
    density.fill(|cell| measure(cell).0 as f32);
    velocity.fill(|cell| measure(cell).1.map(|speed| speed as f32));
}

/// The last step computes the tile, and each step before it one more ring of cells.
fn price_of_steps(tile: Priced) -> u64 {
    let steps = f64::from(tile.call.scalar::<u32>("steps").unwrap_or(0).max(1));
    let [_, rows, columns, _] = tile.tile().shape().map(|extent| extent as f64);
    // The mean of (rows + 2 m) × (columns + 2 m), for each m below `steps`.
    let margins = (steps - 1.0) * (rows + columns + (4.0 * steps - 2.0) / 3.0);
    (OPERATIONS as f64 * steps * (rows * columns + margins)) as u64
}

/// Two operations for each number that is read or written.
fn price_of_a_pass(tile: Priced) -> u64 {
    tile.cells_read().saturating_add(tile.cells_written()).saturating_mul(2)
}
