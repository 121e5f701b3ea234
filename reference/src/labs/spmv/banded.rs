//! The vectors x, Ax, ..., A^k x of a banded matrix.

use std::sync::Arc;

use thalweg_cluster::Priced;
use thalweg_function::prelude::*;

use super::{first_terms, next_term, whole};
use crate::{Callee, Cost, Estimate, Inputs, Oracle, Problem, Random};

pub const POWERS: Problem = Problem {
    reference: powers::FUNCTION,
    data: &["digits", "averages"],
    generate,
    oracle: Some(oracle),
    residual: None,
    callees: &[Callee { reference: powers::FUNCTION, price: |_| Arc::new(price) }],
    cost: |inputs| {
        let each = 2 * inputs.values::<f64>("band").len();
        Cost::Flops(each.saturating_mul(inputs.scalar("k")))
    },
};

#[function]
#[shape(band = [n, w], x = [n], result = [k + 1, n])]
fn powers(band: In<f64, 2>, x: In<f64, 1>, k: usize, mut result: Out<f64, 2>) -> Status {
    let ([n, w], mut now) = (band.shape(), whole(x).to_vec());
    result.row_mut(0, 0..n).copy_from_slice(&now);
    for power in 1..=k {
        let product = |i| row(i, band.row(i, 0..w), n).map(|(j, value)| value * now[j]).sum();
        now = (0..n).map(product).collect();
        result.row_mut(power, 0..n).copy_from_slice(&now);
    }
    Ok(())
}

/// The column and the value of each entry of row `i`, whose middle cell lies on the diagonal.
fn row(i: usize, cells: &[f64], n: usize) -> impl Iterator<Item = (usize, f64)> {
    let columns = (i..).map(|shifted| shifted.wrapping_sub(cells.len() / 2));
    columns.zip(cells.iter().copied()).filter(move |&(j, _)| j < n)
}

/// Two operations for each entry of each row that a tile needs, in each power up to its last. The
/// margin is on average half of the widest.
fn price(tile: Priced) -> u64 {
    let [n, w] = [0, 1].map(|axis| {
        let shape = tile.call.inputs.first().map(|band| band.view.shape.block().end[axis]);
        shape.unwrap_or(0) as f64
    });
    let (block, reach) = (tile.tile(), (w / 2.0).floor());
    let (last, width) = (block.end[0].saturating_sub(1) as f64, block.shape()[1] as f64);
    let rows = (width + (last - 1.0).max(0.0) * reach).min(n);
    (2.0 * w * last * rows) as u64 + tile.cells_written()
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    let ([a, x], [_, w]) = (["a", "x"].map(|name| random.fork(name)), inputs.shape("band"));
    if data == "digits" {
        inputs.fill("band", |at| f64::from(a.digit(at)));
        inputs.fill("x", |at| f64::from(x.digit(at)));
    } else {
        inputs.fill("band", |at| (1.0 + a.uniform_f64(at)) / w as f64);
        inputs.fill("x", |at| x.uniform_f64(at));
    }
}

fn oracle(inputs: &Inputs) -> Oracle<'_> {
    let (band, [n, w]) = (inputs.values::<f64>("band"), inputs.shape("band"));
    let mut all = vec![first_terms(inputs)];
    for power in 0..inputs.scalar("k") {
        all.push((0..n).map(|i| next_term(row(i, &band[i * w..][..w], n), &all[power])).collect());
    }
    Box::new(move |_, at| {
        let (value, scale) = all[at / n][at % n];
        Estimate::rounded_f64(value, scale, at / n * w)
    })
}
