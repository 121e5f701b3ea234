//! How a small job scales: `cargo run -p thalweg-cluster --example sweep -- ethernet`.
//!
//! The argument is a preset or a cluster file. A second one names a file for the trace.

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;

use thalweg::{Context, Library, Options};
use thalweg_cluster::report::{Scaling, Sweep};
use thalweg_cluster::{Cluster, Report, Settings, Simulator};
use thalweg_function::prelude::*;

/// The mean of each cell's two neighbours on a ring.
#[function]
#[tile(result = [4096])]
#[footprint(x = tile.grow([1]).wrap())]
fn blur(x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    result.fill(|i| (x.at([i as isize - 1]) + x.at([i as isize + 1])) / 2.0);
    Ok(())
}

// ANCHOR: run
fn run(cluster: Cluster) -> Result<Report, Box<dyn Error>> {
    let settings = Settings { timeline: true, ..Settings::default() };
    let simulator = Arc::new(Simulator::new(cluster, settings));
    let mut context = Context::on(simulator.clone(), Options::default());
    context.add(Library::linked("blur", &[blur::FUNCTION])?);
    let mut x = context.load([1 << 22], &vec![1.0_f32; 1 << 22])?;
    for _ in 0..10 {
        [x] = context.call("blur", (x,))?;
    }
    x.wait()?;
    Ok(simulator.report()?)
}
// ANCHOR_END: run

fn study() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let cluster = Cluster::find(&arguments.next().unwrap_or("fast".into()))?;
    let report = run(cluster.clone())?;
    println!("{report}");
    if let (Some(path), Some(timeline)) = (arguments.next(), report.timeline) {
        std::fs::write(path, timeline.trace())?;
    }
    if let [group] = cluster.groups() {
        // ANCHOR: sweep
        let on = |nodes| run(cluster.resized(nodes, group.cores)?);
        println!("\n{}", Sweep::run(Scaling::Strong, Sweep::doublings(group.count), on)?);
        // ANCHOR_END: sweep
    }
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = study() else { return ExitCode::SUCCESS };
    eprintln!("{error}");
    ExitCode::from(2)
}
