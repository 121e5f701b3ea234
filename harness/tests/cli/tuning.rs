//! Knobs in `test`, `tune` and `run`, and sparse matrices on the command line.

use serde_json::Value;
use thalweg::Element;

use crate::course::{Course, Outcome};
use crate::run::save;

/// A `saxpy` whose `way` of 1 is right, and 0 is right but slow. `also` runs after either.
fn with_knob(also: &str) -> Course {
    let course = Course::with("");
    course.write_code(&format!(
        "use thalweg_function::prelude::*;

#[function]
#[knob(way = [0, 1])]
#[tile(result = [1024])]
#[footprint(x = tile, y = tile)]
fn saxpy(a: f32, x: In<f32, 1>, y: In<f32, 1>, way: usize, mut result: Out<f32, 1>) -> Status {{
    if way == 0 && x.len() == 3 {{
        std::thread::sleep(std::time::Duration::from_millis(300));
    }}
    result.fill(|i| a * x[i] + y[i]);
    {also}
    Ok(())
}}"
    ));
    save(&course, "x.npy", &[3], &[1.0_f32; 3]);
    course
}

/// The JSON of a command whose cache is the course's own.
#[track_caller]
fn json(course: &Course, arguments: &str, status: i32) -> Value {
    let mut command = course.command(&format!("{arguments} a=2 x=x.npy y=x.npy --json"));
    let outcome = Outcome::of(command.env("XDG_CACHE_HOME", course.path("cache")));
    assert_eq!(outcome.status, status, "{}{}", outcome.stdout, outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn a_run_uses_what_was_tuned_and_records_it() {
    let course = with_knob("");
    let knobs = |more| json(&course, &format!("run 00 --out out {more}"), 0)["knobs"].clone();
    assert_eq!(knobs(""), "way=0");
    assert_eq!(json(&course, "tune 00 --budget 600", 0)["tunings"][0]["knobs"], "way=1");
    assert_eq!(knobs(""), "way=1");
    assert_eq!(std::fs::read_to_string(course.path("out/knobs.txt")).unwrap(), "way=1\n");
    assert_eq!([knobs("--knobs default"), knobs("--knobs way=0")], ["way=0", "way=0"]);
    let error = json(&course, "run 00 --out out --knobs way=7", 2)["error"].to_string();
    assert!(error.contains("one of [0, 1]"), "{error}");
}

#[test]
fn a_wrong_choice_fails_the_test_and_is_never_chosen() {
    let course = with_knob("if way == 1 { result.fill(|_| 0.5) }");
    assert!(course.stdout("test 00", 1).contains("with the knobs at way=1"));
    let answer = json(&course, "tune 00 --budget 600", 1);
    assert_eq!(answer["tunings"][0]["knobs"], "way=0");
    assert_eq!(answer["diagnosis"]["fault"], "wrong-answer");
}

#[test]
fn there_must_be_a_knob_to_tune() {
    assert!(Course::with(crate::course::RIGHT).refusal("tune 00").contains("no knob"));
}

#[test]
fn a_matrix_file_fills_three_inputs_and_must_fit_the_others() {
    let course = Course::with("");
    course.write("labs/05-spmv/lab.toml", include_str!("../../../labs/05-spmv/lab.toml"));
    course.write("labs/05-spmv/answers.md", "");
    let body = "result.fill(|i| (starts[i]..starts[i + 1]).map(|at| values[at] * x[columns[at] as usize]).sum()); return Ok(()); todo!(";
    let starter = include_str!("../../../labs/05-spmv/src/lib.rs");
    course.write("labs/05-spmv/src/lib.rs", starter.replacen("todo!(", body, 1));
    course.write("a.mtx", "%%MatrixMarket matrix array real general\n3 2\n1\n0\n2\n3\n0\n4\n");
    save(&course, "two.npy", &[2], &[1.0, 10.0]);
    save(&course, "three.npy", &[3], &[1.0; 3]);

    assert_eq!(course.json("run spmv a=a.mtx x=two.npy --out out", 0)["function"], "spmv");
    let result = thalweg_npy::read(&course.path("out/result.npy"), f64::TYPE, 1).unwrap();
    assert_eq!(result.values::<f64>(), [31.0, 0.0, 42.0]);
    for (inputs, words) in [
        ("a=a.mtx x=three.npy", "`x` must have the shape [2], but it has [3]"),
        ("a=a.mtx x=two.npy steps=2", "`iterate` needs a square matrix"),
        ("a=two.npy x=two.npy", "it is a .npy file"),
        ("x=two.npy", "give a=FILE.mtx x=FILE.npy"),
    ] {
        let refusal = course.refusal(&format!("run spmv {inputs} --out out"));
        assert!(refusal.contains(words), "{refusal}");
    }
}
