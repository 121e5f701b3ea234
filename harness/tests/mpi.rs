//! `thalweg run --on mpi`, as a user would start it.
//!
//! `mpirun` listens on every interface, so each command gets a network of its own.

#![cfg(feature = "mpi")]

#[expect(dead_code, reason = "only the course is needed")]
#[path = "cli/course.rs"]
mod course;

use std::process::Command;

use course::{Course, Outcome, RIGHT};
use serde_json::Value;
use thalweg::{Data, Element};

/// Runs the harness with some words before it.
fn launch(course: &Course, launcher: &str, arguments: &str) -> Outcome {
    let harness = course.command(arguments);
    let mut command = Command::new("bwrap");
    command.args("--unshare-all --die-with-parent --bind / / --dev /dev --proc /proc".split(' '));
    command.args(launcher.split_whitespace()).arg(harness.get_program()).args(harness.get_args());
    command.envs(harness.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.envs(["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"].map(|n| (n, "1")));
    // Open MPI names its folder by a process id, which is the same in each namespace.
    command.env("OMPI_MCA_orte_tmpdir_base", "/dev/shm");
    Outcome::of(command.env("MPIEXEC_TIMEOUT", "240").current_dir(course.path("")))
}

fn course_with_inputs(body: &str) -> Course {
    let course = Course::with(body);
    let x = Data::new([5000], &Vec::from_iter((0..5000).map(f64::from))).unwrap();
    thalweg_npy::write(&course.path("x.npy"), &x).unwrap();
    thalweg_npy::write(&course.path("short.npy"), &Data::new([1], &[1_u8]).unwrap()).unwrap();
    course
}

const MPIRUN: &str = "mpirun --oversubscribe -n 3";
const RUN: &str = "run 00 a=2 x=x.npy y=x.npy --out out --on mpi";

#[test]
fn the_ranks_write_one_file_and_print_one_object() {
    let course = course_with_inputs(RIGHT);
    for (launcher, more) in [(MPIRUN, "--policy cyclic --repeat 2"), ("", "--nodes 3 --cores 2")] {
        let Outcome { status, stdout, stderr } =
            launch(&course, launcher, &format!("{RUN} {more} --json"));
        assert_eq!(status, 0, "{stdout}{stderr}");
        let answer: Value = serde_json::from_str(&stdout).unwrap();
        let counts = ["nodes", "tiles", "bytes_moved"].map(|key| answer[key].as_u64());
        assert_eq!(counts, [3, 5, 0].map(Some));
        assert!(answer["seconds"].as_f64().unwrap() > 0.0);
        let result = thalweg_npy::read(&course.path("out/result.npy"), f32::TYPE, 1).unwrap();
        assert_eq!(result.values::<f32>(), Vec::from_iter((0..5000).map(|i| 3.0 * i as f32)));
        std::fs::remove_dir_all(course.path("out")).unwrap();
    }
}

#[test]
fn each_failure_is_told_once_with_its_status() {
    let late = format!("assert!(result.tile().start[0] < 4000, \"too far\");\n{RIGHT}");
    for (body, from, to, wanted, words) in [
        (&late[..], "", "", 1, "result[4096..5000]"),
        ("not Rust", "", "", 1, "the compiler found errors"),
        (RIGHT, "y=x.npy", "y=short.npy", 2, "cannot take"),
        (RIGHT, "y=x.npy", "y=absent.npy", 2, "absent.npy"),
        (RIGHT, "mpi", "mpi --nodes 2", 2, "3 ranks were started"),
    ] {
        let course = course_with_inputs(body);
        let Outcome { status, stdout, stderr } = launch(&course, MPIRUN, &RUN.replace(from, to));
        let said = stdout + &stderr;
        assert_eq!((status, said.matches(words).count()), (wanted, 1), "{said}");
        assert!(!course.path("out/result.npy").exists());
    }
}

#[test]
fn processes_that_mpi_has_not_joined_are_refused() {
    let outcome = launch(&course_with_inputs(RIGHT), "env SLURM_STEP_NUM_TASKS=2", RUN);
    assert!(outcome.status == 2 && outcome.stderr.contains("--mpi=pmix"), "{}", outcome.stderr);
}

/// A chain of 30 calls, each of which takes a tenth of a second or more.
const SLOW_CHAIN: &str = "
#[graph]
fn saxpy(graph: &Graph, a: f32, x: Array<f32, 1>, mut y: Array<f32, 1>) -> Result<Array<f32, 1>> {
    for _ in 0..30 {
        y = step::call(graph, a, &x, &y)?;
    }
    Ok(y)
}";

#[test]
fn a_long_run_shows_its_progress_and_resumes_on_fewer_ranks() {
    let course = course_with_inputs(RIGHT);
    let slow = format!("std::thread::sleep(std::time::Duration::from_millis(100));\n{RIGHT}");
    course.write_code(&(course::library(&slow).replace("saxpy", "step") + SLOW_CHAIN));
    let [first, second] = [3, 2].map(|ranks| {
        let more = format!("--nodes {ranks} --cores 2 --checkpoint state --every 0.5 --json");
        let Outcome { status, stdout, stderr } = launch(&course, "", &format!("{RUN} {more}"));
        assert_eq!(status, 0, "{stdout}{stderr}");
        let result = thalweg_npy::read(&course.path("out/result.npy"), f32::TYPE, 1).unwrap();
        assert_eq!(result.values::<f32>(), Vec::from_iter((0..5000).map(|i| 61.0 * i as f32)));
        (serde_json::from_str::<Value>(&stdout).unwrap(), stderr)
    });
    assert!(first.1.contains(" tiles, 0 B moved"), "{}", first.1);
    let skipped = second.0["checkpoints"]["resumed_after"].as_u64().unwrap();
    assert_eq!(second.0["tiles"], 5 * (30 - skipped));
}
