//! The supervisor's side of a worker: starting it, waiting for it under limits, and ending it.
//!
//! Nothing that a worker says is trusted further than a student could be. It can report its own
//! failure, but a pass needs outputs that the supervisor has checked.

pub(crate) mod capture;
mod deadline;
pub(crate) mod limits;
pub(crate) mod opencl;
mod worker;

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;

pub use opencl::Unavailable;
pub(crate) use worker::Worker;

/// Stands between the machine and each process that builds or runs a student's code.
pub trait Confinement: Send + Sync {
    /// A command for `program`, which needs to read the given paths and write in one folder at most.
    fn command(&self, program: &Path, readable: &[&Path], writable: Option<&Path>) -> Command;

    /// Whether the code may be hostile. If not, a GPU's driver is left to make any system call.
    fn is_sandbox(&self) -> bool {
        true
    }
}

/// For students' own code on their own machines.
pub struct Unconfined;

impl Confinement for Unconfined {
    fn command(&self, program: &Path, _: &[&Path], _: Option<&Path>) -> Command {
        Command::new(program)
    }

    fn is_sandbox(&self) -> bool {
        false
    }
}

/// All that it takes to start a worker.
#[derive(Clone)]
pub struct Launcher {
    /// The canonical path of the student's library.
    pub library: PathBuf,
    /// What the worker runs inside.
    pub confinement: Arc<dyn Confinement>,
    /// Its OpenCL device. With one, it calls each function's GPU version.
    pub(crate) opencl: Option<opencl::OpenCl>,
    /// Whether the driver may compile again at a launch, for speed. No sandbox allows that.
    pub(crate) tuned: bool,
}

/// The signal that ended a confined process. A sandbox passes one on as a shell does.
pub(crate) fn fatal_signal(status: ExitStatus) -> Option<i32> {
    status.signal().or(status.code().and_then(|code| (code > 128).then_some(code - 128)))
}
