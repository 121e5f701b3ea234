//! The processes that share a run, as checkpoints see them.

use crate::abi::{self, Block};
use crate::{Array, Context, Data, Error, Result, Shape, Type};

/// Gives the values of any box of a saved array, in row-major order.
pub type Fill = Box<dyn Fn(Block, &mut [u8]) -> Result<()> + Send>;

/// Processes that make the same calls, and each hold some boxes of every array.
///
/// Each writes its own boxes to a file of its own, in a folder that all can read. Any number of
/// processes can resume from those.
pub trait Team: Send + Sync {
    /// This process's position among them.
    fn rank(&self) -> usize;

    /// Waits for each process to give a number, and returns them all in the order of the ranks.
    fn gather(&self, value: u64) -> Vec<u64>;

    /// Lends each box that this process holds of a ready array, in row-major order. Over the whole
    /// team, each cell is lent once. It does not wait for other processes.
    fn lend(&self, array: &Array, take: &mut dyn FnMut(Block, &[u8]) -> Result<()>) -> Result<()>;

    /// Loads an array of a checkpoint, now or when it is first read. It does not wait for other
    /// processes.
    fn load(&self, context: &Context, element: Type, shape: Shape, fill: Fill) -> Result<Array>;
}

impl dyn Team {
    /// Returns this process's outcome if all have succeeded, and otherwise an error on each.
    pub(super) fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        let code = match &outcome {
            Ok(_) => 0,
            Err(Error::Insane(_)) => 1,
            Err(_) => 2,
        };
        // All must end with the same kind of error, or some would roll back and others not.
        match self.gather(code).into_iter().enumerate().max_by_key(|&(_, code)| code) {
            Some((rank, 1)) if code < 1 => Err(Error::Insane(format!("on rank {rank}"))),
            Some((rank, 2)) if code < 2 => {
                Err(Error::Device(format!("rank {rank} has failed at a checkpoint")))
            }
            _ => outcome,
        }
    }

    /// Runs a job on the first process only, and tells all how it went.
    pub(super) fn lead(&self, job: impl FnOnce() -> Result<()>) -> Result<()> {
        self.agree(if self.rank() == 0 { job() } else { Ok(()) })
    }
}

/// One process that holds everything.
pub struct Alone;

impl Team for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn gather(&self, value: u64) -> Vec<u64> {
        vec![value]
    }

    fn lend(&self, array: &Array, take: &mut dyn FnMut(Block, &[u8]) -> Result<()>) -> Result<()> {
        let (all, bytes) = (array.shape().block(), array.shape().bytes(array.element()));
        let Some(storage) = array.parts.only_storage() else {
            return take(all, array.clone().save()?.bytes());
        };
        array.wait()?;
        let start = storage.window(&array.engine.pool)?.data;
        // SAFETY: ready cells never change, and those that an array refers to are never lent to a
        // caller's memory, so they lie without gaps.
        take(all, unsafe { abi::slice(start, bytes) })
    }

    fn load(&self, context: &Context, element: Type, shape: Shape, fill: Fill) -> Result<Array> {
        let mut data = Data::zeros(element, shape)?;
        fill(shape.block(), data.bytes_mut())?;
        Ok(context.share(data))
    }
}
