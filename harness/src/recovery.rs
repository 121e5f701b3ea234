//! What a worker is told about faults and checkpoints, and what it tells of them.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use thalweg::Function;
use thalweg::faults::{self, Faults};
use thalweg::recovery::{History, Pace, Recovery};

use crate::lab::Subject;
use crate::report::count;

/// How many calls of a graph lie between two checkpoints that serve only to roll back.
const CALLS_BETWEEN: u64 = 4;

/// How a call is to take checkpoints, and which faults it meets.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Orders {
    /// The lab's module, which gives the invariants.
    module: String,
    pub faults: Vec<faults::Fault>,
    pub seed: u64,
    /// The checkpoint's file, and the time from one to the next. Without it they stay in memory.
    pub file: Option<(PathBuf, Duration)>,
}

impl Orders {
    /// A checkpoint wherever the graph offers one, and no fault.
    pub fn new(subject: Subject) -> Self {
        Self { module: subject.module.into(), faults: Vec::new(), seed: 0, file: None }
    }

    /// The recovery for one call of a function.
    pub fn recovery(&self, function: &Function) -> Recovery {
        let mut recovery = match &self.file {
            Some((path, _)) => Recovery::in_file(path),
            None => Recovery::in_memory(),
        };
        recovery.pace = match self.file {
            Some((_, every)) => Pace::Time(every),
            None if self.faults.is_empty() => Pace::Offered,
            None => Pace::Calls(if function.is_graph() { CALLS_BETWEEN } else { 1 }),
        };
        // A lab's cases may hold NaN on purpose. Only what outlasts the run is held to the checks.
        match self.file {
            Some(_) => recovery.checks.extend(thalweg_reference::invariants(&self.module)),
            None => recovery.checks.clear(),
        }
        let faults = Faults::new(self.seed, &self.faults);
        recovery.faults = (!self.faults.is_empty()).then(|| Arc::new(faults));
        recovery
    }

    /// The time for a call that would otherwise have `usual`. A run that keeps a file may be long.
    pub fn time_limit(&self, usual: Duration) -> Duration {
        match self.file {
            Some(_) => Duration::from_secs(1 << 30),
            None => usual * if self.faults.is_empty() { 2 } else { 30 },
        }
    }
}

/// What came of a call's orders.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Account {
    /// What it did with its file, if it had one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoints: Option<History>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faults: Option<faults::Report>,
}

impl Account {
    pub fn new(orders: &Orders, recovery: &Recovery) -> Self {
        Self {
            checkpoints: orders.file.as_ref().map(|_| recovery.history.clone()),
            faults: recovery.faults.as_ref().map(|faults| faults.report()),
        }
    }
}

/// A few lines, each with its end.
impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(history) = &self.checkpoints {
            let History { checkpoints, bytes, seconds, .. } = *history;
            history.damaged.iter().try_for_each(|why| writeln!(f, "passed over {why}"))?;
            if let Some(calls) = history.resumed_after {
                writeln!(f, "resumed from the checkpoint after {}", count(calls as usize, "call"))?;
            }
            let (written, megabytes) =
                (count(checkpoints as usize, "checkpoint"), bytes as f64 / 1e6);
            writeln!(f, "wrote {written} of {megabytes:.1} MB in all, in {seconds:.3} s")?;
        }
        self.faults.iter().try_for_each(|report| writeln!(f, "{report}"))
    }
}
