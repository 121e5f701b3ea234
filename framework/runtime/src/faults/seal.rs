//! Checksums of published tiles. Three votes over one corrupted input would all agree, so a vote
//! needs these beside it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use super::cells::Patch;
use super::{Fault, Faults, checksum};
use crate::Result;
use crate::abi::Block;
use crate::grid::Grid;
use crate::parts::Parts;
use crate::pool::Pool;
use crate::storage::Storage;

/// The checksums of the tiles of one output.
pub(crate) struct Seal {
    /// The id of the storage.
    pub storage: u64,
    function: String,
    grid: Grid,
    /// The scheduler's lock orders each store before the loads.
    sums: Vec<AtomicU32>,
    is_broken: AtomicBool,
}

impl Seal {
    pub(super) fn new(function: &str, storage: &Storage, grid: &Grid) -> Self {
        let sums = (0..grid.index.len()).map(|_| AtomicU32::new(checksum(&[]))).collect();
        let (function, grid) = (function.into(), grid.clone());
        Self { storage: storage.id, function, grid, sums, is_broken: false.into() }
    }

    pub(super) fn publish(&self, tile: usize, sum: u32) {
        self.sums[tile].store(sum, Ordering::Relaxed);
    }

    /// Verifies each tile under a box.
    ///
    /// # Safety
    /// Those tiles must have ended.
    unsafe fn verify(
        &self,
        storage: &Storage,
        cells: Block,
        pool: &Arc<Pool>,
        faults: &Faults,
    ) -> Result<()> {
        let Self { grid, function, .. } = self;
        for tile in grid.tiles_under(&cells).cells().map(|at| grid.index.position(at)) {
            let patch = Patch { storage, block: grid.tile(tile), pool };
            // SAFETY: the caller's promise, and a tile that has ended is never written again.
            if unsafe { sum(&patch, faults) }? != self.sums[tile].load(Ordering::Relaxed) {
                if !self.is_broken.swap(true, Ordering::Relaxed) {
                    faults.caught(Fault::Stored);
                }
                let tile = patch.block.describe(grid.shape.rank());
                return Err(
                    faults.lose(format!("the tile {tile} of `{function}` fails its checksum"))
                );
            }
        }
        Ok(())
    }
}

/// # Safety
/// Nobody may write to the cells meanwhile.
pub(super) unsafe fn sum(patch: &Patch, faults: &Faults) -> Result<u32> {
    // SAFETY: the caller's promise.
    let bytes = unsafe { patch.fetch() }?;
    faults.spend(|costs| costs.bytes_checked += bytes.len() as u64);
    Ok(checksum(&bytes))
}

/// Verifies a box of an array, as far as it has any of these seals.
///
/// # Safety
/// The tiles under the box must have ended.
pub(crate) unsafe fn verify(
    array: &Parts,
    block: Block,
    seals: &[Arc<Seal>],
    pool: &Arc<Pool>,
    faults: &Faults,
) -> Result<()> {
    array.under(block).try_for_each(|(part, cells)| {
        let Some(seal) = seals.iter().find(|seal| seal.storage == part.storage.id) else {
            return Ok(());
        };
        // SAFETY: the caller's promise.
        unsafe { seal.verify(&part.storage, part.locate(&cells), pool, faults) }
    })
}
