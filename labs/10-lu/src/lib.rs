//! Lab 10: LU. Read book/src/labs/10-lu.md, then run `cargo run -- test 10`.
//!
//! Keep the names and the parameters of the four functions: the steps on the cluster know no others.
//! You may add `simd` and `scratch`. In each, `row` and `column` say where the corner of `a` lies in
//! the whole matrix, and a pivot is the number of a row of the whole matrix.

use thalweg_function::prelude::*;

/// Factors `a`. At first it is one panel.
#[graph]
#[shape(a = [n, n], factors = [n, n], pivots = [n])]
fn lu(graph: &Graph, a: Array<f64, 2>) -> Result<(Array<f64, 2>, Array<u32, 1>)> {
    panel::call(graph, &a, 0)
}

/// Factors `a` in rounds of `width` columns.
#[graph]
#[shape(a = [n, n], factors = [n, n], pivots = [n])]
fn blocked(graph: &Graph, a: Array<f64, 2>, width: u32) -> Result<(Array<f64, 2>, Array<u32, 1>)> {
    todo!("plan the rounds, and join what they return")
}

/// Factors `w` columns whose corner is on the diagonal, one at a time.
#[function]
#[shape(a = [m, w], factors = [m, w], pivots = [w])]
fn panel(a: In<f64, 2>, row: usize, mut factors: Out<f64, 2>, mut pivots: Out<u32, 1>) -> Status {
    todo!("eliminate, with partial pivoting")
}

/// For each `j` in turn, swaps the rows `j` and `pivots[j] - row` of `a`.
#[function]
#[shape(a = [m, n], pivots = [k], swapped = [m, n])]
fn swap(
    a: In<f64, 2>,
    pivots: In<u32, 1>,
    row: usize,
    column: usize,
    mut swapped: Out<f64, 2>,
) -> Status {
    todo!("copy each row to its new place")
}

/// The rows of U beside a panel: L times `u` is the top `w` rows of the swapped `a`, where L is the
/// top square of the panel's multipliers, with ones on its diagonal.
#[function]
#[shape(factors = [m, w], pivots = [w], a = [m, n], u = [w, n])]
fn solve(
    factors: In<f64, 2>,
    pivots: In<u32, 1>,
    a: In<f64, 2>,
    row: usize,
    column: usize,
    mut u: Out<f64, 2>,
) -> Status {
    todo!("substitute forwards")
}

/// The other rows of the swapped `a`, less the product of their multipliers and `u`.
#[function]
#[shape(factors = [m, w], pivots = [w], u = [w, n], a = [m, n], rest = [m - w, n])]
fn update(
    factors: In<f64, 2>,
    pivots: In<u32, 1>,
    u: In<f64, 2>,
    a: In<f64, 2>,
    row: usize,
    column: usize,
    mut rest: Out<f64, 2>,
) -> Status {
    todo!("subtract the product")
}

// The chapter's round, worked by hand. Run these with `cargo test` in this lab's folder.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    /// The panel's results, and the other two columns.
    fn round() -> (Cells<f64, 2>, Cells<u32, 1>, Cells<f64, 2>) {
        let a = Cells::new([3, 2], [1.0, 2.0, 2.0, 8.0, 5.0, 1.0]);
        (Cells::new([3, 1], [4.0, 0.25, 0.5]), Cells::new([1], [1]), a)
    }

    #[test]
    fn the_largest_cell_is_the_pivot() {
        let (mut factors, mut pivots) = (Cells::filled([3, 1], 0.0), Cells::filled([1], 9));
        let a = Cells::new([3, 1], [1.0, 4.0, 2.0]);
        panel(a.input(), 0, factors.tile([0..3, 0..1]), pivots.tile(0..1)).unwrap();
        assert_eq!((factors.values(), pivots.values()), (round().0.values(), round().1.values()));
    }

    #[test]
    fn the_pivots_row_is_a_row_of_u() {
        let ((factors, pivots, a), mut u) = (round(), Cells::filled([1, 2], 0.0));
        solve(factors.input(), pivots.input(), a.input(), 0, 1, u.tile([0..1, 0..2])).unwrap();
        assert_eq!(u.values(), [2.0, 8.0]);
    }

    #[test]
    fn the_other_rows_lose_their_multiples_of_it() {
        let ((factors, pivots, a), u) = (round(), Cells::new([1, 2], [2.0, 8.0]));
        let mut rest = Cells::filled([2, 2], 9.0);
        let tile = rest.tile([0..2, 0..2]);
        update(factors.input(), pivots.input(), u.input(), a.input(), 0, 1, tile).unwrap();
        assert_eq!(rest.values(), [0.5, 0.0, 4.0, -3.0]);
    }
}
