//! Devices, which run tiles.
//!
//! A device takes batches of ready tiles from a [`Queue`] until none is left. It needs to know
//! nothing of plans: the queue hands out a tile only when all under its footprint is written.
//!
//! A cluster orders the tiles itself. It reads the [`Planned`] calls, and names the tiles to run.

mod cpu;
mod planned;
mod queue;
mod tile;
mod workspace;

pub use cpu::{Cpu, Serial};
pub use planned::{Operand, Patch, Planned, Stored};
pub use queue::Queue;
pub use tile::{Services, Tile, View};
pub use workspace::Workspace;

pub use crate::grid::Grid;
pub use crate::memory::copy;

/// Something that runs tiles.
pub trait Device: Send + Sync {
    /// How many tiles it can run at once.
    fn workers(&self) -> usize;

    /// Calls [`Queue::work`] on one thread, and again for each helper that the queue asks for.
    /// Returns when all those calls have returned.
    fn run(&self, queue: &Queue<'_>);
}
