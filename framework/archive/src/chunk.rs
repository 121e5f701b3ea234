//! Compresses and restores one chunk of an entry's values.
//!
//! A stored chunk is its two [lags](crate::filter), and then a zstd frame for each plane. Chunks
//! know nothing of each other, so any thread can work on any of them.

use std::cell::RefCell;
use std::io::{self, Cursor};
use std::num::Wrapping;
use std::ops::{Range, RangeInclusive};

use bytemuck::{cast_slice, cast_slice_mut};
use thalweg_function::abi::Type;
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::CParameter;

use crate::Entry;
use crate::envelope::number;
use crate::filter::{self, Word};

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

/// What a thread needs in order to work on chunks. The buffers are of `u64` to align them.
pub struct Codec {
    compressor: Compressor<'static>,
    decompressor: Decompressor<'static>,
    values: Vec<u64>,
    planes: Vec<u64>,
}

thread_local! {
    /// Making a codec costs about as much as using it, so each thread keeps one.
    pub static CODEC: RefCell<Codec> = RefCell::new(Codec::new());
}

impl Codec {
    fn new() -> Self {
        let mut compressor = Compressor::new(1).expect("zstd has a level 1");
        // In a plane, short matches are mostly chance. They cost time, and save nothing.
        for parameter in [CParameter::MinMatch(7), CParameter::HashLog(10)] {
            compressor.set_parameter(parameter).expect("it is within zstd's bounds");
        }
        let [values, planes] = [(); 2].map(|()| vec![0; CHUNK_BYTES / 8]);
        Self { compressor, decompressor: Decompressor::default(), values, planes }
    }

    /// Room for the values of the next chunk to encode.
    pub fn values(&mut self, bytes: usize) -> &mut [u8] {
        &mut cast_slice_mut(&mut self.values)[..bytes]
    }

    /// Replaces `stored` with the stored form of the first `bytes` of [`values`](Self::values).
    pub fn encode(&mut self, entry: &Entry, bytes: usize, stored: &mut Vec<u8>) -> io::Result<()> {
        fn apply<W: Word>(values: &mut [u8], strides: &[usize], planes: &mut [u8]) -> filter::Lags {
            filter::apply::<W>(cast_slice_mut(values), strides, cast_slice_mut(planes))
        }
        let apply = match entry.element.bits {
            8 => apply::<Wrapping<u8>>,
            16 => apply::<Wrapping<u16>>,
            32 => apply::<Wrapping<u32>>,
            _ => apply::<Wrapping<u64>>,
        };
        let values = &mut cast_slice_mut(&mut self.values)[..bytes];
        let planes = &mut cast_slice_mut(&mut self.planes)[..bytes];
        let lags = apply(values, &strides(entry), planes);

        stored.clear();
        stored.extend(lags.into_iter().flat_map(|lag| (lag as u32).to_le_bytes()));
        for plane in planes.chunks(bytes / entry.element.lane().size()) {
            stored.reserve(zstd::zstd_safe::compress_bound(plane.len()));
            let mut end = Cursor::new(&mut *stored);
            end.set_position(end.get_ref().len() as u64);
            self.compressor.compress_to_buffer(plane, &mut end)?;
        }
        Ok(())
    }

    /// The `bytes` bytes of values in a stored chunk, or `None` if it does not hold just so many.
    pub fn decode(&mut self, element: Type, stored: &[u8], bytes: usize) -> Option<&[u8]> {
        let (lags, frames) = stored.split_at_checked(LAGS_BYTES)?;
        let lags = [&lags[..4], &lags[4..]].map(|lag| number(lag) as usize);
        let planes: &mut [u8] = &mut cast_slice_mut(&mut self.planes)[..bytes];
        if self.decompressor.decompress_to_buffer(frames, planes).ok()? != bytes {
            return None;
        }
        let values: &mut [u8] = &mut cast_slice_mut(&mut self.values)[..bytes];
        match element.bits {
            8 => filter::undo::<Wrapping<u8>, 1>(planes, lags, cast_slice_mut(values)),
            16 => filter::undo::<Wrapping<u16>, 2>(planes, lags, cast_slice_mut(values)),
            32 => filter::undo::<Wrapping<u32>, 4>(planes, lags, cast_slice_mut(values)),
            _ => filter::undo::<Wrapping<u64>, 8>(planes, lags, cast_slice_mut(values)),
        }
        Some(&cast_slice(&self.values)[..bytes])
    }
}

/// The numbers from a cell to its neighbour, along each axis of an entry's box.
fn strides(entry: &Entry) -> Vec<usize> {
    let shape = entry.block.shape();
    let axes = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1);
    let width = usize::from(entry.element.width);
    axes.map(|axis| width * shape[axis + 1..].iter().product::<usize>()).collect()
}
