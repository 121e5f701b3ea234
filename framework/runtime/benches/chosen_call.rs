//! What a choice adds to a tiny call: `cargo bench -p thalweg --bench chosen_call`.
//!
//! The same function is called in turn in a context without a reference, and in one with.

use std::time::Instant;

use thalweg::{Context, Library};
use thalweg_function::prelude::*;

const CALLS: u32 = 10_000;

#[function]
fn negate(x: In<i32, 1>, mut result: Out<i32, 1>) -> Status {
    result.fill(|i| -x[i]);
    Ok(())
}

#[function]
#[shape(x = [size])]
fn negate_inputs(size: usize, mut x: Out<i32, 1>) -> Status {
    x.fill(|i| i as i32);
    Ok(())
}

fn main() -> thalweg::Result<()> {
    let library = Library::linked("bench", &[negate::FUNCTION, negate_inputs::FUNCTION])?;
    let (mut pinned, mut chosen) = (Context::new(), Context::new());
    pinned.add(library.clone());
    chosen.add_references(library)?;

    let mut times = [vec![], vec![]];
    for _ in 0..31 {
        for (context, times) in [&pinned, &chosen].into_iter().zip(&mut times) {
            let (x, start) = (context.load([4], &[1, 2, 3, 4_i32])?, Instant::now());
            for _ in 0..CALLS {
                let [result] = context.call("negate", &x)?;
                result.wait()?;
            }
            times.push(start.elapsed() / CALLS);
        }
    }
    let [pinned, chosen] = times.map(|mut times| *times.select_nth_unstable(15).1);
    println!("a tiny call, in the median: {pinned:?} pinned, and {chosen:?} chosen");
    Ok(())
}
