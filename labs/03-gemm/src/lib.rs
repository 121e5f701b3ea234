//! Lab 03: the matrix product. Read book/src/labs/03-gemm.md, then run `cargo run -- test 03`.

use thalweg_function::prelude::*;

/// Sets each `result[[i, j]]` to the sum over `p` of `a[[i, p]] * b[[p, j]]`.
#[function]
#[shape(a = [m, k], b = [k, n], result = [m, n])]
fn gemm(a: In<f32, 2>, b: In<f32, 2>, mut result: Out<f32, 2>) -> Status {
    todo!("set each cell of the tile `result.tile()`")
}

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
