//! What a run of a lab tells its reporters, and the mark sheet that it ends with.

use serde::{Deserialize, Serialize};
use thalweg_cluster::Report;
use thalweg_cluster::report::Sweep;
use thalweg_opencl::oclgrind::Counts;

use crate::bench::{KernelTiming, Timing};
use crate::case::Case;
use crate::diagnosis::Diagnosis;
use crate::lab::{Lab, Step};
use crate::protocol::GpuCost;

/// One piece of news from a run.
pub enum Event<'a> {
    /// A lab's run begins.
    Started(&'a Lab),
    /// Something slow is under way.
    Working(&'a str),
    /// The compiler gave these warnings.
    Warned(&'a str),
    /// The library could not be built or loaded, so no step runs.
    Rejected(&'a Diagnosis),
    /// A step has ended.
    Stepped(&'a StepResult),
    /// The run has ended.
    Finished(&'a Sheet),
}

/// Whatever hears the events.
pub type Sink<'a> = &'a mut dyn FnMut(Event<'_>);

/// The outcome of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sheet {
    /// The lab's folder name.
    pub lab: String,
    /// The seed from which all cases came.
    pub seed: u64,
    /// Whether the work is right. Slow work can be right.
    pub verdict: Verdict,
    /// The points earned.
    pub score: f64,
    /// The points that could not be judged here. They are neither earned nor lost.
    pub held: f64,
    /// The points of the steps that were asked for.
    pub max_score: f64,
    /// Why the library could not be built or loaded.
    pub rejection: Option<Box<Diagnosis>>,
    /// The steps, in order.
    pub steps: Vec<StepResult>,
}

/// Whether the work is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// No fault was found.
    Passed,
    /// One was.
    Failed,
}

/// The outcome of one step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepResult {
    /// The step's name.
    pub name: String,
    /// What it is for.
    pub title: String,
    /// How it went.
    pub status: Status,
    /// The points earned.
    pub score: f64,
    /// The points that it is worth.
    pub max_score: f64,
    /// One line on how it went.
    pub note: String,
    /// The plan of its largest case, or of the one that fell shortest.
    pub plan: Option<PlanSize>,
    /// Its speed.
    pub timing: Option<Timing>,
    /// Oclgrind's counts, on its last case.
    pub tally: Option<Tally>,
    /// Its time on an OpenCL device.
    pub kernels: Option<KernelTiming>,
    /// What its job took on a simulated cluster.
    pub cluster: Option<Report>,
    /// The same on fewer nodes.
    pub sweep: Option<Sweep>,
    /// The faults that were injected, in all its cases or schedules.
    pub faults: Option<thalweg::faults::Report>,
    /// Its fault, unless an earlier step has shown the same.
    pub diagnosis: Option<Box<Diagnosis>>,
}

/// How a step went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It earned all of its points.
    Passed,
    /// The answers are right, but the code is not yet parallel or fast enough for all the points.
    Short,
    /// A fault was found.
    Failed,
    /// It needs an earlier step that has not passed.
    Blocked,
    /// It cannot be judged on this machine just now.
    Held,
    /// It needs something that is not installed. Its points are held too.
    Skipped,
}

impl StepResult {
    /// A result that has all of the step's points if it passed, and otherwise none.
    pub fn new(step: &Step, status: Status, note: impl Into<String>) -> Self {
        Self {
            note: note.into(),
            ..Self::blank(&step.name, &step.title, status, step.points.into())
        }
    }

    /// The same with no note, for a step that is no lab's.
    pub fn blank(name: &str, title: &str, status: Status, max_score: f64) -> Self {
        let (name, title) = (name.into(), title.into());
        let score = if status == Status::Passed { max_score } else { 0.0 };
        let (note, plan, timing, tally, kernels, cluster, sweep, faults, diagnosis) =
            Default::default();
        Self {
            name,
            title,
            status,
            score,
            max_score,
            note,
            plan,
            timing,
            tally,
            kernels,
            cluster,
            sweep,
            faults,
            diagnosis,
        }
    }
}

impl Status {
    /// Whether the points are neither earned nor lost.
    pub fn is_held(self) -> bool {
        matches!(self, Self::Held | Self::Skipped)
    }
}

/// What one call's kernels would cost a GPU.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tally {
    /// The sizes and data of the case.
    pub case: String,
    /// The counts from which the rest follows.
    pub counts: Counts,
    /// The busiest work-item's instructions over the call's operations. Idle work-items cannot
    /// lower it, as they could a share of all instructions.
    pub busiest: f64,
    /// The share of the bytes that global memory moves which were asked for.
    pub coalescing: f64,
    /// The bytes that it moves, over the size of the call's arrays.
    pub traffic: f64,
    /// The uploads and the downloads.
    pub transfers: u64,
}

impl Tally {
    pub(crate) fn new(case: &Case, cost: &GpuCost, operations: usize, bytes: usize) -> Self {
        let (counts, ratio) =
            (cost.counts.unwrap_or_default(), |a, b: u64| a as f64 / b.max(1) as f64);
        Self {
            case: case.summary(),
            counts,
            busiest: ratio(counts.busiest, operations as u64),
            coalescing: ratio(counts.wanted_bytes, counts.moved_bytes),
            traffic: ratio(counts.moved_bytes, bytes as u64),
            transfers: cost.uploads + cost.downloads,
        }
    }
}

/// The size of one call's plan. A tile costs the cells that it writes and those in its footprint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanSize {
    /// The sizes and data of the case.
    pub case: String,
    /// The calls of tiled functions.
    pub calls: u64,
    /// Their tiles.
    pub tiles: u64,
    /// The cost of all tiles.
    pub work: u64,
    /// The cost of the longest chain of tiles.
    pub span: u64,
}

impl PlanSize {
    /// Work over span: the most cores that the plan can keep busy.
    pub fn parallelism(&self) -> f64 {
        self.work as f64 / self.span.max(1) as f64
    }
}

impl Sheet {
    /// Adds up the steps.
    pub fn new(
        lab: &Lab,
        seed: u64,
        rejection: Option<Box<Diagnosis>>,
        steps: Vec<StepResult>,
    ) -> Self {
        let total = |points: fn(&StepResult) -> f64| round(steps.iter().map(points).sum());
        let failed = rejection.is_some() || steps.iter().any(|step| step.status == Status::Failed);
        Self {
            lab: lab.id.clone(),
            seed,
            verdict: if failed { Verdict::Failed } else { Verdict::Passed },
            score: total(|step| step.score),
            held: total(|step| if step.status.is_held() { step.max_score } else { 0.0 }),
            max_score: total(|step| step.max_score),
            rejection,
            steps,
        }
    }

    /// How many steps have this status.
    pub fn count(&self, status: Status) -> usize {
        self.steps.iter().filter(|step| step.status == status).count()
    }

    /// Each distinct fault that was found.
    pub fn diagnoses(&self) -> impl Iterator<Item = &Diagnosis> {
        self.rejection
            .as_deref()
            .into_iter()
            .chain(self.steps.iter().filter_map(|step| step.diagnosis.as_deref()))
    }
}

/// Points to one decimal place.
pub fn round(points: f64) -> f64 {
    (points * 10.0).round() / 10.0 + 0.0
}
