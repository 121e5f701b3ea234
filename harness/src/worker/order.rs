//! A seeded, shuffled order of tiles.

use std::sync::atomic::{AtomicU64, Ordering};

use thalweg::{Batch, Policy};
use thalweg_reference::Random;

struct Shuffled {
    ready: Vec<(usize, usize)>,
    random: Random,
    draws: usize,
}

/// The maker of a policy that runs any ready tile next, as `seed` picks.
pub(super) fn shuffled(seed: u64) -> fn() -> Box<dyn Policy> {
    static SEED: AtomicU64 = AtomicU64::new(0);
    SEED.store(seed, Ordering::Relaxed);
    || {
        Box::new(Shuffled {
            ready: Vec::new(),
            random: Random::new(SEED.load(Ordering::Relaxed)),
            draws: 0,
        })
    }
}

impl Policy for Shuffled {
    fn push(&mut self, batch: Batch) {
        self.ready.extend(batch.tiles.map(|tile| (batch.call, tile)));
    }

    fn pop(&mut self, _: usize) -> Option<Batch> {
        self.draws += 1;
        let pick =
            Some(self.random.below(self.draws, self.ready.len())).filter(|_| !self.is_empty())?;
        let (call, tile) = self.ready.swap_remove(pick);
        Some(Batch { call, tiles: tile..tile + 1 })
    }

    fn is_empty(&self) -> bool {
        self.ready.is_empty()
    }
}
