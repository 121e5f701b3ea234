//! All that can go wrong.

use std::fmt;
use std::path::PathBuf;

use crate::abi::Code;

/// A value, or an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be used as a library.
    #[error("{}: {problem}", path.display())]
    Library {
        /// The file.
        path: PathBuf,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// The caller asked for something impossible, such as a call with an array of the wrong type.
    #[error("{0}")]
    Usage(String),
    /// A function failed, or described an invalid grid, footprint or graph.
    #[error(transparent)]
    Function(Box<Failure>),
    /// The device could not run a tile.
    #[error("{0}")]
    Device(String),
    /// A checkpoint cannot be used, or cannot be written.
    #[error("{}: {problem}", path.display())]
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// The state of a run fails a sanity check.
    #[error("the sanity check fails: {0}")]
    Insane(String),
    /// A fault has destroyed cells that cannot be computed again without rolling back.
    #[error("{0}")]
    Lost(String),
    /// The system refused memory.
    #[error("there is no memory for {0} more bytes")]
    OutOfMemory(usize),
}

/// How and where a function failed.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Failure {
    /// The function's name.
    pub function: String,
    /// The tile that it was computing, such as `result[0..64]`.
    pub tile: Option<String>,
    /// The kind of failure.
    pub cause: Cause,
    /// The details.
    pub message: String,
    /// The place in the function's source, if it gave one.
    pub location: Option<Location>,
}

/// A line of source code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, as the compiler named it.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
}

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The function returned this code.
    Returned(Code),
    /// Some cells belong to no tile.
    Gap,
    /// Some cells belong to two tiles.
    Overlap,
    /// The grid has more tiles, or the graph more calls, than the context allows.
    TooLarge,
    /// A graph calls itself without end.
    Cycle,
    /// The grid is invalid in another way.
    InvalidGrid,
    /// The footprint is invalid.
    InvalidFootprint,
    /// A graph made an impossible request.
    InvalidGraph,
    /// A tile was placed on a node that does not exist.
    InvalidPlacement,
    /// A kernel's source does not compile. The message is the compiler's.
    KernelBuild,
    /// A kernel's parameters do not fit those of its function.
    InvalidKernel,
    /// The device refuses the shape of a launch.
    InvalidLaunch,
}

impl Failure {
    /// A failure with no tile and no place in the source.
    pub fn new(function: &str, cause: Cause, message: String) -> Self {
        Self { function: function.into(), tile: None, cause, message, location: None }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Function(Box::new(failure))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.function)?;
        if let Some(tile) = &self.tile {
            write!(f, ", computing {tile}")?;
        }
        write!(f, ": {}", self.message)?;
        self.location.as_ref().map_or(Ok(()), |at| write!(f, " ({}:{})", at.file, at.line))
    }
}

/// Returns [`Error::Usage`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Usage(format!($($message)+)));
        }
    };
}
pub(crate) use require;
