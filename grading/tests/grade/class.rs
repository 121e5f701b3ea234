//! The marks that a class gets, and what its students are told.

use crate::term::{GRADE, LAB, Term, code};

#[test]
fn each_kind_of_submission_gets_its_mark() {
    let Some(term) = Term::new() else { return };
    term.submit("a-right", &code(""));
    term.submit("b-one-tile", &code("").replace("#[tile(result = [TILE])]", ""));
    term.submit("c-wrong-when-large", &code("let a = if x.len() > 99 { 0.5 } else { a };"));
    term.submit("d-not-compiling", &code("let"));
    term.submit("e-hanging", &code("while a != 1.0 { std::hint::black_box(()); }"));
    term.submit("f-printing", &code("while a != 1.0 { println!(\"{a:>999}\"); }"));
    term.submit("g-exiting", &code("if a != 1.0 { std::process::exit(0) }"));
    term.write("class/h-missing/notes.pdf", "");
    term.write("class/i-twice/lib.rs", &code(""));
    term.write("class/i-twice/lib-1.rs", &code("// changed"));
    term.write(
        "class/Zoë 李/work/lib-1.rs",
        &format!("\u{feff}{}", code("").replace('\n', "\r\n")),
    );
    term.run(GRADE, 0);

    let mut grades = term.grades("marks");
    grades.sort();
    let expected = [
        "Zoë 李 held 70 30",
        "a-right held 70 30",
        "b-one-tile graded 40 0",
        "c-wrong-when-large graded 20 0",
        "d-not-compiling graded 0 0",
        "e-hanging graded 0 0",
        "f-printing graded 0 0",
        "g-exiting graded 0 0",
        "h-missing missing 0 0",
        "i-twice ambiguous",
    ];
    assert_eq!(grades, expected);
    assert!(
        term.read("marks/feedback/d-not-compiling.txt").contains("--> labs/00-saxpy/src/lib.rs:")
    );
    assert!(
        term.read("marks/feedback/c-wrong-when-large.txt")
            .contains("cargo run -- test 00 --case saxpy:n=100,")
    );
}

#[test]
fn a_hidden_case_counts_and_stays_hidden() {
    let Some(term) = Term::new() else { return };
    term.write("private/00-saxpy.toml", "seed = 918273645\n[cases.large]\nodd = { n = 2777 }");
    term.submit(
        "spy",
        &code("println!(\"{}\", x.len()); assert!(x.len() != 2700 + 77, \"{}\", x.len());"),
    );
    term.submit("right", &code(""));
    term.run(&format!("{GRADE} --secrets private"), 0);
    assert_eq!(term.grades("marks"), ["right held 70 30", "spy graded 20 0"]);

    let exports = ["gradescope marks --student spy", "autolab marks --student spy", "junit marks"];
    let exports = exports.map(|export| term.run(&format!("export {export}"), 0));
    let files = ["feedback/spy.txt", "feedback/right.txt", "grades.csv", "summary.html"]
        .map(|f| term.read(&format!("marks/{f}")));
    assert!(files[0].contains("only on a hidden case"), "{}", files[0]);
    for text in exports.iter().chain(&files) {
        assert!(!text.contains("2777") && !text.contains("918273645"), "{text}");
    }

    // The appeal needs neither the download nor the secrets, nor today's rubric.
    term.write("labs/00-saxpy/lab.toml", &LAB.replace("points = 20", "points = 5"));
    ["class", "private"].iter().for_each(|dir| std::fs::remove_dir_all(term.path(dir)).unwrap());
    let appeal = term.run("appeal marks spy", 0);
    for part in ["n = 2777", "Recorded: 20 points", "Replayed: 20 points"] {
        assert!(appeal.contains(part), "{appeal}");
    }
}

#[test]
fn secrets_outside_the_published_family_are_refused() {
    let Some(term) = Term::new() else { return };
    term.submit("right", &code(""));
    let mistakes = [
        ("seed = 5\ncases.large.huge = { n = 3001 }", "outside the published range"),
        ("seed = 5\ncases.tiles.more = { n = 3 }", "takes no hidden case"),
        ("seed = 1", "the public seed"),
        ("sead = 5", "unknown field"),
    ];
    for (text, cause) in mistakes {
        term.write("secrets.toml", text);
        assert!(term.run(&format!("{GRADE} --secrets secrets.toml"), 2).contains(cause), "{text}");
    }
}

#[test]
fn nothing_is_graded_if_the_solution_itself_fails() {
    let Some(term) = Term::new() else { return };
    term.write("grading/solutions/00-saxpy/src/lib.rs", &code("let a = -a;"));
    term.submit("right", &code(""));
    assert!(term.run(GRADE, 2).contains("the lab's own code fails"));
    assert_eq!(term.grades("marks"), ["right pending"]);
}

#[test]
fn held_speed_is_timed_later_or_stays_held_but_is_never_zero() {
    let Some(term) = Term::new() else { return };
    term.submit("right", &code(""));
    term.run(GRADE, 0);
    let printed = term.run("grade class --lab 00 --out marks", 0);
    assert!(printed.contains("timed 1/1") && !printed.contains("marked 1/1"), "{printed}");
    let grades = term.grades("marks");
    assert!(grades == ["right graded 100 0"] || grades == ["right held 70 30"], "{grades:?}");
}
