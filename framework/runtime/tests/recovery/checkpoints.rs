//! Resuming, and all that can be wrong with a checkpoint or with the state.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tempfile::TempDir;
use thalweg::Error;
use thalweg::recovery::{Pace, Recovery, within};

use crate::jobs::{CUT, Job, STEPS, TILES, WIDTH, paced};

fn file() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    (folder, path)
}

fn every(calls: u64, path: &Path) -> Recovery {
    paced(Recovery::in_file(path), Pace::Calls(calls))
}

/// Every file under a folder, with its contents.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => [(path.clone(), fs::read(path).unwrap())].into(),
    };
    paths.flat_map(read).collect()
}

#[test]
fn a_run_resumes_from_every_step_to_the_same_bits_and_repeats_no_call() {
    let job = Job::new("wander");
    let expected = job.unbroken().unwrap();
    for step in 1..STEPS {
        let (_folder, path) = file();
        job.interrupt(paced(Recovery::in_file(&path), Pace::Time(Duration::ZERO)), step);
        let mut recovery = Recovery::in_file(&path);
        assert_eq!(job.run(&mut recovery).unwrap(), expected);
        assert_eq!(recovery.history.resumed_after, Some(step as u64));
        assert_eq!(TILES.get(), (STEPS - step) * WIDTH);
    }
}

#[test]
fn only_the_arrays_that_are_alive_are_saved() {
    let mut recovery = paced(Recovery::in_memory(), Pace::Calls(10));
    Job::new("wander").run(&mut recovery).unwrap();
    assert_eq!((recovery.history.checkpoints, recovery.history.bytes), (2, 2 * 2 * 64 * 4));
}

#[test]
fn a_graph_that_offers_points_is_saved_at_those() {
    let (job, (_folder, path)) = (Job::new("careful"), file());
    job.interrupt(paced(Recovery::in_file(&path), Pace::Offered), 13);
    let mut recovery = every(1, &path);
    assert_eq!(job.run(&mut recovery).unwrap(), job.unbroken().unwrap());
    assert_eq!((recovery.history.resumed_after, recovery.history.checkpoints), (Some(12), 2));
}

#[test]
fn a_bad_verdict_fails_the_run_and_is_not_saved() {
    let (job, (_folder, path)) = (Job { gain: 1.5, ..Job::new("careful") }, file());
    assert!(matches!(job.unbroken(), Err(Error::Insane(_))));
    let mut recovery = paced(Recovery::in_file(&path), Pace::Offered);
    assert!(job.run(&mut recovery).unwrap_err().to_string().contains("verdicts are 0"));
    assert_eq!((recovery.history.checkpoints, recovery.history.rollbacks.len()), (2, 1));
}

#[test]
fn infinity_and_numbers_out_of_range_are_named_and_not_saved() {
    let mut recovery = paced(Recovery::in_memory(), Pace::Calls(1));
    let error = Job { gain: 1e30, ..Job::new("wander") }.run(&mut recovery).unwrap_err();
    assert!(error.to_string().contains("`next` of `spread` (call 1), the cell [0] holds inf"));
    assert_eq!(recovery.history.checkpoints, 1);

    let mut recovery = paced(Recovery::in_memory(), Pace::Calls(1));
    recovery.checks.push(within("spread", "next", 0.0..=100.0_f32));
    let error = Job { gain: 2.0, ..Job::new("wander") }.run(&mut recovery).unwrap_err();
    assert!(error.to_string().contains("which is not in 0.0..=100.0"), "{error}");
}

#[test]
fn an_invariant_that_fails_once_costs_a_rollback() {
    let (job, failed) = (Job::new("wander"), AtomicBool::new(false));
    let mut recovery = paced(Recovery::in_memory(), Pace::Calls(4));
    recovery.checks.push(Box::new(move |_| {
        let fails = TILES.get() == 12 * WIDTH && !failed.swap(true, Ordering::Relaxed);
        if fails { Err("mass is lost".into()) } else { Ok(()) }
    }));
    assert_eq!(job.unbroken().unwrap(), job.run(&mut recovery).unwrap());
    assert_eq!((recovery.history.calls_repeated, TILES.get()), (4, (STEPS + 4) * WIDTH));
}

#[test]
fn whatever_damages_the_newest_the_older_is_used() {
    let (job, (_folder, path)) = (Job::new("wander"), file());
    job.interrupt(every(4, &path), 13);
    let (whole, expected) = (fs::read(&path).unwrap(), job.unbroken().unwrap());
    for at in (0..whole.len()).step_by(5) {
        let mut flipped = whole.clone();
        flipped[at] ^= 4;
        for damaged in [&flipped[..], &whole[..at]] {
            fs::write(&path, damaged).unwrap();
            let mut recovery = paced(Recovery::in_file(&path), Pace::Offered);
            assert_eq!(job.run(&mut recovery).unwrap(), expected, "at byte {at}");
            assert_eq!(recovery.history.resumed_after, Some(8));
            assert!(recovery.history.damaged[0].starts_with(path.to_str().unwrap()));
        }
    }
    let damaged = fs::read(&path).unwrap();
    job.run(&mut every(4, &path)).unwrap();
    assert_eq!(fs::read(path.with_extension("parts").join("damaged-1")).unwrap(), damaged);
}

#[test]
fn a_kill_between_the_two_renames_loses_nothing() {
    let (job, (folder, path)) = (Job::new("wander"), file());
    job.interrupt(every(4, &path), 13);
    fs::rename(&path, folder.path().join("run.parts/next")).unwrap();
    let mut recovery = every(4, &path);
    assert_eq!(job.run(&mut recovery).unwrap(), job.unbroken().unwrap());
    assert_eq!(recovery.history.resumed_after, Some(12));
}

#[test]
fn a_write_that_fails_leaves_both_checkpoints() {
    let (job, (folder, path)) = (Job::new("wander"), file());
    job.interrupt(every(4, &path), 13);
    fs::create_dir(folder.path().join("run.parts/16.0-of-1")).unwrap();
    let before = contents(folder.path());
    let error = job.run(&mut every(4, &path)).unwrap_err();
    assert!(error.to_string().contains("the last good one stays"), "{error}");
    assert_eq!(contents(folder.path()), before);
}

#[test]
fn the_checkpoint_of_another_recipe_is_refused_and_untouched() {
    let (job, (folder, path)) = (Job::new("wander"), file());
    job.interrupt(every(4, &path), 13);
    let before = contents(folder.path());
    let refused = |job: &Job, mut recovery: Recovery, words: &str| {
        let error = job.run(&mut recovery).unwrap_err();
        assert!(matches!(error, Error::Checkpoint { .. }) && error.to_string().contains(words));
        assert_eq!(contents(folder.path()), before);
    };
    let mut swapped = job.clone();
    swapped.x.swap(1, 2);
    refused(&swapped, every(1, &path), "another input `x`");
    refused(&Job { gain: 0.5, ..job.clone() }, every(1, &path), "another input `gain`");
    refused(&Job { library: "other", ..job.clone() }, every(1, &path), "another library");
    refused(&Job::new("careful"), every(1, &path), "another function");
    let mut tuned = every(1, &path);
    tuned.knobs = "unroll = 4".into();
    refused(&job, tuned, "knobs");
    CUT.set(8);
    refused(&job, every(1, &path), "other calls or grids");
}

#[test]
fn a_file_that_is_no_checkpoint_is_never_overwritten() {
    let archive = thalweg_archive::Writer::new(Vec::new()).unwrap().finish().unwrap();
    for bytes in [&b"my thesis"[..], b"", &archive, &archive[..archive.len() - 1]] {
        let (folder, path) = file();
        fs::write(&path, bytes).unwrap();
        let error = Job::new("wander").run(&mut every(1, &path)).unwrap_err();
        assert!(matches!(error, Error::Checkpoint { .. }), "{error}");
        assert_eq!(contents(folder.path()), [(path, bytes.to_vec())].into());
    }
}
