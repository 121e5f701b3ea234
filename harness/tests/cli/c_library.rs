//! The checks work from outside a library, so they hold for C as they do for Rust.

use serde_json::Value;

use crate::course::{Course, RIGHT};

const SAXPY: &str = include_str!("saxpy.c");

#[test]
fn a_right_library_passes() {
    let course = Course::with(RIGHT);
    course.compile_c("saxpy.so", &SAXPY.replace("        MISTAKE", ""));
    assert_eq!(course.json("test 00 --lib saxpy.so", 0)["verdict"], "passed");
}

#[test]
fn each_rule_is_named() {
    let mistakes = [
        ("exit(0);", "exit", 1, true),
        ("x[i] = x[i] + 0;", "writes-input", 2, true),
        ("static int calls; a += calls++ > 0;", "keeps-state", 3, false),
        ("if (i % 2) continue;", "unset-output", 4, false),
        ("tile[i - start + 1] = 0;", "writes-outside-tile", 5, true),
        ("a += (size_t)tile % 4096 * 1e-3f;", "nondeterministic", 6, false),
        ("if (i == start && i > 0) a++;", "depends-on-grid", 7, false),
    ];
    let (course, line) =
        (Course::with(RIGHT), SAXPY.lines().position(|line| line.trim() == "MISTAKE").unwrap() + 1);
    for (mistake, fault, rule, has_line) in mistakes {
        course.compile_c("saxpy.so", &SAXPY.replace("  MISTAKE\n", &format!("{mistake}\n")));
        let sheet = course.json("test 00 --lib saxpy.so", 1);
        let mut diagnoses =
            sheet["steps"].as_array().unwrap().iter().map(|step| &step["diagnosis"]);
        let found = diagnoses.find(|found| !found.is_null()).unwrap();
        assert_eq!((&found["fault"], &found["rule"]), (&fault.into(), &rule.into()), "{found}");
        assert_eq!(
            found["location"]["line"],
            if has_line { line.into() } else { Value::Null },
            "{found}"
        );
    }
}
