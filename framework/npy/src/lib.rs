//! Arrays in NumPy's `.npy` files.
//!
//! [`read`] takes any file of numbers that NumPy writes, and converts them to the type that is
//! asked for. Floats may be rounded, but no other value is ever changed: one that does not fit is
//! refused.
//!
//! ```
//! use thalweg::{Data, Element};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("x.npy");
//! thalweg_npy::write(&path, &Data::new([3], &[1_i64, 2, 3])?)?;
//! assert_eq!(thalweg_npy::read(&path, f32::TYPE, 1)?.values::<f32>(), [1.0, 2.0, 3.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod boxes;
mod convert;
mod dtype;
mod fortran;
mod header;
mod literal;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use thalweg::{Data, Type};

pub use boxes::{BoxReader, BoxWriter};
use header::{Header, tuple};

/// Why a file cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    path: PathBuf,
    problem: Problem,
}

/// What is wrong with a file, and what to do about it.
pub type Problem = Box<dyn std::error::Error + Send + Sync>;

/// Reads a file as an array with `rank` axes.
///
/// For a vector element the file has one more axis, the last, whose extent is the vector's width.
/// Complex numbers are read as vectors of two floats.
pub fn read(path: &Path, element: Type, rank: usize) -> Result<Data, Error> {
    let data = Stream::open(path).and_then(|file| file.read(element, rank));
    data.map_err(|problem| Error { path: path.into(), problem })
}

/// Writes an array in row-major order. A vector element becomes one more axis, the last.
///
/// The file appears whole or not at all, and replaces any of the same name.
pub fn write(path: &Path, data: &Data) -> Result<(), Error> {
    let write = |file: &mut File| write_to(file, data.element(), &data.shape(), data.bytes());
    thalweg_archive::write_atomically(path, write).map_err(|why| unwritable(path, why))
}

fn unwritable(path: &Path, why: io::Error) -> Error {
    Error { path: path.into(), problem: format!("it cannot be written: {why}").into() }
}

/// Writes the bytes of a file to any stream. The shape may have no axis.
pub fn write_to(
    mut out: impl Write,
    element: Type,
    shape: &[usize],
    values: &[u8],
) -> io::Result<()> {
    out.write_all(&header::encode(element, shape))?;
    out.write_all(values)
}

/// A file whose header has been read, from any stream, such as a member of an `.npz`.
pub struct Stream<R> {
    header: Header,
    values: R,
}

impl Stream<File> {
    /// Reads the header of a file on disk.
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            let kind = if metadata.is_dir() { "a folder" } else { "a pipe or a device" };
            return Err(format!("it is {kind}. Give the path of a .npy file.").into());
        }
        Self::new(File::open(path)?, metadata.len())
    }
}

impl<R: Read> Stream<R> {
    /// Reads the header of a file of `size` bytes.
    pub fn new(file: R, size: u64) -> Result<Self, Problem> {
        let mut file = file.take(size);
        let header = Header::read(&mut file)?;
        header.fits_in(file.limit())?;
        Ok(Self { header, values: file.into_inner() })
    }

    /// The least type that holds the file's values exactly. A complex number is two floats.
    pub fn element(&self) -> Type {
        self.header.dtype.natural()
    }

    /// The shape, as NumPy sees it.
    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// Reads the values as [`read`] does. With a rank of 0, the result is an array of one cell.
    pub fn read(mut self, element: Type, rank: usize) -> Result<Data, Problem> {
        let (header, shape) = (&self.header, shape_as(&self.header, element, rank)?);
        let mut data = Data::zeros(element, if rank == 0 { &[1] } else { shape })?;
        convert::read(&mut self.values, header, &mut data)?;
        if !header.fortran_order {
            return Ok(data);
        }
        let mut reordered = Data::zeros(element, data.shape())?;
        let size = element.lane().size() * header.dtype.parts();
        fortran::reorder(data.bytes(), reordered.bytes_mut(), &header.shape, size);
        Ok(reordered)
    }
}

/// The shape of the file's numbers, once they are grouped into elements.
fn shape_as(header: &Header, element: Type, rank: usize) -> Result<&[usize], Problem> {
    let Header { dtype, shape, .. } = header;
    let width = usize::from(element.width);
    if dtype.is_complex() && !(element.is_float() && width == 2) {
        let cure = "Save `x.real` or `abs(x)` instead.";
        return Err(format!("it holds complex numbers, but {element} is needed. {cure}").into());
    }
    let last_axis = if dtype.parts() == width { &[][..] } else { &[width] };
    shape.strip_suffix(last_axis).filter(|cells| cells.len() == rank).ok_or_else(|| {
        let names = ["k", "l", "m", "n"].into_iter().skip(4_usize.saturating_sub(rank));
        let axes = names.map(String::from).chain(last_axis.iter().map(usize::to_string));
        let (found, needed) = (tuple(shape), tuple(axes));
        let cure = "Use `reshape` before you save it.";
        format!("it has the shape {found}, but an array of the shape {needed} is needed. {cure}")
            .into()
    })
}
