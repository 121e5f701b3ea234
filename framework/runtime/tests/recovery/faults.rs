//! Faults on this machine's cores.

use std::sync::Arc;

use thalweg::device::Cpu;
use thalweg::faults::{Fault, Faults, Protection, Report};
use thalweg::recovery::{Pace, Recovery};
use thalweg::{Context, Data, Error, Options};

use crate::jobs::{Job, STEPS, WIDTH, paced};

fn run(faults: Faults, recovery: Recovery) -> (thalweg::Result<Data>, Report) {
    let (faults, mut recovery) = (Arc::new(faults), paced(recovery, Pace::Calls(3)));
    recovery.faults = Some(faults.clone());
    recovery.checks.clear();
    let context = Context::on(Arc::new(Cpu::new(3)), Options::default());
    (Job::new("wander").run_in(context, &mut recovery), faults.report())
}

fn is_right(faults: Faults) -> bool {
    run(faults, Recovery::in_memory()).0.unwrap() == Job::new("wander").unbroken().unwrap()
}

#[test]
fn all_faults_together_change_no_bit() {
    let expected = Job::new("wander").unbroken().unwrap();
    for seed in 0..20 {
        let folder = tempfile::tempdir().unwrap();
        let file = Recovery::in_file(folder.path().join("run"));
        let recovery = if seed < 4 { file } else { Recovery::in_memory() };
        let (result, report) = run(Faults::new(seed, Fault::ON_CPU), recovery);
        assert_eq!(result.unwrap(), expected, "seed {seed}");
        assert!(report.tallies.iter().all(|tally| tally.caught > 0), "{report}");
    }
}

#[test]
fn without_its_protection_a_fault_changes_the_answer() {
    for fault in [Fault::Worker, Fault::Output, Fault::Stored] {
        // A flip of a float's last bit may be rounded away.
        let is_wrong =
            |&seed: &u64| !is_right(Faults::new(seed, &[fault]).without(fault.protections()[0]));
        assert!((0..10).filter(is_wrong).count() >= 8, "{fault}");
    }
}

#[test]
fn votes_over_a_corrupted_input_agree() {
    let faults = Faults::new(1, &[Fault::Stored]).with(Protection::Vote);
    assert!(!is_right(faults.without(Protection::Checksum)));
}

#[test]
fn a_vote_costs_a_second_run_and_a_third_for_each_flip() {
    let report = run(Faults::new(1, &[Fault::Output]), Recovery::in_memory()).1;
    assert_eq!(report.tallies[0].injected, report.tallies[0].caught);
    assert_eq!(report.costs.tiles_repeated, (STEPS * WIDTH) as u64 + report.tallies[0].caught);
}

#[test]
fn damage_that_cannot_be_undone_is_an_error() {
    let faults = Faults::new(1, &[Fault::Stored]).without(Protection::Rollback);
    let error = run(faults, Recovery::in_memory()).0.unwrap_err();
    assert!(matches!(&error, Error::Lost(why) if why.contains("of `spread` fails its checksum")));
}

#[test]
fn a_damaged_checkpoint_that_was_not_read_back_is_passed_over() {
    let faults = |seed| Faults::new(seed, &[Fault::Stored, Fault::Checkpoint]);
    assert!((0..20).all(|seed| is_right(faults(seed).without(Protection::Verify))));
}
