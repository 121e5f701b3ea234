//! Turns a zip or a tar into a folder of nodes.
//!
//! An entry's name only decides its place among the nodes. What must be unpacked goes to a
//! temporary file that has no name.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use tar::EntryType;
use zip::ZipArchive;
use zip::read::Config;
use zip::unstable::read::ZipIterable;

use super::limits::{MAX_FOLDER_DEPTH, MAX_SUBMISSION_BYTES, Usage};
use super::names::{Format, is_ignored};
use super::node::{Contents, Kind, Listing, Node};

const DAMAGED: &str = "the archive is damaged";

/// Opens an archive that a student sent.
pub fn open(node: &Node, format: Format, usage: &mut Usage) -> Result<Listing> {
    let file = node.spool()?;
    match format {
        Format::Zip => open_zip(file, Some(usage)),
        Format::Tar => open_tar(file, usage),
        Format::TarGz => open_tar(MultiGzDecoder::new(file), usage),
    }
}

/// Lists a zip, and unpacks nothing. The download itself has no `usage` to keep within.
pub fn open_zip(file: File, usage: Option<&mut Usage>) -> Result<Listing> {
    // `ZipArchive` shows one entry of each name, so the listing comes from the raw directory.
    let directory = BufReader::new(file.try_clone()?);
    let archive = Rc::new(RefCell::new(ZipArchive::new(BufReader::new(file)).context(DAMAGED)?));
    let mut directory = ZipIterable::try_new(directory, Config::default()).context(DAMAGED)?;
    usage.map_or(Ok(()), |usage| usage.add_entries(directory.len()))?;
    let mut root = Folder::default();
    for entry in directory.files().context(DAMAGED)? {
        let entry = entry.context(DAMAGED)?;
        let index = archive.borrow().index_for_name_raw(entry.name_raw()).context(DAMAGED)?;
        let kind = if entry.is_symlink() {
            Some(Kind::Link)
        } else if entry.is_dir() {
            None
        } else if entry.encrypted() {
            Some(Kind::Forbidden("it is encrypted"))
        } else if entry.unix_mode().is_some_and(is_special) {
            Some(Kind::Special)
        } else if entry.crc32() != archive.borrow().by_index_data(index)?.crc32() {
            Some(Kind::Hidden)
        } else {
            let contents = Contents::Zip { archive: archive.clone(), index };
            Some(Kind::File { size: entry.size(), contents })
        };
        root.insert(&entry.name().context(DAMAGED)?, kind);
    }
    Ok(root.into_listing())
}

/// Whether a Unix mode is that of a pipe, a device or a socket.
fn is_special(mode: u32) -> bool {
    matches!(mode & 0o170_000, 0o010_000 | 0o020_000 | 0o060_000 | 0o140_000)
}

/// Unpacks a tar, which can only be read from end to end.
fn open_tar(stream: impl Read, usage: &mut Usage) -> Result<Listing> {
    let mut archive = tar::Archive::new(stream.take(MAX_SUBMISSION_BYTES + 1));
    let spool = Rc::new(tempfile::tempfile()?);
    let (mut root, mut claimed, mut spooled) = (Folder::default(), Usage::default(), 0);
    for entry in archive.entries().context(DAMAGED)? {
        let mut entry = entry.context(DAMAGED)?;
        // A bomb is refused on its own word, before it is unpacked.
        claimed.add_bytes(entry.size())?;
        usage.add_entries(1)?;
        ensure!(
            entry.path_bytes().len() <= u16::MAX.into(),
            "a name is longer than any zip allows"
        );
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let kind = match entry.header().entry_type() {
            EntryType::XGlobalHeader => continue,
            EntryType::Directory => None,
            EntryType::Symlink | EntryType::Link => Some(Kind::Link),
            EntryType::Regular if !parts(&path).any(is_ignored) => {
                let contents = Contents::Spool { spool: spool.clone(), start: spooled };
                spooled += io::copy(&mut entry, &mut spool.as_ref()).context(DAMAGED)?;
                Some(Kind::File { size: entry.size(), contents })
            }
            _ => Some(Kind::Special),
        };
        root.insert(&path, kind);
    }
    // The checksum of a gzip comes at its very end.
    let mut stream = archive.into_inner();
    io::copy(&mut stream, &mut io::sink()).context(DAMAGED)?;
    // The search will count the files that were kept.
    usage.add_bytes(MAX_SUBMISSION_BYTES + 1 - stream.limit() - spooled)?;
    Ok(root.into_listing())
}

/// The names along an entry's path. Some Windows programs part them with backslashes.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."))
}

/// A folder of an archive, while its entries are still coming.
#[derive(Default)]
struct Folder {
    folders: BTreeMap<String, Folder>,
    others: Vec<Node>,
}

impl Folder {
    /// Adds an entry, and the folders above it. An entry of no kind is a folder itself.
    fn insert(&mut self, path: &str, kind: Option<Kind>) {
        let mut names: Vec<&str> = parts(path).take(2 * MAX_FOLDER_DEPTH).collect();
        let absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
        let node = if names.is_empty() {
            None
        } else if absolute || parts(path).any(|name| name == "..") {
            // It is filed under the folder that it leaves, where nothing can make it ignored.
            let inside = names.iter().take_while(|name| !absolute && **name != "..");
            names.truncate(inside.take_while(|name| !is_ignored(name)).count());
            let kind = Kind::Forbidden("its path leaves its folder");
            Some(Node { name: format!("\"{path}\""), kind })
        } else {
            kind.and_then(|kind| Some(Node { name: names.pop()?.into(), kind }))
        };
        let folder =
            names.iter().fold(self, |folder, &name| folder.folders.entry(name.into()).or_default());
        folder.others.extend(node);
    }

    fn into_listing(self) -> Listing {
        let folders = self
            .folders
            .into_iter()
            .map(|(name, folder)| Node { name, kind: Kind::Folder(folder.into_listing()) });
        Listing::Archive(folders.chain(self.others).collect())
    }
}
