//! What a tile costs. It follows from the job alone, and never from the host's clock.

use std::sync::Arc;

use thalweg::abi::Block;

use crate::job::Call;

/// A pure function that says how many operations a tile takes.
pub type Price = Arc<dyn Fn(Priced<'_>) -> u64 + Send + Sync>;

/// A tile whose price is asked.
#[derive(Clone, Copy)]
pub struct Priced<'a> {
    /// Its call, with the function's name, the scalars and lists, and the arrays' shapes.
    pub call: &'a Call,
    /// Its number in the call's grid.
    pub number: usize,
}

impl Priced<'_> {
    /// Its box of the first output.
    pub fn tile(&self) -> Block {
        self.call.grid().tile(self.number)
    }

    /// The cells of its boxes in all outputs.
    pub fn cells_written(&self) -> u64 {
        cells(self.call.outputs.iter().map(|output| output.grid.tile(self.number)))
    }

    /// The cells of its footprint's boxes in all inputs.
    pub fn cells_read(&self) -> u64 {
        cells(self.call.inputs.iter().flat_map(|input| input.footprint(self.number)))
    }
}

fn cells(boxes: impl Iterator<Item = Block>) -> u64 {
    boxes.fold(0, |cells: u64, block| cells.saturating_add(block.len() as u64))
}
