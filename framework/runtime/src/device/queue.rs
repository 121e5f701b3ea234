//! The scheduler behind a lock, for workers to share.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Planned, Tile};
use crate::plan::Scheduler;
use crate::pool::Pool;
use crate::{Error, Result};

/// The tiles of one plan.
///
/// No worker ever waits here. One that finds nothing ready leaves, and one that makes more tiles
/// ready than it can take asks for a helper. So a lone small tile wakes no other thread.
pub struct Queue<'a> {
    state: Mutex<State<'a>>,
    pub(super) pool: &'a Arc<Pool>,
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

    /// Whether the plan has only kernels. One thread can start them all, as none is waited for.
    pub fn has_only_kernels(&self) -> bool {
        let scheduler = &self.state.lock().scheduler;
        (0..scheduler.call_count()).all(|call| scheduler.call(call).function.is_kernel())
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

/// For a device that orders the tiles itself, and so never calls [`work`](Queue::work).
impl Queue<'_> {
    /// The plan's calls, in order. Any device may look at them before it runs the first tile. They
    /// keep their arrays' memory alive, so drop them soon.
    pub fn calls(&self) -> Vec<Planned> {
        let scheduler = &self.state.lock().scheduler;
        (0..scheduler.call_count()).map(|call| Planned::new(scheduler.call(call))).collect()
    }

    /// Whether [`Options::barrier`](crate::Options::barrier) is set.
    pub fn has_barriers(&self) -> bool {
        self.state.lock().scheduler.has_barriers()
    }

    /// Passes some tiles of a call to `run`, but for those that a failure has made pointless.
    ///
    /// # Safety
    /// Each tile must exist, and all under its footprint must have been through here. Meanwhile no
    /// other thread may run the same tile, or one that reads it.
    pub unsafe fn run_tiles(
        &self,
        call: usize,
        tiles: impl IntoIterator<Item = usize>,
        mut run: impl FnMut(Tile<'_>) -> Result<()>,
    ) {
        let state = self.state.lock();
        let (mut limit, planned) =
            (state.scheduler.first_skipped(call), state.scheduler.call(call));
        drop(state);
        for number in tiles {
            if number < limit
                && let Err(error) = run(Tile::new(&planned, call, number, self.pool))
            {
                self.state.lock().scheduler.fail(call, number, error);
                limit = number;
            }
        }
    }

    /// Ends a call, which frees the arrays that only it still needs.
    ///
    /// # Safety
    /// All its tiles that hold a cell must have been through [`run_tiles`](Self::run_tiles).
    pub unsafe fn end(&self, call: usize) {
        self.state.lock().scheduler.end(call);
    }

    /// Frees the arrays that only this call still needs. It may still [`fail`](Self::fail) until its
    /// [`end`](Self::end), but no more of its tiles may be run.
    pub fn free(&self, call: usize) {
        self.state.lock().scheduler.free(call);
    }

    /// Takes note that a tile has failed in another process. Its call must not have ended.
    pub fn fail(&self, call: usize, tile: usize, error: Error) {
        self.state.lock().scheduler.fail(call, tile, error);
    }

    /// Fails every call that has not ended, with this error.
    pub fn refuse(&self, error: &Error) {
        self.state.lock().scheduler.refuse(error);
    }
}
