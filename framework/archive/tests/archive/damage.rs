//! Damage is always found and named, and a false size costs no memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::Index;
use thalweg_archive::{Error, Reader, Result, Writer};
use thalweg_function::Element;

use crate::seeded;
use crate::version_1::FILE;

/// Notes the largest request of each thread.
struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

// SAFETY: every request goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

fn check(file: &[u8]) -> Result<()> {
    Reader::new(file)?.verify()
}

fn sealed(bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()
}

/// A file with true checksums round this index, which claims to have `length` bytes.
fn assemble(chunks: &[u8], index: &[u8], length: u64) -> Vec<u8> {
    let trailer = [&length.to_le_bytes()[..], &crc32fast::hash(index).to_le_bytes()].concat();
    [&FILE[..16], chunks, index, &sealed(&trailer), &FILE[..8]].concat()
}

/// The chunks and the index of a file.
fn parts(file: &[u8]) -> (&[u8], &[u8]) {
    let (body, trailer) = file[16..].split_at(file.len() - 40);
    body.split_at(body.len() - u64::from_le_bytes(*trailer.first_chunk().unwrap()) as usize)
}

/// An index of one array of bytes with one axis, whose chunks are these.
fn index(extent: u64, chunks: &[&[u8]]) -> Vec<u8> {
    let mut index = b"\x01x\x01u\x08\x01\x01".to_vec();
    index.extend([extent, 0, extent].map(u64::to_le_bytes).as_flattened());
    for chunk in chunks {
        index.extend([chunk.len() as u32, crc32fast::hash(chunk)].map(u32::to_le_bytes).concat());
    }
    index
}

#[test]
fn every_truncation_is_named() {
    for length in 0..FILE.len() {
        assert!(matches!(Reader::new(&FILE[..length]), Err(Error::Truncated)), "{length}");
    }
    assert!(check(&[FILE, b"\n"].concat()).is_err());
    assert!(check(&FILE.repeat(2)).is_err());
}

#[test]
fn every_flipped_bit_is_found_and_its_place_is_named() {
    let (index, end) = (16 + parts(FILE).0.len(), FILE.len());
    let places = [
        (8, "first bytes are damaged"),
        (16, "its header fails"),
        (index, ", fails its checksum"),
        (end - 24, "its index fails"),
        (end - 8, "its trailer fails"),
        (end, "last bytes are damaged"),
    ];
    for bit in 0..8 * end {
        let mut file = FILE.to_vec();
        file[bit / 8] ^= 1 << (bit % 8);
        let message = check(&file).unwrap_err().to_string();
        let (_, place) = places.iter().find(|(end, _)| bit / 8 < *end).unwrap();
        assert!(message.contains(place), "bit {bit}: {message}");
    }
}

#[test]
fn a_later_version_is_told_from_damage() {
    let file = [&sealed(&[&FILE[..8], &[2, 0, 0, 0]].concat()), &FILE[16..]].concat();
    assert!(matches!(check(&file), Err(Error::Version(2))));
}

#[test]
fn a_huge_claim_is_refused_before_anything_is_allocated() {
    let file = |index: Vec<u8>| assemble(&[0; 20], &index, index.len() as u64);
    let mut long_chunk = index(1, &[&[]]);
    long_chunk[31..35].fill(0xff);
    for (file, reason) in [
        (assemble(&[], &[], 1 << 27), "its index claims 134217728 bytes"),
        (assemble(&[], &[], u64::MAX), "its index claims"),
        (file(index(1 << 40, &[&[0; 20]])), "claims 1099511627776 bytes"),
        (file(index(u64::MAX, &[])), "more than 2^48 cells"),
        (file(index(1 << 20, &[&[][..]; 4])), "has 0 bytes"),
        (file(index(1 << 20, &[&[0; 20][..]; 4])), "should end at byte 96"),
        (file(long_chunk), "has 4294967295 bytes"),
    ] {
        LARGEST.set(0);
        let message = Reader::new(file).err().unwrap().to_string();
        assert!(LARGEST.get() < 1000 && message.contains(reason), "{}: {message}", LARGEST.get());
    }
}

#[test]
fn a_chunk_must_decompress_to_just_its_size() {
    // 100 zeros are no rows, and the fields of 7 groups.
    let outcomes = [13, 14, 14 + 16, 1 << 24].map(|bytes| {
        let chunk = [vec![0; 8], zstd::bulk::compress(&vec![0; bytes], 1).unwrap()].concat();
        check(&assemble(&chunk, &index(100, &[&chunk]), 39)).is_ok()
    });
    assert_eq!(outcomes, [false, true, false, false]);
}

/// Reads all that a file holds. It must be called damaged, or give what its entries describe.
fn is_refused_or_consistent(file: &[u8]) -> bool {
    let is_damage = |error| matches!(error, Error::Damaged(_));
    Reader::new(file).map_or_else(is_damage, |reader| {
        reader.entries().iter().all(|entry| {
            reader.bytes(&entry.name).map_or_else(is_damage, |bytes| bytes.len() == entry.bytes())
        })
    })
}

fn flip(bytes: &[u8], bits: &[Index]) -> Vec<u8> {
    let mut flipped = bytes.to_vec();
    for bit in bits.iter().map(|bit| bit.index(8 * bytes.len())) {
        flipped[bit / 8] ^= 1 << (bit % 8);
    }
    flipped
}

// With the checksums made true again, the damage reaches the parser and the decompressor.
proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_false_index_with_true_checksums_does_no_harm(
        bits in prop::collection::vec(any::<Index>(), 1..4),
        cut in prop_oneof![3 => Just(0), 1 => 0..200_usize],
    ) {
        let (chunks, index) = parts(FILE);
        let index = flip(&index[..index.len() - cut], &bits);
        prop_assert!(is_refused_or_consistent(&assemble(chunks, &index, index.len() as u64)));
    }

    #[test]
    fn a_false_chunk_with_true_checksums_does_no_harm(
        bits in prop::collection::vec(any::<Index>(), 1..4),
    ) {
        let values = Vec::from_iter((0..500_u32).map(|at| (at * at % 13) as u8));
        let mut writer = Writer::new(Vec::new())?;
        writer.array("x", u8::TYPE, &[500], &values)?;
        let chunk = flip(parts(&writer.finish()?).0, &bits);
        prop_assert!(is_refused_or_consistent(&assemble(&chunk, &index(500, &[&chunk]), 39)));
    }
}
