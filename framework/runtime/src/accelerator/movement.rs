//! Moving arrays to and from an accelerator, and counting the cost.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Accelerator, Buffer, Rows};
use crate::Result;
use crate::abi::Window;
use crate::parts::Parts;
use crate::pool::Pool;

/// What has crossed between a context's host and its accelerator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transfers {
    /// The arrays that went to the accelerator.
    pub uploads: u64,
    /// The arrays that came back.
    pub downloads: u64,
    /// The size of all of those.
    pub bytes: u64,
    /// The time that they took, without the wait for kernels.
    pub time: Duration,
}

/// A context's accelerator. All transfers pass through here.
pub(crate) struct Mover {
    pub accelerator: Arc<dyn Accelerator>,
    pub transfers: Mutex<Transfers>,
}

impl Mover {
    pub fn upload(&self, from: &[u8], to: &Buffer) -> Result<()> {
        self.count(from.len(), |all| &mut all.uploads, || self.accelerator.upload(from, to))
    }

    pub fn download(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        self.count(to.len(), |all| &mut all.downloads, || self.accelerator.download(from, to))
    }

    fn count(
        &self,
        bytes: usize,
        direction: fn(&mut Transfers) -> &mut u64,
        transfer: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.accelerator.finish()?;
        let started = Instant::now();
        transfer()?;
        let mut transfers = self.transfers.lock();
        *direction(&mut transfers) += 1;
        transfers.bytes += bytes as u64;
        transfers.time += started.elapsed();
        Ok(())
    }

    /// A kernel needs each array in one piece. This puts a slice or a join together, on the
    /// accelerator, so that parts which are there already do not come back.
    pub fn gather(&self, array: &Parts, pool: &Arc<Pool>) -> Result<Buffer> {
        let whole = self.accelerator.allocate(array.element, array.shape)?;
        let (size, last) = (array.element.size(), array.shape.rank() - 1);
        let rows = |buffer, shape: crate::Shape, cell| {
            let window = Window::packed(shape.block(), std::ptr::null_mut());
            Rows { buffer, offset: window.address(cell, size).addr(), pitch: shape[last] * size }
        };
        for part in array.list.iter().filter(|part| !part.block.is_empty()) {
            let (stored, shape) = (part.storage.resident(self, pool)?, part.block.shape());
            // One request takes all rows along the last axis but one.
            let (mut planes, mut count) = (part.block, 1);
            if let Some(axis) = last.checked_sub(1) {
                (planes.end[axis], count) = (planes.start[axis] + 1, shape[axis]);
            }
            for start in planes.row_starts(last + 1) {
                let origin = part.locate(&crate::abi::Block { start, end: start }).start;
                let (from, to) =
                    (rows(stored, part.storage.shape, origin), rows(&whole, array.shape, start));
                self.accelerator.copy(from, to, count, shape[last] * size)?;
            }
        }
        Ok(whole)
    }
}
