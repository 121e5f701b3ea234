//! The chains of 27 beads that fill a cube, counted by their H-H contacts.

use thalweg_function::prelude::*;

use super::total;
use super::tree::{Tree, cut, openings};

/// More parts would be more even, but each sends 29 counts to be added.
const PARTS: usize = 4096;

/// The first two cells of each start, and how many starts are like it.
const STARTS: [(usize, usize, u64); 3] = [(0, 1, 24), (4, 1, 24), (4, 13, 6)];

/// The cell that a move leads to, unless it leaves the cube.
fn step(cell: usize, way: usize) -> Option<usize> {
    let (stride, is_forth) = (3_usize.pow(way as u32 / 2), way % 2 == 1);
    let place = cell / stride % 3;
    if is_forth { (place < 2).then(|| cell + stride) } else { (place > 0).then(|| cell - stride) }
}

/// A sequence to fold. Each `u32` is a set, with a bit for each bead or cell.
struct Protein {
    h_beads: u32,
    neighbours: [u32; 27],
}

/// The first beads of a chain.
#[derive(Clone, Copy, Default)]
struct Fold {
    length: u32,
    head: usize,
    filled: u32,
    h_cells: u32,
    contacts: u32,
}

impl Protein {
    fn new(h_beads: u32) -> Self {
        let of = |cell| (0..6).flat_map(|way| step(cell, way)).fold(0, |set, next| set | 1 << next);
        Self { h_beads, neighbours: std::array::from_fn(of) }
    }

    /// Puts the next bead in a cell. It makes no contact with the bead that it is bonded to.
    fn grow(&self, mut fold: Fold, cell: usize) -> Fold {
        if self.h_beads >> fold.length & 1 == 1 {
            let unbonded = self.neighbours[cell] & !(1 << fold.head);
            fold.contacts += (unbonded & fold.h_cells).count_ones();
            fold.h_cells |= 1 << cell;
        }
        Fold { length: fold.length + 1, head: cell, filled: fold.filled | 1 << cell, ..fold }
    }

    /// Adds `weight` to the count for each way to finish a chain.
    fn finish(&self, fold: Fold, weight: u64, counts: &mut [u64]) {
        if fold.length == 27 {
            counts[fold.contacts as usize] += weight;
        }
        let mut free = self.neighbours[fold.head] & !fold.filled;
        while free != 0 {
            self.finish(self.grow(fold, free.trailing_zeros() as usize), weight, counts);
            free &= free - 1;
        }
    }
}

impl Tree for Protein {
    type Node = Fold;

    fn base(&self, depth: usize) -> usize {
        if depth == 0 { STARTS.len() } else { 6 }
    }

    fn depth(&self) -> usize {
        10
    }

    fn child(&self, fold: Fold, depth: usize, digit: usize) -> Option<Fold> {
        if depth == 0 {
            let (first, second, _) = STARTS[digit];
            return Some(self.grow(self.grow(fold, first), second));
        }
        let cell = step(fold.head, digit)?;
        (fold.filled >> cell & 1 == 0).then(|| self.grow(fold, cell))
    }
}

/// Counts the chains. The tree is the same for every sequence, so the cuts need no data.
#[graph]
#[shape(sequence = [27], result = [29])]
pub fn folds(graph: &Graph, sequence: Array<u8, 1>) -> Result<Array<u64, 1>> {
    let bounds = cut(&Protein::new(0), PARTS);
    total::call(graph, &folds_between::call(graph, &sequence, &bounds)?)
}

/// Counts the chains whose openings lie between each two bounds.
#[function]
#[shape(sequence = [27], counts = [bounds.len() - 1, 29])]
#[tile(counts = [1, ..])]
#[grain(counts = [1, ..])]
#[place(tile.start[0] % nodes)]
pub fn folds_between(sequence: In<u8, 1>, bounds: &[usize], mut counts: Out<u64, 2>) -> Status {
    let beads = sequence.slice(0..27);
    ensure!(beads.iter().all(|&bead| bead <= 1), "each bead must be 0 for P, or 1 for H");
    let protein = Protein::new(beads.iter().rfold(0, |set, &bead| set << 1 | u32::from(bead)));
    let per_start = protein.numbers() / STARTS.len();
    for ([part, _], row) in counts.rows_mut() {
        row.fill(0);
        openings(&protein, bounds[part]..bounds[part + 1], |number, fold| {
            protein.finish(fold, STARTS[number / per_start].2, row);
        });
    }
    Ok(())
}
