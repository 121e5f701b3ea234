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

mod convert;
mod dtype;
mod fortran;
mod header;
mod literal;

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use thalweg::{Data, Type};

use header::{Header, tuple};

/// Why a file cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    path: PathBuf,
    problem: Problem,
}

/// What is wrong with a file, and what to do about it.
type Problem = Box<dyn std::error::Error + Send + Sync>;

/// Reads a file as an array with `rank` axes.
///
/// For a vector element the file has one more axis, the last, whose extent is the vector's width.
/// Complex numbers are read as vectors of two floats.
pub fn read(path: &Path, element: Type, rank: usize) -> Result<Data, Error> {
    read_file(path, element, rank).map_err(|problem| Error { path: path.into(), problem })
}

/// Writes an array in row-major order. A vector element becomes one more axis, the last.
///
/// The file appears whole or not at all, and replaces any of the same name.
pub fn write(path: &Path, data: &Data) -> Result<(), Error> {
    let error =
        |why| Error { path: path.into(), problem: format!("it cannot be written: {why}").into() };
    write_file(path, data).map_err(error)
}

fn read_file(path: &Path, element: Type, rank: usize) -> Result<Data, Problem> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "a pipe or a device" };
        return Err(format!("it is {kind}. Give the path of a .npy file.").into());
    }
    let mut file = File::open(path)?;
    let header = Header::read(&mut file)?;
    header.fits_in(metadata.len().saturating_sub(file.stream_position()?))?;

    let mut data = Data::zeros(element, shape_as(&header, element, rank)?)?;
    convert::read(&mut file, &header, &mut data)?;
    if !header.fortran_order {
        return Ok(data);
    }
    let mut reordered = Data::zeros(element, data.shape())?;
    let size = element.lane().size() * header.dtype.parts();
    fortran::reorder(data.bytes(), reordered.bytes_mut(), &header.shape, size);
    Ok(reordered)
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

fn write_file(path: &Path, data: &Data) -> Result<(), Problem> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // These are the permissions of any new file, which the user's umask then narrows.
    let file =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
    // The full error would name the temporary file, which the user never sees.
    let mut file = file.map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("there is no folder {}. Create it first.", folder.display()),
        kind => kind.to_string(),
    })?;
    file.as_file_mut().write_all(&header::encode(data))?;
    file.as_file_mut().write_all(data.bytes())?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}
