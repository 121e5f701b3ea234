//! What is written is read back, whole or by the box.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use proptest::prelude::*;
use proptest::sample::select;
use thalweg_archive::{CHUNK_BYTES, Entry, Reader, Source, Writer};
use thalweg_function::Element;
use thalweg_function::abi::{Block, Type, pad};

use crate::{noise, seeded};

fn elements() -> impl Strategy<Value = Type> {
    (select(&b"uif"[..]), select(&[8, 16, 32, 64][..]), select(&[1, 2, 4][..]))
        .prop_map(|(kind, bits, width)| Type { kind, bits, width })
        .prop_filter("no such float", |element| element.is_valid())
}

/// A shape, and three boxes in it. The larger shapes take several chunks.
fn boxes() -> impl Strategy<Value = (Vec<usize>, [Block; 3])> {
    let shapes = select(&[(1, 9_usize), (3, 5), (1, 200_000), (2, 600), (3, 70), (4, 24)][..])
        .prop_flat_map(|(rank, most)| prop::collection::vec(most / 3 - 1..most, rank));
    shapes.prop_flat_map(|shape: Vec<usize>| {
        let range = |&n: &usize| prop_oneof![Just((0, n)), (0..=n / 2, n / 2..=n)];
        let block = Vec::from_iter(shape.iter().map(range)).prop_map(|ranges| {
            let (start, end): (Vec<_>, Vec<_>) = ranges.into_iter().unzip();
            Block { start: pad(&start, 0), end: pad(&end, 1) }
        });
        (Just(shape), [block.clone(), block.clone(), block])
    })
}

/// The values of a box. They vary along the axes that `slopes` picks, so that the lags vary too.
fn values(block: Block, element: Type, slopes: [u64; 4], only: Block) -> Vec<u8> {
    let mut bytes = Vec::new();
    for cell in block.cells() {
        let mix = |bits: u64, axis: usize| bits + (cell[axis] as u64 * slopes[axis]).pow(2) % 1009;
        let bits = if only.contains(cell) { (0..4).fold(0, mix) } else { u64::MAX };
        for lane in 0..element.width {
            bytes.extend(
                &bits.rotate_left(9 * u32::from(lane)).to_le_bytes()[..element.lane().size()],
            );
        }
    }
    bytes
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn fields_of_any_place_and_width_are_read_back(
        element in elements(),
        groups in prop::collection::vec((any::<[i64; 16]>(), 0..64_u32, 0..64_u32), 1..30),
        dropped in 0..4_usize,
    ) {
        let mut values = Vec::new();
        for (words, right, left) in groups {
            let bits = u32::from(element.bits);
            let words = words.map(|word| word >> (64 - bits + right % bits) << (left % bits));
            values.extend(words.iter().flat_map(|w| w.to_le_bytes()[..bits as usize / 8].to_vec()));
        }
        values.truncate(values.len() - dropped * element.size());
        let mut writer = Writer::new(Vec::new())?;
        writer.array("x", element, &[values.len() / element.size()], &values)?;
        prop_assert_eq!(Reader::new(writer.finish()?)?.bytes("x")?, values);
    }

    #[test]
    fn any_box_of_any_part_is_read_back(
        element in elements(),
        (shape, [held, part, wanted]) in boxes(),
        slopes in any::<[bool; 4]>().prop_map(|slopes| slopes.map(u64::from)),
    ) {
        let block = held.overlap(&part).unwrap_or(held);
        let entry = Entry { block, ..Entry::new("x", element, &shape) };
        let mut writer = Writer::new(Vec::new())?;
        writer.entry(&entry, held, &values(held, element, slopes, held))?;
        let reader = Reader::new(writer.finish()?)?;
        prop_assert_eq!(reader.entries(), [entry]);
        prop_assert!(reader.bytes("x")? == values(block, element, slopes, block));

        let mut into = vec![0xff; wanted.len() * element.size()];
        prop_assert_eq!(reader.read_overlap("x", wanted, &mut into)?, block.overlap(&wanted));
        prop_assert!(into == values(wanted, element, slopes, block));
        let is_held = wanted.cells().all(|cell| block.contains(cell));
        prop_assert_eq!(reader.read_box("x", wanted, &mut into).is_ok(), is_held);
    }
}

fn archive(values: &[u8]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new()).unwrap();
    writer.array("x", f32::TYPE, &[values.len() / 1024, 256], values).unwrap();
    writer.finish().unwrap()
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let values = noise(20 * CHUNK_BYTES + 1024);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| archive(&values))
    });
    assert!(one == three);
    assert!(one.len() < values.len() + values.len() / 1000);
    assert!(Reader::new(one).unwrap().bytes("x").unwrap() == values);
}

#[test]
fn a_smooth_field_shrinks_to_under_a_third() {
    let wave = |at: usize| ((at / 256) as f32 / 300.0).sin() + ((at % 256) as f32 / 200.0).cos();
    let values = Vec::from_iter((0..1 << 17).map(wave).flat_map(f32::to_ne_bytes));
    assert!(archive(&values).len() < values.len() / 3);
}

struct Counted<'a>(Vec<u8>, &'a AtomicUsize);

impl Source for Counted<'_> {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn fill(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        self.1.fetch_add(into.len(), Relaxed);
        self.0.fill(offset, into)
    }
}

#[test]
fn only_the_chunks_that_are_needed_are_fetched() {
    let (values, fetched) = (noise(8 * CHUNK_BYTES), AtomicUsize::new(0));
    let reader = Reader::new(Counted(archive(&values), &fetched)).unwrap();
    assert!(fetched.swap(0, Relaxed) < 200);
    // A chunk has 256 rows.
    let mut into = [0; 2 * 4];
    reader.read_box("x", Block { start: [767, 5, 0, 0], end: [769, 6, 1, 1] }, &mut into).unwrap();
    assert_eq!(into[4..], values[768 * 1024 + 20..][..4]);
    assert_eq!(fetched.load(Relaxed) / CHUNK_BYTES, 2);
}

#[test]
fn mistaken_requests_are_refused_and_spoil_nothing() {
    let mut writer = Writer::new(Vec::new()).unwrap();
    writer.scalar("n", 3_u32).unwrap();
    let (entry, less) = (Entry::new("x", u8::TYPE, &[2]), Block::whole([1; 4]));
    let mut refusals = vec![
        (writer.scalar("n", 4_u32), "two entries are named \"n\""),
        (writer.scalar("", 4_u32), "a name of 0 bytes"),
        (writer.array("x", u16::TYPE, &[2], &[0; 3]), "takes 4 bytes, not 3"),
        (writer.array("x", u8::TYPE, &[1; 5], &[0]), "which no array can be"),
        (writer.entry(&entry, less, &[0]), "lacks cells"),
        (writer.text("x", &" ".repeat(2 << 20)), "the limit is 1048576"),
    ];
    let reader = Reader::new(writer.finish().unwrap()).unwrap();
    assert_eq!(reader.scalar::<u32>("n").unwrap(), 3);
    refusals.extend([
        (reader.scalar::<f32>("n").map(drop), "is u32, not f32"),
        (reader.text("n").map(drop), "is u32, not text"),
        (reader.read("n", &mut [0; 8]), "takes 4 bytes, not 8"),
        (reader.read("x", &mut []), "no entry named \"x\""),
    ]);
    for (outcome, reason) in refusals {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn an_archive_with_a_failed_write_cannot_be_finished() {
    struct FailsOnce(usize);
    impl Write for FailsOnce {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += 1;
            if self.0 == 2 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(bytes.len()) }
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut writer = Writer::new(FailsOnce(0)).unwrap();
    assert!(writer.scalar("a", 1_u8).is_err());
    assert!(writer.scalar("b", 1_u8).is_err());
    assert!(writer.finish().is_err());
}
