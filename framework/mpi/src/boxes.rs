//! Joins boxes, so that they are copied in long runs, and cuts them, so that no buffer is large.

use thalweg::abi::{Block, MAX_RANK};

/// The most bytes that are sent, read or written in one piece.
pub(crate) const PARCEL_BYTES: usize = 1 << 20;

/// Joins neighbours in a list wherever they make a box. The tiles of a grid become rows of tiles,
/// and those become bands.
pub(crate) fn join(boxes: impl IntoIterator<Item = Block>) -> Vec<Block> {
    let mut joined = Vec::<Block>::new();
    for mut block in boxes {
        while let Some(before) = joined.pop_if(|before| adjoins(before, &block)) {
            block.start = before.start;
        }
        joined.push(block);
    }
    joined
}

fn adjoins(a: &Block, b: &Block) -> bool {
    let mut differing = (0..MAX_RANK).filter(|&i| (a.start[i], a.end[i]) != (b.start[i], b.end[i]));
    matches!((differing.next(), differing.next()), (Some(i), None) if a.end[i] == b.start[i])
}

/// Cuts a box of elements of `size` bytes into *slabs* of at most [`PARCEL_BYTES`].
pub(crate) fn slabs(block: Block, size: usize) -> Vec<Block> {
    let shape = block.shape();
    let axis = shape.iter().position(|&extent| extent > 1);
    let Some(axis) = axis.filter(|_| block.len() * size > PARCEL_BYTES) else { return vec![block] };
    let step = (PARCEL_BYTES / (block.len() / shape[axis] * size)).max(1);
    let slab = |start: usize| {
        let mut slab = block;
        (slab.start[axis], slab.end[axis]) = (start, block.end[axis].min(start + step));
        slabs(slab, size)
    };
    (block.start[axis]..block.end[axis]).step_by(step).flat_map(slab).collect()
}
