//! Checkpoints, and going back to them.
//!
//! Planning is deterministic, so a checkpoint needs no copy of a graph's variables. It holds the
//! number of calls that have run, the arrays that are still alive, and what `graph.read` answered.
//!
//! # The life of a checkpoint
//!
//! 1. [`Context::call_recovering`] numbers the calls of tiled functions as the graph makes them.
//! 2. When a checkpoint is [due](Pace), all pending calls run. The arrays that the graph still holds
//!    are put through the [checks](Check), and written to an archive beside the run's *recipe*.
//! 3. A later run with the same recipe plans the graph again from its start. The calls before the
//!    checkpoint are not run: each output is loaded if it was alive, and is otherwise never read.
//!
//! A run that loses data, or finds itself insane, *rolls back* in the same way, without ending.

mod check;
mod files;
mod format;
mod newest;
mod pace;
mod recipe;
mod save;
mod session;
mod store;
mod team;
mod trust;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use check::judge;
pub use check::{Check, Piece, finite, within};
pub use pace::Pace;
pub(crate) use recipe::mix;
use serde::{Deserialize, Serialize};
pub(crate) use session::Session;
use store::Store;
pub use team::{Alone, Fill, Team};

use crate::faults::{Faults, Protection};
use crate::graph::Nesting;
use crate::{Argument, Array, Context, Error, Result};

/// Where a call keeps its checkpoints, when it takes them, and what it checks first.
pub struct Recovery {
    /// When a checkpoint is due. By default, once a minute.
    pub pace: Pace,
    /// What each array must pass before it is written. By default, [`finite`].
    pub checks: Vec<Check>,
    /// Any further choices that decide the bits. They become part of the recipe.
    pub knobs: String,
    /// The processes that make this call together. By default, this one [`Alone`].
    pub team: Arc<dyn Team>,
    /// A device that wants to hear of checkpoints.
    pub witness: Option<Arc<dyn Witness>>,
    /// The faults to inject in tiles, arrays and checkpoints, and the protections against them.
    pub faults: Option<Arc<Faults>>,
    /// What has happened so far.
    pub history: History,
    store: Store,
}

/// What a call has done about checkpoints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// How many calls the checkpoint had behind it, if one was there at the start.
    pub resumed_after: Option<u64>,
    /// How many checkpoints were written.
    pub checkpoints: u64,
    /// The size of their arrays, before compression.
    pub bytes: u64,
    /// The time that checking and writing them took.
    pub seconds: f64,
    /// The name of each checkpoint that was passed over, and what is wrong with it.
    pub damaged: Vec<String>,
    /// The reason for each time that it rolled back.
    pub rollbacks: Vec<String>,
    /// How many calls were planned a second time because of that.
    pub calls_repeated: u64,
}

/// A device that follows checkpoints, such as a simulated cluster.
pub trait Witness: Send + Sync {
    /// Arrays of this size are about to be saved. If this fails, they are not.
    fn saving(&self, _bytes: u64) -> Result<()> {
        Ok(())
    }

    /// The run starts from a checkpoint that has so many calls behind it.
    fn resumed(&self, _calls: u64) {}

    /// All arrays are given up. The run goes on from a checkpoint of this size, or from its start.
    fn rolled_back(&self, _bytes: Option<u64>) {}
}

impl Recovery {
    /// Checkpoints that outlast the process. The newest is at `path`, and the one before it is in
    /// the folder `path.parts`.
    pub fn in_file(path: impl Into<PathBuf>) -> Self {
        Self::new(Store::Files(files::Files::new(path.into())))
    }

    /// Checkpoints that serve only to roll back.
    pub fn in_memory() -> Self {
        Self::new(Store::Memory(Vec::new()))
    }

    fn new(store: Store) -> Self {
        Self {
            pace: Pace::default(),
            checks: vec![finite()],
            knobs: String::new(),
            team: Arc::new(Alone),
            witness: None,
            faults: None,
            history: History::default(),
            store,
        }
    }
}

impl Context {
    /// As [`call_dynamic`](Self::call_dynamic), but it takes checkpoints, and starts from the newest
    /// whole one. The outputs are ready, and have the bits of an unbroken run.
    ///
    /// A checkpoint with another recipe is an error, and is left as it is.
    pub fn call_recovering(
        &self,
        name: &str,
        mut arguments: Vec<Argument>,
        recovery: &mut Recovery,
    ) -> Result<Vec<Array>> {
        let (library, function) = self.version(name, &arguments)?;
        function.complete(&mut arguments);
        function.accepts(&arguments)?;
        let recipe = recipe::write(&self.engine, library, function, &arguments, recovery)?;
        let mut start = recovery.newest(&recipe)?;
        recovery.history.resumed_after = start.as_ref().map(|checkpoint| checkpoint.calls);
        if let (Some(witness), Some(start)) = (&recovery.witness, &start) {
            witness.resumed(start.calls);
        }
        let mut saved_when_insane = None;
        let may_roll_back = recovery.faults.as_ref().is_none_or(|f| f.has(Protection::Rollback));
        loop {
            let arguments = self.afresh(&arguments, recovery)?;
            let mut nesting = Nesting::within(Session::new(&self.engine, recovery, &recipe, start));
            let outputs = self.engine.call(library, function, arguments, &mut nesting);
            let mut session = nesting.session.expect("it was just put there");
            let outputs = outputs.and_then(|outputs| session.finish(outputs));
            let calls = session.end();
            let saved = Some(recovery.history.checkpoints);
            let reason = match outputs {
                Err(lost @ Error::Lost(_)) if may_roll_back => lost,
                // If the same stretch goes wrong a second time, that is the job's own doing.
                Err(insane @ Error::Insane(_)) if saved != saved_when_insane => {
                    saved_when_insane = saved;
                    insane
                }
                outputs => return outputs,
            };
            self.engine.run_pending();
            start = recovery.roll_back(&recipe, reason, calls)?;
        }
    }

    /// The arguments for one attempt. An accelerator that may be lost gets new copies each time.
    fn afresh(&self, arguments: &[Argument], recovery: &Recovery) -> Result<Vec<Argument>> {
        let may_be_lost = self.engine.options.accelerator.is_some() && recovery.faults.is_some();
        let copy = |argument: &Argument| match argument {
            Argument::Array(array) if may_be_lost => Ok(self.share(array.clone().save()?).into()),
            other => Ok(other.clone()),
        };
        arguments.iter().map(copy).collect()
    }
}

impl Recovery {
    /// How often one call may roll back.
    const MAX_ROLLBACKS: usize = 1000;

    /// Finds where to go on, after a failure so many calls into the run.
    fn roll_back(
        &mut self,
        recipe: &str,
        reason: Error,
        calls: u64,
    ) -> Result<Option<format::Checkpoint>> {
        if self.history.rollbacks.len() == Self::MAX_ROLLBACKS {
            let limit = Self::MAX_ROLLBACKS;
            let problem = format!("{reason}, and the run has rolled back {limit} times already");
            return Err(Error::Device(format!("{problem}. Take checkpoints more often.")));
        }
        let start = self.newest(recipe)?;
        self.history.rollbacks.push(reason.to_string());
        let repeated = calls.saturating_sub(start.as_ref().map_or(0, |start| start.calls));
        self.history.calls_repeated += repeated;
        self.faults.iter().for_each(|faults| faults.rolled_back(repeated));
        if let Some(witness) = &self.witness {
            witness.rolled_back(start.as_ref().map(|checkpoint| checkpoint.bytes));
        }
        Ok(start)
    }
}
