//! All that can go wrong.

/// A value, or an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a cluster cannot be made, or cannot run a job.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A cluster or a policy is described wrongly.
    #[error("{0}")]
    Description(String),
    /// A job contradicts itself, or was recorded for another cluster.
    #[error("the job is invalid: {0}")]
    Invalid(String),
    /// A job does not fit the nodes' memory, or passes a limit of the simulator.
    #[error("{0}")]
    TooLarge(String),
    /// A function cannot run on a cluster, or failed to give a footprint or a placement.
    #[error(transparent)]
    Function(#[from] thalweg::Error),
}

impl From<Error> for thalweg::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Function(error) => error,
            other => Self::Device(other.to_string()),
        }
    }
}

/// Returns an error of the given kind unless the condition holds.
macro_rules! require {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::$kind(format!($($message)+)));
        }
    };
}
pub(crate) use require;
