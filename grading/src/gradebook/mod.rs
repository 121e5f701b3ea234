//! The final marks, and the files that are made from them.
//!
//! The records say what each submission earned. The class file says who shares it, what the written
//! answers earned, and what lateness costs. Of a mark, only the public sheet and the feedback are
//! read here, so no file that is written holds a secret.

mod class;
pub(crate) mod directory;
pub(crate) mod feedback;
#[cfg(test)]
pub(crate) mod fixtures;
mod page;
mod people;
mod roster;
pub(crate) mod row;
pub(crate) mod site;
mod submission;
mod summary;
pub(crate) mod table;
mod tally;
#[cfg(test)]
mod tests;
pub(crate) mod text;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use thalweg_harness::report::plain;

pub use class::Class;
pub use summary::Summary;

use crate::record::{Record, Results, file_name, replace, replace_with};
use directory::Directory;
use people::People;
use row::{Points, Row, days_after_due};
use submission::Survey;

/// The final marks, as `marks.json` keeps them for `export`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Gradebook {
    /// The lab's folder name.
    pub lab: String,
    /// The fingerprint of the records from which the rows were made.
    records: String,
    /// One for each student, by id.
    pub rows: Vec<Row>,
}

/// Works out the final marks, and writes the grades, feedback, answers and summary page.
pub fn publish(results: &Results, class: &Class) -> Result<Summary> {
    let survey = Survey::of(results)?;
    let (book, warnings) = Gradebook::new(&survey, class);
    let summary = Summary::new(&book, &survey.submissions, warnings);
    let page = page::page(&book, &survey, &summary);
    drop(survey);
    book.write_letters(results)?;
    update(&results.dir.join("grades.csv"), &book.grades()?)?;
    update(&results.dir.join("summary.html"), page.as_bytes())?;
    let marks = results.dir.join("marks.json");
    replace_with(&marks, |file| Ok(serde_json::to_writer_pretty(file, &book)?))?;
    Ok(summary)
}

impl Gradebook {
    /// The rows, and the warnings about the class file.
    fn new(survey: &Survey, class: &Class) -> (Self, Vec<String>) {
        let Survey { lab, max_score, submissions, fingerprint, .. } = survey;
        let people = People::gather(submissions, class);
        let (mut rows, mut undated) = (Vec::with_capacity(people.all.len()), 0);
        for person in &people.all {
            let submission = person.submission.map(|index| &submissions[index]);
            let terms = people.terms(person);
            let row = Row::new(person, &terms, submission, class, *max_score);
            let days = terms.days_late.or_else(|| days_after_due(&submission?.entry, class));
            undated += usize::from(row.current().is_some() && days.is_none());
            rows.push(row);
        }
        rows.sort_unstable_by(|a, b| a.student.id.cmp(&b.student.id));

        let mut warnings = people.warnings;
        let has_times = submissions.iter().any(|each| each.entry.submitted_at.is_some());
        let is_late = |row: &Row| row.points.is_some_and(|points| points.days_late > 0);
        if class.late_penalty == 0.0 && rows.iter().any(is_late) {
            warnings.push("Late work loses nothing, as there is no `late_penalty`.".into());
        } else if class.late_penalty > 0.0 && class.due.is_none() && has_times {
            warnings.push("The download's times are not used, as there is no `due`.".into());
        } else if class.due.is_some() && undated > 0 {
            let students = thalweg_harness::report::count(undated, "student");
            warnings.push(format!("There is no time for {students}. Give `days_late` if late."));
        }
        (Self { lab: lab.clone(), records: fingerprint.clone(), rows }, warnings)
    }

    /// The marks that were last published. They must still agree with the records.
    pub fn published(results: &Results) -> Result<Self> {
        let dir = results.dir.display();
        let book = Self::read(results)
            .with_context(|| format!("{dir} has no final marks. Run `grade` to its end"))?;
        ensure!(
            book.records == Survey::of(results)?.fingerprint,
            "the records in {dir} are newer than its final marks. Run `grade` to its end"
        );
        Ok(book)
    }

    fn read(results: &Results) -> Result<Self> {
        Ok(serde_json::from_reader(BufReader::new(File::open(results.dir.join("marks.json"))?))?)
    }

    /// The rows' students, by id and alias.
    pub fn directory(&self) -> Directory {
        let mut directory = Directory::default();
        self.rows.iter().enumerate().for_each(|(place, row)| directory.add(place, &row.student));
        directory
    }

    fn grades(&self) -> Result<Vec<u8>> {
        #[rustfmt::skip]
        let header = [
            "student", "name", "status", "score", "held", "max_score",
            "automatic", "written", "days_late", "late_penalty", "note",
        ];
        let cells = |row: &Row| {
            let part = |of: fn(Points) -> Option<f64>| {
                row.points.and_then(of).map(|value| value.to_string()).unwrap_or_default()
            };
            [
                row.student.id.clone(),
                row.student.name.clone(),
                row.status.to_string(),
                part(|points| Some(points.score)),
                part(|points| Some(points.held)),
                row.max_score.to_string(),
                part(|points| Some(points.automatic)),
                part(|points| points.written),
                part(|points| Some(points.days_late as f64)),
                part(|points| Some(points.late_penalty)),
                [&row.attention[..], &row.notes].concat().join("; "),
            ]
        };
        text::csv(header, self.rows.iter().map(cells))
    }

    /// Writes the feedback and the answers, and removes those that an earlier run left behind.
    fn write_letters(&self, results: &Results) -> Result<()> {
        let mut written = HashSet::new();
        let mut write = |path: PathBuf, text: String| {
            update(&path, text.as_bytes()).map(|()| written.insert(path))
        };
        for row in &self.rows {
            let record = row.read_record(results)?;
            let [feedback, answers] = letters(results, &row.student.id);
            write(feedback, feedback::feedback(row, record.as_ref()))?;
            // A student's own record may not be the one that counts.
            let is_own = row.record.as_ref() == Some(&row.student.id);
            let own = if is_own { record } else { results.get(&row.student.id)? };
            if let Some(text) = own.as_ref().and_then(|own| own.files.get("answers.md")) {
                write(answers, plain(text))?;
            }
        }
        let earlier = Self::read(results).map(|book| book.rows).unwrap_or_default();
        let paths = earlier.iter().flat_map(|row| letters(results, &row.student.id));
        for path in paths.filter(|path| !written.contains(path) && path.exists()) {
            fs::remove_file(&path).with_context(|| path.display().to_string())?;
        }
        Ok(())
    }
}

impl Row {
    /// The record that counts for the student.
    pub fn read_record(&self, results: &Results) -> Result<Option<Record>> {
        self.record.as_ref().map_or(Ok(None), |id| results.get(id))
    }
}

/// Where a student's feedback and answers go.
fn letters(results: &Results, id: &str) -> [PathBuf; 2] {
    let name = file_name(id);
    [format!("feedback/{name}.txt"), format!("answers/{name}.md")].map(|it| results.dir.join(it))
}

/// Replaces a file, unless it is right already. Waiting for the disk is most of the cost.
fn update(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents) { Ok(()) } else { replace(path, contents) }
}
