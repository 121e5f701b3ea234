//! The cells of stored arrays, for a device that moves them between processes.

use std::sync::Arc;

use super::{Queue, Stored, copy};
use crate::abi::{Block, Window};
use crate::parts::Parts;
use crate::pool::Pool;
use crate::storage::Storage;
use crate::{Array, Context, Result, Shape, Type};

/// Reads and writes boxes of one context's stored arrays, as bytes in row-major order.
#[derive(Clone)]
pub struct Cells(Arc<Pool>);

impl Queue<'_> {
    /// The cells of the context whose plan this is.
    pub fn cells(&self) -> Cells {
        Cells(self.pool.clone())
    }
}

impl Cells {
    /// The cells of the context to which an array belongs.
    pub fn of(array: &Array) -> Self {
        Self(array.engine.pool.clone())
    }

    /// An array that no call writes. Its device must fill each box before that is read.
    pub fn blank(context: &Context, element: Type, shape: Shape) -> Array {
        let parts = Parts::whole(Arc::new(Storage::blank(element, shape)));
        Array { engine: context.engine.clone(), parts }
    }

    /// Copies a box to `bytes`, unless the array has been freed.
    ///
    /// # Safety
    /// Nobody may write to the box meanwhile.
    pub unsafe fn read(&self, stored: &Stored, block: Block, bytes: &mut [u8]) -> Result<()> {
        let Some(storage) = stored.storage.upgrade() else { return Ok(()) };
        let to = packed(stored, block, bytes.as_mut_ptr(), bytes.len());
        let from = storage.window(&self.0)?;
        // SAFETY: `packed` checked that both hold the box, and the caller keeps writers away.
        unsafe { copy(from, &to, block, stored.shape.rank(), stored.element.size()) };
        Ok(())
    }

    /// Copies `bytes` to a box, unless the array has been freed, or was loaded whole.
    ///
    /// # Safety
    /// Nobody may read or write the box meanwhile.
    pub unsafe fn write(&self, stored: &Stored, block: Block, bytes: &[u8]) -> Result<()> {
        let storage = stored.storage.upgrade().filter(|storage| !storage.is_loaded());
        let Some(storage) = storage else { return Ok(()) };
        let from = packed(stored, block, bytes.as_ptr().cast_mut(), bytes.len());
        let to = storage.window(&self.0)?;
        // SAFETY: `packed` checked that both hold the box, and the caller keeps others away.
        unsafe { copy(&from, to, block, stored.shape.rank(), stored.element.size()) };
        Ok(())
    }
}

fn packed(stored: &Stored, block: Block, start: *mut u8, len: usize) -> Window {
    assert_eq!(stored.shape.block().overlap(&block), Some(block), "the box is outside its array");
    assert_eq!(len, block.len() * stored.element.size(), "the bytes are not those of the box");
    Window::packed(block, start)
}
