//! What NumPy's formats cannot say of an entry.
//!
//! In an `.npz` it is kept, as JSON, in the comment of the entry's member. NumPy ignores that, and
//! `pack` restores from it the entry's name, its vectors and its place in a larger array.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use thalweg::Type;
use thalweg_archive::Entry;
use thalweg_function::abi::{Block, pad};

#[derive(Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    /// The numbers in one element.
    pub width: u8,
    /// The extents of the whole array.
    pub shape: Vec<usize>,
    /// The bounds of the box that is stored.
    start: Vec<usize>,
    end: Vec<usize>,
}

impl Label {
    pub fn of(entry: &Entry) -> Self {
        let Entry { name, element, shape, block, .. } = entry;
        let [start, end] = [block.start, block.end].map(|corner| corner[..shape.len()].to_vec());
        Self { name: name.clone(), width: element.width, shape: shape.clone(), start, end }
    }

    /// The entry for values of this type, whose own shape is `found`.
    pub fn entry(&self, element: Type, found: &[usize]) -> Result<Entry> {
        let block = Block { start: pad(&self.start, 0), end: pad(&self.end, 1) };
        ensure!(block.shape() == pad(found, 1), "its shape is not the one that its comment gives");
        Ok(Entry { block, ..Entry::new(&self.name, element, &self.shape) })
    }
}
