//! Reading and changing a box of an output, wherever it lies.

use std::sync::Arc;

use crate::abi::{Block, Window};
use crate::pool::Pool;
use crate::storage::Storage;
use crate::{Result, memory};

/// A CRC-32. It changes with any one bit, and misses other damage once in 2³² times.
pub fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// The cells of one tile in one output. A kernel's tile is all of its output.
pub(super) struct Patch<'a> {
    pub storage: &'a Storage,
    pub block: Block,
    pub pool: &'a Arc<Pool>,
}

impl Patch<'_> {
    /// A copy of the cells, in row-major order.
    ///
    /// # Safety
    /// Nobody may write to them meanwhile.
    pub unsafe fn fetch(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.block.len() * self.storage.element.size()];
        match &self.storage.home {
            _ if bytes.is_empty() => {}
            Some(mover) => {
                mover.accelerator.download(self.storage.resident(mover, self.pool)?, &mut bytes)?
            }
            // SAFETY: the caller's promise, and `bytes` has the size of the box.
            None => unsafe { self.copy(self.storage.window(self.pool)?, &self.packed(&mut bytes)) },
        }
        Ok(bytes)
    }

    /// Lets a fault change the cells.
    ///
    /// # Safety
    /// Nobody else may read or write them meanwhile.
    pub unsafe fn damage(&self, change: impl FnOnce(&mut [u8])) -> Result<()> {
        // SAFETY: the caller's promise.
        let mut bytes = unsafe { self.fetch() }?;
        change(&mut bytes);
        match &self.storage.home {
            Some(mover) => {
                mover.accelerator.upload(&bytes, self.storage.resident(mover, self.pool)?)?
            }
            // SAFETY: the caller's promise, and `bytes` has the size of the box.
            None => unsafe { self.copy(&self.packed(&mut bytes), self.storage.window(self.pool)?) },
        }
        Ok(())
    }

    fn packed(&self, bytes: &mut [u8]) -> Window {
        Window::packed(self.block, bytes.as_mut_ptr())
    }

    /// # Safety
    /// As for [`memory::copy`].
    unsafe fn copy(&self, from: &Window, to: &Window) {
        let (rank, size) = (self.storage.shape.rank(), self.storage.element.size());
        // SAFETY: the caller's promise.
        unsafe { memory::copy(from, to, self.block, rank, size) }
    }
}
