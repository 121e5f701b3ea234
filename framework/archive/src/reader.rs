//! Reads an archive's entries, in any order.
//!
//! Opening checks all but the chunks. Each of those is checked when it is read, before zstd sees it.

use std::fs::{self, File};
use std::path::Path;

use rayon::prelude::*;
use thalweg_function::Element;
use thalweg_function::abi::Block;

use crate::chunk::{self, CODEC};
use crate::error::require;
use crate::index::{Index, Record};
use crate::runs::{cells_before, runs};
use crate::{Entry, Error, Kind, Result, Source, envelope};

/// An open archive.
pub struct Reader<S = File> {
    source: S,
    index: Index,
}

impl Reader {
    /// Opens a file, and reads its index.
    pub fn open(path: &Path) -> Result<Self> {
        let is_file = fs::metadata(path)?.is_file();
        require!(is_file, Request, "it is a folder, a pipe or a device. Give an archive's file.");
        Self::new(File::open(path)?)
    }
}

impl<S: Source> Reader<S> {
    /// Reads the index of an archive.
    pub fn new(source: S) -> Result<Self> {
        let (index, offset) = envelope::open(&source)?;
        Ok(Self { source, index: Index::parse(&index, offset)? })
    }

    /// The entries, in the order in which they were written.
    pub fn entries(&self) -> &[Entry] {
        &self.index.entries
    }

    /// The entry of this name.
    pub fn entry(&self, name: &str) -> Result<&Entry> {
        Ok(self.index.find(name)?.0)
    }

    /// The bytes that an entry's values take in the file.
    pub fn stored_bytes(&self, name: &str) -> Result<usize> {
        Ok(self.index.find(name)?.1.iter().map(|record| record.length).sum())
    }

    /// The value of a scalar, which must have the type `T`.
    pub fn scalar<T: Element>(&self, name: &str) -> Result<T> {
        let (entry, wanted) = (self.entry(name)?, T::TYPE);
        let is_right = (entry.kind, entry.element) == (Kind::Scalar, wanted);
        require!(is_right, Request, "its entry {name:?} is {entry}, not {wanted}");
        Ok(bytemuck::pod_read_unaligned(&self.bytes(name)?))
    }

    /// The value of a text.
    pub fn text(&self, name: &str) -> Result<String> {
        let entry = self.entry(name)?;
        require!(entry.kind == Kind::Text, Request, "its entry {name:?} is {entry}, not text");
        String::from_utf8(self.bytes(name)?)
            .map_err(|_| Error::Damaged(format!("the text {name:?} is not UTF-8")))
    }

    /// All the stored values of an entry, in new memory.
    pub fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        let (bytes, mut values) = (self.entry(name)?.bytes(), Vec::new());
        let fits = values.try_reserve_exact(bytes).is_ok();
        require!(fits, Request, "there is no memory for the {bytes} bytes of {name:?}");
        values.resize(bytes, 0);
        self.read(name, &mut values)?;
        Ok(values)
    }

    /// Fills `into` with all the stored values of an entry, in row-major order.
    pub fn read(&self, name: &str, into: &mut [u8]) -> Result<()> {
        self.read_box(name, self.entry(name)?.block, into)
    }

    /// Fills `into` with a box of an array, all of which the entry must hold.
    pub fn read_box(&self, name: &str, block: Block, into: &mut [u8]) -> Result<()> {
        let entry = self.entry(name)?;
        let holds = block.is_empty() || entry.block.overlap(&block) == Some(block);
        let wanted = block.describe(entry.shape.len());
        require!(holds, Request, "its entry {name:?} is {entry}, which lacks cells of {wanted}");
        self.read_overlap(name, block, into).map(drop)
    }

    /// Given the memory of a box, fills those of its cells that the entry holds, and leaves the
    /// rest. Returns the box that was filled, if any. Only the chunks that hold it are read.
    ///
    /// This is how a rank gathers its share of an array from the parts that others wrote.
    pub fn read_overlap(&self, name: &str, block: Block, into: &mut [u8]) -> Result<Option<Block>> {
        let (entry, records) = self.index.find(name)?;
        entry.check_buffer(block, into)?;
        let Some(common) = entry.block.overlap(&block) else { return Ok(None) };
        let size = entry.element.size();

        // Each chunk that has cells to give gets the stretch of `into` where they belong.
        let (mut jobs, mut rest, mut first) = (Vec::new(), into, 0);
        for chunk in 0..records.len() {
            let cells = chunk::cells(entry, chunk);
            let end = cells_before(block, entry.block.cell(cells.end));
            let stretch = rest.split_off_mut(..(end - first) * size).expect("the size was checked");
            if runs(entry.block, cells, block).next().is_some() {
                jobs.push((chunk, first, stretch));
            }
            first = end;
        }
        jobs.into_par_iter().try_for_each_init(Vec::new, |stored, (chunk, first, stretch)| {
            self.decode(entry, chunk, &records[chunk], stored, |values| {
                for run in runs(entry.block, chunk::cells(entry, chunk), block) {
                    let from = &values[run.in_chunk * size..][..run.cells * size];
                    stretch[(run.in_other - first) * size..][..from.len()].copy_from_slice(from);
                }
            })
        })?;
        Ok(Some(common))
    }

    /// Checks every chunk and every text, and keeps no value. With [`new`](Self::new), this has
    /// checked each byte of the file.
    pub fn verify(&self) -> Result<()> {
        for entry in self.entries() {
            let records = self.index.find(&entry.name)?.1;
            records
                .par_iter()
                .enumerate()
                .try_for_each_init(Vec::new, |stored, (at, record)| {
                    self.decode(entry, at, record, stored, |_| {})
                })?;
            if entry.kind == Kind::Text {
                self.text(&entry.name)?;
            }
        }
        Ok(())
    }

    /// Fetches a chunk into `stored`, checks it, and lends its values.
    fn decode(
        &self,
        entry: &Entry,
        chunk: usize,
        record: &Record,
        stored: &mut Vec<u8>,
        take: impl FnOnce(&[u8]),
    ) -> Result<()> {
        let Record { offset, length, checksum } = *record;
        let damaged = |how| {
            Error::Damaged(format!("chunk {chunk} of {:?}, at byte {offset}, {how}", entry.name))
        };
        stored.resize(length, 0);
        self.source.fill(offset, stored)?;
        if crc32fast::hash(stored) != checksum {
            return Err(damaged("fails its checksum"));
        }
        let bytes = chunk::cells(entry, chunk).len() * entry.element.size();
        CODEC
            .with_borrow_mut(|codec| codec.decode(entry.element, stored, bytes).map(take))
            .ok_or_else(|| damaged("does not decompress to its size"))
    }
}
