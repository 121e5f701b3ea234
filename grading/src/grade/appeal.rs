//! `thalweg-staff appeal`: grades a student's recorded files again, as they were graded then.

use std::path::PathBuf;

use anyhow::{Context, Result};
use thalweg_harness::course::Course;
use thalweg_harness::events::Verdict;
use thalweg_harness::report::{Text, plain};

use super::SandboxChoice;
use super::grader::Grader;
use crate::record::{Machine, Results};

/// The arguments of `appeal`.
#[derive(clap::Args)]
pub struct AppealArguments {
    /// The --out folder of `grade`
    dir: PathBuf,
    /// The student's id or alias
    student: String,
    /// Replay only the counted steps
    #[arg(long)]
    hold_speed: bool,
    #[command(flatten)]
    sandbox: SandboxChoice,
}

/// Replays a mark with its own files, rubric and seeds, and shows both. It changes nothing.
pub fn appeal(
    course: &Course,
    AppealArguments { dir, student, hold_speed, sandbox }: &AppealArguments,
) -> Result<Verdict> {
    let record = Results::open(dir)?.find(student)?;
    let recorded = record.mark.with_context(|| format!("`{student}` has no mark to replay"))?;
    let mut lab = course.lab(&record.lab)?;
    lab.manifest = recorded.manifest.clone();
    lab.check().context("the lab's reference no longer fits this mark's rubric")?;
    let (mut grader, builds) =
        (Grader::new(course, lab, recorded.seeds[1], sandbox.wall()?)?, tempfile::tempdir()?);
    grader.explain_hidden = true;
    let mut replayed = grader.mark(&recorded.files, builds.path())?;
    if !hold_speed {
        replayed = grader.time(&replayed, builds.path())?;
    }

    println!("This shows hidden cases, so it is not for the student.\n");
    println!("{}", Text::of_sheet(&grader.lab, &replayed.sheet));
    for (title, mark) in [("Recorded", &recorded), ("Replayed", &replayed)] {
        let Machine { host, processor, cores, software, sandbox } = &mark.machine;
        let steps = Vec::from_iter(
            mark.sheet.steps.iter().map(|step| format!("{} {}", step.name, step.score)),
        );
        println!(
            "{title}: {} points and {} held ({})",
            mark.sheet.score,
            mark.sheet.held,
            steps.join(", ")
        );
        println!(
            "  code {:.16}, rubric {:.16}, seeds {:?}",
            mark.submission, mark.rubric, mark.seeds
        );
        println!(
            "{}",
            plain(&format!("  on {host}: {cores} cores of {processor}, {software}, in {sandbox}"))
        );
    }
    Ok(Verdict::Passed)
}
