//! Policies: which of the ready tiles runs next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Consecutive tiles of one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    /// The call's position in the plan.
    pub call: usize,
    /// The tiles' numbers.
    pub tiles: Range<usize>,
}

/// Holds the tiles that are ready, and chooses among them. It never changes a result.
pub trait Policy: Send {
    /// Adds tiles that have become ready.
    fn push(&mut self, batch: Batch);

    /// Removes some ready tiles for one of `workers` workers. `None` only if there are none.
    fn pop(&mut self, workers: usize) -> Option<Batch>;

    /// Whether no tile is ready.
    fn is_empty(&self) -> bool;
}

/// The default policy. Running the oldest call first keeps few arrays alive at once.
#[derive(Default)]
pub struct OldestFirst(BinaryHeap<Reverse<(usize, usize, usize)>>);

impl Policy for OldestFirst {
    fn push(&mut self, batch: Batch) {
        self.0.push(Reverse((batch.call, batch.tiles.start, batch.tiles.end)));
    }

    fn pop(&mut self, workers: usize) -> Option<Batch> {
        let Reverse((call, start, end)) = self.0.pop()?;
        // Large shares at first spare the lock, and single tiles at last let all finish together.
        let split = start + (end - start).div_ceil(8 * workers);
        if split < end {
            self.0.push(Reverse((call, split, end)));
        }
        Some(Batch { call, tiles: start..split })
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
