//! Whole jobs, written as a student would, and compared with plain sequential loops.
//!
//! They come close to solving the labs, so they are a program of their own, which is not handed out.

#![forbid(unsafe_code)]

mod inputs;
mod lu;
mod matrix_product;
mod reductions;
#[expect(dead_code, reason = "the jobs need only the contexts")]
#[path = "../runtime/setups.rs"]
mod setups;
mod sort;
mod sparse;
mod stencil;
