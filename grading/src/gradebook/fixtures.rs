//! Records and results folders for tests.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use tempfile::TempDir;
use thalweg_harness::diagnosis::Diagnosis;
use thalweg_harness::events::{Sheet, Status};
use thalweg_harness::fault::Fault;

use super::{Class, Summary, publish};
use crate::record::{FORMAT, Record, Results};
use crate::student::Problem;

/// What every secret part of a record says.
pub const SECRET: &str = "987654321987";

/// Text that would act as a formula, as markup and as a terminal's command.
pub const UNRULY: &str = "=1+1;@A1 <script>\"&\u{1b}[2J\u{202e}\u{ffff}\nnext";

/// A sheet with a step `right` that earned up to 60 points, and a step `fast` worth 40.
pub fn sheet(right: f64, fast: Status) -> Sheet {
    let step = |name, status, score, max_score| {
        json!({
            "name": name, "title": "A step", "status": status, "score": score,
            "max_score": max_score, "note": "A note",
        })
    };
    let first = if right < 60.0 { Status::Failed } else { Status::Passed };
    let [earned, held] = [Status::Passed, Status::Held].map(|it| 40.0 * f64::from(fast == it));
    let sheet = json!({
        "lab": "03-gemm", "seed": 1, "verdict": "passed", "score": right + earned, "held": held,
        "max_score": 100, "steps": [step("right", first, right, 60), step("fast", fast, earned, 40)],
    });
    serde_json::from_value(sheet).unwrap()
}

/// A record with a current mark of 40 to 100 points. The student's alias is `ID@example.edu`.
pub fn graded(id: &str, score: f64) -> Record {
    let public = sheet(score - 40.0, Status::Passed);
    let rejection = Some(Diagnosis::new(Fault::WrongAnswer, SECRET));
    let files = json!({ "src/lib.rs": format!("// {id}"), "answers.md": format!("By {id}") });
    let record = json!({
        "format": FORMAT, "lab": "03-gemm", "max_score": 100, "files": files, "is_current": true,
        "entry": {
            "students": [{ "id": id, "name": "", "aliases": [format!("{id}@example.edu")] }],
            "marked_late": false,
        },
        "mark": {
            "submission": "", "files": files, "rubric": "", "feedback": "The public feedback.",
            "manifest": { "title": SECRET, "editable": [], "function": {}, "step": [] },
            "seeds": [1, SECRET.parse::<u64>().unwrap()],
            "machine": { "host": "", "processor": "", "cores": 2, "software": "", "sandbox": "" },
            "sheet": Sheet { rejection, ..public.clone() }, "public": public,
        },
    });
    serde_json::from_value(record).unwrap()
}

/// A record of 80 points, after a change.
pub fn changed(id: &str, change: impl FnOnce(&mut Record)) -> Record {
    let mut record = graded(id, 80.0);
    change(&mut record);
    record
}

/// One record of each status, with the status as its id. Only the first two have a mark.
pub fn each_status() -> Vec<Record> {
    let unmarked = |id, problem, error| {
        changed(id, |record| {
            (record.mark, record.is_current) = (None, false);
            (record.entry.problem, record.error) = (problem, error);
        })
    };
    vec![
        graded("graded", 87.5),
        changed("held", |record| record.mark.as_mut().unwrap().public = sheet(60.0, Status::Held)),
        unmarked("missing", Some(Problem::Missing("No code.".into())), None),
        unmarked("ambiguous", Some(Problem::Ambiguous("Two files.".into())), None),
        unmarked("refused", Some(Problem::Refused("Too large.".into())), None),
        unmarked("pending", None, None),
        unmarked("error", None, Some(SECRET.into())),
    ]
}

/// A record whose name, feedback and notes are all [`UNRULY`].
pub fn unruly(id: &str) -> Record {
    changed(id, |record| {
        let mark = record.mark.as_mut().unwrap();
        (mark.feedback, mark.public.steps[0].note) = (UNRULY.into(), UNRULY.into());
        (record.entry.students[0].name, record.entry.marked_late) = (UNRULY.into(), true);
        record.files.insert("answers.md".into(), UNRULY.into());
    })
}

/// A folder of results that is removed when dropped.
pub struct Folder {
    pub results: Results,
    dir: TempDir,
}

impl Folder {
    pub fn new(records: &[Record]) -> Self {
        let dir = TempDir::new().unwrap();
        let (results, _) = Results::claim(&dir.path().join("results")).unwrap();
        records.iter().for_each(|record| results.put(record).unwrap());
        Self { results, dir }
    }

    /// Writes a file beside the results.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.dir.path().join(name);
        fs::write(&path, contents).unwrap();
        path
    }

    /// Publishes the marks, with this text as the class file.
    pub fn publish(&self, class: &str) -> Summary {
        publish(&self.results, &Class::read(&self.write("class.toml", class)).unwrap()).unwrap()
    }

    /// A file of the results.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.results.dir.join(name)).unwrap()
    }

    /// The student, status, score, held points and maximum of each row of grades.csv.
    pub fn grades(&self) -> Vec<String> {
        let mut reader = csv::Reader::from_path(self.results.dir.join("grades.csv")).unwrap();
        let rows = reader.records().map(Result::unwrap);
        rows.map(|row| [0, 2, 3, 4, 5].map(|column| &row[column]).join(",")).collect()
    }
}

/// Asserts that a text holds each of some parts.
#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
