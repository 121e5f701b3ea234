//! GPU steps, with and without the tools that they need.

use std::io::Write;

use serde_json::Value;
use thalweg::Element;
use thalweg_opencl::oclgrind;

use crate::course::{Course, Outcome, RIGHT, library};
use crate::run::save;

const DECLARATION: &str = r#"
const KERNELS: Program = program!("kernels.cl");

#[kernel(KERNELS)]
#[shape(x = [n], y = [n], result = [n])]
#[launch(items = [n], group = [256])]
fn saxpy_gpu(a: f32, x: In<f32, 1>, y: In<f32, 1>, result: Out<f32, 1>);
"#;

/// The body of a right kernel.
const GUARDED: &str = "if (i < n) result[i] = a * x[i] + y[i];";

/// A course in which the student's kernel has this body, on its third line.
fn course(body: &str) -> Course {
    let course = Course::with(RIGHT);
    course.write("labs/00-saxpy/lab.toml", include_str!("gpu.toml"));
    course.write_code(&(library(RIGHT) + DECLARATION));
    let arrays = "global const float *x, global const float *y, volatile global float *result";
    course.write(
        "labs/00-saxpy/src/kernels.cl",
        format!("kernel void saxpy_gpu(float a, {arrays}, int n) {{\nint i = get_global_id(0);\n{body}\n}}"),
    );
    course
}

/// Whether this machine has an OpenCL device and Oclgrind. Where `THALWEG_NO_SKIPS` is set, it must.
fn has_tools() -> bool {
    let reason = match (thalweg_opencl::devices(), oclgrind::find()) {
        (Err(missing), _) => missing.to_string(),
        (_, None) => oclgrind::CURE.into(),
        _ => return true,
    };
    assert!(std::env::var_os("THALWEG_NO_SKIPS").is_none(), "{reason}");
    // Unlike `eprintln!`, this is shown though the test passes.
    let _ = writeln!(std::io::stderr(), "SKIPPED: {reason}");
    false
}

/// Runs a command that finds no OpenCL driver, and no program on its `PATH`.
fn without_tools(course: &Course, arguments: &str) -> Outcome {
    // The linker is on the `PATH` too, so the library is built first.
    course.stdout("test 00 --step cpu", 0);
    let empty = course.path("empty");
    std::fs::create_dir_all(&empty).unwrap();
    let mut command = course.command(arguments);
    command.env("OCL_ICD_VENDORS", &empty).env("PATH", &empty);
    Outcome::of(command.env_remove("OCL_ICD_FILENAMES").env_remove("THALWEG_NO_SKIPS"))
}

fn statuses(sheet: &Value) -> Vec<&str> {
    sheet["steps"].as_array().unwrap().iter().map(|step| step["status"].as_str().unwrap()).collect()
}

#[test]
fn without_opencl_the_steps_are_skipped_and_their_points_held() {
    let course = course(GUARDED);
    let Outcome { status, stdout, .. } = without_tools(&course, "test 00");
    assert_eq!(status, 0, "{stdout}");
    let line = stdout.lines().find(|line| line.contains("ragged")).unwrap();
    assert!(line.contains("skipped") && line.contains("apt install pocl-opencl-icd"), "{stdout}");

    let Outcome { status, stdout, .. } = without_tools(&course, "score 00 --json");
    let sheet: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((status, statuses(&sheet)), (0, vec!["skipped", "skipped", "skipped", "passed"]));
    assert_eq!([&sheet["score"], &sheet["held"], &sheet["max_score"]], [10.0, 90.0, 100.0]);
}

#[test]
fn skips_can_be_forbidden() {
    let Outcome { status, stderr, .. } = without_tools(&course(GUARDED), "test 00 --no-skips");
    assert!(status == 2 && stderr.contains("apt install pocl-opencl-icd"), "{status}: {stderr}");
}

#[test]
fn a_right_kernel_gets_the_same_marks_and_counts_every_time() {
    if !has_tools() {
        return;
    }
    let course = course(GUARDED);
    let sheet = course.json("score 00", 0);
    assert_eq!([&sheet["score"], &sheet["held"]], [100.0, 0.0]);
    assert_eq!(sheet["steps"][2]["tally"]["counts"]["moved_bytes"], 3 * 4 * 2048);
    assert_eq!(course.json("score 00", 0), sheet);
}

#[test]
fn later_steps_run_after_a_kernels_fault() {
    if !has_tools() {
        return;
    }
    // Each is right on whole work-groups.
    let faults = [
        ("result[i] = a * x[i] + y[i];", "stray-read"),
        ("do if (i < n) result[i] = a * x[i] + y[i]; while (n == 9);", "hang"),
    ];
    for (body, fault) in faults {
        let sheet = course(body).json("score 00", 1);
        assert_eq!(statuses(&sheet), ["failed", "passed", "blocked", "passed"], "{sheet}");
        assert_eq!(sheet["steps"][0]["diagnosis"]["fault"], fault);
        assert_eq!(sheet["score"], 40.0);
    }
}

#[test]
fn run_shows_transfers_apart_from_kernels() {
    if !has_tools() {
        return;
    }
    let course = course(GUARDED);
    save(&course, "x.npy", &[100_000], &[3.0_f32; 100_000]);
    let command = "run 00 a=2 x=x.npy y=x.npy --out out --on gpu";
    let shown = course.stdout(command, 0);
    for part in ["  kernels: ", "  transfers: ", "2 uploads and 1 download of 1.2 MB"] {
        assert!(shown.contains(part), "{shown}");
    }
    let result = thalweg_npy::read(&course.path("out/result.npy"), f32::TYPE, 1).unwrap();
    assert_eq!(result.values::<f32>(), [9.0; 100_000]);

    let gpu = course.json(command, 0)["gpu"].take();
    let [whole, kernels, transfers] =
        ["seconds", "kernel_seconds", "transfer_seconds"].map(|time| gpu[time].as_f64().unwrap());
    assert!(0.0 < kernels.min(transfers) && kernels + transfers < whole, "{gpu}");
}

#[test]
fn doctor_names_what_is_there_and_the_cure_for_the_rest() {
    let course = course(GUARDED);
    let line = |text: &str, item: &str| {
        let is_item = |line: &&str| line.split_whitespace().nth(1) == Some(item);
        text.lines().find(is_item).unwrap_or_else(|| panic!("{text}")).trim().to_string()
    };
    let Outcome { status, stdout, .. } = without_tools(&course, "doctor");
    assert_eq!(status, 0);
    for (item, package) in
        [("OpenCL", "pocl-opencl-icd"), ("Oclgrind", "oclgrind"), ("MPI", "openmpi-bin")]
    {
        let line = line(&stdout, item);
        assert!(line.starts_with("missing") && line.contains(&format!("install {package}")));
    }
    if has_tools() {
        let (shown, devices) = (course.stdout("doctor", 0), thalweg_opencl::devices().unwrap());
        assert!(line(&shown, "OpenCL").ends_with(&devices[0].to_string()), "{shown}");
        assert!(line(&shown, "Oclgrind").starts_with("found"), "{shown}");
    }
}
