//! What a student is told: the public feedback, the adjustments and the final mark.

use thalweg_harness::report::count;
use thalweg_harness::report::plain;

use super::row::{Row, Standing, hundredths, label};
use super::text::one_line;
use crate::record::Record;

/// A student's feedback. `record` is the one that counts for the student.
pub fn feedback(row: &Row, record: Option<&Record>) -> String {
    let mut lines = vec![format!("Feedback for {}", label(&row.student))];
    if let Some(id) = row.record.as_ref().filter(|&id| *id != row.student.id) {
        lines.push(format!("Handed in by {}", one_line(id)));
    }
    lines.push(String::new());
    let obstacle = match row.status {
        Standing::Graded | Standing::Held => None,
        Standing::Missing => Some("None of this lab's code was found."),
        Standing::Ambiguous => Some("It is not clear which of your files to grade."),
        Standing::Refused => Some("Your submission could not be unpacked."),
        Standing::Pending => Some("Your submission has not been graded yet."),
        Standing::Error => Some("The grader failed. That costs you no points."),
    };
    lines.extend(obstacle.map(String::from));

    let mark = record.and_then(|record| record.mark.as_ref());
    let shown = mark.zip(row.points).filter(|_| row.status != Standing::Missing);
    if let Some((mark, points)) = shown {
        lines.extend(obstacle.map(|_| "What follows is from an earlier mark.\n".into()));
        lines.push(format!("{}\n", plain(mark.feedback.trim_end())));
        lines.push(format!("Automatic points: {} of {}", points.automatic, mark.public.max_score));
        let worth = hundredths(row.max_score - mark.public.max_score);
        lines.extend((worth > 0.0).then(|| match points.written {
            Some(written) => format!("Written answers: {written} of {worth}"),
            None => format!("Written answers: not marked yet, so {worth} points are held"),
        }));
        if points.days_late > 0 {
            let days = count(points.days_late as usize, "day");
            lines.push(format!("Late penalty: {}, for {days}", points.late_penalty));
        }
    }
    lines.push(match (row.final_score(), row.current()) {
        (Some(score), _) => format!("Final mark: {score} of {}", row.max_score),
        (None, Some(points)) => format!(
            "Mark so far: {} of {}, and {} held. Held points are neither earned nor lost yet.",
            points.score, row.max_score, points.held
        ),
        (None, None) => "There is no final mark yet.".into(),
    });
    lines.join("\n") + "\n"
}
