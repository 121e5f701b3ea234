//! Each rank's peak memory, as the kernel counts it.

use std::fs;

use thalweg::Element;
use thalweg_cluster::Strategy;
use thalweg_npy::BoxWriter;

use super::{cluster, on_ranks};
use crate::programs::on;

const MIB: usize = 1 << 20;

/// Room for ghosts, letters, buffers of files, the plan and the threads' stacks.
const SLACK: usize = 16 * MIB;

fn resident(key: &str) -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    line.trim_matches([':', '\t', ' ', 'k', 'B']).parse::<usize>().unwrap() << 10
}

/// How far the process's memory rises during a job.
fn rise(job: impl FnOnce()) -> usize {
    fs::write("/proc/self/clear_refs", "5").expect("that resets the peak");
    let before = resident("VmRSS");
    job();
    resident("VmHWM") - before
}

#[test]
fn a_rank_holds_its_share_and_its_ghosts() {
    on_ranks(&[4], |ranks, folder| {
        let (input, output) = (folder.join("x.npy"), folder.join("y.npy"));
        let shape = thalweg::Shape::new(&[8192, 4096]).unwrap();
        let share = shape.bytes(u32::TYPE) / ranks.count();
        if ranks.own() == 0 {
            BoxWriter::create(&input, u32::TYPE, shape).unwrap();
        }
        // One call has an input and an output. In a chain, the next call overlaps with it.
        for (calls, arrays) in [(0, 0), (1, 2), (8, 3)] {
            let mpi = cluster(ranks, Strategy::BLOCK);
            let c = on(mpi.clone(), false);
            let bytes = rise(|| {
                let x = mpi.load_npy(&c, &input, u32::TYPE, 2).unwrap();
                let [y] = c.call("stir_often", (calls as usize, 1_usize, 256_usize, x)).unwrap();
                mpi.save_npy(&y, &output).unwrap();
            });
            let [own, mib] = [ranks.own(), bytes / MIB];
            println!(
                "after {calls} calls, rank {own} rose by {mib} MiB; a share is {}",
                share / MIB
            );
            assert!(bytes < arrays * share + SLACK && (calls == 0 || bytes > share));
        }
    });
}
