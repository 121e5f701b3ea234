//! `thalweg hint`: one more hint each time, for the step that fails.

use anyhow::Result;

use super::options::{Choice, Common, lab_or_current, program};
use super::{judge, print, print_json};
use crate::course::Course;
use crate::events::{Status, Verdict};
use crate::progress::Progress;
use crate::report::{BOLD, DIM, wrap};
use crate::runner::Scope;

pub fn hint(
    course: &Course,
    lab: Option<&str>,
    step: Option<&str>,
    common: &Common,
    json: bool,
) -> Result<Verdict> {
    let lab = lab_or_current(course, lab)?;
    let say = |text: &str| {
        if json {
            print_json(&serde_json::json!({ "hints": [], "note": text }))
        } else {
            print(text)
        }
    };
    let step = match step {
        Some(name) => Some(lab.step(name)?),
        None => {
            let sheet = judge::sheet(course, &lab, Scope::Test, &Choice::default(), common, true)?;
            if let Some(rejection) = &sheet.rejection {
                say(&format!(
                    "First mend this: {}. To see why: {} test {}",
                    rejection.fault.title(),
                    program(),
                    lab.short_name()
                ));
                return Ok(Verdict::Failed);
            }
            let progress = Progress::load(course, &lab);
            match sheet
                .steps
                .iter()
                .find(|step| step.status != Status::Passed && !step.status.is_held())
            {
                Some(open) => Some(lab.step(&open.name)?),
                None => lab
                    .manifest
                    .steps
                    .iter()
                    .find(|s| s.speed.is_some() && progress.score(s) < s.points.into()),
            }
        }
    };
    let Some(step) = step else {
        say(&format!("Every step of {} has full marks.", lab.id));
        return Ok(Verdict::Passed);
    };

    let mut progress = Progress::load(course, &lab);
    let shown = progress.hints.entry(step.name.clone()).or_default();
    *shown = step.hints.len().min(*shown + 1);
    let hints = &step.hints[..*shown];
    progress.save(course, &lab)?;
    if json {
        print_json(
            &serde_json::json!({ "step": step.name, "hints": hints, "more": step.hints.len() - hints.len() }),
        );
        return Ok(Verdict::Passed);
    }
    print(&format!("{BOLD}{}, step `{}`: {}{BOLD:#}\n", lab.id, step.name, step.title));
    for (number, hint) in (1..).zip(hints) {
        let style = if number == hints.len() { anstyle::Style::new() } else { DIM };
        print(&format!("{style}  {number}. {}{style:#}", wrap(hint, 90).join("\n     ")));
    }
    print(&match step.hints.len() - hints.len() {
        0 => format!("\nThat is the last hint. The chapter is {}", lab.chapter().display()),
        more => format!("\nAsk again for the next hint ({more} left)."),
    });
    Ok(Verdict::Passed)
}
