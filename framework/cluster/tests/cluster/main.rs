//! The simulated cluster, through its public interface.

#![forbid(unsafe_code)]

mod delivery;
mod functions;
mod setups;
