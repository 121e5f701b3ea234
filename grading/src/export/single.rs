//! One student's final mark, as a sheet that an autograder's format can carry.

use anyhow::{Context, Result, bail};
use thalweg_harness::events::{Sheet, Status, StepResult, Verdict};

use crate::gradebook::Gradebook;
use crate::gradebook::directory::Found;
use crate::gradebook::feedback::feedback;
use crate::gradebook::row::{hundredths, label};
use crate::record::{Record, Results};

/// The public sheet, with the written mark and the late penalty as steps, and the feedback.
pub fn final_sheet(results: &Results, book: &Gradebook, student: &str) -> Result<(Sheet, String)> {
    let row = match book.directory().find([student]) {
        Found::One(place) => &book.rows[place],
        Found::Nobody => bail!("`{student}` fits nobody. Give an id from grades.csv"),
        Found::Several => bail!("`{student}` fits several students. Give an id from grades.csv"),
    };
    let record = row.read_record(results)?;
    let feedback = feedback(row, record.as_ref());
    // The student can mend these by sending the work again, so they must hear of them.
    if let Some(Record { lab, max_score, entry, .. }) = &record
        && entry.problem.is_some()
    {
        let (lab, steps) =
            (lab.clone(), vec![step("files", "The lab's files", Some(0.0), *max_score)]);
        let (verdict, max_score) = (Verdict::Failed, *max_score);
        let sheet = Sheet {
            lab,
            seed: 0,
            verdict,
            score: 0.0,
            held: 0.0,
            max_score,
            rejection: None,
            steps,
        };
        return Ok((sheet, feedback));
    }
    let (points, mark) = row.current().zip(record.and_then(|it| it.mark)).with_context(|| {
        format!("{} has no mark to export: the status is `{}`", label(&row.student), row.status)
    })?;

    let mut sheet = mark.public;
    let worth = hundredths(row.max_score - sheet.max_score);
    if worth > 0.0 {
        sheet.steps.push(step("written", "The written answers", points.written, worth));
    }
    if points.late_penalty > 0.0 {
        sheet.steps.push(step("late", "The late penalty", Some(-points.late_penalty), 0.0));
    }
    (sheet.score, sheet.held, sheet.max_score) = (points.score, points.held, row.max_score);
    Ok((sheet, feedback))
}

fn step(name: &str, title: &str, score: Option<f64>, max_score: f64) -> StepResult {
    let status = match score {
        None => Status::Held,
        Some(score) if score < max_score => Status::Short,
        Some(_) => Status::Passed,
    };
    StepResult { score: score.unwrap_or(0.0), ..StepResult::blank(name, title, status, max_score) }
}
