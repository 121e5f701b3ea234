//! One module for each lab, named as the lab is without its number.

use crate::Problem;

mod example;
mod gemm;
mod saxpy;

/// The functions of the lab with this name, such as `gemm`.
pub fn problems(lab: &str) -> Option<&'static [Problem]> {
    Some(match lab {
        "example" => example::PROBLEMS,
        "gemm" => gemm::PROBLEMS,
        "saxpy" => saxpy::PROBLEMS,
        _ => return None,
    })
}
