//! Running a tile among faults: its footprint is verified, it is computed until two runs agree, and
//! it is sealed.

use std::sync::Arc;

use super::cells::Patch;
use super::seal::{Seal, sum, verify};
use super::{Fault, Faults, Protection, Strike, spoil};
use crate::call::{Call, Slot};
use crate::grid::Grid;
use crate::pool::Pool;
use crate::storage::Storage;
use crate::{Error, Result};

/// The faults that await one call, and its protections.
pub(crate) struct Watch {
    faults: Arc<Faults>,
    /// Each fault, with the tile that it strikes.
    strikes: Vec<(Fault, usize, Strike)>,
    /// The seals of the arrays that it reads, and of those that it writes.
    inputs: Vec<Arc<Seal>>,
    pub outputs: Vec<Arc<Seal>>,
}

impl Watch {
    pub fn new(call: &Call, faults: Arc<Faults>, inputs: Vec<Arc<Seal>>) -> Self {
        let tiles = call.tile_count();
        let aim = |fault| {
            let applies = fault != Fault::Worker || !call.function.is_kernel();
            let strike = applies.then(|| faults.chance(fault))??;
            let mut order = (0..tiles).cycle().skip(strike.pick(1, tiles)).take(tiles);
            Some((fault, order.find(|&tile| !call.is_blank(tile))?, strike))
        };
        let strikes = [Fault::Worker, Fault::Output, Fault::Stored].into_iter().filter_map(aim);
        let seal = |(storage, grid)| Seal::new(call.function.name(), storage, grid);
        let sealed = outputs(call).filter(|_| faults.has(Protection::Checksum));
        let (strikes, outputs) = (strikes.collect(), sealed.map(seal).map(Arc::new).collect());
        Self { faults, strikes, inputs, outputs }
    }

    /// Runs a tile with `compute`.
    ///
    /// # Safety
    /// All under its footprint must have ended, and no other worker may have it.
    pub unsafe fn run(
        &self,
        call: &Call,
        tile: usize,
        pool: &Arc<Pool>,
        compute: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let faults = &*self.faults;
        faults.check()?;
        let mut needs = Vec::new();
        call.footprint(tile, &mut needs)?;
        for (index, array) in call.inputs() {
            for &block in &needs[index].boxes {
                // SAFETY: the caller's promise.
                unsafe { verify(array, block, &self.inputs, pool, faults) }?;
            }
        }

        let patch = |(storage, grid): (_, &Grid)| Patch { storage, block: grid.tile(tile), pool };
        let patches = Vec::from_iter(outputs(call).map(patch));
        // SAFETY: the tile's cells are this worker's until it returns, here and below.
        let sums = || patches.iter().map(|p| unsafe { sum(p, faults) }).collect::<Result<Vec<_>>>();
        let strike = |fault| {
            let mut strikes = self.strikes.iter();
            strikes.find(|strike| (strike.0, strike.1) == (fault, tile)).map(|strike| strike.2)
        };
        let inject = |fault, strike: Strike| {
            let filled = Vec::from_iter(patches.iter().filter(|patch| !patch.block.is_empty()));
            let change = |bytes: &mut [u8]| match fault {
                Fault::Worker => spoil(bytes),
                _ => strike.flip(bytes),
            };
            // SAFETY: as above.
            unsafe { filled[strike.pick(2, filled.len())].damage(change) }
                .inspect(|()| faults.injected(fault))
        };
        let mut runs = 0;
        let mut compute = || {
            faults.spend(|costs| costs.tiles_repeated += u64::from(runs > 0));
            runs += 1;
            compute()
        };

        compute()?;
        if let Some(kill) = strike(Fault::Worker) {
            inject(Fault::Worker, kill)?;
            if faults.has(Protection::Retry) {
                faults.caught(Fault::Worker);
                compute()?;
            }
        }
        // The flip strikes one of the runs that there are sure to be.
        let sure_runs = 1 + usize::from(faults.has(Protection::Vote));
        let flip = |run| {
            let flip = strike(Fault::Output).filter(|flip| flip.pick(3, sure_runs) == run);
            flip.map_or(Ok(()), |flip| inject(Fault::Output, flip))
        };
        flip(0)?;
        if faults.has(Protection::Vote) {
            let first = sums()?;
            compute().and_then(|()| flip(1))?;
            let second = sums()?;
            if first != second {
                faults.caught(Fault::Output);
                compute()?;
                if ![first, second].contains(&sums()?) {
                    let (tile, function) = (call.describe(tile), call.function.name());
                    return Err(Error::Device(format!(
                        "no two of three runs of {tile} of `{function}` agree. The function is \
                         not deterministic, or this device is broken."
                    )));
                }
            }
        }
        if !self.outputs.is_empty() {
            for (seal, sum) in self.outputs.iter().zip(sums()?) {
                seal.publish(tile, sum);
            }
        }
        strike(Fault::Stored).map_or(Ok(()), |flip| inject(Fault::Stored, flip))
    }
}

fn outputs(call: &Call) -> impl Iterator<Item = (&Storage, &Grid)> {
    call.slots.iter().filter_map(|slot| match slot {
        Slot::Output(storage, grid) => Some((&**storage, &call.grids[*grid])),
        _ => None,
    })
}
