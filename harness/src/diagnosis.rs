//! What is known about one failure.

use serde::{Deserialize, Serialize};
use thalweg::abi::Code;
use thalweg::{Cause, Error, Failure};

use crate::fault::Fault;
pub use crate::picture::Picture;

/// A fault, and all the evidence for it. Any text in it may come from the student's code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnosis {
    /// The kind of fault.
    pub fault: Fault,
    /// The number of the rule that it breaks.
    pub rule: Option<usize>,
    /// What happened.
    pub message: String,
    /// The function that was running. In a graph it may be one of the student's helpers.
    pub function: Option<String>,
    /// The tile that it was computing, such as `result[0..64]`.
    pub tile: Option<String>,
    /// Whether the output was cut into smaller tiles than the student asked for.
    pub recut: bool,
    /// The first cell that is wrong, or that was touched and should not have been.
    pub cell: Option<Cell>,
    /// What the bad cells have in common.
    pub pattern: Option<String>,
    /// The student's line.
    pub location: Option<Location>,
    /// The case on which all this was seen.
    pub case: Option<Sighting>,
    /// The case's small arrays.
    pub pictures: Vec<Picture>,
    /// What the student's code printed, or the compiler.
    pub output: String,
}

/// One cell of an array.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cell {
    /// The array's name.
    pub array: String,
    /// The index, which may lie outside the array.
    pub index: Vec<isize>,
    /// The right value.
    pub expected: Option<String>,
    /// The value that the student's code gave.
    pub actual: Option<String>,
    /// How far from the right value it may be.
    pub bound: Option<f64>,
}

/// A line of the student's source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The file.
    pub file: String,
    /// The line's number, from 1.
    pub line: u32,
    /// The line itself.
    pub text: Option<String>,
}

/// Where a fault was seen, and how to see it again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    /// The name of the first case that failed.
    pub name: String,
    /// The sizes and data of the case that is shown.
    pub summary: String,
    /// Whether that case was shrunk as far as it goes.
    pub smallest: bool,
    /// The case in full, if it fails on its own and not only after others.
    pub spec: Option<String>,
    /// The command that replays it.
    pub replay: String,
}

impl Diagnosis {
    /// A diagnosis with no evidence but a message.
    pub fn new(fault: Fault, message: impl Into<String>) -> Box<Self> {
        let (function, tile, recut, cell, pattern, location, case, pictures, output) =
            Default::default();
        let (rule, message) = (fault.rule(), message.into());
        Box::new(Self {
            fault,
            rule,
            message,
            function,
            tile,
            recut,
            cell,
            pattern,
            location,
            case,
            pictures,
            output,
        })
    }

    /// Puts the same evidence down to another fault.
    pub(crate) fn rename(&mut self, fault: Fault) {
        (self.fault, self.rule) = (fault, fault.rule());
    }

    /// Whether both have one cause, as far as can be told.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let kind = |fault| if fault == Fault::Rounding { Fault::WrongAnswer } else { fault };
        (kind(self.fault), &self.function) == (kind(other.fault), &other.function)
    }

    /// The diagnosis for an error of the runtime's.
    pub(crate) fn of_error(error: Error) -> Box<Self> {
        let fault = match error {
            Error::Function(failure) => return Self::of_failure(*failure),
            Error::OutOfMemory(_) => Fault::OutOfMemory,
            Error::Device(_) | Error::Lost(_) | Error::Checkpoint { .. } => Fault::DeviceRefuses,
            Error::Insane(_) => Fault::Insane,
            _ => Fault::InvalidGraph,
        };
        Self::new(fault, error.to_string())
    }

    fn of_failure(failure: Failure) -> Box<Self> {
        let fault = match failure.cause {
            Cause::Returned(Code::PANICKED) => Fault::Panic,
            Cause::Returned(Code::NOT_WRITTEN) => Fault::NotWritten,
            Cause::Returned(Code::READ_OUTSIDE_ARRAY) => Fault::ReadsOutsideArray,
            Cause::Returned(Code::READ_OUTSIDE_FOOTPRINT) => Fault::ReadsOutsideFootprint,
            Cause::Returned(Code::READ_OUTSIDE_TILE) => Fault::ReadsOutsideTile,
            Cause::Returned(Code::WRITE_OUTSIDE_TILE) => Fault::WritesOutsideTile,
            Cause::Returned(Code::WRONG_SHAPE) => Fault::WrongShape,
            Cause::Returned(_) => Fault::RefusesValid,
            Cause::Gap => Fault::Gap,
            Cause::Overlap => Fault::Overlap,
            Cause::TooLarge => Fault::TooLarge,
            Cause::Cycle => Fault::Cycle,
            Cause::InvalidGrid => Fault::InvalidGrid,
            Cause::InvalidFootprint => Fault::InvalidFootprint,
            Cause::InvalidGraph => Fault::InvalidGraph,
            Cause::InvalidPlacement => Fault::InvalidPlacement,
            Cause::KernelBuild => Fault::KernelBuildFailed,
            Cause::InvalidKernel => Fault::InvalidKernel,
            Cause::InvalidLaunch => Fault::InvalidLaunch,
        };
        let mut diagnosis = Self::new(fault, failure.message);
        (diagnosis.function, diagnosis.tile) = (Some(failure.function), failure.tile);
        diagnosis.location =
            failure.location.and_then(|at| Location::of_student(&at.file, at.line));
        diagnosis
    }
}

impl Cell {
    pub(crate) fn new(array: &str, index: &[usize]) -> Self {
        Self {
            array: array.into(),
            index: index.iter().map(|&i| i as isize).collect(),
            ..Self::default()
        }
    }
}

/// Written as `result[2, 3]`.
impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?}", self.array, self.index)
    }
}

impl Location {
    /// The location, unless it lies in a library that the student did not write.
    pub(crate) fn of_student(file: &str, line: u32) -> Option<Self> {
        let foreign = [
            "/rustc/",
            "/rust/deps/",
            "/rustlib/",
            "/registry/src/",
            "framework/function/",
            "/usr/include/",
            "/usr/lib/",
        ];
        let is_own = line > 0
            && !file.starts_with("library/")
            && !foreign.iter().any(|part| file.contains(part));
        is_own.then(|| Self { file: file.into(), line, text: None })
    }
}

/// Why some work on a student's code stopped.
pub enum Stop {
    /// The student's code failed.
    Verdict(Box<Diagnosis>),
    /// The tool did.
    Error(anyhow::Error),
}

/// A value, or a [`Stop`]. It lets `?` pass on both kinds of failure without mixing them.
pub type Judged<T> = Result<T, Stop>;

impl From<Box<Diagnosis>> for Stop {
    fn from(diagnosis: Box<Diagnosis>) -> Self {
        Self::Verdict(diagnosis)
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Error(error)
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Error(error.into())
    }
}

/// Separates the tool's failure, outside, from the student's, inside.
pub fn verdict<T>(judged: Judged<T>) -> anyhow::Result<Result<T, Box<Diagnosis>>> {
    match judged {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Verdict(diagnosis)) => Ok(Err(diagnosis)),
        Err(Stop::Error(error)) => Err(error),
    }
}
