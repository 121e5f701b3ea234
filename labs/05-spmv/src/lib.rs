//! Lab 05: sparse products. Read book/src/labs/05-spmv.md, then run `cargo run -- test 05`.
//!
//! Row `i` of a matrix `a` has the entries `a_starts[i]..a_starts[i + 1]` of `a_columns` and
//! `a_values`. Add functions of your own as you need them.

#![allow(clippy::too_many_arguments)]

use thalweg_function::prelude::*;

// ANCHOR: spmv
/// Returns A x.
#[graph]
#[shape(a_starts = [m + 1], a_columns = [len], a_values = [len], result = [m])]
fn spmv(
    graph: &Graph,
    a_starts: Array<usize, 1>,
    a_columns: Array<u32, 1>,
    a_values: Array<f64, 1>,
    x: Array<f64, 1>,
) -> Result<Array<f64, 1>> {
    multiply::call(graph, &a_starts, &a_columns, &a_values, &x)
}
// ANCHOR_END: spmv

#[function]
#[shape(starts = [m + 1], result = [m])]
fn multiply(
    starts: In<usize, 1>,
    columns: In<u32, 1>,
    values: In<f64, 1>,
    x: In<f64, 1>,
    mut result: Out<f64, 1>,
) -> Status {
    todo!("set each cell of the tile to the product of its row and `x`")
}

/// Returns x after `steps` products with the square matrix A.
#[graph]
#[shape(a_starts = [n + 1], a_columns = [len], a_values = [len], x = [n], result = [n])]
fn iterate(
    graph: &Graph,
    a_starts: Array<usize, 1>,
    a_columns: Array<u32, 1>,
    a_values: Array<f64, 1>,
    x: Array<f64, 1>,
    steps: usize,
) -> Result<Array<f64, 1>> {
    todo!("cut the rows once, and make one call for each step")
}

/// As `iterate`, but it first converts A to blocks of `block` rows and `block` columns.
#[graph]
#[shape(a_starts = [n + 1], a_columns = [len], a_values = [len], x = [n], result = [n])]
fn blocked(
    graph: &Graph,
    a_starts: Array<usize, 1>,
    a_columns: Array<u32, 1>,
    a_values: Array<f64, 1>,
    x: Array<f64, 1>,
    steps: usize,
    block: usize,
) -> Result<Array<f64, 1>> {
    todo!("count the blocks, store them, and multiply by them")
}

/// Returns x, A x, ..., A^k x as rows. `band[[i, d]]` is A's entry in row i and column i + d - w / 2.
#[function]
#[shape(band = [n, w], x = [n], result = [k + 1, n])]
fn powers(band: In<f64, 2>, x: In<f64, 1>, k: usize, mut result: Out<f64, 2>) -> Status {
    todo!("set each row of the tile")
}

// Run these with `cargo test` in this lab's folder, and add one for each function that you write.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn an_empty_row_gives_zero() {
        let (starts, columns) = (Cells::new([4], [0, 2, 2, 3]), Cells::new([3], [0, 1, 1]));
        let (values, x) = (Cells::new([3], [2.0, 3.0, 4.0]), Cells::new([2], [1.0, 10.0]));
        let mut result = Cells::filled([3], f64::NAN);
        multiply(starts.input(), columns.input(), values.input(), x.input(), result.tile(0..3))
            .unwrap();
        assert_eq!(result.values(), [32.0, 0.0, 40.0]);
    }
}
