//! Tunes the tiles of a transpose, and then calls it with the setting that was found.

use std::time::Duration;

use thalweg::select::same_bits;
use thalweg::{Context, Library};
use thalweg_function::prelude::*;

// ANCHOR: knobs
#[function]
#[knob(height = [1, 16, 128], width = [2048, 128, 16])]
#[shape(a = [m, n], result = [n, m])]
#[tile(result = [height, width])]
#[footprint(a = [tile.columns(), tile.rows()])]
fn transpose(a: In<u32, 2>, height: usize, width: usize, mut result: Out<u32, 2>) -> Status {
    result.fill(|[i, j]| a[[j, i]]);
    Ok(())
}
// ANCHOR_END: knobs

fn main() -> thalweg::Result<()> {
    let mut context = Context::new();
    context.add(Library::linked("mine", &[transpose::FUNCTION])?);
    let a = context.load([2000, 2000], &Vec::from_iter(0..4_000_000_u32))?;

    // ANCHOR: tune
    let tuning = context.tune("transpose", &a, Duration::from_secs(5), &same_bits)?;
    println!("{tuning}");

    // Here, or in any later run on this machine:
    let setting = context.tuned("transpose", &a)?;
    let [result] = context.call("transpose", setting.after(&a))?;
    // ANCHOR_END: tune
    assert_eq!(result.to_vec::<u32>()?[..2], [0, 2000]);
    Ok(())
}
