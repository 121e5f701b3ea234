//! One student's final mark.
//!
//! Points that are not known are held or left empty. Only a missing submission is made a zero.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use thalweg_harness::report::count;

use super::class::{Class, Terms};
use super::people::Person;
use super::submission::Submission;
use super::text::one_line;
use crate::student::{Entry, Problem, Student};

/// Where a student's mark stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// Every point is judged.
    Graded,
    /// Some points are not judged yet.
    Held,
    /// No code was handed in.
    Missing,
    /// It is not clear which file is meant.
    Ambiguous,
    /// The submission could not be unpacked.
    Refused,
    /// It is not graded yet.
    Pending,
    /// The grader failed.
    Error,
}

/// One line of the gradebook. It holds nothing secret.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub student: Student,
    pub status: Standing,
    /// The id of the record that counts.
    pub record: Option<String>,
    /// The points. If the standing is not graded, held or missing, they are an earlier mark's.
    pub points: Option<Points>,
    pub max_score: f64,
    /// What explains the mark.
    pub notes: Vec<String>,
    /// What the instructor should look at.
    pub attention: Vec<String>,
}

/// The parts of a mark. `score` is `automatic + written - late_penalty`.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Points {
    pub score: f64,
    pub held: f64,
    pub automatic: f64,
    pub written: Option<f64>,
    pub days_late: u64,
    pub late_penalty: f64,
}

impl Row {
    /// Works out a mark. `max_score` is that of the lab's steps.
    pub(super) fn new(
        person: &Person,
        terms: &Terms,
        submission: Option<&Submission>,
        class: &Class,
        max_score: f64,
    ) -> Self {
        let (status, reason) = standing(submission);
        let mut row = Self {
            student: person.student.clone(),
            status,
            record: submission.map(|submission| submission.id().into()),
            points: (status == Standing::Missing).then(Points::default),
            max_score: max_score + class.written_points,
            notes: Vec::new(),
            attention: reason.into_iter().chain(person.attention.clone()).collect(),
        };
        if status == Standing::Missing && terms.written.is_some_and(|written| written > 0.0) {
            row.attention.push("the written mark is not counted, as there is no code".into());
        }
        if let Some(submission) = submission {
            row.add_up(submission, terms, class);
        }
        row
    }

    fn add_up(&mut self, submission: &Submission, terms: &Terms, class: &Class) {
        if submission.id() != self.student.id {
            self.notes.push(format!("handed in by {}", submission.id()));
        }
        let Some(sheet) = &submission.totals else { return };
        if self.status == Standing::Missing {
            return self.notes.push(format!("an earlier submission earned {}", sheet.score));
        }
        let days = terms.days_late.or_else(|| days_after_due(&submission.entry, class));
        if days.is_none() && submission.entry.marked_late {
            self.attention.push("is marked late, with no penalty yet: give `days_late`".into());
        }
        let days_late = (days.unwrap_or(0.0) - terms.extension.unwrap_or(0.0)).ceil().max(0.0);
        let earned = sheet.score + terms.written.unwrap_or(0.0);
        let late_penalty = hundredths(earned * (days_late * class.late_penalty / 100.0).min(1.0));
        let unmarked = if terms.written.is_none() { class.written_points } else { 0.0 };
        self.max_score = sheet.max_score + class.written_points;
        self.points = Some(Points {
            score: hundredths(earned - late_penalty).max(0.0),
            held: hundredths(sheet.held + unmarked),
            automatic: sheet.score,
            written: terms.written,
            days_late: days_late as u64,
            late_penalty,
        });

        if self.status != Standing::Graded {
            return self.notes.push("the score is that of an earlier mark".into());
        }
        self.notes.extend(sheet.rejection.map(|fault| fault.title().into()));
        self.notes.extend((days_late > 0.0).then(|| count(days_late as usize, "day") + " late"));
        let holds = [
            (sheet.held, "some steps could not be judged on the grading machine"),
            (unmarked, "the written answers have no mark yet"),
        ];
        for (_, reason) in holds.into_iter().filter(|&(points, _)| points > 0.0) {
            self.status = Standing::Held;
            self.attention.push(reason.into());
        }
    }

    /// The score, if nothing about it is still open.
    pub fn final_score(&self) -> Option<f64> {
        let is_final = matches!(self.status, Standing::Graded | Standing::Missing);
        self.points.filter(|_| is_final).map(|points| points.score)
    }

    /// The points, if they are those of the latest submission.
    pub fn current(&self) -> Option<Points> {
        self.points.filter(|_| matches!(self.status, Standing::Graded | Standing::Held))
    }
}

/// A student's id and name, on one harmless line.
pub fn label(Student { id, name, .. }: &Student) -> String {
    one_line(&if name.is_empty() || name == id { id.clone() } else { format!("{id} ({name})") })
}

fn standing(submission: Option<&Submission>) -> (Standing, Option<String>) {
    let Some(submission) = submission else {
        return (Standing::Missing, Some("handed nothing in".into()));
    };
    let (status, reason) = match &submission.entry.problem {
        Some(Problem::Missing(why)) => (Standing::Missing, why.as_str()),
        Some(Problem::Ambiguous(why)) => (Standing::Ambiguous, why.as_str()),
        Some(Problem::Refused(why)) => (Standing::Refused, why.as_str()),
        None if submission.error.is_some() => (Standing::Error, "the grader failed: grade again"),
        None if !submission.stands() => (Standing::Pending, "is not graded yet"),
        None => return (Standing::Graded, None),
    };
    (status, Some(reason.into()))
}

/// The days from the due time to the submission, if both are known.
pub(super) fn days_after_due(entry: &Entry, class: &Class) -> Option<f64> {
    let submitted: Timestamp = entry.submitted_at.as_ref()?.parse().ok()?;
    Some(submitted.duration_since(class.due?).as_secs() as f64 / 86_400.0)
}

/// Points to two decimal places.
pub fn hundredths(points: f64) -> f64 {
    (points * 100.0).round() / 100.0 + 0.0
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
