//! What must hold of a lab's state before a checkpoint is written, beyond being finite.

use thalweg::recovery::{Check, within};

/// The invariants of the lab with this name.
///
/// Students choose what their own functions write. So name only the outputs of functions that the
/// lab's contract fixes, which are its [`callees`](crate::Problem::callees).
pub fn invariants(lab: &str) -> Vec<Check> {
    match lab {
        "example" => vec![within("advance", "result", 0..=1_u8)],
        _ => Vec::new(),
    }
}
