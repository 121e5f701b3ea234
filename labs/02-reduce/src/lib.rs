//! Lab 02: reductions. Read book/src/labs/02-reduce.md, then run `cargo run -- test 02`.
//!
//! Each graph starts as one call of a function that has one tile. Get those right first. Then add
//! functions of your own, and make each graph call them.

use thalweg_function::prelude::*;

// ANCHOR: sum
/// Adds up `x`, in any order. The sum of no values is 0.
#[graph]
#[shape(x = [n], result = [1])]
fn sum(graph: &Graph, x: Array<f32, 1>) -> Result<Array<f32, 1>> {
    sum_alone::call(graph, &x)
}

#[function]
#[shape(x = [n], result = [1])]
fn sum_alone(x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    todo!("set `result[0]`")
}
// ANCHOR_END: sum

/// Sets each `result[byte]` to the number of times that `byte` occurs in `x`.
#[graph]
#[shape(x = [n], result = [256])]
fn histogram(graph: &Graph, x: Array<u8, 1>) -> Result<Array<u32, 1>> {
    histogram_alone::call(graph, &x)
}

#[function]
#[shape(x = [n], result = [256])]
fn histogram_alone(x: In<u8, 1>, mut result: Out<u32, 1>) -> Status {
    todo!("set all 256 counts")
}

/// Sets each `result[i]` to `x[0] + ... + x[i]`.
#[graph]
#[shape(x = [n], result = [n])]
fn scan(graph: &Graph, x: Array<u32, 1>) -> Result<Array<u64, 1>> {
    scan_alone::call(graph, &x)
}

#[function]
#[shape(x = [n], result = [n])]
fn scan_alone(x: In<u32, 1>, mut result: Out<u64, 1>) -> Status {
    todo!("set each cell of `result`")
}

// ANCHOR: gpu
const KERNELS: Program = program!("kernels.cl");

/// `sum` on a GPU. This graph and the two below may call only kernels.
#[graph]
#[shape(x = [n], result = [1])]
fn sum_gpu(graph: &Graph, x: Array<f32, 1>) -> Result<Array<f32, 1>> {
    sum_kernel::call(graph, &x)
}

#[kernel(KERNELS)]
#[shape(x = [n], result = [1])]
#[launch(todo!("give `items = [...], group = [...]`, and write the kernel"))]
fn sum_kernel(x: In<f32, 1>, result: Out<f32, 1>);
// ANCHOR_END: gpu

/// `histogram` on a GPU.
#[graph]
#[shape(x = [n], result = [256])]
fn histogram_gpu(graph: &Graph, x: Array<u8, 1>) -> Result<Array<u32, 1>> {
    todo!("call your kernels for the histogram")
}

/// `scan` on a GPU.
#[graph]
#[shape(x = [n], result = [n])]
fn scan_gpu(graph: &Graph, x: Array<u32, 1>) -> Result<Array<u64, 1>> {
    todo!("call your kernels for the scan")
}

// Run these with `cargo test` in this lab's folder, and add one for each function that you write.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn three_terms_are_added() {
        let (x, mut result) = (Cells::new([3], [3.0, -1.0, 4.5]), Cells::filled([1], f32::NAN));
        sum_alone(x.input(), result.tile(0..1)).unwrap();
        assert_eq!(result.values(), [6.5]);
    }

    #[test]
    fn a_byte_that_never_occurs_has_the_count_zero() {
        let (x, mut result) = (Cells::new([3], [2, 0, 2]), Cells::filled([256], 99));
        histogram_alone(x.input(), result.tile(0..256)).unwrap();
        assert_eq!(result.values()[..4], [1, 0, 2, 0]);
    }

    #[test]
    fn a_scan_includes_each_cell_itself() {
        let (x, mut result) = (Cells::new([3], [3, 1, 4]), Cells::filled([3], 99));
        scan_alone(x.input(), result.tile(0..3)).unwrap();
        assert_eq!(result.values(), [3, 4, 8]);
    }

    // ANCHOR: stall
    #[test]
    fn a_running_total_of_ones_stalls() {
        let total: f32 = std::iter::repeat_n(1.0, 20_000_000).sum();
        assert_eq!(total, 16_777_216.0);
    }
    // ANCHOR_END: stall
}
