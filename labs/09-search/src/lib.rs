//! Lab 09: two searches. Read book/src/labs/09-search.md, then run `cargo run -- test 09`.
//!
//! On a cluster a graph may call only `queens_between`, `folds_between` and `total`, so keep their
//! names and parameters.

pub mod folds;
pub mod queens;
pub mod tree;

use thalweg_function::prelude::*;

/// Sets each `result[kind]` to the sum of that column of `counts`.
#[function]
#[shape(counts = [parts, kinds], result = [kinds])]
fn total(counts: In<u64, 2>, mut result: Out<u64, 1>) -> Status {
    todo!("add up the parts")
}
