//! What lies on which node.
//!
//! Each tile of a stored array has one *home*: the node that writes it, or where it was loaded.
//! Other nodes may hold *copies* of boxes inside it. Arrays are written once, so no copy ever goes
//! stale. The copies on one node never overlap, so no cell reaches a node twice.

use foldhash::HashMap;
use thalweg::abi::{Block, MAX_RANK};
use thalweg::device::Grid;

use crate::Result;
use crate::budget::Budget;
use crate::job::Call;

/// A box inside one tile of a stored array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    /// The stored array.
    pub array: usize,
    /// The tile.
    pub tile: usize,
    /// The box, in the stored array's coordinates.
    pub cells: Block,
}

/// Where the stored arrays of a job lie.
pub struct Residency {
    pub(super) arrays: Vec<Entry>,
    /// For each node, the bytes that it holds.
    pub(super) held: Vec<u64>,
    /// How many slots for messages all phases so far have made.
    pub(super) carriers: u64,
}

#[derive(Default)]
pub(super) struct Entry {
    /// It is `None` until the array is placed, and again once it is freed.
    pub resident: Option<Box<Resident>>,
    /// How many calls of this stage have yet to read or write it.
    pub users: usize,
    pub is_released: bool,
}

pub(super) struct Resident {
    pub grid: Grid,
    pub homes: Vec<u32>,
    /// For each tile and node, the boxes that are there or on their way, each with its carrier.
    pub copies: HashMap<(usize, usize), Vec<(Block, u64)>>,
    /// For each node, the bytes of this array that it holds.
    pub bytes: HashMap<usize, u64>,
}

impl Residency {
    pub(super) fn new(nodes: usize) -> Self {
        Self { arrays: Vec::new(), held: vec![0; nodes], carriers: 0 }
    }

    pub(super) fn insert(&mut self, array: usize, grid: Grid, homes: Vec<u32>) {
        let (copies, bytes) = Default::default();
        self.arrays[array].resident = Some(Box::new(Resident { grid, homes, copies, bytes }));
    }

    /// Makes room to note the homes of a call's outputs.
    pub(super) fn expect(&mut self, call: &Call) {
        for output in &call.outputs {
            self.insert(output.array, output.grid.clone(), vec![0; call.tile_count()]);
        }
    }

    /// Frees the released arrays whose last user is this call.
    pub(super) fn end(&mut self, call: &Call) {
        for array in call.arrays() {
            self.arrays[array].users -= 1;
            self.sweep(array);
        }
    }

    /// Frees an array if nothing can read it any more.
    pub(super) fn sweep(&mut self, array: usize) {
        let Entry { resident, users, is_released } = &mut self.arrays[array];
        if let Some(resident) = resident.take_if(|_| *users == 0 && *is_released) {
            resident.bytes.iter().for_each(|(&node, bytes)| self.held[node] -= bytes);
        }
    }

    pub(super) fn get(&self, array: usize) -> &Resident {
        self.arrays[array].resident.as_ref().expect("an array stays until its last reader ends")
    }

    pub(super) fn get_mut(&mut self, array: usize) -> Option<&mut Resident> {
        self.arrays[array].resident.as_deref_mut()
    }

    /// The pieces that make up a box of a stored array, each with its home.
    pub fn pieces(&self, array: usize, cells: Block) -> impl Iterator<Item = (Piece, usize)> {
        let Resident { grid, homes, .. } = self.get(array);
        grid.tiles_under(&cells).cells().filter_map(move |at| {
            let tile = grid.index.position(at);
            let cells = grid.tile(tile).overlap(&cells)?;
            Some((Piece { array, tile, cells }, homes[tile] as usize))
        })
    }

    /// The whole tiles whose home is this node.
    pub(super) fn at_home(&self, node: usize) -> impl Iterator<Item = Piece> {
        let arrays = self.arrays.iter().enumerate();
        let resident = arrays.filter_map(|(array, entry)| Some((array, entry.resident.as_ref()?)));
        resident.flat_map(move |(array, resident)| {
            let tiles =
                resident.homes.iter().enumerate().filter(move |(_, home)| **home as usize == node);
            tiles.map(move |(tile, _)| Piece { array, tile, cells: resident.grid.tile(tile) })
        })
    }

    /// How many tiles lie under a box of a stored array.
    pub(crate) fn count_under(&self, array: usize, cells: Block) -> usize {
        self.get(array).grid.tiles_under(&cells).len()
    }

    /// The copies on a node that lie in the same tile as a piece, each with its carrier.
    pub(super) fn copies(&self, piece: &Piece, node: usize) -> &[(Block, u64)] {
        self.get(piece.array).copies.get(&(piece.tile, node)).map_or(&[], |copies| copies)
    }

    /// Puts in `boxes` those of a piece that are neither on a node nor on their way there.
    pub(crate) fn lacking(
        &self,
        piece: &Piece,
        node: usize,
        boxes: &mut Vec<Block>,
        budget: &mut Budget,
    ) -> Result<()> {
        boxes.clear();
        if self.get(piece.array).homes[piece.tile] as usize == node {
            return Ok(());
        }
        boxes.push(piece.cells);
        for (copy, _) in self.copies(piece, node) {
            budget.spend(1 + boxes.len())?;
            for position in (0..boxes.len()).rev() {
                if let Some(common) = boxes[position].overlap(copy) {
                    subtract(boxes.swap_remove(position), common, boxes);
                }
            }
        }
        Ok(())
    }
}

/// Adds boxes that cover all of `whole` but a `hole` inside it.
fn subtract(mut whole: Block, hole: Block, boxes: &mut Vec<Block>) {
    for axis in 0..MAX_RANK {
        let (mut before, mut after) = (whole, whole);
        (before.end[axis], after.start[axis]) = (hole.start[axis], hole.end[axis]);
        (whole.start[axis], whole.end[axis]) = (hole.start[axis], hole.end[axis]);
        boxes.extend([before, after].into_iter().filter(|rest| !rest.is_empty()));
    }
}
