//! Testing a student's function on one case, and explaining a failure.
//!
//! [`examine`] runs a case and stops at the first symptom. [`investigate`] then asks whether the
//! symptom needs the cases before it, shrinks the case, and looks for the student's line.

mod cluster;
pub mod compare;
mod examine;
mod faults;
mod investigate;
mod kernels;
mod knobs;
mod replay;
mod shrink;

pub use examine::Examiner;
pub use investigate::{Finding, investigate};
