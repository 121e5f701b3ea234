//! Why a version was chosen, and the others were not.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::SizeClass;
use crate::{ContentHash, Error};

/// The version that serves one size class of a name. It prints as a short report.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The class of the call.
    pub class: SizeClass,
    /// Every version, the reference first.
    pub candidates: Vec<Candidate>,
    /// The position of the one that is used.
    pub position: usize,
    /// What the choice rests on.
    pub basis: Basis,
    /// The files and folders that searches passed over.
    pub passed_over: Vec<Error>,
}

/// One version of a function, and how it fared.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its library's path or name.
    pub library: PathBuf,
    /// Its library's hash, unless the file cannot be read.
    pub hash: Option<ContentHash>,
    /// Its own name, such as `gemm` or `gemm_gpu`.
    pub function: String,
    /// How it fared.
    pub verdict: Verdict,
}

/// How far a version got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It cannot be used here, for this reason.
    PassedOver(String),
    /// It is wrong, in this way.
    Refused(String),
    /// It passed the self-test.
    Passed,
    /// It passed the self-test and the trial, and a call takes this long.
    Timed(Duration),
}

/// What a choice rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    /// This context timed the versions.
    Timed,
    /// This context timed the versions, but could not remember that, for this reason.
    TimedButNotKept(String),
    /// The times are from the cache.
    Remembered,
    /// No version but the reference is left, so there is nothing to time.
    Fallback,
    /// These arguments can decide nothing, for this reason. The next call has another trial.
    Undecided(String),
}

impl Choice {
    /// The version that is used.
    pub fn chosen(&self) -> &Candidate {
        &self.candidates[self.position]
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`, for sizes up to {}: ", self.candidates[0].function, self.class)?;
        match &self.basis {
            Basis::Timed => write!(f, "timed now"),
            Basis::TimedButNotKept(why) => write!(f, "timed now, but not remembered: {why}"),
            Basis::Remembered => write!(f, "remembered"),
            Basis::Fallback => write!(f, "only the reference is left"),
            Basis::Undecided(why) => write!(f, "the reference serves this one call, as {why}"),
        }?;
        for (position, candidate) in self.candidates.iter().enumerate() {
            write!(f, "\n{} {candidate}", if position == self.position { "->" } else { "  " })?;
        }
        self.passed_over.iter().try_for_each(|error| write!(f, "\n   passed over {error}"))
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` of {}: ", self.function, self.library.display())?;
        match &self.verdict {
            Verdict::PassedOver(why) => write!(f, "passed over: {why}"),
            Verdict::Refused(why) => write!(f, "refused: {why}"),
            Verdict::Passed => write!(f, "passed its self-test"),
            Verdict::Timed(time) => write!(f, "{time:.1?}"),
        }
    }
}
