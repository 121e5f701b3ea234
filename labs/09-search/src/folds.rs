//! The chains of 27 beads that fill a cube, counted by their H-H contacts.

use thalweg_function::prelude::*;

/// Sets each `result[c]` to the number of chains with c contacts.
#[graph]
#[shape(sequence = [27], result = [29])]
fn folds(graph: &Graph, sequence: Array<u8, 1>) -> Result<Array<u64, 1>> {
    todo!("choose the bounds, then call `folds_between` and `crate::total`")
}

/// Sets `counts[[p, c]]` to the chains with c contacts whose openings are in
/// `bounds[p]..bounds[p + 1]`. Each chain counts as many times as its start's weight.
#[function]
#[shape(sequence = [27], counts = [bounds.len() - 1, 29])]
fn folds_between(sequence: In<u8, 1>, bounds: &[usize], mut counts: Out<u64, 2>) -> Status {
    todo!("search under each legal opening of this tile's parts")
}
