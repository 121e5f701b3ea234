//! Compresses and restores one chunk of an entry's values.
//!
//! The values become [differences](crate::delta), those are [packed](crate::pack), and zstd then
//! removes what repeats. Chunks know nothing of each other, so any thread can work on any of them.

use std::cell::RefCell;
use std::io::{self, Cursor};
use std::num::Wrapping;
use std::ops::{Range, RangeInclusive};

use bytemuck::{cast_slice, cast_slice_mut};
use thalweg_function::abi::Type;
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::compress_bound;

use crate::envelope::number;
use crate::pack::{self, LANES, Row};
use crate::word::Word;
use crate::{Entry, delta};

/// The bytes of values in each chunk of an entry but its last. A chunk's work stays in the cache.
pub const CHUNK_BYTES: usize = 1 << 18;

/// The sizes that a stored chunk may have: from the lags and the least frame, to more than zstd
/// makes of noise.
pub const STORED_BYTES: RangeInclusive<usize> = LAGS_BYTES + 9..=2 * CHUNK_BYTES;

const LAGS_BYTES: usize = 8;

/// The positions, in an entry's box, of the cells of one chunk.
pub fn cells(entry: &Entry, chunk: usize) -> Range<usize> {
    let step = CHUNK_BYTES / entry.element.size();
    chunk * step..entry.block.len().min((chunk + 1) * step)
}

/// The most bytes that zstd is given for one chunk: its rows, and two bytes for each group.
const PACKED_BYTES: usize = CHUNK_BYTES + 2 * CHUNK_BYTES / LANES;

/// zstd's level for the rows. Below 0 it looks for repeats, but spends no time on a Huffman code.
const ROWS_LEVEL: i32 = -1;
/// zstd's level for the fields, which are few and much alike.
const FIELDS_LEVEL: i32 = 1;

/// What a thread needs in order to work on chunks. The buffers are of `u64` to align them.
pub struct Codec {
    compressor: Compressor<'static>,
    decompressor: Decompressor<'static>,
    values: Vec<u64>,
    packed: Vec<u64>,
    fields: Vec<u8>,
}

thread_local! {
    /// Making a codec costs more than using it, so each thread keeps one.
    pub static CODEC: RefCell<Codec> = RefCell::new(Codec {
        compressor: Compressor::default(),
        decompressor: Decompressor::default(),
        values: vec![0; CHUNK_BYTES / 8],
        packed: vec![0; PACKED_BYTES / 8],
        fields: Vec::new(),
    });
}

/// Calls a method that is generic over a [`Word`], with the word for an element's numbers.
macro_rules! for_word {
    ($element:expr, $codec:ident.$method:ident $arguments:tt) => {
        match $element.bits {
            8 => $codec.$method::<Wrapping<u8>> $arguments,
            16 => $codec.$method::<Wrapping<u16>> $arguments,
            32 => $codec.$method::<Wrapping<u32>> $arguments,
            _ => $codec.$method::<Wrapping<u64>> $arguments,
        }
    };
}

impl Codec {
    /// Room for the values of the next chunk to encode.
    pub fn values(&mut self, bytes: usize) -> &mut [u8] {
        &mut cast_slice_mut(&mut self.values)[..bytes]
    }

    /// Replaces `stored` with the stored form of the first `bytes` of [`values`](Self::values).
    pub fn encode(&mut self, entry: &Entry, bytes: usize, stored: &mut Vec<u8>) -> io::Result<()> {
        let (lags, row_bytes) = for_word!(entry.element, self.shrink(bytes, &strides(entry)));
        stored.clear();
        stored.extend(lags.into_iter().flat_map(|lag| (lag as u32).to_le_bytes()));
        let rows = &cast_slice(&self.packed)[..row_bytes];
        stored.reserve(compress_bound(rows.len()) + compress_bound(self.fields.len()));
        for (level, part) in [(ROWS_LEVEL, rows), (FIELDS_LEVEL, &self.fields)] {
            let mut end = Cursor::new(&mut *stored);
            end.set_position(end.get_ref().len() as u64);
            self.compressor.set_compression_level(level)?;
            self.compressor.compress_to_buffer(part, &mut end)?;
        }
        Ok(())
    }

    /// The `bytes` bytes of values in a stored chunk, or `None` if it does not hold just so many.
    pub fn decode(&mut self, element: Type, stored: &[u8], bytes: usize) -> Option<&[u8]> {
        let (lags, frames) = stored.split_at_checked(LAGS_BYTES)?;
        let lags = [&lags[..4], &lags[4..]].map(|lag| number(lag) as usize);
        let packed: &mut [u8] = cast_slice_mut(&mut self.packed);
        let length = self.decompressor.decompress_to_buffer(frames, packed).ok()?;
        for_word!(element, self.restore(length, lags, bytes))?;
        Some(self.values(bytes))
    }

    /// Fills `packed` and `fields` from `values`. Returns the lags, and the bytes in the rows.
    fn shrink<W: Word>(&mut self, bytes: usize, strides: &[usize]) -> (delta::Lags, usize) {
        let (count, packed) = (bytes / size_of::<W>(), cast_slice_mut(&mut self.packed));
        let words = &mut cast_slice_mut(&mut self.values)[..count.next_multiple_of(LANES)];
        let lags = delta::apply::<W>(&mut words[..count], strides, packed);
        words[count..].fill(W::zeroed());
        self.fields.resize(2 * words.len() / LANES, 0);
        let rows = pack::pack(words.as_chunks().0, packed.as_chunks_mut().0, &mut self.fields);
        (lags, rows * size_of::<Row<W>>())
    }

    /// Fills `values` from the first `length` bytes of `packed`: the rows, and then the fields.
    fn restore<W: Word>(&mut self, length: usize, lags: delta::Lags, bytes: usize) -> Option<()> {
        let count = bytes / size_of::<W>();
        let words = &mut cast_slice_mut(&mut self.values)[..count.next_multiple_of(LANES)];
        let row_bytes = length.checked_sub(2 * words.len() / LANES)?;
        let fields = &cast_slice(&self.packed)[row_bytes..length];
        pack::count_rows::<W>(fields).filter(|rows| rows * size_of::<Row<W>>() == row_bytes)?;
        pack::unpack::<W>(cast_slice(&self.packed), fields, words.as_chunks_mut().0);
        delta::undo(&mut words[..count], lags);
        Some(())
    }
}

/// The numbers from a cell to its neighbour, along each axis of an entry's box.
fn strides(entry: &Entry) -> Vec<usize> {
    let shape = entry.block.shape();
    let axes = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1);
    let width = usize::from(entry.element.width);
    axes.map(|axis| width * shape[axis + 1..].iter().product::<usize>()).collect()
}
