//! Lab 06: moving the bodies, and their energy.
//!
//! A *state* holds the bodies in row 0, and their velocities in row 1.

use thalweg_function::prelude::*;

use crate::Vector;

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
    todo!("write functions that drift and kick, and call them and `crate::forces` for each step")
}

/// Each body's kinetic energy, and half of the potential energy of each pair that it is in.
#[function]
#[shape(state = [2, n], result = [n])]
fn energy(state: In<Vector, 2>, eps2: f32, mut result: Out<f32, 1>) -> Status {
    todo!("set each body's share of the energy")
}

/// The same steps on a GPU. It may call only kernels.
#[graph]
#[shape(state = [2, n], result = [2, n])]
fn leapfrog_gpu(
    graph: &Graph,
    state: Array<Vector, 2>,
    eps2: f32,
    dt: f32,
    steps: u32,
) -> Result<Array<Vector, 2>> {
    todo!("declare kernels with `#[kernel(crate::KERNELS)]`, and call them for each step")
}
