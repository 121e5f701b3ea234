//! Who owns what in each layout, and what is no download at all.

use super::*;
use crate::intake::Layout;

/// Each submission's owners as `id|name|aliases`, and then its marks.
fn roll(submissions: &Submissions) -> Vec<String> {
    let line = |(entry, _): &(Entry, Files)| {
        let owners = entry.students.iter();
        let mut words: Vec<_> = owners
            .map(|who| format!("{}|{}|{}", who.id, who.name, who.aliases.join(",")))
            .collect();
        words.extend(entry.submitted_at.clone());
        words.extend(entry.marked_late.then(|| "late".into()));
        words.extend(entry.problem.as_ref().map(|_| "problem".into()));
        words.join(" ")
    };
    submissions.iter().map(line).collect()
}

#[test]
fn a_folder_or_an_archive_is_named_for_its_student() {
    let (all, summary) = read_every_way(&[
        ("Zoe\u{308} B/src/lib.rs", LIB),
        ("01-ann.tar.gz", &tar_gz(&[("lib.rs", LIB)], &[])),
        ("team_1_2_b.zip", &zip(&[("lib.rs", LIB)])),
        ("lib.rs", OTHER),
        (".DS_Store", b""),
    ]);
    assert_eq!(roll(&all), ["01-ann||", "Zoe\u{308} B||Zoë B", "team_1_2_b||"]);
    assert_eq!(summary, Summary { layout: Layout::Folders, strays: vec!["lib.rs".into()] });
}

#[test]
fn a_class_of_one_is_not_taken_for_an_enclosing_folder() {
    for tree in [
        &[("ann/lib.rs", LIB)][..],
        &[("ann/src/lib.rs", LIB), ("ann/tests/mine.rs", OTHER)],
        &[("ann/03-gemm/src/lib.rs", LIB), ("ann/00-saxpy/src/lib.rs", OTHER)],
        &[("ann/labs/03-gemm/src/lib.rs", LIB), ("ann/harness/src/lib.rs", OTHER)],
        &[("ann/final/src/lib.rs", LIB)],
        &[("ann/work.zip", &zip(&[("lib.rs", LIB)]))],
    ] {
        assert_eq!(roll(&read_every_way(tree).0), ["ann||"], "{}", tree[0].0);
    }
}

#[test]
fn a_folder_of_any_name_may_enclose_several_students() {
    let bytes = zip(&[("week 3/ann/lib.rs", LIB), ("week 3/bob/lib.rs", OTHER)]);
    assert_eq!(anns(read_zip(&bytes).unwrap().0), Ok(only_code(LIB)));
}

#[test]
fn canvas_names_give_the_user_and_lateness() {
    let (all, summary) = read_every_way(&[
        ("doejane_LATE_4821_993017_lib-1.rs", LIB),
        ("doejane_LATE_4821_993018_answers.md", ANSWERS),
        ("doejane_77_993019_03_gemm.zip", &zip(&[("03-gemm/src/lib.rs", LIB)])),
        ("team_1_5120_993020_lib.rs", LIB),
        ("mu\u{308}ller_5121_text.html", b""),
        ("LATE_anon_x7Kq2_993021_lib.rs", LIB),
        ("notes.txt", b""),
    ]);
    assert_eq!(
        roll(&all),
        [
            "anon_x7Kq2|anon|x7Kq2 late",
            "doejane_4821|doejane|4821 late",
            "doejane_77|doejane|77",
            "müller_5121|müller|5121 problem",
            "team_1_5120|team_1|5120",
        ]
    );
    assert_eq!(all[1].1["answers.md"], ANSWERS);
    assert_eq!(summary, Summary { layout: Layout::Canvas, strays: vec!["notes.txt".into()] });
}

#[test]
fn moodle_gives_the_same_student_with_folders_and_without() {
    for file in ["file/src/lib.rs", "file_/lib.rs", "file_lib.rs"] {
        let path = format!("Jane Doe_312_assignsubmission_{file}");
        let (all, summary) = read_every_way(&[(&path, LIB)]);
        assert_eq!(roll(&all), ["Jane Doe_312|Jane Doe|312"]);
        assert_eq!(summary.layout, Layout::Moodle);
    }
}

#[test]
fn gradescope_metadata_gives_groups_and_times() {
    let metadata = "---
submission_11:
  :submitters:
  - {':name': Zed Roe, ':sid': 1002, ':email': Zed@example.edu}
  - :name: Jane Doe
    :sid: '007'
    :email: jane@example.edu
  :created_at: 2026-04-26 17:34:00.861687000 Z
  :results:
    output: |
      :created_at: not this
    tests: [{name: right, tags: []}]
submission_12:
  :status: ':created_at'
  :history:
  - :created_at: 2020-01-01 00:00:00.000000000 Z
    :submitters: []
  :submitters:
  - :name: Kim Poe
    :sid:
  :created_at: 2026-04-26 17:34:00.000000000 -07:00
";
    let read = |metadata: &str| {
        read_every_way(&[
            ("submission_metadata.yml", metadata.as_bytes()),
            ("submission_11/lib.rs", LIB),
            ("submission_13/lib.rs", LIB),
        ])
    };
    assert_eq!(read(&format!("\u{feff}{}", metadata.replace('\n', "\r\n"))), read(metadata));
    let (all, summary) = read(metadata);
    assert_eq!(
        roll(&all),
        [
            "Kim Poe_submission_12|Kim Poe| 2026-04-27T00:34:00Z problem",
            "jane@example.edu|Jane Doe|007,jane@example.edu \
             zed@example.edu|Zed Roe|1002,Zed@example.edu 2026-04-26T17:34:00.861687Z",
        ]
    );
    let strays = vec!["submission_13".into()];
    assert_eq!(summary, Summary { layout: Layout::Gradescope, strays });
}

#[test]
fn what_is_no_download_is_an_error_that_says_what_to_give() {
    let whole = zip(&[("ann/lib.rs", LIB)]);
    for (result, cause) in [
        (read_all(folder(&[]).path()), "no submissions"),
        (read_all(folder(&[("src/lib.rs", LIB)]).path()), "one student's work"),
        (read_all(folder(&[("lib.rs", LIB)]).path()), "one student's work"),
        (read_all(folder(&[("labs/a", b""), ("book/b", b"")]).path()), "one student's work"),
        (read_all(folder(&[("submissions.zip", &whole)]).path()), "names no student"),
        (read_zip(&zip(&[("03-gemm/src/lib.rs", LIB)])), "one student's work"),
        (read_zip(&zip(&[("submission_metadata.yml", b"[")])), "submission_metadata.yml"),
        (read_zip(b"Some notes.\n"), "not a whole zip"),
        (read_zip(&whole[..whole.len() - 30]), "not a whole zip"),
    ] {
        let message = format!("{:#}", result.unwrap_err());
        assert!(message.contains(cause) && message.contains("Give a folder"), "{message}");
    }
}
