//! A million tiles on 1,000 nodes of 1,000 cores, side by side with SimGrid, on Linux:
//! `cargo bench --profile dev -p thalweg-cluster`.
//!
//! Thalweg computes every tile, and SimGrid only models them. Each run is a process of its own, and
//! is timed from its start to its end. Name `thalweg` after `--` to leave SimGrid out.

mod peer;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use thalweg::{Context, Library, Options};
use thalweg_cluster::{Cluster, Settings, Simulator};
use thalweg_function::prelude::*;

const TILE: usize = 4;

/// Each cell plus the next one round the ring. So each node needs one transfer.
#[function]
#[tile(result = [TILE])]
#[footprint(x = Footprint::of(tile.range().start..tile.range().end + 1).wrap())]
fn add_next(x: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
    result.fill(|i| x[i].wrapping_add(x.at([i as isize + 1])));
    Ok(())
}

/// Runs a chain of calls, checks it, and prints what the peer prints.
fn chain(tiles: usize, calls: usize, policy: &str) -> Result<(), Box<dyn std::error::Error>> {
    let settings = Settings { policy: policy.parse()?, ..Settings::default() };
    let simulator = Arc::new(Simulator::new(Cluster::preset("thalweg")?, settings));
    let mut context = Context::on(simulator.clone(), Options::default());
    context.add(Library::linked("bench", &[add_next::FUNCTION])?);
    let mut expected = Vec::from_iter(0..(tiles * TILE) as u32);
    let mut x = context.load([expected.len()], &expected)?;
    for _ in 0..calls {
        [x] = context.call("add_next", (x,))?;
        let mut next = expected[0];
        for cell in expected.iter_mut().rev() {
            next = std::mem::replace(cell, cell.wrapping_add(next));
        }
    }
    assert!(x.save()?.values::<u32>() == expected);
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    println!("{} {}", simulator.report()?.virtual_seconds, peak.ok_or("no peak is known")?);
    Ok(())
}

/// Prints and returns the median seconds of some runs, and the most megabytes.
fn measure(label: &str, program: &Path, arguments: &str, runs: usize) -> [f64; 2] {
    let (mut times, mut megabytes) = (Vec::new(), 0.0_f64);
    for _ in 0..runs {
        let start = Instant::now();
        megabytes = megabytes.max(peer::run(program, arguments)[1] * 1024e-6);
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    println!("{label:42}{:8.3} s{megabytes:8.0} MB", times[runs / 2]);
    [times[runs / 2], megabytes]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    if let [mode, tiles, calls, policy] = &arguments[..]
        && mode == "chain"
    {
        return chain(tiles.parse()?, calls.parse()?, policy);
    }
    let this = std::env::current_exe()?;
    let tenth = measure("100,000 tiles", &this, "chain 100000 1 block", 5);
    let ours = measure("1,000,000 tiles", &this, "chain 1000000 1 block", 5);
    let tenfold = measure("10,000,000 tiles", &this, "chain 10000000 1 block", 1);
    measure("1,000,000 tiles, stolen", &this, "chain 1000000 1 steal", 1);
    measure("1,000,000 tiles, by the cost model", &this, "chain 1000000 1 cost", 1);
    measure("1,000 calls of 1,000 tiles", &this, "chain 1000 1000 block", 1);
    let growth = [ours[0] / tenth[0], tenfold[0] / ours[0]];
    println!("Ten times the tiles take {:.1} and {:.1} times the time.", growth[0], growth[1]);
    if arguments.iter().any(|argument| argument == "thalweg") {
        return Ok(());
    }

    let folder = tempfile::tempdir()?;
    let simgrid = peer::build(folder.path()).ok_or("install SimGrid: libsimgrid-dev on Debian")?;
    let theirs =
        measure("SimGrid, 1,000,000 tasks", &simgrid, "tiles 1000 1000 1 4 1e-6 12.5e9", 1);
    let [time, memory] = [0, 1].map(|figure| ours[figure] / theirs[figure]);
    println!("Thalweg takes {time:.2} of SimGrid's time and {memory:.2} of its memory.");
    Ok(())
}
