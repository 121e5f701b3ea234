//! The little that the gradebook keeps of each record.

use anyhow::Result;
use serde::Serialize;
use thalweg_harness::digest;
use thalweg_harness::events::Sheet;
use thalweg_harness::fault::Fault;

use crate::record::{Record, Results};
use crate::student::{Entry, Problem};

/// A record without its files, its evidence or its secrets.
#[derive(Serialize)]
pub struct Submission {
    pub lab: String,
    pub max_score: f64,
    pub entry: Entry,
    pub is_current: bool,
    /// The public sheet of its latest mark, without the diagnoses.
    pub sheet: Option<Sheet>,
    /// The kinds of fault that those named.
    pub faults: Vec<Fault>,
    /// Why the library could not be built or loaded.
    pub rejection: Option<Fault>,
    /// The first line of the grader's error. It is secret, so only the terminal shows it.
    pub error: Option<String>,
}

impl Submission {
    /// Reads the records, one at a time.
    pub fn all(results: &Results) -> Result<Vec<Self>> {
        results.records()?.map(|record| record.map(Self::of)).collect()
    }

    fn of(Record { lab, max_score, entry, mark, is_current, error, .. }: Record) -> Self {
        let mut sheet = mark.map(|mark| mark.public);
        let mut faults = Vec::from_iter(sheet.iter().flat_map(Sheet::diagnoses).map(|d| d.fault));
        faults.sort();
        faults.dedup();
        let rejection = sheet.as_mut().and_then(|sheet| Some(sheet.rejection.take()?.fault));
        sheet.iter_mut().flat_map(|sheet| &mut sheet.steps).for_each(|step| step.diagnosis = None);
        let error = error.map(|error| format!("{:.300}", error.lines().next().unwrap_or_default()));
        Self { lab, max_score, entry, is_current, sheet, faults, rejection, error }
    }

    /// The id under which its record is filed.
    pub fn id(&self) -> &str {
        &self.entry.students[0].id
    }

    /// Whether it holds none of the lab's code.
    pub fn is_missing(&self) -> bool {
        matches!(self.entry.problem, Some(Problem::Missing(_)))
    }

    /// Its sheet, if that is for the latest download and nothing has gone wrong since.
    pub fn current(&self) -> Option<&Sheet> {
        let stands = self.is_current && self.entry.problem.is_none() && self.error.is_none();
        self.sheet.as_ref().filter(|_| stands)
    }
}

/// A hash that changes whenever the marks would.
pub fn fingerprint(submissions: &[Submission]) -> Result<String> {
    Ok(digest([serde_json::to_string(submissions)?]))
}
