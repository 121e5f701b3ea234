//! Writes an archive from start to end, without ever seeking.
//!
//! Chunks are compressed a batch at a time. While the pool works on one batch, the calling thread
//! writes the one before. So memory stays bounded, and the bytes do not depend on the threads.

use std::collections::HashSet;
use std::io::{self, Write};
use std::mem;

use rayon::prelude::*;
use thalweg_function::Element;
use thalweg_function::abi::{Block, MAX_RANK, Type};

use crate::chunk::{self, CHUNK_BYTES, CODEC};
use crate::error::require;
use crate::runs::runs;
use crate::{Entry, Error, Kind, Result, envelope, index};

/// The chunks in a batch, for each thread. With fewer, threads wait at its end. With more, the
/// slots no longer fit in the cache.
const CHUNKS_PER_THREAD: usize = 4;

/// Writes entries, one after another. The archive is whole only after [`finish`](Self::finish).
pub struct Writer<W> {
    out: W,
    index: Vec<u8>,
    names: HashSet<String>,
    /// Whether an entry was left half written.
    is_broken: bool,
}

/// A stored chunk that waits to be written.
#[derive(Clone, Default)]
struct Slot {
    stored: Vec<u8>,
    checksum: u32,
}

impl<W: Write> Writer<W> {
    /// Starts an archive.
    pub fn new(mut out: W) -> Result<Self> {
        out.write_all(&envelope::header())?;
        Ok(Self { out, index: Vec::new(), names: HashSet::new(), is_broken: false })
    }

    /// Adds one value.
    pub fn scalar<T: Element>(&mut self, name: &str, value: T) -> Result<()> {
        self.array(name, T::TYPE, &[], bytemuck::bytes_of(&value))
    }

    /// Adds a text of at most 1 MiB.
    pub fn text(&mut self, name: &str, text: &str) -> Result<()> {
        let entry = Entry { kind: Kind::Text, ..Entry::new(name, u8::TYPE, &[text.len()]) };
        self.entry(&entry, entry.block, text.as_bytes())
    }

    /// Adds a whole array, given in row-major order. With no axis in its shape, it is a scalar.
    pub fn array(
        &mut self,
        name: &str,
        element: Type,
        shape: &[usize],
        values: &[u8],
    ) -> Result<()> {
        let entry = Entry::new(name, element, shape);
        self.entry(&entry, entry.block, values)
    }

    /// Adds any entry, such as a box of a larger array.
    ///
    /// `values` are the cells of the box `held`, in row-major order. That is the entry's own box,
    /// or a larger one, as when a rank stores its share of an array without its ghost cells.
    pub fn entry(&mut self, entry: &Entry, held: Block, values: &[u8]) -> Result<()> {
        entry.check().map_err(Error::Request)?;
        entry.check_buffer(held, values)?;
        let Entry { name, block, .. } = entry;
        let covers = block.is_empty() || block.overlap(&held) == Some(*block);
        require!(covers, Request, "{} lacks cells of {name:?}: {entry}", held.describe(MAX_RANK));
        self.check_unbroken()?;
        require!(self.names.insert(name.clone()), Request, "two entries are named {name:?}");

        self.is_broken = true;
        index::push_entry(&mut self.index, entry);
        self.stream(entry, held, values)?;
        let fits = self.index.len() <= index::MAX_BYTES;
        require!(fits, Request, "its index would pass 256 MiB. Split it into several archives.");
        self.is_broken = false;
        Ok(())
    }

    /// Ends the archive with its index, and gives back what it was written to.
    pub fn finish(mut self) -> Result<W> {
        self.check_unbroken()?;
        self.out.write_all(&self.index)?;
        self.out.write_all(&envelope::trailer(&self.index))?;
        self.out.flush()?;
        Ok(self.out)
    }

    fn check_unbroken(&self) -> Result<()> {
        require!(!self.is_broken, Request, "an earlier write failed. Start the archive again.");
        Ok(())
    }

    fn stream(&mut self, entry: &Entry, held: Block, values: &[u8]) -> io::Result<()> {
        let chunks = entry.bytes().div_ceil(CHUNK_BYTES);
        let batch = CHUNKS_PER_THREAD * rayon::current_num_threads();
        let (mut filling, mut full) = (Vec::new(), Vec::new());
        for first in (0..chunks).step_by(batch) {
            filling.resize(batch.min(chunks - first), Slot::default());
            let mut filled = Ok(());
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    let slots = filling.par_iter_mut().enumerate().with_max_len(1);
                    filled = slots.try_for_each(|(at, s)| s.fill(entry, first + at, held, values));
                });
                self.write(&full)
            })?;
            filled?;
            mem::swap(&mut filling, &mut full);
        }
        self.write(&full)
    }

    fn write(&mut self, slots: &[Slot]) -> io::Result<()> {
        slots.iter().try_for_each(|Slot { stored, checksum }| {
            index::push_record(&mut self.index, stored.len(), *checksum);
            self.out.write_all(stored)
        })
    }
}

impl Slot {
    fn fill(&mut self, entry: &Entry, chunk: usize, held: Block, values: &[u8]) -> io::Result<()> {
        let (cells, size) = (chunk::cells(entry, chunk), entry.element.size());
        let bytes = cells.len() * size;
        CODEC.with_borrow_mut(|codec| {
            let gathered = codec.values(bytes);
            for run in runs(entry.block, cells, held) {
                let from = &values[run.in_other * size..][..run.cells * size];
                gathered[run.in_chunk * size..][..from.len()].copy_from_slice(from);
            }
            codec.encode(entry, bytes, &mut self.stored)
        })?;
        self.checksum = crc32fast::hash(&self.stored);
        Ok(())
    }
}
