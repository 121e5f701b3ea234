//! Sparse matrices in Matrix Market files, plain or compressed by gzip.
//!
//! Real, integer and pattern matrices are read, whether sparse or dense, and whether general,
//! symmetric or skew-symmetric. Entries at one place are added up. Any other file gets a message
//! with its line.
//!
//! ```
//! let text = "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 1 -.5\n";
//! let matrix = thalweg_mtx::Reader::new("small.mtx", text.as_bytes())?.read()?;
//! assert_eq!(matrix.starts, [0, 2, 3]);
//! assert_eq!(matrix.columns, [0, 1, 0]);
//! assert_eq!(matrix.values, [4.0, -0.5, -0.5]);
//! # Ok::<(), thalweg_mtx::Error>(())
//! ```

mod csr;
mod entries;
mod header;
mod lines;
mod number;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use csr::Csr;
use header::Header;
use lines::Lines;

/// The most rows, and the most columns.
pub const MAX_EXTENT: usize = 1 << 28;

/// The most entries that a file may list.
pub const MAX_ENTRIES: usize = 1 << 31;

/// Why a file cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {problem}", path.display(), line.map_or(String::new(), |line| format!(", line {line}")))]
pub struct Error {
    path: PathBuf,
    line: Option<usize>,
    problem: String,
}

/// A file whose header has been read. So far, it has taken no memory for the size that it claims.
pub struct Reader<'a> {
    header: Header,
    lines: Lines<'a>,
}

impl<'a> Reader<'a> {
    /// Reads the header of a file on disk.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let unopened = |problem| Error { path: path.into(), line: None, problem };
        if path.is_dir() {
            return Err(unopened("it is a folder. Give the path of a .mtx file.".into()));
        }
        Self::new(path, File::open(path).map_err(|error| unopened(error.to_string()))?)
    }

    /// Reads the header of any stream. The name stands for a path in messages.
    pub fn new(name: impl AsRef<Path>, stream: impl Read + 'a) -> Result<Self, Error> {
        let mut lines = Lines::new(name.as_ref(), stream)?;
        let header = Header::read(&mut lines).map_err(|problem| lines.blame(problem))?;
        Ok(Self { header, lines })
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.header.shape
    }

    /// Reads the entries. A sparse file keeps any zeros that it lists, and a dense one does not.
    pub fn read(self) -> Result<Csr, Error> {
        let Self { header, mut lines } = self;
        let matrix = entries::read(&header, &mut lines).and_then(|all| Csr::of(header.shape, all));
        matrix.map_err(|problem| lines.blame(problem))
    }
}
