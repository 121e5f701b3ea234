//! How far a run has come, and how far it has to go.

use std::sync::atomic::{AtomicU64, Ordering};

use thalweg::device::{Planned, Queue};
use thalweg::{Array, Device, Error, Result};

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
}

/// A device that counts tiles and computes none, to learn how long a job is before it is run.
///
/// It refuses to give any value, so a graph that reads an array cannot be counted.
#[derive(Default)]
pub struct TileCounter(AtomicU64);

impl TileCounter {
    /// The tiles of the calls that have been waited for.
    pub fn tiles(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Device for TileCounter {
    fn workers(&self) -> usize {
        1
    }

    fn run(&self, queue: &Queue<'_>) {
        let calls = queue.calls();
        let tiles: usize = calls.iter().map(Planned::tile_count).sum();
        self.0.fetch_add(tiles as u64, Ordering::Relaxed);
        // SAFETY: no cell is ever read, by a tile or through `gather`.
        (0..calls.len()).for_each(|call| unsafe { queue.end(call) });
    }

    fn gather(&self, _: &Array) -> Result<()> {
        Err(Error::Device("tiles are being counted, and not computed".into()))
    }
}
