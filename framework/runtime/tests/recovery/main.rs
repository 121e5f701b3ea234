//! Checkpoints and faults, tested through the public interface.

#![forbid(unsafe_code)]

mod accelerators;
mod checkpoints;
mod faults;
mod jobs;
mod teams;
