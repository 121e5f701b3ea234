//! Takes one piece of work through a lab's steps. It emits events, and never prints.

mod steps;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use steps::Judge;

use crate::build::{Profile, Sources, Toolchain};
use crate::case::Case;
use crate::course::Course;
use crate::diagnosis::{Diagnosis, Judged, Stop, verdict};
use crate::events::{Event, Sheet, Sink, Status, StepResult};
use crate::fault::Fault;
use crate::lab::{Goal, Lab, Step};
use crate::supervisor::{Confinement, Launcher, Unconfined, Worker};

/// The work that is judged.
pub enum Submission {
    /// Editable files, which are built first.
    Sources(Sources),
    /// A library that is built already.
    Library(PathBuf),
}

/// Which steps are run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// All but those of speed.
    Test,
    /// Those of speed alone, with an analysis.
    Bench,
    /// All.
    Score,
}

/// How a run is made.
#[derive(Clone)]
pub struct Settings {
    /// Which steps are run.
    pub scope: Scope,
    /// If given, only this step is.
    pub step: Option<String>,
    /// If given, this one case is run in place of any step.
    pub case: Option<Case>,
    /// The seed from which all cases come.
    pub seed: u64,
    /// Whether to use one core only.
    pub serial: bool,
    /// How many calls to time, or how many seeds to test on.
    pub repeat: Option<usize>,
    /// How long a benchmark goes on while its turns disagree about the points.
    pub patience: Duration,
    /// Whether a fault is shrunk and explained, or only named.
    pub investigate: bool,
    /// If given, speed is not timed but held, for this reason.
    pub hold: Option<String>,
    /// What a replay command begins with, and what follows its lab.
    pub replay: (String, String),
    /// What builds and workers run inside.
    pub confinement: Arc<dyn Confinement>,
    /// Where libraries are built.
    pub builds: PathBuf,
}

impl Settings {
    /// The seed that is used unless another is given.
    pub const SEED: u64 = 1;

    /// The settings for a student's own machine.
    pub fn new(course: &Course, scope: Scope) -> Self {
        Self {
            scope,
            step: None,
            case: None,
            seed: Self::SEED,
            serial: false,
            repeat: None,
            patience: Duration::ZERO,
            investigate: true,
            hold: None,
            replay: ("thalweg".into(), String::new()),
            confinement: Arc::new(Unconfined),
            builds: course.cache().join("builds"),
        }
    }

    fn includes(&self, step: &Step) -> bool {
        let is_speed = matches!(step.goal(), Goal::Speed(_));
        let in_scope = self.scope == Scope::Score || is_speed == (self.scope == Scope::Bench);
        in_scope && self.case.is_none() && self.step.as_ref().is_none_or(|only| *only == step.name)
    }
}

impl Submission {
    /// Builds it if need be, and sees that it loads.
    pub(crate) fn prepare(
        &self,
        course: &Course,
        settings: &Settings,
        profile: Profile,
        sink: Sink,
    ) -> Judged<Launcher> {
        let library = match self {
            Self::Library(path) => {
                path.canonicalize().with_context(|| format!("the library {}", path.display()))?
            }
            Self::Sources(sources) => {
                let toolchain = Toolchain::prepare(course, || {
                    sink(Event::Working("building the framework, once"))
                })?;
                sink(Event::Working("compiling"));
                let built =
                    toolchain.build(sources, profile, &settings.builds, &*settings.confinement)?;
                if !built.warnings.is_empty() {
                    sink(Event::Warned(&built.warnings));
                }
                built.library
            }
        };
        let launcher = Launcher { library, confinement: settings.confinement.clone() };
        match (verdict(Worker::start(&launcher, 1)?.signatures().map(drop))?, self) {
            (Ok(()), _) => Ok(launcher),
            (Err(diagnosis), Self::Library(path)) if diagnosis.fault == Fault::UnusableLibrary => {
                Err(Stop::Error(anyhow::anyhow!("{}: {}", path.display(), diagnosis.message)))
            }
            (Err(diagnosis), _) => Err(self.annotate(diagnosis).into()),
        }
    }

    /// Makes a diagnosis point into the student's own files.
    pub(crate) fn annotate(&self, mut diagnosis: Box<Diagnosis>) -> Box<Diagnosis> {
        if let (Self::Sources(sources), Some(location)) = (self, &mut diagnosis.location) {
            sources.annotate(location);
        }
        diagnosis
    }
}

/// Judges a submission. A step whose result is among `known` is not run again.
pub fn run(
    course: &Course,
    lab: &Lab,
    submission: &Submission,
    settings: &Settings,
    known: &[StepResult],
    sink: Sink,
) -> Result<Sheet> {
    if let Some(name) = &settings.step
        && !settings.includes(lab.step(name)?)
    {
        bail!("`{name}` is not a step that this command runs. `score` runs them all");
    }
    sink(Event::Started(lab));
    let steps = lab.manifest.steps.iter().filter(|step| settings.includes(step));
    let sheet = match verdict(submission.prepare(course, settings, Profile::Fast, sink))? {
        Err(rejection) => {
            sink(Event::Rejected(&rejection));
            let blocked = |step| StepResult::new(step, Status::Blocked, rejection.fault.title());
            Sheet::new(lab, settings.seed, Some(rejection.clone()), steps.map(blocked).collect())
        }
        Ok(launcher) => {
            let (mut judge, mut results) =
                (Judge::new(lab, submission, settings, &launcher), Vec::new());
            if let Some(case) = &settings.case {
                let result = judge.replay(case, sink)?;
                sink(Event::Stepped(results.push_mut(result)));
            }
            for step in steps {
                let known = known.iter().find(|known| known.name == step.name);
                let result = match (blocker(lab, step, &results), known) {
                    (Some(earlier), _) => {
                        StepResult::new(step, Status::Blocked, format!("needs `{earlier}`"))
                    }
                    (None, Some(known)) => known.clone(),
                    (None, None) => judge.step(step, sink)?,
                };
                sink(Event::Stepped(results.push_mut(result)));
            }
            Sheet::new(lab, settings.seed, None, results)
        }
    };
    sink(Event::Finished(&sheet));
    Ok(sheet)
}

/// The first earlier step that this one needs, and that has not passed.
fn blocker<'a>(lab: &Lab, step: &Step, earlier: &'a [StepResult]) -> Option<&'a str> {
    let is_needed = |other: &Step| {
        other.function == step.function && other.speed.is_none() && step.correct.is_none()
    };
    let blocks = |result: &&StepResult| {
        result.status != Status::Passed && lab.step(&result.name).is_ok_and(is_needed)
    };
    earlier.iter().find(blocks).map(|result| result.name.as_str())
}

impl StepResult {
    /// A result that has all of the step's points if it passed, and otherwise none.
    pub fn new(step: &Step, status: Status, note: impl Into<String>) -> Self {
        let (name, title, max_score) = (step.name.clone(), step.title.clone(), step.points.into());
        let score = if status == Status::Passed { max_score } else { 0.0 };
        Self {
            name,
            title,
            status,
            score,
            max_score,
            note: note.into(),
            plan: None,
            timing: None,
            diagnosis: None,
        }
    }
}
