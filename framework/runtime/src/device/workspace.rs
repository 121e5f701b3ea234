//! What a worker keeps from one tile to the next, so that running a tile allocates little.

use std::alloc::{Layout, handle_alloc_error};

use super::{Services, View};
use crate::abi;
use crate::call::Need;
use crate::memory::Memory;
use crate::pool::Loan;

/// One worker's buffers.
#[derive(Default)]
pub struct Workspace {
    pub(super) needs: Vec<Need>,
    pub(super) views: Vec<View>,
    pub(super) arguments: Vec<abi::Argument>,
    /// Copies of the footprint's boxes that cross a seam of a joined array.
    pub(super) gathered: Vec<Loan>,
    pub(super) scratch: ScratchSpace,
}

// SAFETY: the pointers in `views` and `arguments` are written anew before each use.
unsafe impl Send for Workspace {}

/// A tile's first request gets the first buffer, its second the second, and so on.
#[derive(Default)]
pub(super) struct ScratchSpace {
    buffers: Vec<Memory>,
    lent: usize,
}

impl ScratchSpace {
    pub fn rewind(&mut self) {
        self.lent = 0;
    }
}

impl Services for ScratchSpace {
    fn scratch(&mut self, bytes: usize) -> *mut u8 {
        // A tile has no way to go on without its scratch space, so this ends as a failed `Vec` does.
        let refused =
            |_| handle_alloc_error(Layout::array::<u8>(bytes).unwrap_or(Layout::new::<u8>()));
        let fresh = || Memory::zeroed(bytes).unwrap_or_else(refused);
        match self.buffers.get_mut(self.lent) {
            Some(buffer) if buffer.len() >= bytes => {}
            Some(buffer) => *buffer = fresh(),
            None => self.buffers.push(fresh()),
        }
        self.lent += 1;
        self.buffers[self.lent - 1].start()
    }
}
