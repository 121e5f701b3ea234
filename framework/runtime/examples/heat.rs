//! Heat spreads round a ring: `cargo run -p thalweg --example heat`.
//!
//! The ring starts with one sine wave of temperature. Theory says how fast that wave fades, so the
//! program can print the computed height beside the true one.

use std::f64::consts::TAU;

// ANCHOR: imports
use thalweg::{Context, Library, Options};
use thalweg_function::prelude::*;
// ANCHOR_END: imports

// ANCHOR: function
/// One step in time. Each cell moves towards the mean of its two neighbours.
#[function]
#[shape(now = [n], next = [n])]
#[tile(next = [4096])]
#[footprint(now = tile.grow([1]).wrap())]
fn step(rate: f64, now: In<f64, 1>, mut next: Out<f64, 1>) -> Status {
    ensure!((0.0..=0.5).contains(&rate), "the rate {rate} is unstable: keep it from 0 to 0.5");
    next.fill(|i| {
        let (left, right) = (now.at([i as isize - 1]), now.at([i as isize + 1]));
        now[i] + rate * (left - 2.0 * now[i] + right)
    });
    Ok(())
}
// ANCHOR_END: function

// ANCHOR: graph
/// Many steps. A tile starts as soon as the three tiles under its footprint have ended.
#[graph]
#[shape(ring = [n], result = [n])]
fn diffuse(graph: &Graph, steps: u32, rate: f64, mut ring: Array<f64, 1>) -> Result<Array<f64, 1>> {
    for _ in 0..steps {
        ring = step::call(graph, rate, &ring)?;
    }
    Ok(ring)
}
// ANCHOR_END: graph

fn main() -> thalweg::Result<()> {
    let (cells, wavelength, steps, rate) = (1 << 16, 256.0, 1000_u32, 0.25);
    let wave = Vec::from_iter((0..cells).map(|i| (TAU * i as f64 / wavelength).sin()));

    // ANCHOR: context
    let all_cores = std::sync::Arc::new(thalweg::device::Cpu::default());
    let mut context = Context::on(all_cores, Options { measure: true, ..Options::default() });
    context.add(Library::linked("heat", &[step::FUNCTION, diffuse::FUNCTION])?);
    // ANCHOR_END: context

    // ANCHOR: call
    let ring = context.load([cells], &wave)?;
    let [ring] = context.call("diffuse", (steps, rate, ring))?;
    let height = ring.to_vec::<f64>()?.into_iter().fold(0.0, f64::max);
    // ANCHOR_END: call

    let theory = (-rate * (TAU / wavelength).powi(2) * f64::from(steps)).exp();
    println!("After {steps} steps the wave's height is {height:.5}. Theory gives {theory:.5}.");

    // ANCHOR: work
    let thalweg::Work { tiles, work, span, .. } = context.work();
    println!("Its {tiles} tiles could keep {:.1} cores busy.", work as f64 / span as f64);
    // ANCHOR_END: work
    Ok(())
}
