//! The little that the gradebook keeps of each record: its owners and a few numbers.

use anyhow::Result;
use serde::Serialize;
use thalweg_harness::digest;
use thalweg_harness::events::Sheet;
use thalweg_harness::fault::Fault;

use super::tally::Tally;
use crate::record::{Record, Results};
use crate::student::{Entry, Problem};

/// What one reading of the records leaves.
#[derive(Default)]
pub struct Survey {
    /// The lab's folder name.
    pub lab: String,
    /// The points of the lab's steps.
    pub max_score: f64,
    pub submissions: Vec<Submission>,
    pub tally: Tally,
    /// A hash that changes whenever the marks would.
    pub fingerprint: String,
}

/// A record without its files, its steps or its secrets.
#[derive(Serialize)]
pub struct Submission {
    pub entry: Entry,
    is_current: bool,
    /// The totals of its latest mark.
    pub totals: Option<Totals>,
    /// The first line of the grader's error. It is secret, so only the terminal shows it.
    pub error: Option<String>,
}

/// The foot of a public [`Sheet`].
#[derive(Serialize)]
pub struct Totals {
    pub score: f64,
    pub held: f64,
    pub max_score: f64,
    /// Why the library could not be built or loaded.
    pub rejection: Option<Fault>,
}

impl Survey {
    /// Reads the records, one at a time.
    pub fn of(results: &Results) -> Result<Self> {
        let mut survey = Self::default();
        results.records()?.try_for_each(|record| survey.add(record?))?;
        Ok(survey)
    }

    fn add(&mut self, record: Record) -> Result<()> {
        let Record { lab, max_score, entry, mark, is_current, error, .. } = record;
        let sheet = mark.map(|mark| mark.public);
        let error = error.map(|error| format!("{:.300}", error.lines().next().unwrap_or_default()));
        let submission =
            Submission { entry, is_current, totals: sheet.as_ref().map(Totals::of), error };
        let so_far = (&self.fingerprint, &lab, max_score, &submission, &sheet);
        self.fingerprint = digest([serde_json::to_vec(&so_far)?]);
        if let Some(sheet) = sheet.filter(|_| submission.stands()) {
            self.tally.add(&sheet);
        }
        (self.lab, self.max_score) = (lab, self.max_score.max(max_score));
        self.submissions.push(submission);
        Ok(())
    }
}

impl Totals {
    fn of(sheet: &Sheet) -> Self {
        let rejection = sheet.rejection.as_ref().map(|diagnosis| diagnosis.fault);
        Self { score: sheet.score, held: sheet.held, max_score: sheet.max_score, rejection }
    }
}

impl Submission {
    /// The id under which its record is filed.
    pub fn id(&self) -> &str {
        &self.entry.students[0].id
    }

    /// Whether it holds none of the lab's code.
    pub fn is_missing(&self) -> bool {
        matches!(self.entry.problem, Some(Problem::Missing(_)))
    }

    /// Whether it has a mark for the latest download, and nothing has gone wrong since.
    pub fn stands(&self) -> bool {
        let is_sound = self.entry.problem.is_none() && self.error.is_none();
        self.totals.is_some() && self.is_current && is_sound
    }
}
