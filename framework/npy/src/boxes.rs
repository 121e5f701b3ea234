//! One box of a file at a time, for processes that each hold a share of an array.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use thalweg::abi::Block;
use thalweg::{Data, Shape, Type};

use crate::header::{self, Header};
use crate::{Error, Problem, Stream, shape_as, unwritable};

/// A file that is open for reading boxes.
pub struct BoxReader {
    path: PathBuf,
    file: File,
    header: Header,
    /// Where the values start in the file.
    start: u64,
    element: Type,
    shape: Shape,
}

impl BoxReader {
    /// Opens a file as an array with `rank` axes, by the rules of [`read`](crate::read).
    pub fn open(path: &Path, element: Type, rank: usize) -> Result<Self, Error> {
        let open = || -> Result<Self, Problem> {
            let Stream { header, values: mut file } = Stream::open(path)?;
            let (shape, start) =
                (Shape::new(shape_as(&header, element, rank)?)?, file.stream_position()?);
            Ok(Self { path: path.into(), file, header, start, element, shape })
        };
        open().map_err(|problem| Error { path: path.into(), problem })
    }

    /// The shape of the whole array.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Reads a box, which must lie inside the array.
    pub fn read(&self, block: Block) -> Result<Data, Error> {
        let Header { dtype, fortran_order, ref shape, .. } = self.header;
        let mut axes = axes(block, self.shape.rank(), shape);
        let header = Header {
            shape: axes.iter().map(|(axis, _)| axis.len()).collect(),
            origin: axes.iter().map(|(axis, _)| axis.start).collect(),
            ..self.header
        };
        if fortran_order {
            axes.reverse();
        }
        let runs = runs(axes, dtype.size * dtype.parts(), self.start);
        let values = RunReader { file: &self.file, runs, run: 0..0 };
        let data = Stream { header, values }.read(self.element, self.shape.rank());
        data.map_err(|problem| Error { path: self.path.clone(), problem })
    }
}

/// A file that is open for writing boxes. Several processes may write distinct boxes at once.
pub struct BoxWriter {
    path: PathBuf,
    file: File,
    element: Type,
    shape: Shape,
}

impl BoxWriter {
    /// Makes a file that holds zeros. It replaces any of the same name.
    pub fn create(path: &Path, element: Type, shape: Shape) -> Result<(), Error> {
        let header = header::encode(element, &shape);
        let create = || {
            let mut file = File::create(path)?;
            file.write_all(&header)?;
            file.set_len((header.len() + shape.bytes(element)) as u64)
        };
        create().map_err(|why| unwritable(path, why))
    }

    /// Opens a file that [`create`](Self::create) has made for such an array.
    pub fn open(path: &Path, element: Type, shape: Shape) -> Result<Self, Error> {
        let file = File::options().write(true).open(path).map_err(|why| unwritable(path, why))?;
        Ok(Self { path: path.into(), file, element, shape })
    }

    /// Writes the values of a box, which are in row-major order.
    pub fn write(&self, block: Block, mut values: &[u8]) -> Result<(), Error> {
        let start = header::encode(self.element, &self.shape).len() as u64;
        let axes = axes(block, self.shape.rank(), &self.shape);
        for run in runs(axes, self.element.size(), start) {
            let bytes = values.split_off(..(run.end - run.start) as usize);
            let written = self.file.write_all_at(bytes.expect("they fill the box"), run.start);
            written.map_err(|why| unwritable(&self.path, why))?;
        }
        Ok(())
    }

    /// Forces what was written to the disk.
    pub fn finish(self) -> Result<(), Error> {
        self.file.sync_all().map_err(|why| unwritable(&self.path, why))
    }
}

/// For each axis of a file, the range of a box and the whole extent. A vector's axis is taken whole.
fn axes(block: Block, rank: usize, shape: &[usize]) -> Vec<(Range<usize>, usize)> {
    let range =
        |axis| if axis < rank { block.start[axis]..block.end[axis] } else { 0..shape[axis] };
    (0..shape.len()).map(|axis| (range(axis), shape[axis])).collect()
}

/// Where a box lies in a file whose last axis varies fastest, as the fewest ranges of bytes.
fn runs(
    mut axes: Vec<(Range<usize>, usize)>,
    mut size: usize,
    start: u64,
) -> impl Iterator<Item = Range<u64>> {
    while let Some((_, extent)) = axes.pop_if(|(range, extent)| range.len() == *extent) {
        size *= extent;
    }
    let (inner, extent) = axes.pop().unwrap_or((0..1, 1));
    (0..axes.iter().map(|(range, _)| range.len()).product()).map(move |mut run: usize| {
        let (mut position, mut stride) = (inner.start, extent);
        for (range, extent) in axes.iter().rev() {
            position += (range.start + run % range.len()) * stride;
            (run, stride) = (run / range.len(), stride * extent);
        }
        start + (position * size) as u64..start + ((position + inner.len()) * size) as u64
    })
}

/// Some ranges of a file, as one stream.
struct RunReader<'a, I> {
    file: &'a File,
    runs: I,
    /// What is left of the current one.
    run: Range<u64>,
}

impl<I: Iterator<Item = Range<u64>>> Read for RunReader<'_, I> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        if self.run.is_empty() {
            self.run = self.runs.next().unwrap_or_default();
        }
        let wanted = to.len().min((self.run.end - self.run.start) as usize);
        let count = self.file.read_at(&mut to[..wanted], self.run.start)?;
        self.run.start += count as u64;
        Ok(count)
    }
}
