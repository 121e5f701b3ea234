//! Checkpoints and faults, tested through the public interface.

#![forbid(unsafe_code)]

mod checkpoints;
mod jobs;
mod teams;
