//! What an Autolab autograder prints.

use anyhow::{Result, ensure};
use serde_json::json;
use thalweg_harness::events::Sheet;
use thalweg_harness::report::plain;

/// The feedback, and then the result line, which must be the last thing that is printed.
///
/// Each step is a problem of the same name. A held step is left out, so it gets no score. Autolab
/// takes no line without a score, so it is an error if every step is held.
pub fn line(sheet: &Sheet, feedback: &str) -> Result<String> {
    let judged = sheet.steps.iter().filter(|step| !step.status.is_held());
    // Autolab puts quotes round any word that a colon follows, even inside a string.
    let key = |name: &str| json!(name).to_string().replace(':', "\\u003a");
    let scores = Vec::from_iter(judged.map(|step| format!("{}:{}", key(&step.name), step.score)));
    ensure!(!scores.is_empty(), "every step is held, and Autolab needs at least one score");
    // Autolab also reads the line before the last, so that one must not be the student's.
    let (feedback, scores) = (plain(feedback.trim_end()), scores.join(","));
    Ok(format!("{feedback}\n\nThe scores for Autolab follow.\n{{\"scores\":{{{scores}}}}}\n"))
}
