//! Running `grade` again, after a change, a failure or a kill, and in parts.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use crate::term::{GRADE, LAB, Term, code, marked};

/// Six students, of whom every third is right.
fn class() -> Option<(Term, Vec<String>)> {
    let term = Term::new()?;
    let enrol = |number| {
        let is_right = number % 3 == 0;
        term.submit(
            &format!("s{number}"),
            &code(&if is_right { format!("// {number}") } else { format!("let {number}") }),
        );
        format!("s{number} {}", if is_right { "held 70 30" } else { "graded 0 0" })
    };
    let expected = (0..6).map(enrol).collect();
    Some((term, expected))
}

#[test]
fn only_what_has_changed_is_graded_anew() {
    let Some((term, expected)) = class() else { return };
    assert_eq!(marked(&term.run(GRADE, 0)).len(), 6);
    term.write("class/s0/answers.md", "New words change no mark.");
    term.write("labs/00-saxpy/lab.toml", &LAB.replace("The first hint", "A better hint"));
    assert_eq!(marked(&term.run(GRADE, 0)), [""; 0]);
    assert_eq!(term.grades("marks"), expected);

    term.submit("s1", &code(""));
    assert_eq!(marked(&term.run(&format!("{GRADE} --again s2"), 0)), ["s1", "s2"]);
    term.write("labs/00-saxpy/lab.toml", &LAB.replacen("points = 20", "points = 25", 1));
    assert_eq!(marked(&term.run(GRADE, 0)).len(), 6);
    assert_eq!(term.grades("marks")[1], "s1 held 75 30");
}

#[test]
fn a_graders_error_never_replaces_a_mark() {
    let Some(term) = Term::new() else { return };
    term.submit("early", &code(""));
    term.run(GRADE, 0);
    // To the supervisor, this looks as if the machine had killed the worker.
    let killed = code("unsafe extern \"C\" { safe fn raise(signal: i32) -> i32; } raise(9);");
    term.submit("early", &killed);
    term.submit("new", &killed);
    assert!(term.run(GRADE, 2).contains("the grader failed on 2"));
    assert_eq!(term.grades("marks"), ["early error 70 30", "new error"]);

    term.submit("early", &code(""));
    term.submit("new", &code(""));
    assert_eq!(marked(&term.run(GRADE, 0)), ["new"]);
    assert_eq!(term.grades("marks"), ["early held 70 30", "new held 70 30"]);
}

#[test]
fn a_kill_loses_no_finished_mark() {
    let Some((term, expected)) = class() else { return };
    let mut finished = String::new();
    for round in 0..6 {
        let mut command = term.command(GRADE);
        let mut grader = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut news =
            BufReader::new(grader.stderr.take().unwrap()).lines().map(|line| line.unwrap() + "\n");
        // Some kills come early, and the others soon after a mark.
        finished.extend(news.by_ref().take(round % 2));
        std::thread::sleep(Duration::from_millis(7 * round as u64));
        grader.kill().unwrap();
        grader.wait().unwrap();
        finished.extend(news);
        if round > 0 {
            assert_eq!(term.grades("marks").len(), 6, "a whole grades.csv is always there");
        }
    }
    assert!(!marked(&finished).is_empty());
    finished += &term.run(GRADE, 0);
    assert!(
        marked(&finished).array_windows().all(|[a, b]| a != b),
        "some were marked twice:\n{finished}"
    );
    assert_eq!(term.grades("marks"), expected);
}

#[test]
fn shards_merge_into_the_whole_class() {
    let Some((term, expected)) = class() else { return };
    term.write("secrets.toml", "seed = 4242");
    let shard = |part, dir| {
        term.run(&format!("grade class --lab 00 --hold-speed --secrets secrets.toml --shard {part} --out {dir}"), 0)
    };
    let parts = [shard("1/2", "one"), shard("2/2", "two")].map(|printed| marked(&printed).len());
    assert!(parts[0] + parts[1] == 6 && !parts.contains(&0), "{parts:?}");
    term.run("merge one two --out marks", 0);
    assert_eq!(term.grades("marks"), expected);
    assert_eq!(marked(&term.run(GRADE, 0)), [""; 0]);

    term.write("secrets.toml", "seed = 4343");
    shard("2/2", "two");
    assert!(
        term.run("merge one two --out marks", 2).contains("different labs, rubrics or secrets")
    );
}

#[test]
fn an_autograder_that_cannot_start_still_leaves_results() {
    let Some(term) = Term::new() else { return };
    let zip = term.path("autograder.zip");
    let mut export = term.command(&format!("export autograder --lab 00 --out {}", zip.display()));
    assert!(export.current_dir(&crate::term::REAL.root).output().unwrap().status.success());
    let mut zip = zip::ZipArchive::new(std::fs::File::open(zip).unwrap()).unwrap();
    zip.extract(term.path("autograder/source")).unwrap();
    assert!(term.path("autograder/source/course/labs/00-saxpy/lab.toml").exists());
    assert!(!term.path("autograder/source/course/grading/solutions").exists());

    term.write("autograder/submission/lib.rs", &code(""));
    let mut script = std::process::Command::new(term.path("autograder/source/run_autograder"));
    script
        .env("THALWEG_AUTOGRADER", term.path("autograder"))
        .env("CARGO_TARGET_DIR", term.path("nothing"));
    assert!(!script.output().unwrap().status.success());
    let results: serde_json::Value =
        serde_json::from_str(&term.read("autograder/results/results.json")).unwrap();
    assert!(results["output"].as_str().unwrap().contains("this is not a mark"));
}
