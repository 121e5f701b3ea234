//! Why an archive cannot be read or written.

use std::io;

use crate::VERSION;

/// The outcome of reading or writing an archive.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. A message calls the archive "it", so put the file's name before it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system could not read or write.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file does not start as an archive does.
    #[error("it is not a Thalweg archive, or its first bytes are damaged")]
    Foreign,
    /// The archive is in a format that this program does not know.
    #[error("it has the format version {0}, but only {VERSION} is known here. Update Thalweg.")]
    Version(u32),
    /// The file does not end as an archive does.
    #[error("it is cut short, or its last bytes are damaged. Copy it again, or use an older one.")]
    Truncated,
    /// The named part fails its checksum, or breaks a rule of the format.
    #[error("it is damaged: {0}. Copy it again, or use an older one.")]
    Damaged(String),
    /// The caller asked for something that the archive does not or cannot hold.
    #[error("{0}")]
    Request(String),
}

/// Returns an error of the given variant, with a formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $variant:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::$variant(format!($($message)+)));
        }
    };
}
pub(crate) use require;
