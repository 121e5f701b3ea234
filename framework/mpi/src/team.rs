//! The ranks as a team that takes checkpoints, each of its own share.

use thalweg::abi::Block;
use thalweg::recovery::{Fill, Team};
use thalweg::{Array, Context, Data, Result, Shape, Type};

use crate::Mpi;

impl Team for Mpi {
    fn rank(&self) -> usize {
        self.ranks.own()
    }

    fn gather(&self, value: u64) -> Vec<u64> {
        self.ranks.all_gather(&value)
    }

    fn lend(&self, array: &Array, take: &mut dyn FnMut(Block, &[u8]) -> Result<()>) -> Result<()> {
        self.visit_own(array, take)
    }

    fn load(&self, context: &Context, element: Type, shape: Shape, fill: Fill) -> Result<Array> {
        Mpi::load(self, context, element, shape, move |block| {
            let mut data = Data::zeros(element, &block.shape()[..shape.rank()])?;
            fill(block, data.bytes_mut()).map(|()| data)
        })
    }
}
