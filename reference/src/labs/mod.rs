//! One module for each lab, named as the lab is without its number.

use crate::Problem;

mod example;
mod fft;
mod fluid;
mod gemm;
mod lu;
mod nbody;
mod reduce;
mod rules;
mod saxpy;
mod search;
mod sort;
mod spmv;
mod stencil;

/// The functions of the lab with this name, such as `gemm`.
pub fn problems(lab: &str) -> Option<&'static [Problem]> {
    Some(match lab {
        "example" => example::PROBLEMS,
        "fft" => fft::PROBLEMS,
        "fluid" => fluid::PROBLEMS,
        "gemm" => gemm::PROBLEMS,
        "lu" => lu::PROBLEMS,
        "nbody" => nbody::PROBLEMS,
        "reduce" => reduce::PROBLEMS,
        "rules" => rules::PROBLEMS,
        "saxpy" => saxpy::PROBLEMS,
        "search" => search::PROBLEMS,
        "sort" => sort::PROBLEMS,
        "spmv" => spmv::PROBLEMS,
        "stencil" => stencil::PROBLEMS,
        _ => return None,
    })
}
