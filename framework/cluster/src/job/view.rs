//! An array as a patchwork of stored arrays, as slicing and joining leave it.

use serde::{Deserialize, Serialize};
use thalweg::abi::Block;
use thalweg::{Shape, Type};

use super::wire;

/// An array that is an input or a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct View {
    /// The type of each cell.
    #[serde(with = "wire::element")]
    pub element: Type,
    /// The extent of each axis.
    #[serde(with = "wire::shape")]
    pub shape: Shape,
    /// The parts that cover it without overlap. None is empty.
    pub parts: Vec<Part>,
}

/// A box of a view that lies in one stored array.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    /// The box, in the view's coordinates.
    #[serde(with = "wire::Bounds")]
    pub block: Block,
    /// The stored array.
    pub array: usize,
    /// The same box, in the stored array's coordinates.
    #[serde(with = "wire::Bounds")]
    pub source: Block,
}

impl View {
    /// The stored arrays that hold cells of a box, each with those cells in its own coordinates.
    pub fn under(&self, block: Block) -> impl Iterator<Item = (usize, Block)> {
        self.parts.iter().filter_map(move |part| {
            let cells = part.block.overlap(&block)?;
            Some((part.array, cells.moved(part.block.start, part.source.start)))
        })
    }
}
