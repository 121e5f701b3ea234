//! Each mistake in a command or a file gets its cause and its cure.

use insta::assert_snapshot;

use crate::course::{Course, RIGHT, library};

#[test]
fn mistaken_commands() {
    let commands = [
        "test 99",
        "test 00 --step nope",
        "test 00 --step speed",
        "test 00 --case nonsense",
        "test 00 --case saxpy:m=3",
        "test 00 --from nowhere",
        "test 00 --lib nothing.so",
        "score --from labs/00-saxpy",
    ];
    let course = Course::with(RIGHT);
    assert_snapshot!(
        commands.map(|command| format!("$ {command}\n{}", course.refusal(command))).concat()
    );
}

#[test]
fn a_case_too_large_for_the_machine_is_refused_at_once() {
    let message = Course::with(RIGHT).refusal("test 00 --case saxpy:n=99999999999999");
    assert!(message.contains("over half of this machine's"), "{message}");
}

#[test]
fn files_that_are_no_usable_library() {
    let course = Course::with(RIGHT);
    course.write("text.so", "hello".repeat(100));
    course.compile_c("other.so", "int unrelated(void) { return 0; }");
    course.compile_c(
        "future.so",
        "static unsigned version = 7; void *thalweg_library(void) { return &version; }",
    );
    let refusal = |file| course.refusal(&format!("test 00 --lib {file}"));
    assert_snapshot!(["text.so", "other.so", "future.so"].map(refusal).concat());
}

#[test]
fn a_wrong_signature_or_name_is_the_students_fault() {
    let course = Course::with(RIGHT);
    course.write_code(
        &library("result.fill(|i| a as f32 * x[i] + y[i]);\nOk(())").replace("a: f32", "a: f64"),
    );
    let signature = course.stdout("test 00 --step small", 1);
    course.write_code(&library(RIGHT).replace("fn saxpy", "fn axpy"));
    assert_snapshot!(signature + &course.stdout("test 00 --step small", 1));
}

#[test]
fn mistakes_in_a_manifest() {
    let mistakes = [
        ("points = 30", "pionts = 30"),
        ("nine = { n = 9 }", "nine = { m = 9 }"),
        ("\"digits\", ", "\"digit\", "),
        ("function = \"saxpy\"", "function = \"daxpy\""),
        ("full = 1e-5", "full = 1e-7"),
    ];
    let course = Course::with(RIGHT);
    let refusal = |(right, wrong)| {
        course.write("labs/00-saxpy/lab.toml", include_str!("lab.toml").replacen(right, wrong, 1));
        course.refusal("test 00")
    };
    assert_snapshot!(mistakes.map(refusal).concat());
    assert!(course.stdout("", 0).contains("cannot be read"));
}

#[test]
fn an_error_is_one_json_object_too() {
    let answer = Course::with(RIGHT).json("test 99", 2);
    assert!(answer["error"].as_str().unwrap().starts_with("there is no lab `99`"));
}
