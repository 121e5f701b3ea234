//! The simulated cluster, through its public interface.

#![forbid(unsafe_code)]

mod delivery;
mod faults;
mod files;
mod functions;
mod jobs;
mod kernels;
mod lessons;
mod network;
#[path = "../../benches/simgrid/peer.rs"]
mod peer;
mod refusals;
mod reports;
mod setups;
mod soak;
