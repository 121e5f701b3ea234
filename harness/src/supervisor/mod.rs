//! The supervisor's side of a worker: starting it, waiting for it under limits, and ending it.
//!
//! Nothing that a worker says is trusted further than a student could be. It can report its own
//! failure, but a pass needs outputs that the supervisor has checked.

pub(crate) mod capture;
mod deadline;
pub(crate) mod limits;
mod worker;

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;

pub(crate) use worker::Worker;

/// Stands between the machine and each process that builds or runs a student's code.
pub trait Confinement: Send + Sync {
    /// A command for `program`, which needs to read the given paths and write in one folder at most.
    fn command(&self, program: &Path, readable: &[&Path], writable: Option<&Path>) -> Command;
}

/// For students' own code on their own machines.
pub struct Unconfined;

impl Confinement for Unconfined {
    fn command(&self, program: &Path, _: &[&Path], _: Option<&Path>) -> Command {
        Command::new(program)
    }
}

/// All that it takes to start a worker.
#[derive(Clone)]
pub struct Launcher {
    /// The canonical path of the student's library.
    pub library: PathBuf,
    /// What the worker runs inside.
    pub confinement: Arc<dyn Confinement>,
}

/// The signal that ended a confined process. A sandbox passes one on as a shell does.
pub(crate) fn fatal_signal(status: ExitStatus) -> Option<i32> {
    status.signal().or(status.code().and_then(|code| (code > 128).then_some(code - 128)))
}
