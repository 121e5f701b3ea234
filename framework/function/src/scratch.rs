//! Working space that a tile borrows from its host.

use std::ffi::c_void;
use std::marker::PhantomData;

use crate::Element;
use crate::abi::Lend;

/// Private working space for one tile. Ask for it with a parameter `scratch: Scratch`.
///
/// Unlike a `Vec`, it is not allocated and zeroed again for each tile.
#[derive(Clone, Copy)]
pub struct Scratch<'a> {
    host: *mut c_void,
    lend: Lend,
    tile: PhantomData<&'a ()>,
}

impl<'a> Scratch<'a> {
    /// # Safety
    /// For all of `'a`, `lend(host, _)` must keep the promises of [`Lend`].
    pub(crate) unsafe fn new(host: *mut c_void, lend: Lend) -> Self {
        Self { host, lend, tile: PhantomData }
    }

    /// Borrows `len` more values, aligned to a cache line, until the tile ends.
    ///
    /// They hold whatever an earlier tile left there, so set each one before you read it. Nothing
    /// is given back before the tile ends, so call this outside your loops.
    #[track_caller]
    pub fn take<T: Element>(&self, len: usize) -> &'a mut [T] {
        let bytes = std::alloc::Layout::array::<T>(len).expect("too much scratch space").size();
        if bytes == 0 {
            return &mut [];
        }
        // SAFETY: by `new`, the bytes are aligned, initialized and lent to nobody else for `'a`.
        // Any bytes are a valid `Element`.
        unsafe { std::slice::from_raw_parts_mut((self.lend)(self.host, bytes).cast(), len) }
    }
}
