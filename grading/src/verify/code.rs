//! Checks of a lab's starter, its solution and their variants.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use thalweg_harness::build::{Sources, Toolchain};
use thalweg_harness::events::{Event, Sheet, Status, StepResult};
use thalweg_harness::fault::Fault;
use thalweg_harness::lab::Step;
use thalweg_harness::report::{Text, describe};
use thalweg_harness::runner::{self, Scope, Settings, Submission};
use thalweg_harness::supervisor::Unavailable;

use super::{Subject, book};
use crate::staff_files::{self, Variant, solution_dir};

impl Subject<'_> {
    fn settings(&self, step: Option<&String>) -> Settings {
        let replay = ("cargo run --".into(), String::new());
        Settings { step: step.cloned(), replay, ..Settings::new(self.course, Scope::Test) }
    }

    /// The sheet, and the compiler's warnings.
    fn run(&self, sources: Sources, settings: &Settings) -> Result<(Sheet, String)> {
        let mut warnings = String::new();
        let mut sink = |event: Event| {
            if let Event::Warned(text) = event {
                warnings += text;
            }
        };
        let sheet = runner::run(
            self.course,
            self.lab,
            &Submission::Sources(sources),
            settings,
            &[],
            &mut sink,
        )?;
        if let [only] = &sheet.steps[..]
            && only.status == Status::Skipped
        {
            return Err(Unavailable(only.note.clone()).into());
        }
        Ok((sheet, warnings))
    }

    /// The counts of a step mean something only if the work passes the steps that it needs. So
    /// these run too, which also proves that the variant earns their points.
    fn stops_at(&self, step: &Step, sources: Sources) -> Result<()> {
        let settings = Settings { target: Some(step.on), ..self.settings(None) };
        let others = self.lab.manifest.steps.iter().filter(|other| other.function != step.function);
        let known = Vec::from_iter(others.map(|other| StepResult::new(other, Status::Passed, "")));
        let submission = Submission::Sources(sources);
        let sheet =
            runner::run(self.course, self.lab, &submission, &settings, &known, &mut |_| {})?;
        match sheet.steps.iter().find(|result| result.status != Status::Passed) {
            Some(first) if first.status == Status::Skipped => {
                Err(Unavailable(first.note.clone()).into())
            }
            first => self.expect(
                first.is_some_and(|first| first.name == step.name && first.status == Status::Short),
                &sheet,
                &format!("it should pass all before `{}`, and fall short there", step.name),
            ),
        }
    }

    /// Fails with the whole sheet as a student would see it.
    fn expect(&self, holds: bool, sheet: &Sheet, expectation: &str) -> Result<()> {
        ensure!(holds, "{expectation}, but:\n{}", Text::of_sheet(self.lab, sheet));
        Ok(())
    }
}

/// Every step of right answers fails: as not written, unless a variant says what else to expect.
pub(super) fn starter(subject: Subject) -> Result<()> {
    let Subject { course, lab, .. } = subject;
    if solution_dir(course, lab) == lab.dir {
        return Ok(());
    }
    let settings = Settings { investigate: false, ..subject.settings(None) };
    let (sheet, warnings) = subject.run(Sources::read(lab, &lab.dir)?, &settings)?;
    ensure!(warnings.is_empty(), "it builds with warnings:\n{warnings}");
    subject.expect(
        sheet.rejection.is_none() && sheet.score == 0.0,
        &sheet,
        "it should build, and earn nothing",
    )?;
    let planted = Variant::all(course, "wrong", lab)?;
    let is_expected = sheet.steps.iter().all(|step| {
        let is_planted =
            |variant: &Variant| variant.from_starter && variant.step.as_ref() == Some(&step.name);
        step.diagnosis
            .as_ref()
            .is_none_or(|found| found.fault == Fault::NotWritten || planted.iter().any(is_planted))
    });
    subject.expect(is_expected, &sheet, "it should fail as not written")
}

pub(super) fn solution(subject: Subject) -> Result<()> {
    let settings =
        Settings { repeat: Some(subject.arguments.seeds.get()), ..subject.settings(None) };
    let (sheet, warnings) =
        subject.run(staff_files::solution(subject.course, subject.lab)?, &settings)?;
    ensure!(warnings.is_empty(), "it builds with warnings:\n{warnings}");
    subject.expect(
        sheet.score + sheet.held == sheet.max_score,
        &sheet,
        "it should earn every counted point",
    )
}

pub(super) fn speed(subject: Subject) -> Result<()> {
    let settings = Settings::new(subject.course, Scope::Score);
    let (sheet, _) = subject.run(staff_files::solution(subject.course, subject.lab)?, &settings)?;
    subject.expect(sheet.score == sheet.max_score, &sheet, "it should earn every point")
}

pub(super) fn right(subject: Subject, variant: &Variant) -> Result<()> {
    let settings = Settings {
        repeat: Some(subject.arguments.seeds.get()),
        ..subject.settings(variant.step.as_ref())
    };
    let (sheet, _) = subject.run(variant.sources(subject.course, subject.lab)?, &settings)?;
    subject.expect(sheet.diagnoses().next().is_none(), &sheet, "it should raise no alarm")
}

pub(super) fn wrong(subject: Subject, variant: &Variant) -> Result<()> {
    let step = variant.step.as_ref().context("it needs a `step`")?;
    if let (goal @ Step { counts: Some(_), .. }, None) = (subject.lab.step(step)?, variant.fault) {
        return subject.stops_at(goal, variant.sources(subject.course, subject.lab)?);
    }
    let mut settings = subject.settings(Some(step));
    if subject.lab.step(step)?.speed.is_some() {
        settings.scope = Scope::Bench;
    }
    let (sheet, _) = subject.run(variant.sources(subject.course, subject.lab)?, &settings)?;
    let Some(fault) = variant.fault else {
        return subject.expect(
            sheet.steps[0].status == Status::Short,
            &sheet,
            "it should fall short",
        );
    };
    let found = sheet.diagnoses().find(|found| found.fault == fault);
    subject.expect(found.is_some(), &sheet, &format!("it should be named `{}`", fault.name()))?;
    let found = found.expect("that was just checked");
    let text = describe(found, &subject.lab.chapter());
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    for phrase in &variant.says {
        subject.expect(
            words.contains(phrase),
            &sheet,
            &format!("the diagnosis should say `{phrase}`"),
        )?;
    }
    if let Some(line) = &variant.line {
        let blamed = found.location.as_ref().and_then(|location| location.text.as_ref());
        subject.expect(
            blamed.is_some_and(|text| text.contains(line)),
            &sheet,
            &format!("it should blame `{line}`"),
        )?;
    }
    if variant.in_book { book::transcript(subject, &variant.name, &text) } else { Ok(()) }
}

/// The starter and the solution satisfy rustfmt and clippy, with their unit tests.
pub(super) fn style(Subject { course, lab, .. }: Subject) -> Result<()> {
    let (toolchain, out) = (Toolchain::prepare(course, || {})?, tempfile::tempdir()?);
    let mut dirs = vec![lab.dir.clone(), solution_dir(course, lab)];
    dirs.dedup();
    for dir in dirs {
        let mut rustfmt = Command::new("rustfmt");
        rustfmt.args(["--check", "--edition=2024", "src/lib.rs"]);
        let clippy = ["--crate-type=cdylib", "--test"].map(|kind| {
            let mut clippy = Command::new("clippy-driver");
            clippy
                .args(toolchain.arguments())
                .args([kind, "--emit=metadata", "-Dwarnings", "--out-dir"])
                .arg(out.path());
            clippy
        });
        for mut command in clippy.into_iter().chain([rustfmt]) {
            let output = command.current_dir(&dir).output();
            let output =
                output.context("install the linters with `rustup component add clippy rustfmt`")?;
            let text =
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            ensure!(output.status.success(), "in {}:\n{text}", dir.display());
        }
    }
    Ok(())
}
