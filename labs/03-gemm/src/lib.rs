//! Lab 03: the matrix product. Read book/src/labs/03-gemm.md, then run `cargo run -- test 03`.

use thalweg_function::prelude::*;

/// Sets each `result[[i, j]]` to the sum over `p` of `a[[i, p]] * b[[p, j]]`.
#[function]
#[shape(a = [m, k], b = [k, n], result = [m, n])]
fn gemm(a: In<f32, 2>, b: In<f32, 2>, mut result: Out<f32, 2>) -> Status {
    todo!("set each cell of the tile `result.tile()`")
}

const KERNELS: Program = program!("kernels.cl");

/// The same on a GPU. Its body is the kernel of this name in kernels.cl.
#[kernel(KERNELS)]
#[shape(a = [m, k], b = [k, n], result = [m, n])]
#[launch(todo!("give `items = [...], group = [...]`, and write the kernel"))]
fn gemm_gpu(a: In<f32, 2>, b: In<f32, 2>, result: Out<f32, 2>);

// Run these with `cargo test` in this lab's folder, and add your own.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn a_tile_of_one_column() {
        let a = Cells::new([2, 3], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        let b = Cells::new([3, 2], [1.0, 0.0, 0.0, 1.0, 2.0, 2.0]);
        let mut result = Cells::filled([2, 2], -1.0);
        gemm(a.input(), b.input(), result.tile([0..2, 1..2])).unwrap();
        assert_eq!(result.values(), [-1.0, 8.0, -1.0, 17.0]);
    }
}

// The chapter's example of vector instructions. It is no part of the matrix product.
#[cfg(test)]
mod vectors {
    use thalweg_function::prelude::*;
    use thalweg_function::testing::{Arena, Cells};

    // ANCHOR: vectors
    /// Sets each `result[i]` to `x[i] * x[i] + 1`.
    #[function]
    fn parabola<S: Simd>(
        simd: S,
        x: In<f32, 1>,
        mut result: Out<f32, 1>,
        scratch: Scratch,
    ) -> Status {
        let tile = result.tile().range();
        // A copy that is padded to whole vectors spares the helper all thought of edges.
        let padded = scratch.take::<f32>(tile.len().next_multiple_of(S::f32s::LEN));
        let (cells, padding) = padded.split_at_mut(tile.len());
        cells.copy_from_slice(x.slice(tile.clone()));
        padding.fill(0.0);
        square_and_add_one(simd, padded);
        result.slice_mut(tile.clone()).copy_from_slice(&padded[..tile.len()]);
        Ok(())
    }

    #[simd]
    fn square_and_add_one<S: Simd>(simd: S, cells: &mut [f32]) {
        let ones = S::f32s::splat(simd, 1.0);
        for lanes in cells.chunks_exact_mut(S::f32s::LEN) {
            let x = S::f32s::from_slice(simd, lanes);
            x.mul_add(x, ones).store_slice(lanes);
        }
    }
    // ANCHOR_END: vectors

    // ANCHOR: dispatch
    #[test]
    fn a_ragged_tile_on_this_cpu() {
        use fearless_simd::{Level, dispatch};

        let x = Cells::new([11], (0..11).map(|i| i as f32));
        let (mut result, arena) = (Cells::filled([11], 0.0), Arena::default());
        let (tile, scratch) = (result.tile(1..11), arena.scratch());
        dispatch!(Level::new(), simd => parabola(simd, x.input(), tile, scratch)).unwrap();
        assert_eq!(result.values(), [0., 2., 5., 10., 17., 26., 37., 50., 65., 82., 101.]);
    }
    // ANCHOR_END: dispatch
}
