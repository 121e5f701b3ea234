//! Arrays as they lie on the ranks: loading each rank's share, visiting it, and gathering them all.

use thalweg::abi::Block;
use thalweg::device::{Cells, Patch, Stored};
use thalweg::{Array, Context, Data, Result, Shape, Type};

use crate::Mpi;
use crate::boxes::{join, slabs};
use crate::device::State;

/// Gives the values of any box of an array.
pub(crate) type Source = Box<dyn Fn(Block) -> Result<Data> + Send>;

impl Mpi {
    /// An array of which no rank holds more than it needs. When the first call reads it, each rank
    /// asks `source` for the boxes of its own share, about a megabyte at a time.
    pub fn load(
        &self,
        context: &Context,
        element: Type,
        shape: Shape,
        source: impl Fn(Block) -> Result<Data> + Send + 'static,
    ) -> Result<Array> {
        let array = Cells::blank(context, element, shape);
        let Patch { stored, .. } = Patch::of(&array).remove(0);
        self.with_state(|state| Ok(state.sources.insert(stored.id, (stored, Box::new(source)))))?;
        Ok(array)
    }

    /// Waits for an array, and passes the boxes of this rank's share to `visitor`, about a megabyte
    /// at a time. Each cell goes to one rank. If that fails on any rank, this fails on all.
    pub fn visit(
        &self,
        array: &Array,
        mut visitor: impl FnMut(Block, &[u8]) -> Result<()>,
    ) -> Result<()> {
        array.wait()?;
        self.ranks.agree(self.visit_own(array, &mut visitor))
    }

    /// As [`visit`](Self::visit), for an array that is ready. It waits for no other rank.
    pub(crate) fn visit_own(
        &self,
        array: &Array,
        visitor: &mut dyn FnMut(Block, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (cells, own, ranks) = (Cells::of(array), self.ranks.own(), self.ranks.count());
        self.with_state(|state| {
            for Patch { block, stored, source } in Patch::of(array) {
                let slabs: Vec<_> = match state.share(&stored, source, own) {
                    Some(boxes) => slabs_of(&stored, boxes).collect(),
                    // No call has read it, so it is on no rank yet. They take turns.
                    None => slabs_of(&stored, vec![source]).skip(own).step_by(ranks).collect(),
                };
                for slab in slabs {
                    let bytes = state.fetch(&cells, &stored, slab)?;
                    visitor(slab.moved(source.start, block.start), &bytes)?;
                }
            }
            Ok(())
        })
    }

    /// Loads this rank's share of each array that has just been laid out.
    pub(crate) fn load_shares(&self, state: &mut State, cells: &Cells) -> Result<()> {
        state.sources.retain(|_, (stored, _)| stored.owners() > 0);
        let laid = state.sources.extract_if(|id, _| state.positions.contains_key(id));
        let laid = Vec::from_iter(laid.map(|(_, source)| source));
        let load = |(stored, source): &(Stored, Source)| {
            let share = state.share(stored, stored.shape.block(), self.ranks.own());
            slabs_of(stored, share.unwrap_or_default()).try_for_each(|slab| {
                // SAFETY: no tile is running.
                unsafe { cells.write(stored, slab, source(slab)?.bytes()) }
            })
        };
        // Which ranks fail may differ, but not whether there is anything to load.
        if laid.is_empty() { Ok(()) } else { self.ranks.agree(laid.iter().try_for_each(load)) }
    }

    /// Brings all of an array to every rank. In each round, every rank hands out one slab.
    pub(crate) fn gather_shares(&self, state: &State, array: &Array) -> Result<()> {
        let (cells, own, mut outcome) = (Cells::of(array), self.ranks.own(), Ok(()));
        for Patch { stored, source, .. } in Patch::of(array) {
            // SAFETY: no tile is running.
            let write = |slab, bytes: &[u8]| unsafe { cells.write(&stored, slab, bytes) };
            if state.sources.contains_key(&stored.id) {
                let load = |slab| write(slab, &state.fetch(&cells, &stored, slab)?);
                outcome = outcome.and_then(|()| slabs_of(&stored, vec![source]).try_for_each(load));
                continue;
            }
            let share = |rank| state.share(&stored, source, rank).unwrap_or_default();
            let shares =
                (0..self.ranks.count()).map(|rank| slabs_of(&stored, share(rank)).collect());
            let shares: Vec<Vec<Block>> = shares.collect();
            for round in 0..shares.iter().map(Vec::len).max().unwrap_or(0) {
                let fetched =
                    shares[own].get(round).map(|&slab| state.fetch(&cells, &stored, slab));
                let bytes = fetched.unwrap_or(Ok(Vec::new()));
                let all = self.ranks.all_gather_bytes(bytes.as_deref().unwrap_or_default());
                outcome = outcome.and(bytes.map(drop));
                for (rank, bytes) in all.iter().enumerate() {
                    if rank != own && !bytes.is_empty() {
                        outcome = outcome.and(write(shares[rank][round], bytes));
                    }
                }
            }
        }
        self.ranks.agree(outcome)
    }
}

impl State {
    /// The cells of a box that are at home on a rank, unless the array is on no rank yet.
    fn share(&self, stored: &Stored, block: Block, rank: usize) -> Option<Vec<Block>> {
        let &(position, _) = self.positions.get(&stored.id).filter(|_| !block.is_empty())?;
        let pieces = self.world.residency.pieces(position, block);
        Some(join(pieces.filter(|&(_, home)| home == rank).map(|(piece, _)| piece.cells)))
    }

    /// The values of a box that this rank holds, or that has yet to be loaded.
    fn fetch(&self, cells: &Cells, stored: &Stored, block: Block) -> Result<Vec<u8>> {
        if let Some((_, source)) = self.sources.get(&stored.id) {
            return Ok(source(block)?.bytes().to_vec());
        }
        let mut bytes = vec![0; block.len() * stored.element.size()];
        // SAFETY: whoever borrows the state holds the lock under which tiles run.
        unsafe { cells.read(stored, block, &mut bytes)? };
        Ok(bytes)
    }
}

fn slabs_of(stored: &Stored, boxes: Vec<Block>) -> impl Iterator<Item = Block> + use<> {
    let size = stored.element.size();
    boxes.into_iter().filter(|block| !block.is_empty()).flat_map(move |block| slabs(block, size))
}
