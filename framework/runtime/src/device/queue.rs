//! The scheduler behind a lock, for workers to share.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Tile;
use crate::Result;
use crate::plan::Scheduler;
use crate::pool::Pool;

/// The tiles of one plan.
///
/// No worker ever waits here. One that finds nothing ready leaves, and one that makes more tiles
/// ready than it can take asks for a helper. So a lone small tile wakes no other thread.
pub struct Queue<'a> {
    state: Mutex<State<'a>>,
    pool: &'a Arc<Pool>,
    workers: usize,
}

struct State<'a> {
    scheduler: Scheduler<'a>,
    /// The workers that are in `work`, or have been asked to be.
    busy: usize,
}

impl<'a> Queue<'a> {
    pub(crate) fn new(scheduler: Scheduler<'a>, pool: &'a Arc<Pool>, workers: usize) -> Self {
        Self { state: Mutex::new(State { scheduler, busy: 1 }), pool, workers }
    }

    /// Whether the whole plan is a single tile, which will ask for no helper.
    pub fn has_one_tile(&self) -> bool {
        self.state.lock().scheduler.unfinished() == 1
    }

    /// Passes tiles to `run` until none is ready. `helper` must make another thread call this.
    pub fn work(&self, mut helper: impl FnMut(), mut run: impl FnMut(Tile<'_>) -> Result<()>) {
        let mut state = self.state.lock();
        while let Some((batch, call)) = state.scheduler.next(self.workers) {
            let wants_helper = state.busy < self.workers && state.scheduler.has_ready();
            state.busy += usize::from(wants_helper);
            drop(state);

            if wants_helper {
                helper();
            }
            let mut tiles = batch.tiles.clone().filter(|&number| !call.is_blank(number));
            let failure = tiles.find_map(|number| {
                Some((number, run(Tile::new(&call, batch.call, number, self.pool)).err()?))
            });
            drop(call);

            state = self.state.lock();
            state.scheduler.finish(batch, failure);
        }
        state.busy -= 1;
    }
}
