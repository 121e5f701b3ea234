//! A pending call, as a device sees it that plans for itself.

use std::sync::{Arc, Weak};

use crate::abi::Block;
use crate::call::{Call, Need, Slot};
use crate::grid::Grid;
use crate::parts::Parts;
use crate::storage::Storage;
use crate::{Array, Function, Result, Shape, Type, Values};

/// One call of the plan in a [`Queue`](super::Queue).
pub struct Planned {
    call: Arc<Call>,
    needs: Vec<Need>,
}

/// What a call has for one parameter.
pub enum Operand<'a> {
    /// A scalar or a list.
    Values(&'a Values),
    /// An input's shape, and the patches that cover it.
    Input(Shape, Vec<Patch>),
    /// An output, and its tiles.
    Output(Stored, &'a Grid),
}

/// The cells of one loaded array, or of one output of a call. It does not keep them alive.
#[derive(Clone)]
pub struct Stored {
    /// A number that no other stored array of this process has.
    pub id: u64,
    /// The type of each cell.
    pub element: Type,
    /// The extent of each axis.
    pub shape: Shape,
    pub(super) storage: Weak<Storage>,
}

/// A box of an array that lies in one stored array. Slicing and joining make arrays of several.
pub struct Patch {
    /// The box, in the array's coordinates.
    pub block: Block,
    /// Where it lies.
    pub stored: Stored,
    /// The same box, in the coordinates of `stored`.
    pub source: Block,
}

impl Planned {
    pub(super) fn new(call: Arc<Call>) -> Self {
        Self { call, needs: Vec::new() }
    }

    /// The function that is called.
    pub fn function(&self) -> &Function {
        &self.call.function
    }

    /// One operand for each parameter.
    pub fn operands(&self) -> impl Iterator<Item = Operand<'_>> {
        self.call.slots.iter().map(|slot| match slot {
            Slot::Values(values) => Operand::Values(values),
            Slot::Input(parts) => Operand::Input(parts.shape, Patch::list(parts)),
            Slot::Output(storage, grid) => {
                Operand::Output(Stored::new(storage), &self.call.grids[*grid])
            }
        })
    }

    /// How many tiles it has.
    pub fn tile_count(&self) -> usize {
        self.call.tile_count()
    }

    /// Whether a tile has no cell in any output. Such a tile is never run.
    pub fn is_blank(&self, tile: usize) -> bool {
        self.call.is_blank(tile)
    }

    /// For each parameter, the boxes that a tile reads of it.
    pub fn footprint(&mut self, tile: usize) -> Result<impl Iterator<Item = &[Block]>> {
        self.call.footprint(tile, &mut self.needs)?;
        Ok(self.needs.iter().map(|need| &need.boxes[..]))
    }

    /// The node on which the function asks for a tile to run, if it declares a placement.
    pub fn place(&self, tile: usize, nodes: usize) -> Result<Option<usize>> {
        self.call.place(tile, nodes)
    }
}

impl Stored {
    fn new(storage: &Arc<Storage>) -> Self {
        let Storage { id, element, shape, .. } = **storage;
        Self { id, element, shape, storage: Arc::downgrade(storage) }
    }

    /// How many outputs of pending calls, and patches of their inputs or of arrays, refer to it.
    pub fn owners(&self) -> usize {
        self.storage.strong_count()
    }
}

impl Patch {
    /// The patches that cover an array.
    pub fn of(array: &Array) -> Vec<Self> {
        Self::list(&array.parts)
    }

    fn list(parts: &Parts) -> Vec<Self> {
        let patches = parts.list.iter().map(|part| Self {
            block: part.block,
            stored: Stored::new(&part.storage),
            source: part.locate(&part.block),
        });
        patches.collect()
    }
}
