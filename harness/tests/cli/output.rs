//! What a student sees, pinned word for word.

use insta::{assert_snapshot, with_settings};

use crate::course::{Course, RIGHT, library};

#[test]
fn a_starter_says_what_to_write_and_read() {
    assert_snapshot!(Course::with("todo!()").stdout("test 00", 1));
}

#[test]
fn a_right_answer_passes_and_moves_the_student_on() {
    let course = Course::with(RIGHT);
    assert_snapshot!(
        [course.stdout("", 0), course.stdout("test 0", 0), course.stdout("", 0)].join("\n")
    );
}

#[test]
fn a_wrong_answer_is_shrunk_drawn_and_reported_once() {
    let course =
        Course::with("result.fill(|i| a * x[i] + if i < 5 { y[i] } else { 0.0 });\nOk(())");
    assert_snapshot!(course.stdout("test saxpy", 1));
}

#[test]
fn a_panic_comes_with_its_line_and_the_students_printing() {
    let body = "println!(\"\\x1b[2Ja is {a}\");\n    result.fill(|i| a * x[i] + y[i + 1]);\nOk(())";
    assert_snapshot!(Course::with(body).stdout("score 00", 1));
}

#[test]
fn one_tile_is_right_but_not_yet_parallel() {
    let course = Course::with(RIGHT);
    course.write_code(&library(RIGHT).replace("#[tile(result = [1024])]", ""));
    assert_snapshot!(course.stdout("score 00", 0));
}

#[test]
fn a_benchmark_shows_every_figure() {
    // Tests run side by side, so the machine may count as busy.
    let filters = vec![
        (r"(passed|held) +speed .*", "[verdict]"),
        (r"\d[\d.]*", "#"),
        (r"# cores?", "# cores"),
    ];
    with_settings!({ filters => filters }, {
        assert_snapshot!(Course::with(RIGHT).stdout("bench 00 --repeat 3", 0));
    });
}

#[test]
fn hints_come_one_at_a_time_for_the_step_that_fails() {
    let course = Course::with("todo!()");
    let first = [course.stdout("hint 00", 0), course.stdout("hint", 0), course.stdout("hint", 0)];
    course.write_code(&library(RIGHT).replace("#[footprint(x = tile, y = tile)]", ""));
    assert_snapshot!(format!("{}\n{}", first.join("\n"), course.stdout("hint", 0)));
}

#[test]
fn the_replay_command_shows_the_same_fault() {
    let course = Course::with("result.fill(|i| a * x[i] + y[i] + (i / 1500) as f32);\nOk(())");
    let sheet = course.json("test 00", 1);
    let first = &sheet["steps"][1]["diagnosis"];
    assert_eq!(first["case"]["summary"], "n = 1501 (digits)");
    let replay = first["case"]["replay"].as_str().unwrap().strip_prefix("thalweg ").unwrap();
    assert_eq!(course.json(replay, 1)["steps"][0]["diagnosis"]["message"], first["message"]);
}

#[test]
fn a_seed_decides_all_of_the_output() {
    let course = Course::with("result.fill(|i| a * x[i] - y[i]);\nOk(())");
    let [one, again, other] =
        [5, 5, 6].map(|seed| course.stdout(&format!("test 00 --seed {seed} --json"), 1));
    assert_eq!(one, again);
    assert_ne!(one.replace("\"seed\":5", "\"seed\":6"), other);
}

#[test]
fn points_that_one_core_cannot_judge_are_held() {
    let sheet = Course::with(RIGHT).json("score 00 --on serial", 0);
    assert_eq!([&sheet["score"], &sheet["held"], &sheet["max_score"]], [70.0, 30.0, 100.0]);
    assert_eq!(sheet["verdict"], "passed");
}

#[test]
fn a_compile_error_is_a_verdict_and_breaks_nothing_else() {
    let course = Course::with("result.fill(|i| a * x[i] + );");
    course.write("labs/00-saxpy/Cargo.toml", "not a manifest");
    let shown = course.stdout("test 00", 1);
    assert!(
        shown.contains("--> labs/00-saxpy/src/lib.rs:7:") && shown.contains("does not compile"),
        "{shown}"
    );
    course.stdout("", 0);
    course.write("other/src/lib.rs", library(RIGHT));
    course.stdout("test 00 --from other", 0);
}

#[test]
fn code_works_however_an_editor_saved_it() {
    let (course, code) = (Course::with(RIGHT), library(RIGHT).replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(format!("\u{feff}{code}").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in
        [format!("\u{feff}{code}").into_bytes(), [code.as_bytes(), b"// caf\xe9"].concat(), utf16]
    {
        course.write("labs/00-saxpy/src/lib.rs", bytes);
        course.stdout("test 00 --step small", 0);
    }
}
