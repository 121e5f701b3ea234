//! How a function says that it failed.

use std::fmt;
use std::panic::Location;

use crate::abi::Code;

/// What every function returns: `Ok(())`, or the reason why it refuses its input.
pub type Status = Result<()>;

/// A value, or an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason for a failure, and the line that gave it.
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) location: &'static Location<'static>,
}

impl Error {
    /// Refuses the input, with a message that says what is wrong with it.
    #[track_caller]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::REFUSED, message.into())
    }

    #[track_caller]
    pub(crate) fn new(code: Code, message: String) -> Self {
        Self { code, message, location: Location::caller() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Returns [`Error::invalid`] unless the condition holds. The message is as for `format!`.
///
/// ```
/// # use thalweg_function::prelude::*;
/// fn check(n: usize) -> Status {
///     ensure!(n.is_power_of_two(), "the length {n} is not a power of two");
///     Ok(())
/// }
/// assert!(check(12).is_err());
/// ```
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if let false = $condition {
            return Err($crate::Error::invalid(format!($($message)+)));
        }
    };
}
