//! Lab 06: moving the bodies, and their energy.
//!
//! A step is a drift for half of `dt`, a kick by the forces there, and a drift for the other half.
//! A *state* holds the bodies in row 0, and their velocities in row 1.

use thalweg_function::prelude::*;

use crate::{GROUP, KERNELS, Vector, check, forces, forces_gpu};

/// The bodies in a tile. Moving one takes a few instructions.
const TILE: usize = 2048;

/// The state after `steps` steps.
#[graph]
#[shape(state = [2, n], result = [2, n])]
fn leapfrog(
    graph: &Graph,
    state: Array<Vector, 2>,
    eps2: f32,
    dt: f32,
    steps: u32,
) -> Result<Array<Vector, 2>> {
    check(eps2)?;
    (0..steps).try_fold(state, |state, _| {
        let bodies = midway::call(graph, &state, dt)?;
        finish::call(graph, &state, &forces::call(graph, &bodies, eps2)?, dt)
    })
}

/// The bodies after the first drift.
#[function]
#[shape(state = [2, n], result = [n])]
#[tile(result = [TILE])]
#[footprint(state = [0..2, tile.range()])]
fn midway(state: In<Vector, 2>, dt: f32, mut result: Out<Vector, 1>) -> Status {
    result.fill(|i| advance(state[[0, i]], state[[1, i]], dt / 2.0));
    Ok(())
}

/// The state after the whole step. Doing the first drift again is as cheap as reading its result.
#[function]
#[shape(state = [2, n], accelerations = [n], result = [2, n])]
#[tile(result = [.., TILE])]
#[footprint(state = [0..2, tile.columns()], accelerations = [tile.columns()])]
fn finish(
    state: In<Vector, 2>,
    accelerations: In<Vector, 1>,
    dt: f32,
    mut result: Out<Vector, 2>,
) -> Status {
    result.fill(|[row, i]| {
        let (body, old) = (state[[0, i]], state[[1, i]]);
        let new = advance(old, accelerations[i], dt);
        if row == 0 { advance(advance(body, old, dt / 2.0), new, dt / 2.0) } else { new }
    });
    Ok(())
}

/// Adds `rate` times `time` to the first three numbers.
fn advance([x, y, z, last]: Vector, rate: Vector, time: f32) -> Vector {
    [x + rate[0] * time, y + rate[1] * time, z + rate[2] * time, last]
}

/// Each body's kinetic energy, and half of the potential energy of each pair that it is in.
#[function]
#[shape(state = [2, n], result = [n])]
#[tile(result = [256])]
fn energy(state: In<Vector, 2>, eps2: f32, mut result: Out<f32, 1>) -> Status {
    check(eps2)?;
    let bodies = state.row(0, 0..state.shape()[1]);
    let squared = |[x, y, z, _]: Vector| x * x + y * y + z * z;
    result.fill(|i| {
        let body = bodies[i];
        // A body's pull on itself is 0, but its softened potential would not be.
        let others = bodies[..i].iter().chain(&bodies[i + 1..]);
        let depth =
            |other: &Vector| other[3] / (squared(advance(*other, body, -1.0)) + eps2).sqrt();
        body[3] * (squared(state[[1, i]]) - others.map(depth).sum::<f32>()) / 2.0
    });
    Ok(())
}

/// The same steps on a GPU. Only kernels touch the arrays, so none leaves the device until the end.
#[graph]
#[shape(state = [2, n], result = [2, n])]
fn leapfrog_gpu(
    graph: &Graph,
    state: Array<Vector, 2>,
    eps2: f32,
    dt: f32,
    steps: u32,
) -> Result<Array<Vector, 2>> {
    check(eps2)?;
    (0..steps).try_fold(state, |state, _| {
        let bodies = midway_gpu::call(graph, &state, dt)?;
        finish_gpu::call(graph, &state, &forces_gpu::call(graph, &bodies, eps2)?, dt)
    })
}

#[kernel(KERNELS)]
#[shape(state = [2, n], result = [n])]
#[launch(items = [n], group = [GROUP])]
fn midway_gpu(state: In<Vector, 2>, dt: f32, result: Out<Vector, 1>);

#[kernel(KERNELS)]
#[shape(state = [2, n], accelerations = [n], result = [2, n])]
#[launch(items = [n], group = [GROUP])]
fn finish_gpu(state: In<Vector, 2>, accelerations: In<Vector, 1>, dt: f32, result: Out<Vector, 2>);
