//! Pens: private memory between guard pages, in which a tile's arrays are laid out to be checked.
//!
//! ```text
//! | guard | slack, row 0, padding, row 1, padding, row 2 | guard |       against the end
//! | guard | row 0, padding, row 1, padding, row 2, slack | guard |       against the start
//! | guard | slack, row 0 | guard | slack, row 1 | guard | ...            fenced, against the end
//! ```
//!
//! Touching a guard faults at once. Touching the padding or the slack shows afterwards.

use std::ops::Range;

use memmap2::{MmapOptions, MmapRaw};
use rustix::mm::{MprotectFlags, mprotect};
use thalweg::abi::{Block, MAX_RANK, Window};
use thalweg::{Error, Result};

/// The guard at each end, in bytes.
const GUARD: usize = 1 << 20;

/// The padding after each row, in elements. It is odd, so rows are not aligned alike.
const PADDING: usize = 17;

/// The most rows that get guard pages of their own.
const MAX_FENCED_ROWS: usize = 4096;

/// Which guard the cells lie against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Start,
    End,
}

#[derive(Default)]
pub(super) struct Pen {
    map: Option<MmapRaw>,
    /// The offsets of the pages that are not guards.
    open: Vec<Range<usize>>,
    writable: bool,
}

impl Pen {
    /// Makes room for boxes of an array with `rank` axes and elements of `size` bytes.
    pub fn lay(
        &mut self,
        blocks: &[Block],
        rank: usize,
        size: usize,
        side: Side,
        fenced: bool,
    ) -> Result<Vec<Window>> {
        let page = rustix::param::page_size();
        let rows = |block: &Block| {
            if block.is_empty() { 0 } else { block.len() / block.shape()[rank - 1] }
        };
        let fenced = fenced && blocks.iter().map(rows).sum::<usize>() <= MAX_FENCED_ROWS;
        let (mut places, mut open, mut next, mut used) = (Vec::new(), Vec::new(), GUARD, GUARD);
        for block in blocks {
            let row = block.shape()[rank - 1] * size;
            let cage = row.next_multiple_of(page);
            let pitch = if fenced { cage + page } else { row + PADDING * size };
            let slack = if fenced && side == Side::End { cage - row } else { 0 };
            places.push((next + slack, pitch / size));
            for _ in 0..rows(block) {
                open.extend(fenced.then_some(next..next + cage));
                (used, next) = (next + row, next + pitch);
            }
        }
        let end = used.next_multiple_of(page);
        let shift = if !fenced && side == Side::End { end - used } else { 0 };
        open.extend((!fenced && end > GUARD).then_some(GUARD..end));
        let base = self.open(open, next + page + GUARD)?;

        let window = |(&block, (offset, pitch)): (&Block, (usize, usize))| {
            let mut strides = [1; MAX_RANK];
            for axis in (0..rank - 1).rev() {
                strides[axis] = if axis + 2 == rank {
                    pitch
                } else {
                    strides[axis + 1] * block.shape()[axis + 1]
                };
            }
            Window { block, data: base.wrapping_add(offset + shift), strides }
        };
        Ok(blocks.iter().zip(places).map(window).collect())
    }

    /// Makes exactly these pages writable, in a map of at least `len` bytes.
    fn open(&mut self, pages: Vec<Range<usize>>, len: usize) -> Result<*mut u8> {
        if self.map.as_ref().is_none_or(|map| map.len() < len) {
            *self = Self::default();
            let map =
                MmapOptions::new().len(len).map_anon().map_err(|_| Error::OutOfMemory(len))?;
            (self.map, self.open) = (Some(map.into()), Vec::from_iter(Some(0..len)));
        }
        if self.open != pages {
            self.protect(MprotectFlags::empty())?;
            self.open = pages;
        }
        if !self.writable {
            self.protect(MprotectFlags::READ | MprotectFlags::WRITE)?;
        }
        Ok(self.addresses().start as *mut u8)
    }

    /// Sets what may be done to the pages that are not guards.
    pub fn protect(&mut self, flags: MprotectFlags) -> Result<()> {
        self.writable = flags.contains(MprotectFlags::WRITE);
        for pages in self.pages() {
            // SAFETY: the pages lie in this pen's own map, and `self` is not otherwise borrowed.
            unsafe { mprotect(pages.start as *mut _, pages.len(), flags) }
                .map_err(|_| Error::OutOfMemory(pages.len()))?;
        }
        Ok(())
    }

    /// All addresses, with the guards.
    pub fn addresses(&self) -> Range<usize> {
        self.map
            .as_ref()
            .map_or(0..0, |map| map.as_ptr() as usize..map.as_ptr() as usize + map.len())
    }

    /// The addresses that are not guards.
    pub fn pages(&self) -> impl Iterator<Item = Range<usize>> {
        let base = self.addresses().start;
        self.open.iter().map(move |pages| base + pages.start..base + pages.end)
    }

    /// Writes `word` over everything but the guards.
    pub fn flood(&mut self, word: u64) {
        assert!(self.writable || self.open.is_empty());
        for pages in self.pages() {
            // SAFETY: the pages are this pen's own and writable, and no tile is running.
            unsafe { std::slice::from_raw_parts_mut(pages.start as *mut u64, pages.len() / 8) }
                .fill(word);
        }
    }

    /// The first address outside the rising `cells` that no longer holds the flood of `word`.
    pub fn first_spoiled(
        &self,
        word: u64,
        cells: impl Iterator<Item = Range<usize>>,
    ) -> Option<usize> {
        let (flood, mut cells) = (word.to_ne_bytes(), cells.peekable());
        // SAFETY: it is called only on this pen's readable pages, and no tile is running.
        let is_spoiled =
            |&address: &usize| unsafe { *(address as *const u8) } != flood[address % 8];
        self.pages().find_map(|Range { mut start, end }| {
            while let Some(row) = cells.next_if(|row| row.start < end) {
                if let Some(address) = (start..row.start).find(is_spoiled) {
                    return Some(address);
                }
                start = row.end;
            }
            (start..end).find(is_spoiled)
        })
    }
}

/// The addresses of each row of a window.
pub(super) fn rows(
    window: &Window,
    rank: usize,
    size: usize,
) -> impl Iterator<Item = Range<usize>> {
    let bytes = window.block.shape()[rank - 1] * size;
    window
        .block
        .row_starts(rank)
        .map(move |cell| window.address(cell, size) as usize)
        .map(move |at| at..at + bytes)
}
