//! Each export, from a folder of published results.

use std::fs;

use serde_json::{Value, json};
use thalweg_harness::events::Status;

use super::*;
use crate::gradebook::fixtures::*;
use crate::record::Record;

fn published(records: &[Record], class: &str) -> (Folder, Gradebook) {
    let folder = Folder::new(records);
    folder.publish(class);
    let book = Gradebook::published(&folder.results).unwrap();
    (folder, book)
}

#[test]
fn canvas_gets_only_final_marks() {
    let (folder, book) = published(&[each_status(), vec![graded("excused", 50.0)]].concat(), "");
    let sheet = |graded, missing| {
        format!(
            "Student,ID,SIS Login ID,Section,Lab 3 (55),Lab 4 (56)\n,,,,Manual Posting,\n    \
             Points Possible,,,,100.00,9.00\n\"A, B\",1,graded,X,{graded},=1\nC,2,held,X,5.00,\n\
             D,3,missing,X,{missing},\nE,4,error,X,,\nF,5,other,X,,\nG,6,excused,X,EX,\n\
             H,7,pending,X,,\nI,8,refused,X,,\n"
        )
    };
    let filled = canvas::fill(&book, &folder.write("in.csv", sheet("3", "")), "lab 3").unwrap();
    assert_eq!(filled.text, sheet("87.50", "0.00"));
    let expected = [
        "Filled in 2 marks",
        "3 is now 87.50",
        "`held`:\n  2 (C)",
        "`error`:\n  4 (E)",
        "only in the sheet:\n  5 (F)",
        "excused:\n  6 (G)",
        "Not in the sheet:\n  ambiguous",
    ];
    assert_says(filled.report, &expected);
}

#[test]
fn a_sheet_keeps_its_dialect_and_sets_the_scale() {
    let (folder, book) = published(&[graded("s1", 87.5), graded("s2", 50.0)], "");
    let sheet = |first, second| {
        format!(
            "\u{feff}Student;ID;Section;Lab (55)\r\nMögliche Punkte;;;10,00\r\n\r\n\
             \"Two\r\nlines\"; s1 ;X;{first}\r\nB;s2{second}"
        )
    };
    let filled = canvas::fill(&book, &folder.write("in.csv", sheet("", "")), "55").unwrap();
    assert_eq!(filled.text, sheet("8,75", ";;5,00"));
    assert_says(filled.report, &["out of 100 are scaled to the sheet's 10"]);
}

#[test]
fn a_canvas_sheet_that_does_not_fit_is_refused() {
    let (folder, book) = published(&[graded("s1", 80.0)], "");
    let cases = [
        ("Lab 9", "", "line 1: no assignment is `Lab 9`. Give --column one of: `Lab (1)`"),
        ("Lab", "", "several assignments are `Lab`"),
        ("1", "Points Possible,,,(read only)\nA,s1", "line 2: the maximum is `(read only)`"),
        ("1", "A,s1\nB,s1@example.edu", "lines 2 and 3 are both s1"),
        ("1", "A,s2", "none of its students"),
    ];
    for (column, lines, part) in cases {
        let sheet = folder.write("in.csv", format!("Student,ID,Section,Lab (1),Lab (2)\n{lines}"));
        assert_says(canvas::fill(&book, &sheet, column).err().unwrap(), &[part]);
    }
}

#[test]
fn a_roster_that_fits_no_submission_gives_nobody_zero() {
    let folder = Folder::new(&[graded("s1", 80.0)]);
    let sheet = folder.write("in.csv", "Student,ID,Section,Lab\nA,11,X,");
    folder.publish("roster = 'in.csv'");
    let book = Gradebook::published(&folder.results).unwrap();
    assert_says(canvas::fill(&book, &sheet, "Lab").err().unwrap(), &["has a submission"]);
}

#[test]
fn a_moodle_worksheet_is_filled_in_its_own_language() {
    let (folder, book) = published(&[graded("7", 80.0), graded("s2", 45.0)], "");
    let sheet = |first, second| {
        format!(
            "ID,\"Vollständiger Name\",E-Mail-Adresse,Status,Bewertung,Bestwertung,\
             \"Zuletzt geändert (Abgabe)\",\"Zuletzt geändert (Bewertung)\"\n\
             Teilnehmer/in7,A,,,{first},\"50,00\",-,-\n\
             Teilnehmer/in8,B,s2@example.edu,,{second},\"50,00\",-,-\n"
        )
    };
    let path = folder.write("in.csv", sheet("", ""));
    for heading in [None, Some("Bewertung")] {
        let filled = moodle::fill(&book, &path, heading).unwrap();
        assert_eq!(filled.text, sheet("\"40,00\"", "\"22,50\""));
    }
}

#[test]
fn marks_that_are_older_than_the_records_are_not_exported() {
    let (folder, _) = published(&[graded("s1", 80.0)], "");
    folder.results.put(&graded("s1", 90.0)).unwrap();
    assert_says(Gradebook::published(&folder.results).err().unwrap(), &["Run `grade`"]);
}

#[test]
fn autograders_give_a_held_step_no_score() {
    let mut sheet = sheet(60.0, Status::Held);
    let tests = &gradescope::results(&sheet, "")["tests"];
    assert_eq!((&tests[0]["score"], &tests[0]["status"]), (&json!(60.0), &json!("passed")));
    assert_eq!(Vec::from_iter(tests[1].as_object().unwrap().keys()), ["name", "output"]);

    sheet.steps[0].name = "part1: sum".into();
    let text = autolab::line(&sheet, "").unwrap();
    assert_eq!(text.lines().last().unwrap(), r#"{"scores":{"part1\u003a sum":60}}"#);
    sheet.steps.remove(0);
    assert!(autolab::line(&sheet, "").is_err());
}

#[test]
fn one_student_gets_the_final_mark() {
    let class = "written_points = 20\nlate_penalty = 10\n\
                 student.graded = { written = 12.5, days_late = 1 }";
    let (folder, book) = published(&each_status(), class);
    let of = |student| single::final_sheet(&folder.results, &book, student);
    let (sheet, feedback) = of("graded@example.edu").unwrap();
    assert_eq!(gradescope::results(&sheet, &feedback)["score"], 90.0);
    let line = r#"{"scores":{"right":47.5,"fast":40,"written":12.5,"late":-10}}"#;
    assert_says(autolab::line(&sheet, &feedback).unwrap(), &["Final mark: 90 of 120", line]);
    assert_says(of("error").unwrap_err(), &["the status is `error`"]);
    assert_says(of("other").unwrap_err(), &["fits nobody"]);
}

#[test]
fn junit_tells_failures_from_what_is_not_judged() {
    let (folder, book) = published(&each_status(), "");
    let xml = junit::report(&folder.results, &book).unwrap();
    assert_says(&xml, &["tests=\"9\"", "failures=\"2\" errors=\"3\"", "value=\"87.5\""]);
    assert_eq!(xml.matches("<skipped").count(), 2);
    assert!(!xml.contains(SECRET));
}

#[test]
fn names_and_output_stay_text() {
    let (folder, book) = published(&[unruly("s1")], "");
    let (sheet, feedback) = single::final_sheet(&folder.results, &book, "s1").unwrap();
    let json = gradescope::results(&sheet, &feedback).to_string();
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["output_format"], "text");
    let xml = junit::report(&folder.results, &book).unwrap();
    assert!(
        xml.contains("&lt;script&gt;") && !xml.contains("<script") && !xml.contains('\u{ffff}')
    );
    let lines = format!("Student,ID,Section,Lab\n\"{}\",s1", UNRULY.replace('"', "\"\""));
    let report = canvas::fill(&book, &folder.write("in.csv", lines), "Lab").unwrap().report;
    for text in [json, xml, report, autolab::line(&sheet, UNRULY).unwrap()] {
        assert!(text.contains("u{1b}[2J") && !text.contains(['\u{1b}', '\u{202e}']), "{text}");
        assert!(!text.contains(SECRET));
    }
}

#[test]
fn similarity_lays_out_the_code_and_the_starter() {
    let folder = Folder::new(&[graded("s1", 80.0), changed("s2", |record| record.files.clear())]);
    let starter = [("src/lib.rs".into(), "// starter".into())].into();
    let out = folder.results.dir.join("compare");
    let report = similarity::write(&folder.results, &starter, &out).unwrap();
    assert_says(report, &["1 submission.", "with no code: s2"]);
    let files = [
        ("jplag/starter/src/lib.rs", "// starter"),
        ("jplag/submissions/s1/src/lib.rs", "// s1"),
        ("dolos/starter.rs", "// starter"),
        ("dolos/submissions/s1.rs", "// s1"),
        (
            "dolos/info.csv",
            "filename,full_name,ignored\nstarter.rs,The starter,true\nsubmissions/s1.rs,s1,false\n",
        ),
    ];
    for (name, text) in files {
        assert_eq!(fs::read_to_string(out.join(name)).unwrap(), text);
    }
    assert!(!out.join("jplag/submissions/s1/answers.md").exists());
    assert!(similarity::write(&folder.results, &starter, &out).is_err());
}
