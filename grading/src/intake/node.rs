//! A file or a folder, which is the same to its users whether it lies on disk or in an archive.
//!
//! Contents are read only on demand. A link is a kind of its own, and has no contents to read.

use std::cell::RefCell;
use std::fs::{self, DirEntry, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use thalweg_harness::build::Sources;
use zip::ZipArchive;

use super::limits::MAX_SUBMISSION_BYTES;
use super::names::is_litter;

/// One thing in a folder.
#[derive(Clone)]
pub struct Node {
    /// Its name in that folder.
    pub name: String,
    pub kind: Kind,
}

/// What a node is.
#[derive(Clone)]
pub enum Kind {
    /// A plain file. The size is what its folder or archive says, which may be false.
    File {
        size: u64,
        contents: Contents,
    },
    Folder(Listing),
    /// A symbolic link, or a hard link in a tar.
    Link,
    /// A pipe, a socket or a device.
    Special,
    /// An entry of a zip, hidden by a different one of the same name.
    Hidden,
    /// An entry of an archive that no submission may hold, and why.
    Forbidden(&'static str),
}

/// Where a file's bytes are.
#[derive(Clone)]
pub enum Contents {
    Disk(PathBuf),
    Zip {
        archive: Rc<RefCell<ZipArchive<BufReader<File>>>>,
        index: usize,
    },
    /// In the nameless temporary file that holds a tar's files, end to end.
    Spool {
        spool: Rc<File>,
        start: u64,
    },
}

/// Where a folder's nodes are.
#[derive(Clone)]
pub enum Listing {
    Disk(PathBuf),
    Archive(Rc<[Node]>),
}

impl Listing {
    /// The nodes, by name, without those that operating systems leave about.
    pub fn nodes(&self) -> Result<Vec<Node>> {
        let mut nodes = match self {
            Self::Disk(path) => {
                fs::read_dir(path)?.map(|entry| Node::on_disk(&entry?)).collect::<Result<_>>()?
            }
            Self::Archive(nodes) => nodes.to_vec(),
        };
        nodes.retain(|node| !is_litter(&node.name));
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(nodes)
    }
}

impl Node {
    fn on_disk(entry: &DirEntry) -> Result<Self> {
        // This describes a link itself, and not what it points to.
        let metadata = entry.metadata()?;
        let kind = if metadata.is_file() {
            Kind::File { size: metadata.len(), contents: Contents::Disk(entry.path()) }
        } else if metadata.is_dir() {
            Kind::Folder(Listing::Disk(entry.path()))
        } else if metadata.is_symlink() {
            Kind::Link
        } else {
            Kind::Special
        };
        Ok(Self { name: entry.file_name().to_string_lossy().into(), kind })
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.kind, Kind::Folder(_))
    }

    /// Copies a plain file of at most `limit` bytes. It stops as soon as the size proves false.
    fn copy_to(&self, out: &mut dyn Write, limit: u64) -> Result<()> {
        let Kind::File { size, contents } = &self.kind else { bail!("it is not a plain file") };
        ensure!(*size <= limit, "it has {size} bytes, and the limit is {} MiB", limit >> 20);
        let copied = match contents {
            Contents::Disk(path) => io::copy(&mut File::open(path)?.take(size + 1), out)?,
            Contents::Zip { archive, index } => {
                io::copy(&mut archive.borrow_mut().by_index(*index)?.take(size + 1), out)?
            }
            Contents::Spool { spool, start } => {
                let mut spool = spool.as_ref();
                spool.seek(SeekFrom::Start(*start))?;
                io::copy(&mut spool.take(*size), out)?
            }
        };
        ensure!(copied == *size, "it does not have the {size} bytes that it claims");
        Ok(())
    }

    /// Copies a plain file to a temporary one that has no name, and opens that at its start.
    pub fn spool(&self) -> Result<File> {
        let mut file = tempfile::tempfile()?;
        self.copy_to(&mut file, MAX_SUBMISSION_BYTES)?;
        file.rewind()?;
        Ok(file)
    }

    /// Reads a plain file as text.
    pub fn text(&self, limit: u64) -> Result<String> {
        let mut bytes = Vec::new();
        self.copy_to(&mut bytes, limit)?;
        Ok(decode(bytes))
    }
}

/// Bytes as text, just as a student's own run reads them.
pub fn decode(bytes: Vec<u8>) -> String {
    Sources::decode(PathBuf::new(), [(String::new(), bytes)].into()).files.into_values().collect()
}
