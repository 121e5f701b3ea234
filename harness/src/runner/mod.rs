//! Takes one piece of work through a lab's steps. It emits events, and never prints.

mod cluster;
mod faults;
mod gpu;
mod steps;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use steps::Judge;

use crate::build::{Profile, Sources, Toolchain};
use crate::case::Case;
use crate::course::Course;
use crate::diagnosis::{Diagnosis, Judged, Stop, verdict};
use crate::events::{Event, Sheet, Sink, Status, StepResult};
use crate::fault::Fault;
use crate::lab::{Lab, Step, Target};
use crate::machine::{Machine, Wishes};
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
    /// Those of speed alone, with an analysis. Off the CPU, each function is timed for no points.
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
    /// If given, only the steps on this target are.
    pub target: Option<Target>,
    /// The cluster, for all but the steps that are marked on one of their own.
    pub wishes: Wishes,
    /// The faults among which the cases of right answers are run as well.
    pub faults: Vec<thalweg::faults::Fault>,
    /// Whether a step that this machine cannot run is skipped. If not, it is an error.
    pub may_skip: bool,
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
            target: None,
            wishes: Wishes::default(),
            faults: Vec::new(),
            may_skip: std::env::var_os("THALWEG_NO_SKIPS").is_none(),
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

    /// The steps to run. One case, or a timing off the CPU, is run under its function's first step.
    fn steps<'a>(&self, lab: &'a Lab) -> Result<Vec<&'a Step>> {
        let mut steps = Vec::from_iter(&lab.manifest.steps);
        let is_study =
            self.scope == Scope::Bench && self.target.is_some_and(|on| on != Target::Cpu);
        let has_cluster = steps.iter().any(|step| step.on == Target::Sim);
        steps.retain(|step| match self.target.or(self.case.as_ref().map(|_| Target::Cpu)) {
            None => true,
            Some(Target::Sim) if is_study && has_cluster => step.on == Target::Sim,
            Some(Target::Sim) if is_study => step.speed.is_some(),
            // The cases of right answers run on any cluster.
            Some(Target::Sim) if step.correct.is_some() => step.on == Target::Cpu,
            Some(target) => step.on == target,
        });
        ensure!(!steps.is_empty(), "lab {} has no step on that device", lab.id);
        if let Some(name) = &self.step {
            let wanted = lab.step(name)?;
            steps.retain(|step| step.name == wanted.name);
        }
        if is_study || self.case.is_some() {
            ensure!(
                is_study || self.scope != Scope::Bench,
                "to time one case, give `--on gpu` or `--on sim`"
            );
            let mut functions = HashSet::new();
            steps.retain(|step| functions.insert(&step.function));
            steps.retain(|step| {
                self.case.as_ref().is_none_or(|case| case.function == step.function)
            });
        } else if self.scope != Scope::Score {
            steps.retain(|step| step.speed.is_some() == (self.scope == Scope::Bench));
        }
        let is_chosen = self.step.is_some() || self.case.is_some();
        ensure!(
            !is_chosen || !steps.is_empty(),
            "that is not a step that this command runs. `score` runs them all"
        );
        Ok(steps)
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
        let confinement = settings.confinement.clone();
        let launcher = Launcher { library, confinement, opencl: None, tuned: false };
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
    let steps = settings.steps(lab)?;
    let is_tested = settings.target == Some(Target::Sim) && settings.scope != Scope::Bench;
    let machine = is_tested.then(|| Machine::default().with(&settings.wishes)).transpose()?;
    sink(Event::Started(lab));
    let launchers = submission.prepare(course, settings, Profile::Fast, sink).and_then(|cpu| {
        let needs_gpu = steps.iter().any(|step| step.on == Target::Gpu);
        Ok([if needs_gpu { cpu.on_gpu(&settings.builds)? } else { cpu.clone() }, cpu])
    });
    let sheet = match verdict(launchers)? {
        Err(rejection) => {
            sink(Event::Rejected(&rejection));
            let blocked = |step| StepResult::new(step, Status::Blocked, rejection.fault.title());
            Sheet::new(
                lab,
                settings.seed,
                Some(rejection.clone()),
                steps.into_iter().map(blocked).collect(),
            )
        }
        Ok(launchers) => {
            let [mut gpu, mut cpu] = launchers
                .each_ref()
                .map(|launcher| Judge::new(lab, submission, settings, launcher));
            cpu.examiner.machine = machine;
            let mut results = Vec::new();
            for step in steps {
                let known = known.iter().find(|known| known.name == step.name);
                let result = match (blocker(lab, step, &results), known) {
                    (Some(earlier), _) => {
                        let status = if earlier.status == Status::Skipped {
                            Status::Skipped
                        } else {
                            Status::Blocked
                        };
                        StepResult::new(step, status, format!("needs `{}`", earlier.name))
                    }
                    (None, Some(known)) => known.clone(),
                    (None, None) if step.on == Target::Gpu => gpu.step(step, sink)?,
                    (None, None) => cpu.step(step, sink)?,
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
fn blocker<'a>(lab: &Lab, step: &Step, earlier: &'a [StepResult]) -> Option<&'a StepResult> {
    let is_needed = |other: &Step| {
        let is_ground = match step.on {
            Target::Sim => other.on == Target::Cpu && other.correct.is_some(),
            on => other.on == on && other.speed.is_none(),
        };
        other.function == step.function && is_ground && step.correct.is_none()
    };
    let blocks = |result: &&StepResult| {
        result.status != Status::Passed && lab.step(&result.name).is_ok_and(is_needed)
    };
    earlier.iter().find(blocks)
}
