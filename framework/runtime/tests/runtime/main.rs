//! The runtime, tested through its public interface. It is one program, to keep the build short.

#![forbid(unsafe_code)]

mod arrays;
mod calls;
mod failures;
mod footprints;
mod graphs;
mod grids;
mod loading;
mod selection;
mod selection_on_accelerators;
mod self_tests;
mod setups;
mod signatures;
mod tuning;
