//! The two ends of a file: a header that gives the version, and a trailer that finds the index.
//!
//! Each is sealed with a checksum of its own, so no number is used before it has been checked.

use crate::error::require;
use crate::{Error, Result, Source};

/// The version of the format that is written.
pub const VERSION: u32 = 1;

/// The size of the header: the magic, the version and a checksum.
pub const HEADER_BYTES: u64 = 16;
/// The size of the trailer: the index's length and checksum, a checksum of those, and the magic.
const TRAILER_BYTES: u64 = 24;

/// The first and last bytes. The first of them is not ASCII, so no text starts this way.
const MAGIC: &[u8; 8] = b"\x89THALWEG";

/// The bytes that start a file.
pub fn header() -> Vec<u8> {
    seal([&MAGIC[..], &VERSION.to_le_bytes()].concat())
}

/// The bytes that follow this index.
pub fn trailer(index: &[u8]) -> Vec<u8> {
    let (length, checksum) = (index.len() as u64, crc32fast::hash(index));
    [&seal([&length.to_le_bytes()[..], &checksum.to_le_bytes()].concat())[..], MAGIC].concat()
}

/// Checks both ends of a file, and returns its index with the offset at which that starts.
pub fn open(source: &impl Source) -> Result<(Vec<u8>, u64)> {
    let size = source.size()?;
    let header = fetch(source, 0, size.min(HEADER_BYTES))?;
    if !header.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) {
        return Err(Error::Foreign);
    }
    let room = size.checked_sub(HEADER_BYTES + TRAILER_BYTES).ok_or(Error::Truncated)?;
    require!(is_sealed(&header), Damaged, "its header fails its checksum");
    let version = number(&header[8..12]) as u32;
    if version != VERSION {
        return Err(Error::Version(version));
    }

    let trailer = fetch(source, size - TRAILER_BYTES, TRAILER_BYTES)?;
    let trailer = trailer.strip_suffix(MAGIC).ok_or(Error::Truncated)?;
    require!(is_sealed(trailer), Damaged, "its trailer fails its checksum");
    let (length, checksum) = (number(&trailer[..8]), number(&trailer[8..12]) as u32);
    let most = room.min(crate::index::MAX_BYTES as u64);
    require!(length <= most, Damaged, "its index claims {length} bytes, but {most} is the most");

    let offset = size - TRAILER_BYTES - length;
    let index = fetch(source, offset, length)?;
    require!(crc32fast::hash(&index) == checksum, Damaged, "its index fails its checksum");
    Ok((index, offset))
}

/// The value of up to 8 little-endian bytes.
pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}

fn fetch(source: &impl Source, offset: u64, length: u64) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    source.fill(offset, &mut bytes)?;
    Ok(bytes)
}

fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn is_sealed(bytes: &[u8]) -> bool {
    let (body, checksum) = bytes.split_at(bytes.len() - 4);
    crc32fast::hash(body).to_le_bytes() == checksum
}
