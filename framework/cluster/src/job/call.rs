//! One call of a job.

use serde::{Deserialize, Serialize};
use thalweg::abi::{self, Block};
use thalweg::device::Grid;
use thalweg::{Element, Values};

use super::{View, wire};

/// A call of a tiled function. Each kind of argument is in the order of the parameters.
#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    /// The function's name.
    pub function: String,
    /// The scalars and lists.
    pub scalars: Vec<Scalars>,
    /// The arrays that it reads.
    pub inputs: Vec<Input>,
    /// The arrays that it writes. There is at least one.
    pub outputs: Vec<Output>,
    /// For each tile, the node that the function asks for. Empty if it declares no placement.
    pub places: Vec<u32>,
}

/// A scalar or a list.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scalars {
    /// The parameter's name.
    pub name: String,
    /// Its values.
    #[serde(with = "wire::values")]
    pub values: Values,
}

/// An input array, and what each tile reads of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    /// The parameter's name.
    pub name: String,
    /// The array.
    pub view: View,
    /// For each tile, where its boxes end in `bounds`.
    pub(super) ends: Vec<usize>,
    /// For each box, its start on each axis and then its end on each.
    pub(super) bounds: Vec<usize>,
}

/// An output array, and its tiles.
#[derive(Clone, Serialize, Deserialize)]
pub struct Output {
    /// The parameter's name.
    pub name: String,
    /// The stored array.
    pub array: usize,
    /// Its shape and tiles.
    #[serde(with = "wire::grid")]
    pub grid: Grid,
}

impl Call {
    /// The grid of the first output. The others have equally many tiles along each axis.
    pub fn grid(&self) -> &Grid {
        &self.outputs[0].grid
    }

    /// How many tiles it has.
    pub fn tile_count(&self) -> usize {
        self.grid().index.len()
    }

    /// Whether a tile has no cell in any output. Such a tile is never run.
    pub fn is_blank(&self, tile: usize) -> bool {
        self.outputs.iter().all(|output| output.grid.tile(tile).is_empty())
    }

    /// The input with this name.
    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.iter().find(|input| input.name == name)
    }

    /// The list with this name, if it holds values of this type.
    pub fn list<T: Element>(&self, name: &str) -> Option<&[T]> {
        let values = &self.scalars.iter().find(|scalars| scalars.name == name)?.values;
        (values.element() == T::TYPE).then(|| bytemuck::cast_slice(values.bytes()))
    }

    /// The scalar with this name, if it has this type.
    pub fn scalar<T: Element>(&self, name: &str) -> Option<T> {
        self.list(name).filter(|list| list.len() == 1).map(|list| list[0])
    }

    /// The stored arrays that it reads or writes, once each.
    pub fn arrays(&self) -> Vec<usize> {
        let read = self.inputs.iter().flat_map(|input| &input.view.parts).map(|part| part.array);
        let mut arrays = Vec::from_iter(read.chain(self.outputs.iter().map(|output| output.array)));
        arrays.sort_unstable();
        arrays.dedup();
        arrays
    }
}

impl Input {
    /// The boxes that a tile reads. They lie inside the array, and none is empty.
    pub fn footprint(&self, tile: usize) -> impl Iterator<Item = Block> {
        let start = if tile == 0 { 0 } else { self.ends[tile - 1] };
        self.boxes(&self.bounds[start..self.ends[tile]])
    }

    pub(super) fn boxes(&self, bounds: &[usize]) -> impl Iterator<Item = Block> {
        let rank = self.view.shape.rank();
        bounds.chunks_exact(2 * rank).map(move |bounds| Block {
            start: abi::pad(&bounds[..rank], 0),
            end: abi::pad(&bounds[rank..], 1),
        })
    }

    /// Adds the footprint of the next tile.
    pub(super) fn push(&mut self, boxes: &[Block]) {
        let rank = self.view.shape.rank();
        for block in boxes {
            self.bounds.extend(block.start[..rank].iter().chain(&block.end[..rank]));
        }
        self.ends.push(self.bounds.len());
    }
}
