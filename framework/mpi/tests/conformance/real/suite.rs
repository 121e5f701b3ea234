//! The whole suite on real ranks, and what they share with the simulator.

use thalweg_cluster::{Cluster, Strategy};

use super::{cluster, on_ranks};
use crate::programs::{cells, compute, on, under};
use crate::{jobs, lu, matrix_product, reductions, sort, sparse, stencil};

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

/// Five ranks are the fewest that relay a piece along a tree.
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
