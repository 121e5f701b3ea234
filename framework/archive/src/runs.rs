//! Which of a chunk's cells lie in another box, and where.
//!
//! Every box is laid out in row-major order, so two boxes hold their common cells in the same
//! order. A stretch of one box therefore falls within one stretch of the other, and no two chunks
//! ever need the same stretch. That is why threads can share an array by splitting its slice.

use std::ops::Range;

use thalweg_function::abi::{Block, MAX_RANK};

/// Cells that are neighbours in memory, in both boxes.
pub struct Run {
    /// The position of the first in the chunk.
    pub in_chunk: usize,
    /// The position of the first in the other box.
    pub in_other: usize,
    /// How many there are.
    pub cells: usize,
}

/// The runs that the positions `chunk` of the box `stored` share with `other`, in order.
pub fn runs(stored: Block, chunk: Range<usize>, other: Block) -> impl Iterator<Item = Run> {
    let common = stored.overlap(&other).unwrap_or(Block::EMPTY);
    // A run crosses the end of a row only if both boxes have the same rows.
    let cut = (0..MAX_RANK).rfind(|&axis| {
        (stored.start[axis], stored.end[axis]) != (other.start[axis], other.end[axis])
    });
    let longest: usize = common.shape()[cut.unwrap_or(0)..].iter().product();
    let [mut next, end] = [chunk.start, chunk.end].map(|at| cells_before(common, stored.cell(at)));
    std::iter::from_fn(move || {
        (next < end).then(|| {
            let (first, cells) = (common.cell(next), (longest - next % longest).min(end - next));
            next += cells;
            let in_chunk = stored.position(first) - chunk.start;
            Run { in_chunk, in_other: other.position(first), cells }
        })
    })
}

/// How many of a box's cells come before a cell in row-major order. The cell may lie outside it.
pub fn cells_before(block: Block, cell: [usize; MAX_RANK]) -> usize {
    let (mut count, mut is_inside) = (0, true);
    for (axis, extent) in block.shape().into_iter().enumerate() {
        let steps = cell[axis].saturating_sub(block.start[axis]).min(extent);
        count = count * extent + if is_inside { steps } else { 0 };
        is_inside &= (block.start[axis]..block.end[axis]).contains(&cell[axis]);
    }
    count
}
