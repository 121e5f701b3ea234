//! Statuses, adjustments, partners, and what the files may hold.

use thalweg_harness::diagnosis::Diagnosis;
use thalweg_harness::events::Status;
use thalweg_harness::fault::Fault;

use crate::gradebook::fixtures::*;
use crate::record::Record;
use crate::student::{Problem, Student};

#[test]
fn only_a_missing_submission_is_made_a_zero() {
    let folder = Folder::new(&each_status());
    let summary = folder.publish("");
    let expected = [
        "ambiguous,ambiguous,,,100",
        "error,error,,,100",
        "graded,graded,87.5,0,100",
        "held,held,60,40,100",
        "missing,missing,0,0,100",
        "pending,pending,,,100",
        "refused,refused,,,100",
    ];
    assert_eq!(folder.grades(), expected);
    assert_eq!(summary.errors, 1);
    assert_says(summary, &["7 students: 1 graded, 1 held", "Two files.", "Too large.", SECRET]);
    assert_says(folder.read("feedback/held.txt"), &["Mark so far: 60 of 100, and 40 held"]);
    assert_eq!(folder.read("answers/graded.md"), "By graded");
}

#[test]
fn code_that_does_not_compile_is_graded_with_a_note() {
    let folder = Folder::new(&[changed("s1", |record| {
        let public = &mut record.mark.as_mut().unwrap().public;
        *public = sheet(0.0, Status::Blocked);
        public.rejection = Some(Diagnosis::new(Fault::BuildFailed, ""));
    })]);
    folder.publish("");
    assert_eq!(folder.grades(), ["s1,graded,0,0,100"]);
    assert_says(folder.read("grades.csv"), &["does not compile"]);
    assert_says(folder.read("summary.html"), &[&Fault::BuildFailed.headline()]);
}

#[test]
fn an_earlier_score_outlasts_a_failure() {
    let folder = Folder::new(&[
        changed("s1", |record| record.error = Some(SECRET.into())),
        changed("s2", |record| record.is_current = false),
        changed("s3", |record| record.entry.problem = Some(Problem::Refused("Damaged.".into()))),
    ]);
    folder.publish("");
    assert_eq!(
        folder.grades(),
        ["s1,error,80,0,100", "s2,pending,80,0,100", "s3,refused,80,0,100"]
    );
    assert_eq!(folder.read("grades.csv").matches("an earlier mark").count(), 3);
    assert_says(folder.read("feedback/s1.txt"), &["earlier mark", "no final mark yet"]);
}

#[test]
fn each_started_day_costs_its_share() {
    let at = |id, time: &str| changed(id, |record| record.entry.submitted_at = Some(time.into()));
    let marked = |id| changed(id, |record| record.entry.marked_late = true);
    let folder = Folder::new(&[
        at("s1", "2027-03-06T05:00:00.9Z"),
        at("s2", "2027-03-06T05:00:01Z"),
        at("s3", "2027-03-09T04:00:00Z"),
        at("s4", "2027-06-01T00:00:00Z"),
        marked("s5"),
        marked("s6"),
    ]);
    let summary = folder.publish(
        "due = 2027-03-06T00:00:00-05:00\nlate_penalty = 10\n\
         [student]\ns3.extension = 1\ns5.days_late = 2.5",
    );
    let scores = folder.grades().into_iter().map(|row| row.split(',').nth(2).unwrap().to_string());
    assert_eq!(Vec::from_iter(scores), ["80", "72", "64", "0", "56", "80"]);
    assert_says(summary, &["give `days_late`\n               s6\n", "no time for 1 student"]);
    assert_says(folder.read("feedback/s3.txt"), &["penalty: 16, for 2 days", "Final mark: 64 of"]);
}

#[test]
fn written_points_are_held_until_they_are_marked() {
    let folder = Folder::new(&["s1", "s2", "s3"].map(|id| graded(id, 80.0)));
    folder.publish(
        "written_points = 20\nlate_penalty = 50\n\
         [student]\ns1 = { written = 15, days_late = 1 }\n'S2@example.edu'.written = 0",
    );
    assert_eq!(
        folder.grades(),
        ["s1,graded,47.5,0,120", "s2,graded,80,0,120", "s3,held,80,20,120"]
    );
}

#[test]
fn groups_and_partners_share_one_submission() {
    let add = |record: &mut Record| {
        record.entry.students.push(Student { id: "s2".into(), ..Student::default() });
    };
    let empty = |record: &mut Record| record.entry.problem = Some(Problem::Missing("None.".into()));
    let folder = Folder::new(&[changed("s1", add), graded("s3", 90.0), changed("s4", empty)]);
    folder.publish("written_points = 10\n[student]\ns2.written = 5\ns4.partner = 's3'");
    let expected =
        ["s1,graded,85,0,110", "s2,graded,85,0,110", "s3,held,90,10,110", "s4,held,90,10,110"];
    assert_eq!(folder.grades(), expected);
    assert_says(folder.read("feedback/s4.txt"), &["Handed in by s3", "The public feedback."]);
}

#[test]
fn partners_who_both_submit_keep_their_own_marks() {
    let folder = Folder::new(&[graded("s1", 50.0), graded("s2", 90.0)]);
    let summary = folder.publish("student.s1.partner = 's2'");
    assert_eq!(folder.grades(), ["s1,graded,50,0,100", "s2,graded,90,0,100"]);
    assert_says(summary, &["each keeps their own\n               s1, s2"]);
}

#[test]
fn a_mended_partner_leaves_no_feedback_behind() {
    let folder = Folder::new(&[graded("s1", 50.0)]);
    assert_says(folder.publish("student.s1.partner = 'z2'"), &["known only as a partner"]);
    assert_says(folder.read("feedback/z2.txt"), &["Final mark: 50"]);
    folder.publish("student.s1.partner = 's2'");
    assert!(!folder.results.dir.join("feedback/z2.txt").exists());
}

#[test]
fn names_that_cannot_be_used_are_listed() {
    let shared = |record: &mut Record| record.entry.students[0].aliases.push("twin".into());
    let folder = Folder::new(&[changed("s1", shared), changed("s2", shared), graded("s3", 80.0)]);
    folder.write("roster.csv", "student,writen,extension\ns1,4,1\ns2\ns4\ns2@example.edu");
    let summary = folder.publish(
        "roster = 'roster.csv'\n[student]\ns9.extension = 1\ntwin.extension = 1\n\
         s1 = { partner = 's2', extension = 2 }\ns3.partner = 's2'\ns4.partner = 's8'",
    );
    let expected = [
        "`s9`, a student in the class file, fits nobody",
        "`twin`, a student in the class file, fits several",
        "`s2`, the partner of s3, is not used",
        "`s8`, the partner of s4, fits nobody",
        "column `writen` is not used",
        "Line 5 of the roster is not used",
        "the class file's counts\n               s1",
        "is not on the roster\n               s3",
        "handed nothing in\n               s4",
    ];
    assert_says(summary, &expected);
    assert_eq!(folder.grades()[3..], ["s4,missing,0,0,100"]);
}

#[test]
fn no_file_holds_a_secret() {
    let folder = Folder::new(&each_status());
    folder.publish("");
    assert_says(folder.read("records/graded.json"), &[SECRET]);
    let feedback = each_status().into_iter().map(|record| format!("feedback/{}.txt", record.id()));
    for name in feedback.chain(["grades.csv", "marks.json", "summary.html"].map(String::from)) {
        assert!(!folder.read(&name).contains(SECRET), "{name}");
    }
}

#[test]
fn names_and_output_stay_text() {
    let folder = Folder::new(&[unruly("s1")]);
    let terminal = folder.publish("").to_string();
    let files = ["grades.csv", "summary.html", "feedback/s1.txt", "answers/s1.md"];
    let [grades, page, feedback, answers] = files.map(|name| folder.read(name));
    assert_says(&grades, &["s1,\"'=1+1;'@A1 <script>\"\"&"]);
    assert_says(&page, &["&lt;script&gt;&quot;&amp;"]);
    assert!(!page.contains("<script") && !terminal.contains("\nnext"));
    for text in [terminal, grades, page, feedback, answers] {
        assert!(text.contains("\\u{1b}[2J") && !text.contains(['\u{1b}', '\u{202e}']), "{text}");
    }
}

#[test]
fn the_page_does_not_count_held_points_as_zero() {
    let folder = Folder::new(&each_status()[1..]);
    folder.publish("");
    assert_says(folder.read("summary.html"), &["of 1 student,", "<b>100%</b>", "not judged"]);
}
