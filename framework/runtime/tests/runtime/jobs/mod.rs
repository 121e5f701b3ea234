//! Whole jobs, written as a student would, and compared with plain sequential loops.

mod lu;
mod matrix_product;
mod reductions;
mod sort;
mod sparse;
mod stencil;
