//! Lab 06: gravity. Read book/src/labs/06-nbody.md, then run `cargo run -- test 06`.

mod motion;

use thalweg_function::prelude::*;

/// A position and a mass, or else a velocity or an acceleration and then 0.
type Vector = [f32; 4];

/// The acceleration of each body, by the pull of all the others.
#[function]
#[shape(bodies = [n], result = [n])]
fn forces(bodies: In<Vector, 1>, eps2: f32, mut result: Out<Vector, 1>) -> Status {
    todo!("refuse an `eps2` that is not above 0, and add up the pulls on each body")
}

/// The work-items of a work-group. kernels.cl knows it by the same name.
const GROUP: usize = 64;
const KERNELS: Program = program!("kernels.cl", GROUP);

/// The same on a GPU. Its body is the kernel of this name in kernels.cl.
#[kernel(KERNELS)]
#[shape(bodies = [n], result = [n])]
#[launch(todo!("give `items = [...], group = [...]`, and write the kernel"))]
fn forces_gpu(bodies: In<Vector, 1>, eps2: f32, result: Out<Vector, 1>);

// Run these with `cargo test` in this lab's folder, and add your own.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn the_lighter_body_is_accelerated_more() {
        let bodies = Cells::new([2], [[0.0, 0.0, 0.0, 8.0], [1.0, 1.0, 1.0, 2.0]]);
        let mut result = Cells::filled([2], [9.0; 4]);
        forces(bodies.input(), 1.0, result.tile(0..2)).unwrap();
        let expected = [0.25, 0.25, 0.25, 0.0, -1.0, -1.0, -1.0, 0.0];
        for (found, expected) in result.values().as_flattened().iter().zip(expected) {
            assert!((found - expected).abs() < 1e-5, "{:?}", result.values());
        }
    }
}
