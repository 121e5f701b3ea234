//! Lab 00: a first function. Read book/src/labs/00-saxpy.md, then run `cargo run -- test 00`.

use thalweg_function::prelude::*;

/// Sets each `result[i]` to `a * x[i] + y[i]`.
#[function]
#[shape(x = [n], y = [n], result = [n])]
fn saxpy(a: f32, x: In<f32, 1>, y: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    todo!("set each cell of `result`")
}

// ANCHOR: kernel
const KERNELS: Program = program!("kernels.cl");

/// The same on a GPU. Its body is the kernel of this name in kernels.cl.
#[kernel(KERNELS)]
#[shape(x = [n], y = [n], result = [n])]
#[launch(todo!("give `items = [...], group = [...]`, and write the kernel"))]
fn saxpy_gpu(a: f32, x: In<f32, 1>, y: In<f32, 1>, result: Out<f32, 1>);
// ANCHOR_END: kernel

// Run these with `cargo test` in this lab's folder, and add your own.
// ANCHOR: test
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn a_tile_sets_its_own_cells_and_no_others() {
        let x = Cells::new([4], [1.0, 2.0, 3.0, 4.0]);
        let y = Cells::new([4], [10.0, 20.0, 30.0, 40.0]);
        let mut result = Cells::filled([4], 0.0);
        saxpy(2.0, x.input(), y.input(), result.tile(1..3)).unwrap();
        assert_eq!(result.values(), [0.0, 24.0, 36.0, 0.0]);
    }
}
// ANCHOR_END: test
