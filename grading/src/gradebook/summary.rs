//! How the class stands, for the instructor's terminal.

use std::collections::BTreeMap;
use std::fmt;
use thalweg_harness::report::count;

use super::Gradebook;
use super::row::{Standing, label};
use super::submission::Submission;
use super::text::one_line;

/// The counts by status, and all that needs the instructor's attention.
pub struct Summary {
    /// The records on which the grader failed.
    pub errors: usize,
    pub(super) counts: BTreeMap<Standing, usize>,
    /// The students, by their status and the reason.
    pub(super) attention: BTreeMap<(Standing, String), Vec<String>>,
    pub(super) warnings: Vec<String>,
    /// What the grader's errors say. They are secret, so they go into no file.
    failures: Vec<String>,
}

impl Summary {
    pub(super) fn new(book: &Gradebook, submissions: &[Submission], warnings: Vec<String>) -> Self {
        let (mut counts, mut attention) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for row in &book.rows {
            *counts.entry(row.status).or_default() += 1;
            for reason in &row.attention {
                let students = attention.entry((row.status, one_line(reason))).or_default();
                students.push(label(&row.student));
            }
        }
        let failure = |submission: &Submission| {
            Some(format!("{}: {}", submission.id(), submission.error.as_ref()?))
        };
        let failures = Vec::from_iter(submissions.iter().filter_map(failure));
        Self { errors: failures.len(), counts, attention, warnings, failures }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", count(self.counts.values().sum(), "student"))?;
        for (place, (status, number)) in self.counts.iter().enumerate() {
            write!(f, "{} {number} {status}", if place == 0 { ":" } else { "," })?;
        }
        write!(f, ".")?;
        if !self.attention.is_empty() {
            write!(f, "\n\nFor your attention:")?;
        }
        for ((status, reason), students) in &self.attention {
            write!(f, "\n  {status:<9}  {reason}")?;
            for line in students.chunks(3) {
                write!(f, "\n{:15}{}", "", line.join(", "))?;
            }
        }
        let lists = [("The grader's errors", &self.failures), ("Warnings", &self.warnings)];
        for (title, lines) in lists.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            write!(f, "\n\n{title}:")?;
            lines.iter().try_for_each(|line| write!(f, "\n  {}", one_line(line)))?;
        }
        Ok(())
    }
}
