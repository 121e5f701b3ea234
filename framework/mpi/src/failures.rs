//! Failures, in a form that travels between ranks.
//!
//! A rank that knows of a failure says so ahead of any cells that it sends. So no tile ever runs on
//! cells that a failed tile left unwritten, and each call's error is that of its lowest failed tile,
//! as it is on one machine.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use thalweg::abi::Code;
use thalweg::device::Queue;
use thalweg::{Cause, Error, Failure, Location};

/// A tile that failed: its call's position in the queue, its number, and why.
pub(crate) type Failed = (usize, usize, Portable);

/// The lowest tile of each call that this rank knows to have failed.
#[derive(Default)]
pub(crate) struct Failures {
    lowest: BTreeMap<usize, (usize, Portable)>,
    /// How often that has changed.
    pub changes: usize,
}

impl Failures {
    /// Takes note, and has the queue skip the tiles that no longer matter.
    pub fn add(&mut self, queue: &Queue<'_>, failed: impl IntoIterator<Item = Failed>) {
        for (call, tile, error) in failed {
            if self.lowest.get(&call).is_none_or(|(lowest, _)| tile < *lowest) {
                queue.fail(call, tile, error.clone().into());
                self.lowest.insert(call, (tile, error));
                self.changes += 1;
            }
        }
    }

    pub fn list(&self) -> Vec<Failed> {
        self.lowest.iter().map(|(&call, (tile, error))| (call, *tile, error.clone())).collect()
    }
}

/// An [`Error`]. A function's failure keeps all its fields, and any other its words.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Portable {
    Function {
        function: String,
        tile: Option<String>,
        #[serde(with = "CauseForm")]
        cause: Cause,
        message: String,
        location: Option<(String, u32)>,
    },
    Usage(String),
    Other(String),
}

impl From<&Error> for Portable {
    fn from(error: &Error) -> Self {
        match error {
            Error::Function(failure) => {
                let Failure { function, tile, cause, message, location } = Failure::clone(failure);
                let location = location.map(|Location { file, line }| (file, line));
                Self::Function { function, tile, cause, message, location }
            }
            Error::Usage(words) => Self::Usage(words.clone()),
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<Portable> for Error {
    fn from(error: Portable) -> Self {
        match error {
            Portable::Function { function, tile, cause, message, location } => {
                let location = location.map(|(file, line)| Location { file, line });
                Failure { function, tile, cause, message, location }.into()
            }
            Portable::Usage(words) => Self::Usage(words),
            Portable::Other(words) => Self::Device(words),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cause")]
enum CauseForm {
    Returned(#[serde(with = "CodeForm")] Code),
    Gap,
    Overlap,
    TooLarge,
    Cycle,
    InvalidGrid,
    InvalidFootprint,
    InvalidGraph,
    InvalidPlacement,
    KernelBuild,
    InvalidKernel,
    InvalidLaunch,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Code")]
struct CodeForm(u32);
