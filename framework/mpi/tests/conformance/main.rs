//! One suite of jobs for every back end: one core, all cores, the simulator and, with the feature
//! `mpi`, real ranks. That feature also adds the tests that only real ranks have.
//!
//! The jobs come close to solving the labs, so this program is not handed out.

#![forbid(unsafe_code)]

#[path = "../../../cluster/tests/cluster/functions.rs"]
mod functions;
#[path = "../../../runtime/tests/jobs/inputs.rs"]
mod inputs;
#[path = "../../../runtime/tests/jobs/lu.rs"]
mod lu;
#[path = "../../../runtime/tests/jobs/matrix_product.rs"]
mod matrix_product;
#[expect(dead_code, reason = "the suite needs only the random programs")]
#[path = "../../../cluster/tests/cluster/setups.rs"]
mod programs;
#[path = "../../../runtime/tests/jobs/reductions.rs"]
mod reductions;
#[path = "../../../runtime/tests/jobs/sort.rs"]
mod sort;
#[path = "../../../runtime/tests/jobs/sparse.rs"]
mod sparse;
#[path = "../../../runtime/tests/jobs/stencil.rs"]
mod stencil;

mod jobs;
#[cfg(feature = "mpi")]
mod real;
mod setups;
