//! The `results.json` that Gradescope reads.

use serde_json::{Value, json};
use thalweg_harness::events::{Sheet, Status, StepResult};
use thalweg_harness::report::plain;

/// The results for a public sheet and its feedback. A held step has no score and no status.
///
/// Every format is `text`, as Gradescope's default would render a student's output as HTML.
pub fn results(sheet: &Sheet, feedback: &str) -> Value {
    json!({
        "score": sheet.score,
        "output": plain(feedback),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": { "lab": sheet.lab, "held": sheet.held, "max_score": sheet.max_score },
        "tests": Vec::from_iter(sheet.steps.iter().map(test)),
    })
}

fn test(step: &StepResult) -> Value {
    let (name, note) = (format!("{}: {}", step.name, step.title), plain(&step.note));
    if step.status.is_held() {
        let held = format!("Held: {} points are neither earned nor lost yet.", step.max_score);
        let output = format!("{held}\n{note}");
        return json!({ "name": format!("{name} (held)"), "output": output.trim_end() });
    }
    json!({
        "name": name,
        "score": step.score,
        "max_score": step.max_score,
        "status": if step.status == Status::Passed { "passed" } else { "failed" },
        "output": note,
    })
}
