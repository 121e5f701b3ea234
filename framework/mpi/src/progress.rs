//! How far a run has come, and how far it has to go.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use thalweg::device::{Cells, Patch, Planned, Queue};
use thalweg::{Array, Device, Element, Error, Result};

/// What all ranks together have done.
///
/// While tiles are running, it is one rank's estimate. In between it is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The tiles that have ended.
    pub tiles: u64,
    /// The messages that have carried ghosts.
    pub messages: u64,
    /// The bytes of those ghosts.
    pub bytes_moved: u64,
    /// The time that this rank has spent on loading its shares, and waiting for others to do so.
    pub loading: Duration,
}

/// A device that counts tiles and computes none, to learn how long a job is before it is run.
///
/// It has no values to give, so it fails a graph that reads an array. Only bytes read as 1, so that
/// the verdicts of `graph.checkpoint` pass.
pub struct TileCounter {
    tiles: Mutex<Vec<u64>>,
    deadline: Instant,
}

impl TileCounter {
    /// A counter that fails a job whose planning takes longer than this.
    pub fn new(patience: Duration) -> Self {
        Self { tiles: Mutex::default(), deadline: Instant::now() + patience }
    }

    /// The tiles of the calls that have been waited for, but for so many of the first.
    pub fn tiles_after(&self, calls: usize) -> u64 {
        self.tiles.lock().iter().skip(calls).sum()
    }
}

impl Device for TileCounter {
    fn workers(&self) -> usize {
        1
    }

    fn run(&self, queue: &Queue<'_>) {
        if Instant::now() > self.deadline {
            return queue.refuse(&Error::Device("the job is too long to count".into()));
        }
        let counts = Vec::from_iter(queue.calls().iter().map(Planned::tile_count));
        self.tiles.lock().extend(counts.iter().map(|&tiles| tiles as u64));
        // SAFETY: no tile ever reads their cells, and `gather` writes them before the host does.
        (0..counts.len()).for_each(|call| unsafe { queue.end(call) });
    }

    fn gather(&self, array: &Array) -> Result<()> {
        if array.element() != u8::TYPE {
            return Err(Error::Device("tiles are being counted, and not computed".into()));
        }
        let filled = Patch::of(array).into_iter().filter(|patch| !patch.block.is_empty());
        for Patch { stored, source, .. } in filled {
            // SAFETY: no tile ever runs.
            unsafe { Cells::of(array).write(&stored, source, &vec![1; source.len()])? };
        }
        Ok(())
    }
}
