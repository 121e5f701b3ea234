//! A checkpoint as archives: one *part* for each process that wrote it. The book lists the entries.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use thalweg_archive::{self as archive, Entry, Reader, Source, Writer};

use crate::Element;
use crate::abi::Block;

/// The entry that marks an archive as a checkpoint, and its value.
pub(super) const MARK: &str = "checkpoint";
const VERSION: u32 = 1;

/// Names an array: the number of the call that wrote it, and its position among the outputs.
pub(super) type Label = (u64, usize);

/// How far a run has come.
#[derive(Clone, Default)]
pub(super) struct Progress {
    /// How many calls of tiled functions it has made.
    pub calls: u64,
    /// A hash of their names and grids.
    pub grids: u64,
    /// All that `graph.read` has answered, end to end.
    pub answers: Vec<u8>,
}

/// A file or a buffer that holds one part.
#[derive(Clone)]
pub(super) struct Part(pub Arc<dyn Source + Send>);

impl Source for Part {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn fill(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        self.0.fill(offset, into)
    }
}

/// Writes all of a part but its arrays.
pub(super) fn write_head(
    writer: &mut Writer<impl Write>,
    recipe: &str,
    progress: &Progress,
    parts: usize,
    bytes: u64,
) -> archive::Result<()> {
    writer.scalar(MARK, VERSION)?;
    writer.text("recipe", recipe)?;
    writer.scalar("calls", progress.calls)?;
    writer.scalar("grids", progress.grids)?;
    writer.scalar("parts", parts as u64)?;
    writer.scalar("bytes", bytes)?;
    writer.array("answers", u8::TYPE, &[progress.answers.len()], &progress.answers)
}

/// The name of one of the boxes that a part holds of an array.
pub(super) fn box_name((call, output): Label, number: usize) -> String {
    format!("{call}.{output}.{number}")
}

fn label(entry: &Entry) -> Option<Label> {
    let mut numbers = entry.name.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// A checkpoint that is open for reading.
pub(super) struct Checkpoint {
    pub recipe: String,
    pub calls: u64,
    pub grids: u64,
    pub answers: Vec<u8>,
    /// The size of its arrays.
    pub bytes: u64,
    /// How many parts it should have.
    pub part_count: usize,
    pub parts: Vec<Reader<Part>>,
    /// For each array, the part and the entry of each box.
    boxes: BTreeMap<Label, Vec<(usize, usize)>>,
}

impl Checkpoint {
    /// Reads the first part's head.
    pub fn open(first: Reader<Part>) -> archive::Result<Self> {
        let version: u32 = first.scalar(MARK)?;
        if version != VERSION {
            return Err(archive::Error::Version(version));
        }
        let mut checkpoint = Self {
            recipe: first.text("recipe")?,
            calls: first.scalar("calls")?,
            grids: first.scalar("grids")?,
            answers: first.bytes("answers")?,
            bytes: first.scalar("bytes")?,
            part_count: first.scalar::<u64>("parts")? as usize,
            parts: Vec::new(),
            boxes: BTreeMap::new(),
        };
        checkpoint.add(first).map(|()| checkpoint)
    }

    /// Adds the next part.
    pub fn add(&mut self, part: Reader<Part>) -> archive::Result<()> {
        if part.text("recipe")? != self.recipe || part.scalar::<u64>("grids")? != self.grids {
            return Err(archive::Error::Damaged("it belongs to another checkpoint".into()));
        }
        for (position, entry) in part.entries().iter().enumerate() {
            if let Some(label) = label(entry) {
                self.boxes.entry(label).or_default().push((self.parts.len(), position));
            }
        }
        self.parts.push(part);
        Ok(())
    }

    /// Whether an array was alive, and has a cell.
    pub fn holds(&self, label: Label) -> bool {
        self.boxes.contains_key(&label)
    }

    /// Gathers a box of an array.
    pub fn fill(&self, label: Label, block: Block, into: &mut [u8]) -> archive::Result<()> {
        let mut cells = 0;
        for &(part, entry) in self.boxes.get(&label).into_iter().flatten() {
            let (part, entry) = (&self.parts[part], &self.parts[part].entries()[entry]);
            cells += part.read_overlap(&entry.name, block, into)?.map_or(0, |filled| filled.len());
        }
        let lacks = || archive::Error::Damaged(format!("it lacks cells of call {}", label.0));
        (cells == block.len()).then_some(()).ok_or_else(lacks)
    }
}
