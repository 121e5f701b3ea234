//! The whole suite on real ranks, and what they share with the simulator.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use thalweg::Context;
use thalweg_cluster::schedule::{Message, Piece};
use thalweg_cluster::{Cluster, Observer, Strategy, Time, simulate_with};
use thalweg_mpi::TileCounter;

use super::{cluster, on_ranks};
use crate::programs::{cells, compute, on, record, under};
use crate::setups::everywhere;
use crate::{functions, jobs, lu, matrix_product, reductions, sort, sparse, stencil};

const JOBS: [fn(); 12] = [
    jobs::a_failure_reaches_only_what_depends_on_it,
    jobs::arrays_that_are_read_and_then_used_again,
    jobs::random_programs,
    lu::blocked_lu,
    matrix_product::packed_product,
    reductions::dot_product,
    reductions::histogram,
    reductions::recursive_scan,
    sort::merge_sort,
    sparse::rows_of_very_different_lengths,
    stencil::clamped,
    stencil::periodic,
];

#[test]
fn every_job_has_the_bits_of_one_core() {
    on_ranks(&[1, 3, 4], |_, _| JOBS.iter().for_each(|job| job()));
}

#[test]
fn static_policies_move_what_the_simulator_moves() {
    on_ranks(&[6], |ranks, _| {
        let simulated = Cluster::new(ranks.count(), 2).unwrap();
        let policies = [Strategy::BLOCK, Strategy::CYCLIC, Strategy::PLACED];
        for (program, policy) in jobs::some_programs(30).iter().zip(policies.into_iter().cycle()) {
            let (bits, report) =
                compute(&simulated, under(policy), false, |c| program.run(c)).unwrap();
            let mpi = cluster(ranks, policy);
            let [result] = program.run(&on(mpi.clone(), false)).unwrap();
            assert_eq!(result.to_vec::<u32>().unwrap(), bits);
            let real = mpi.progress().unwrap();
            let expected = (report.tiles, report.messages, report.bytes_moved);
            assert_eq!((real.tiles, real.messages, real.bytes_moved), expected);
        }
    });
}

/// The nodes that send messages.
struct Senders(BTreeSet<usize>);

impl Observer for Senders {
    fn sent(&mut self, message: &Message, _: &[Piece], _: Time) {
        self.0.insert(message.from);
    }
}

#[test]
fn a_large_broadcast_is_relayed() {
    // One tile writes 5 MiB, and every later tile reads all of it.
    let job = |c: &Context| {
        let [x] = c.call("stir", (0_usize, 1280_usize, 1024_usize, cells(c, [1280, 1024])))?;
        c.call("survey", (100_usize, 1024_usize, x))
    };
    on_ranks(&[6], |ranks, _| {
        let (mut senders, cluster) = (Senders(BTreeSet::new()), Cluster::new(6, 2).unwrap());
        let recorded = record(ranks.count(), false, job).1;
        simulate_with(&recorded, &cluster, &under(Strategy::BLOCK), &mut senders).unwrap();
        assert!(senders.0.len() > 1, "the job no longer needs a relay");
        everywhere::<u32>(functions::ALL, job);
    });
}

#[test]
fn ranks_that_differ_are_refused() {
    on_ranks(&[3], |ranks, _| {
        let policy = if ranks.own() == 2 { Strategy::STEAL } else { Strategy::BLOCK };
        let settings = thalweg_mpi::Settings { policy, ..Default::default() };
        let error = thalweg_mpi::Mpi::new(ranks, settings).err().unwrap().to_string();
        assert!(error.contains("rank 0 has block, and rank 2 has steal"), "{error}");

        let c = on(cluster(ranks, Strategy::BLOCK), false);
        let [x] = c.call("stir", (ranks.own(), 2_usize, 2_usize, cells(&c, [8, 8]))).unwrap();
        let error = x.wait().unwrap_err().to_string();
        assert!(error.contains("must have the same calls"), "{error}");
    });
}

#[test]
fn tiles_are_counted_ahead_unless_the_data_decides_the_plan() {
    let counter = Arc::new(TileCounter::new(Duration::from_secs(600)));
    let c = on(counter.clone(), true);
    let [x] = c.call("stir_often", (2000_usize, 1_usize, 4_usize, cells(&c, [8, 12]))).unwrap();
    x.wait().unwrap();
    assert_eq!([0, 1500].map(|calls| counter.tiles_after(calls)), [12_000, 3000]);
    assert!(c.call::<1>("turn_by_corner", &x).is_err());
}
