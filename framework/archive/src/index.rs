//! The list of entries, and where their chunks lie.
//!
//! Nothing is allocated on the strength of a number in the index. Each chunk that an entry's shape
//! implies needs a record of its own here, and room of its own in the file.

use std::collections::HashMap;

use thalweg_function::abi::{Block, MAX_RANK, Type};

use crate::chunk::{CHUNK_BYTES, STORED_BYTES};
use crate::envelope::{HEADER_BYTES, number};
use crate::error::require;
use crate::{Entry, Error, Kind, Result};

/// The most bytes in an index: enough for 8 TiB of values.
pub const MAX_BYTES: usize = 1 << 28;

/// The size of a chunk's record: its length and its checksum.
const RECORD_BYTES: usize = 8;

/// Where a stored chunk lies, and what its checksum must be.
pub struct Record {
    pub offset: u64,
    pub length: usize,
    pub checksum: u32,
}

/// Adds an entry's description to an index. The records of its chunks must follow.
pub fn push_entry(index: &mut Vec<u8>, entry: &Entry) {
    let Entry { name, kind, element, shape, block } = entry;
    index.push(name.len() as u8);
    index.extend(name.bytes());
    index.extend([*kind as u8, element.kind, element.bits, element.width, shape.len() as u8]);
    for (axis, &extent) in shape.iter().enumerate() {
        for value in [extent, block.start[axis], block.end[axis]] {
            index.extend((value as u64).to_le_bytes());
        }
    }
}

/// Adds a chunk's record to an index.
pub fn push_record(index: &mut Vec<u8>, length: usize, checksum: u32) {
    index.extend([length as u32, checksum].into_iter().flat_map(u32::to_le_bytes));
}

/// An index that has been read, and keeps every rule.
pub struct Index {
    pub entries: Vec<Entry>,
    /// For each name, its entry's position and the records of its chunks.
    by_name: HashMap<String, (usize, Vec<Record>)>,
}

impl Index {
    /// Reads the index of a file whose chunks stop at the offset `end`.
    pub fn parse(mut index: &[u8], end: u64) -> Result<Self> {
        let (mut entries, mut by_name, mut offset) = (Vec::new(), HashMap::new(), HEADER_BYTES);
        while !index.is_empty() {
            let at = entries.len();
            let entry = take_entry(&mut index)
                .ok_or_else(|| Error::Damaged(format!("entry {at} of its index is malformed")))?;
            entry.check().map_err(Error::Damaged)?;
            let records = take_records(&mut index, &entry, &mut offset)?;
            let is_new = by_name.insert(entry.name.clone(), (at, records)).is_none();
            require!(is_new, Damaged, "two entries are named {:?}", entry.name);
            entries.push(entry);
        }
        require!(offset == end, Damaged, "its chunks should end at byte {offset}, not at {end}");
        Ok(Self { entries, by_name })
    }

    /// The entry of this name, and the records of its chunks.
    pub fn find(&self, name: &str) -> Result<(&Entry, &[Record])> {
        let missing = || Error::Request(format!("it has no entry named {name:?}"));
        let (at, records) = self.by_name.get(name).ok_or_else(missing)?;
        Ok((&self.entries[*at], records))
    }
}

fn take_entry(index: &mut &[u8]) -> Option<Entry> {
    let length = usize::from(*index.split_off_first()?);
    let name = str::from_utf8(index.split_off(..length)?).ok()?.into();
    let [kind, numbers, bits, width, rank] = *index.split_off(..5)?.first_chunk()?;
    let kind = *[Kind::Scalar, Kind::Array, Kind::Text].get(usize::from(kind))?;
    let (mut shape, mut block) = (Vec::new(), Block::whole([1; MAX_RANK]));
    let mut take = || usize::try_from(number(index.split_off(..8)?)).ok();
    for axis in 0..usize::from(rank) {
        shape.push(take()?);
        *block.start.get_mut(axis)? = take()?;
        block.end[axis] = take()?;
    }
    Some(Entry { name, kind, element: Type { kind: numbers, bits, width }, shape, block })
}

fn take_records(index: &mut &[u8], entry: &Entry, offset: &mut u64) -> Result<Vec<Record>> {
    let (name, bytes) = (&entry.name, entry.bytes());
    let Some(table) = index.split_off(..bytes.div_ceil(CHUNK_BYTES) * RECORD_BYTES) else {
        let claim = format!("the entry {name:?} claims {bytes} bytes, more than its chunks hold");
        return Err(Error::Damaged(claim));
    };
    let parse = |record: &[u8]| {
        let (length, checksum) = (number(&record[..4]) as usize, number(&record[4..]) as u32);
        require!(STORED_BYTES.contains(&length), Damaged, "a chunk of {name:?} has {length} bytes");
        let record = Record { offset: *offset, length, checksum };
        *offset += length as u64;
        Ok(record)
    };
    table.chunks(RECORD_BYTES).map(parse).collect()
}
