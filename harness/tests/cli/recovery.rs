//! `--faults`, `--checkpoint`, and the step among faults, on the solved example.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;
use thalweg_reference::Random;

use crate::course::{Course, RIGHT};
use crate::run::save;

const LIFE: &str = include_str!("../../../labs/example/src/lib.rs");

const LAB: &str = r#"
title = "Life"
editable = ["src/lib.rs", "src/kernels.cl"]
function.life = { sizes = { h = [0, 200], w = [0, 200], steps = [0, 12] }, data = ["soup"] }

[[step]]
name = "right"
title = "Right"
function = "life"
points = 1
hints = ["None."]
correct.cases.long = { h = 150, w = 40, steps = 90 }

[[step]]
name = "faults"
title = "Among faults"
function = "life"
on = "sim"
points = 10
hints = ["None."]

[step.faults]
case = { h = 256, w = 16, steps = 1600 }
machine.cluster.nodes = [{ count = 80, cores = 1 }]
seconds_between_losses = 1e-3
restart_seconds = 1e-5
disk = { latency_us = 30, gigabytes_per_second = 10 }
schedules = 4
from = 2.5
full = 1.5
"#;

/// A course with the example's library, and a random board of so many rows.
fn life(rows: usize) -> Course {
    let course = Course::with(RIGHT);
    course.write("labs/example/lab.toml", LAB);
    course.write("labs/example/src/lib.rs", LIFE);
    course
        .write("labs/example/src/kernels.cl", include_str!("../../../labs/example/src/kernels.cl"));
    let cells = (0..rows * 512).map(|at| u8::from(Random::new(1).below(at, 3) == 0));
    save(&course, "cells.npy", &[rows, 512], &Vec::from_iter(cells));
    course
}

fn result(course: &Course, folder: &str) -> Vec<u8> {
    fs::read(course.path(folder).join("result.npy")).unwrap()
}

fn injected(report: &Value) -> u64 {
    report["tallies"].as_array().unwrap().iter().map(|t| t["injected"].as_u64().unwrap()).sum()
}

#[test]
fn faults_are_reported_and_change_no_bit() {
    let course = life(600);
    let run = "run example cells=cells.npy steps=100";
    course.json(&format!("{run} --out calm"), 0);
    for device in ["cpu", "serial", "sim --nodes 5", "gpu"] {
        let outcome = course.run(&format!("{run} --out rough --faults all --json --on {device}"));
        if device == "gpu" && thalweg_opencl::devices().is_err() {
            assert!(std::env::var_os("THALWEG_NO_SKIPS").is_none(), "{}", outcome.stderr);
            return eprintln!("skipped: there is no OpenCL device");
        }
        assert_eq!(outcome.status, 0, "{}{}", outcome.stdout, outcome.stderr);
        let faults = &serde_json::from_str::<Value>(&outcome.stdout).unwrap()["faults"];
        assert!(injected(faults) > 8 && faults["costs"]["rollbacks"] != 0, "{faults}");
        assert!(result(&course, "rough") == result(&course, "calm"), "on {device}");
        fs::remove_dir_all(course.path("rough")).unwrap();
    }
}

#[test]
fn test_runs_each_case_among_the_faults() {
    let course = life(1);
    for options in ["--faults output,stored", "--faults node,message --nodes 3"] {
        let sheet = course.json(&format!("test example --step right {options}"), 0);
        assert!(injected(&sheet["steps"][0]["faults"]) > 2, "{sheet}");
    }
}

#[test]
fn options_that_make_no_sense_are_refused() {
    let course = life(1);
    let run = "run example cells=cells.npy steps=1 --out out";
    for (command, words) in [
        (format!("{run} --faults node"), "`--on cpu` has no fault `node`"),
        (format!("{run} --faults gremlin"), "there is no fault `gremlin`"),
        (format!("{run} --every 1"), "--checkpoint"),
        (format!("{run} --checkpoint c --every soon"), "give 0 or more seconds"),
        (format!("{run} --checkpoint cells.npy"), "it is not a Thalweg archive"),
        (format!("{run} --checkpoint labs"), "it is not a plain file"),
        ("score example --faults all".into(), "--faults is for `test` and `run`"),
    ] {
        let outcome = course.run(&command);
        assert!(outcome.status == 2 && outcome.stderr.contains(words), "{}", outcome.stderr);
    }
}

#[test]
fn a_damaged_checkpoint_is_named_and_that_of_other_inputs_refused() {
    let course = life(8);
    let run = |steps| {
        format!("run example cells=cells.npy steps={steps} --out out --checkpoint run --every 0")
    };
    assert_eq!(course.json(&run(40), 0)["checkpoints"]["checkpoints"], 5);
    let (expected, whole) = (result(&course, "out"), fs::read(course.path("run")).unwrap());
    assert!(course.refusal(&run(41)).contains("a run with another input `steps`"));
    assert!(fs::read(course.path("run")).unwrap() == whole);

    course.write("run", &whole[..whole.len() / 2]);
    let text = course.stdout(&run(40), 0);
    assert!(text.contains("passed over run: it is cut short") && text.contains("after 4 calls"));
    assert!(result(&course, "out") == expected);
}

#[test]
fn the_labs_invariant_keeps_a_bad_state_from_being_saved() {
    let course = life(8);
    let broken = LIFE.replace("u8::from(neighbours | here[j + 1] == 3)", "neighbours.min(2)");
    course.write("labs/example/src/lib.rs", broken);
    let answer =
        course.json("run example cells=cells.npy steps=1 --out out --checkpoint run --every 0", 1);
    assert_eq!(answer["diagnosis"]["fault"], "insane");
    assert!(!course.path("run").exists());
}

#[test]
fn too_few_checkpoints_and_too_many_both_lose_marks() {
    let course = life(1);
    let score = |calls: usize| {
        let offer = format!(
            "left -= now;\nif left % (8 * {calls}) == 0 {{ \
             graph.checkpoint(&graph.slice(&board, [0..0, 0..0])?)?; }}"
        );
        course.write("labs/example/src/lib.rs", LIFE.replace("left -= now;", &offer));
        let step = &course.json("test example --step faults", 0)["steps"][0];
        println!("{calls}: {}", step["note"]);
        step["score"].as_f64().unwrap()
    };
    let [often, best, seldom] = [1, 15, 100].map(score);
    assert!(often < 5.0 && best == 10.0 && seldom < 5.0, "{often} {best} {seldom}");
}

/// Kills runs at random moments, until so many have been killed. Each is resumed to its end.
fn kill(kills: usize) {
    let (course, random) = (life(1024), Random::new(7));
    let run = "run example cells=cells.npy steps=400 --out out --checkpoint run --every 0";
    course.stdout("run example cells=cells.npy steps=400 --out unbroken", 0);
    let started = Instant::now();
    course.stdout(run, 0);
    let (whole, expected) = (started.elapsed(), result(&course, "unbroken"));
    let (mut killed, mut in_a_write, mut resumed) = (0, 0, 0);
    for draw in 0.. {
        for made in ["run", "out/result.npy"] {
            fs::remove_file(course.path(made)).unwrap();
        }
        let mut child = course.command(run).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole.mul_f64(random.below(draw, 1000) as f64 / 1000.0));
        child.kill().unwrap();
        if child.wait().unwrap().success() {
            continue;
        }
        killed += 1;
        // The worker is killed when its parent is.
        std::thread::sleep(Duration::from_millis(20));
        let mut files = fs::read_dir(course.path("run.parts")).unwrap();
        let is_unfinished = |file: fs::DirEntry| file.file_name() != "older";
        in_a_write += usize::from(files.any(|file| is_unfinished(file.unwrap())));

        let history = &course.json(run, 0)["checkpoints"];
        assert!(result(&course, "out") == expected, "after kill {killed}");
        assert_eq!(history["damaged"], Value::Array(vec![]));
        resumed += usize::from(!history["resumed_after"].is_null());
        if killed == kills {
            break;
        }
    }
    println!(
        "{kills} kills, {in_a_write} during a write; {resumed} runs resumed, all to the same bits"
    );
    assert!(kills < 100 || (in_a_write > 0 && resumed > 0));
}

#[test]
fn a_run_that_is_killed_resumes_to_the_same_bits() {
    kill(4);
}

#[test]
#[ignore = "a soak"]
fn a_hundred_kills() {
    kill(100);
}
