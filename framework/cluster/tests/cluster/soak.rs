//! Seeded schedules of faults, over random jobs, clusters and policies.
//!
//! Each run must give the fault-free bits. Only one that may not roll back may fail instead.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use thalweg::device::Cpu;
use thalweg::faults::{Fault, Faults, Protection};
use thalweg::recovery::Pace;
use thalweg::{Error, Values};
use thalweg_cluster::{FaultModel, Settings, Simulator};

use crate::faults::Task;
use crate::setups::{clusters, seeded, settings};

fn tasks() -> impl Strategy<Value = Task> {
    let medley = prop::collection::vec(0..7_u8, 0..24);
    let graphs = prop_oneof![
        medley.prop_map(|kinds| ("medley", vec![Values::new(&kinds).into()])),
        (1..40_usize, 1..9_usize).prop_map(|(a, b)| ("stir_safely", vec![a.into(), b.into()])),
        (1..40_usize, 0..4_usize, 2..6_usize)
            .prop_map(|(a, b, c)| ("stir_often", vec![a.into(), b.into(), c.into()])),
    ];
    let paces = prop_oneof![Just(Pace::Offered), (1..8_u64).prop_map(Pace::Calls)];
    (graphs, 6..20_usize, paces).prop_map(|((graph, scalars), side, pace)| Task {
        graph,
        scalars,
        side,
        pace,
    })
}

fn soak(schedules: u64) {
    let (mut runner, host) = (TestRunner::new(seeded(1)), Arc::new(Cpu::new(2)));
    let kinds = prop::sample::subsequence(Fault::ON_CLUSTER, 1..=Fault::ON_CLUSTER.len());
    let cases = (tasks(), clusters(), settings(), kinds);
    let (mut injected, mut rollbacks, mut errors) = ([0; Fault::ALL.len()], 0, 0);
    for seed in 0..schedules {
        let case = cases.new_tree(&mut runner).unwrap().current();
        let (task, cluster, (policy, merge, _), kinds) = case.clone();
        let mut faults = Faults::new(seed, &kinds);
        // A damaged checkpoint is then found only when it is needed, and an older one must serve.
        if seed % 3 == 0 && !kinds.contains(&Fault::Transfer) {
            faults = faults.without(Protection::Verify);
        }
        let is_survivable = seed % 10 != 0 || kinds.contains(&Fault::Node);
        let faults =
            Arc::new(if is_survivable { faults } else { faults.without(Protection::Rollback) });
        let settings = Settings { policy, merge, ..Settings::default() };
        let simulator = Simulator::on(host.clone(), cluster, settings);
        match task.run(simulator, &faults, FaultModel::default()) {
            Ok((values, _)) => assert!(values == task.fault_free(), "seed {seed}: {case:?}"),
            Err(Error::Lost(_)) if !is_survivable => errors += 1,
            Err(error) => panic!("seed {seed}: {error}: {case:?}"),
        }
        let report = faults.report();
        report.tallies.iter().for_each(|tally| injected[tally.fault as usize] += tally.injected);
        rollbacks += report.costs.rollbacks;
    }
    println!("{schedules} schedules: {errors} clear errors, and all others the fault-free bits");
    println!("{} faults, {rollbacks} rollbacks", injected.iter().sum::<u64>());
    for &fault in Fault::ON_CLUSTER {
        println!("{fault:10} {:6}", injected[fault as usize]);
        assert!(injected[fault as usize] > 0);
    }
}

#[test]
fn a_sample_of_fault_schedules_gives_no_wrong_answer() {
    soak(60);
}

#[test]
#[ignore = "a soak"]
fn a_thousand_fault_schedules() {
    soak(1000);
}
