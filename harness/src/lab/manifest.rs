//! The contents of `lab.toml`.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use thalweg_cluster::Report;

use super::Resilient;
use crate::machine::Machine;

/// A lab's files, functions and rubric.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// What the lab is about, in a few words.
    pub title: String,
    /// The files that students edit and hand in. Nothing else of theirs is built.
    pub editable: Vec<String>,
    /// The functions that students write.
    #[serde(rename = "function")]
    pub functions: IndexMap<String, Family>,
    /// The graded steps, in order.
    #[serde(rename = "step")]
    pub steps: Vec<Step>,
}

/// The published family of a function's cases. Generated and hidden cases are drawn from it.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Family {
    /// The least and greatest value of each size: an axis of an input, or a whole-number scalar.
    pub sizes: IndexMap<String, [usize; 2]>,
    /// The sizes that are rounded up to a power of two, when a case is drawn or shrunk.
    #[serde(default)]
    pub powers_of_two: Vec<String>,
    /// The kinds of data.
    pub data: Vec<String>,
}

/// One graded step. It has exactly one [goal](Goal).
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// A short name, for commands and tables.
    pub name: String,
    /// What the student achieves.
    pub title: String,
    /// The function that it judges.
    pub function: String,
    /// Where that runs.
    #[serde(default)]
    pub on: Target,
    /// What it is worth.
    pub points: u32,
    /// Hints, from the gentlest to the plainest.
    pub hints: Vec<String>,
    /// Its goal, if that is right answers.
    pub correct: Option<Correct>,
    /// Its goal, if that is a parallel plan.
    pub parallel: Option<Parallel>,
    /// Its goal, if that is speed.
    pub speed: Option<Speed>,
    /// Its goal, if that is kernels that would suit a GPU.
    pub counts: Option<Counted>,
    /// Its goal, if that is a short time on a simulated cluster.
    pub cluster: Option<Distributed>,
    /// Its goal, if that is to lose little time to faults.
    pub faults: Option<Resilient>,
}

/// Where a step runs its function.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    /// On this machine's cores.
    #[default]
    Cpu,
    /// On an OpenCL device. The function's name then ends in `_gpu`.
    Gpu,
    /// On a simulated cluster.
    Sim,
}

/// What a step judges.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// Right answers, and the seven rules.
    Correct(&'a Correct),
    /// Work and span. It needs the function's earlier `correct` steps.
    Parallel(&'a Parallel),
    /// Speed. It needs the function's earlier `correct` and `parallel` steps.
    Speed(&'a Speed),
    /// Oclgrind's counts. It needs the function's earlier steps on the GPU.
    Counts(&'a Counted),
    /// Virtual time. It needs the function's earlier `correct` steps on the CPU.
    Cluster(&'a Distributed),
    /// Virtual time among faults. It needs the same.
    Faults(&'a Resilient),
}

/// All the points for passing every case.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Correct {
    /// The named cases.
    #[serde(default)]
    pub cases: IndexMap<String, Recipe>,
    /// How many more are drawn from the function's family.
    #[serde(default)]
    pub generated: usize,
}

/// All the points if, on every case, the plan is wide enough and does not read too much.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Parallel {
    /// The named cases.
    pub cases: IndexMap<String, Recipe>,
    /// The least work over span.
    pub parallelism: f64,
    /// The most work, as a multiple of the cells in the inputs and outputs.
    pub work: f64,
}

/// All the points if, on every case, each limit that is given holds. See [`Tally`](crate::events::Tally).
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Counted {
    /// The named cases.
    pub cases: IndexMap<String, Recipe>,
    /// The greatest share of the busiest work-item.
    pub busiest: Option<f64>,
    /// The least coalescing.
    pub coalescing: Option<f64>,
    /// The most traffic.
    pub traffic: Option<f64>,
    /// The most uploads and downloads.
    pub transfers: Option<u64>,
}

/// Points along a ramp of virtual time, if the limits on communication hold.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Distributed {
    /// The case.
    pub case: Recipe,
    /// The cluster, and how it runs the job.
    #[serde(default)]
    pub machine: Machine,
    /// The virtual milliseconds that earn all the points.
    pub full_ms: f64,
    /// Those at which points begin. Without them, it is all or nothing.
    pub from_ms: Option<f64>,
    /// The most bytes that may be moved.
    pub bytes: Option<u64>,
    /// The most messages.
    pub messages: Option<u64>,
}

/// Points along a ramp of speed, which is the yardstick's time over the student's.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Speed {
    /// What the student's code is timed in turn with.
    pub yardstick: Yardstick,
    /// Cases of rising size. The first on which a call at full credit lasts long enough is timed.
    pub ladder: Vec<Recipe>,
    /// The speed at which points begin.
    pub from: f64,
    /// The speed that earns them all.
    pub full: f64,
}

/// Public work of known cost, against which speed is measured.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Yardstick {
    /// As many floating-point operations, in registers, on all cores.
    Peak,
    /// Reading the call's arrays once, on all cores.
    Stream,
    /// The plain sequential version.
    Reference,
}

/// A case without its seed: `{ m = 3, n = 5, data = "digits" }`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Recipe {
    /// The kind of data. It is the family's first if not given.
    pub data: Option<String>,
    /// A value for each of the family's sizes.
    #[serde(flatten)]
    pub sizes: IndexMap<String, usize>,
}

impl Family {
    /// The least value of a size that is in the family, from `size` on.
    pub fn round_up(&self, name: &str, size: usize) -> usize {
        let is_power = self.powers_of_two.iter().any(|power| power == name);
        if is_power { size.next_power_of_two() } else { size }
    }
}

impl Step {
    pub(super) fn goals(&self) -> impl Iterator<Item = Goal<'_>> {
        let goals = [
            self.correct.as_ref().map(Goal::Correct),
            self.parallel.as_ref().map(Goal::Parallel),
            self.speed.as_ref().map(Goal::Speed),
            self.counts.as_ref().map(Goal::Counts),
            self.cluster.as_ref().map(Goal::Cluster),
            self.faults.as_ref().map(Goal::Faults),
        ];
        goals.into_iter().flatten()
    }

    /// Its case and its machine, if it is marked on a cluster.
    pub fn on_cluster(&self) -> Option<(&Recipe, &Machine)> {
        let plain = self.cluster.as_ref().map(|goal| (&goal.case, &goal.machine));
        plain.or(self.faults.as_ref().map(|goal| (&goal.case, &goal.machine)))
    }

    /// What it judges.
    pub fn goal(&self) -> Goal<'_> {
        self.goals().next().expect("a lab is checked when it is read")
    }
}

impl Target {
    /// The name of the version of a function that runs here.
    pub fn version_of(self, function: &str) -> String {
        format!("{function}{}", if self == Self::Gpu { "_gpu" } else { "" })
    }
}

impl Yardstick {
    /// What it is, to follow "the speed of".
    pub fn description(self) -> &'static str {
        match self {
            Self::Peak => "the peak arithmetic rate",
            Self::Stream => "a loop that only reads the arrays",
            Self::Reference => "the sequential version, per core",
        }
    }
}

impl Speed {
    /// The share of the points that a speed earns.
    pub fn credit(&self, speed: f64) -> f64 {
        ramp(speed, self.from, self.full)
    }
}

impl Distributed {
    /// The share of the points that a report earns.
    pub fn credit(&self, report: &Report) -> f64 {
        let is_frugal = self.bytes.is_none_or(|most| report.bytes_moved <= most)
            && self.messages.is_none_or(|most| report.messages <= most);
        match (report.virtual_seconds * 1e3, self.from_ms) {
            _ if !is_frugal => 0.0,
            (time, Some(from)) => ramp(time, from, self.full_ms),
            (time, None) => f64::from(time <= self.full_ms),
        }
    }
}

/// How far a value has come from one end of a ramp to the other. Each doubling counts the same.
pub(super) fn ramp(value: f64, from: f64, full: f64) -> f64 {
    ((value / from).ln() / (full / from).ln()).clamp(0.0, 1.0)
}
