//! Marks one submission.
//!
//! The public cases run first, just as on the student's own machine, and give all the detail that
//! feedback holds. A step that passes them must then pass the hidden ones. Of those, a student
//! learns only the kind of fault, as any more could be made to carry the hidden inputs out.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use thalweg_harness::build::Sources;
use thalweg_harness::course::Course;
use thalweg_harness::diagnosis::Diagnosis;
use thalweg_harness::digest;
use thalweg_harness::events::{Sheet, Status, StepResult, Verdict};
use thalweg_harness::lab::{Lab, Manifest, module_name};
use thalweg_harness::report::Text;
use thalweg_harness::runner::{self, Scope, Settings, Submission};

use super::secrets::without_hidden_cases;
use crate::record::{Machine, Mark};
use crate::sandbox::Wall;
use crate::staff_files::solution_dir;

/// How long a step is timed while its turns disagree about the points.
const PATIENCE: Duration = Duration::from_secs(15);

const NOT_TIMED: &str = "not timed yet";

/// The same for every submission of a run.
pub struct Grader {
    pub course: Course,
    /// The lab, with its hidden cases.
    pub lab: Lab,
    pub seed: u64,
    /// Whether a hidden case that fails is shrunk and explained, for the instructor.
    pub explain_hidden: bool,
    wall: Wall,
    machine: Machine,
}

impl Grader {
    pub fn new(course: &Course, lab: Lab, seed: u64, wall: Wall) -> Result<Self> {
        let machine = super::machine::describe(course, wall)?;
        Ok(Self { course: course.clone(), lab, seed, explain_hidden: false, wall, machine })
    }

    /// The hash of all that decides the counted points. Wording and speed bands do not.
    pub fn rubric(&self) -> Result<String> {
        let Manifest { editable, functions, steps, .. } = &self.lab.manifest;
        let steps = steps.iter().map(|s| {
            (
                &s.name,
                &s.function,
                s.on,
                s.points,
                &s.correct,
                &s.parallel,
                &s.counts,
                (&s.cluster, &s.faults),
            )
        });
        let rubric =
            serde_json::to_string(&(editable, functions, Vec::from_iter(steps), self.seed))?;
        let module = format!("reference/src/labs/{}.rs", module_name(&self.lab.id));
        Ok(digest([
            rubric.into_bytes(),
            fs::read(self.course.root.join(module)).unwrap_or_default(),
        ]))
    }

    pub fn sources(&self, files: &BTreeMap<String, String>) -> Sources {
        Sources { dir: Path::new("labs").join(&self.lab.id), files: files.clone() }
            .complete(&self.lab)
    }

    /// Fails unless the sandbox and the hidden cases let right code through. Otherwise a fault in
    /// either would give the whole class zeros. Returns how many steps this machine skips.
    pub fn prove(&self, builds: &Path) -> Result<usize> {
        let solution = solution_dir(&self.course, &self.lab);
        let is_solved = solution.is_dir();
        let sources = Sources::read(&self.lab, if is_solved { &solution } else { &self.lab.dir })?;
        let Mark { sheet, .. } = self.mark(&sources.files, builds)?;
        ensure!(
            if is_solved { sheet.verdict == Verdict::Passed } else { sheet.rejection.is_none() },
            "the lab's own code fails in the {} sandbox, so nothing was graded:\n{}",
            self.wall.name(),
            Text::of_sheet(&self.lab, &sheet)
        );
        Ok(sheet.count(Status::Skipped))
    }

    /// Judges all that is counted, and holds the steps of speed. `builds` is this submission's own.
    pub fn mark(&self, files: &BTreeMap<String, String>, builds: &Path) -> Result<Mark> {
        let settings = Settings { hold: Some(NOT_TIMED.into()), ..self.settings(builds) };
        let open = Settings { seed: Settings::SEED, investigate: true, ..settings.clone() };
        let public = self.run(&without_hidden_cases(self.lab.clone()), files, &open, &[])?;
        let is_open = |result: &StepResult| {
            result.status == Status::Passed
                && self.lab.step(&result.name).is_ok_and(|step| step.correct.is_some())
        };
        let sheet = match public.steps.iter().any(is_open) {
            true => {
                let settled = public.steps.iter().filter(|result| !is_open(result)).cloned();
                self.run(&self.lab, files, &settings, &Vec::from_iter(settled))?
            }
            false => public.clone(),
        };
        self.conclude(files, sheet, &public)
    }

    /// Whether a current mark has points that timing could yet settle.
    pub fn needs_timing(&self, mark: &Mark) -> bool {
        let bands = |manifest: &Manifest| {
            serde_json::to_value(Vec::from_iter(manifest.steps.iter().map(|s| &s.speed))).ok()
        };
        mark.sheet.count(Status::Held) > 0 || bands(&mark.manifest) != bands(&self.lab.manifest)
    }

    /// Times a marked submission. Nothing else may run meanwhile.
    pub fn time(&self, mark: &Mark, builds: &Path) -> Result<Mark> {
        let counted =
            Vec::from_iter(mark.sheet.steps.iter().filter(|s| self.is_counted(s)).cloned());
        let sheet = self.run(&self.lab, &mark.files, &self.settings(builds), &counted)?;
        self.conclude(&mark.files, sheet, &mark.public)
    }

    fn is_counted(&self, result: &StepResult) -> bool {
        self.lab.step(&result.name).is_ok_and(|step| step.speed.is_none())
    }

    pub fn settings(&self, builds: &Path) -> Settings {
        Settings {
            seed: self.seed,
            patience: PATIENCE,
            investigate: self.explain_hidden,
            replay: ("cargo run --".into(), String::new()),
            confinement: Arc::new(self.wall),
            builds: builds.into(),
            ..Settings::new(&self.course, Scope::Score)
        }
    }

    pub fn run(
        &self,
        lab: &Lab,
        files: &BTreeMap<String, String>,
        settings: &Settings,
        known: &[StepResult],
    ) -> Result<Sheet> {
        runner::run(
            &self.course,
            lab,
            &Submission::Sources(self.sources(files)),
            settings,
            known,
            &mut |_| {},
        )
    }

    /// Makes a mark of a sheet. `seen` is what the student may know already.
    fn conclude(
        &self,
        files: &BTreeMap<String, String>,
        sheet: Sheet,
        seen: &Sheet,
    ) -> Result<Mark> {
        let censor = |found: &Diagnosis| {
            let advice = "this showed only on a hidden case. `--repeat 20` tries more cases of the same kinds";
            Diagnosis::new(found.fault, advice)
        };
        let step = |(result, seen): (&StepResult, &StepResult)| {
            if result.status == seen.status && self.is_counted(result) {
                return seen.clone();
            }
            let diagnosis = result.diagnosis.as_deref().map(censor);
            StepResult { plan: None, diagnosis, ..result.clone() }
        };
        let rejection = seen.rejection.clone().or(sheet.rejection.as_deref().map(censor));
        let public = Sheet::new(
            &self.lab,
            Settings::SEED,
            rejection,
            sheet.steps.iter().zip(&seen.steps).map(step).collect(),
        );
        Ok(Mark {
            submission: self.sources(files).digest(),
            files: files.clone(),
            rubric: self.rubric()?,
            manifest: self.lab.manifest.clone(),
            seeds: [Settings::SEED, self.seed],
            machine: self.machine.clone(),
            feedback: Text::of_sheet(&self.lab, &public),
            sheet,
            public,
        })
    }
}
