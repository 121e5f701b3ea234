//! Lab 09: two searches, each cut into many small parts whose counts are then added.

pub mod folds;
pub mod queens;
pub mod tree;

use thalweg_function::prelude::*;

/// Adds up the parts' counts of each kind.
#[function]
#[shape(counts = [parts, kinds], result = [kinds])]
pub fn total(counts: In<u64, 2>, mut result: Out<u64, 1>) -> Status {
    let [parts, _] = counts.shape();
    result.fill(|kind| (0..parts).map(|part| counts[[part, kind]]).sum());
    Ok(())
}
