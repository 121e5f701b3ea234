//! The ways to put a queen on each row, on squares that are not blocked, so that none is attacked.

use thalweg_function::prelude::*;

/// Counts the solutions.
#[graph]
#[shape(blocked = [n, n], result = [1])]
fn queens(graph: &Graph, blocked: Array<u8, 2>) -> Result<Array<u64, 1>> {
    todo!("choose the bounds, then call `queens_between` and `crate::total`")
}

// ANCHOR: between
/// Sets `counts[[p, 0]]` to the solutions whose openings are in `bounds[p]..bounds[p + 1]`.
#[function]
#[shape(blocked = [n, n], counts = [bounds.len() - 1, 1])]
fn queens_between(blocked: In<u8, 2>, bounds: &[usize], mut counts: Out<u64, 2>) -> Status {
    todo!("search under each legal opening of this tile's parts")
}
// ANCHOR_END: between

// Run these with `cargo test` in this lab's folder, and add your own.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn the_solutions_for_four_queens_are_114_and_141() {
        let (blocked, mut counts) = (Cells::filled([4, 4], 0), Cells::filled([4, 1], 9));
        let bounds = [0, 114, 115, 142, 256];
        queens_between(blocked.input(), &bounds, counts.tile([0..4, 0..1])).unwrap();
        assert_eq!(counts.values(), [0, 1, 1, 0]);
    }
}
