//! Tests of intake through `read`, on folders and archives that they build.

mod layouts;
mod refusals;
mod submissions;

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{Summary, read};
use crate::student::{Entry, Problem};

const LIB: &[u8] = b"// caf\xc3\xa9\nfn mine() {}\n";
const OTHER: &[u8] = b"fn other() {}\n";
const ANSWERS: &[u8] = b"# Answers\n";

/// Files, by their paths.
type Tree<'a> = &'a [(&'a str, &'a [u8])];
/// What was taken from one, as bytes to compare with it.
type Files = BTreeMap<String, Vec<u8>>;
type Submissions = Vec<(Entry, Files)>;

fn folder(tree: Tree) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (path, contents) in tree {
        let path = dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    dir
}

fn zip(tree: Tree) -> Vec<u8> {
    zip_and(tree, |_| {})
}

/// A zip of the tree, and of whatever `more` adds.
fn zip_and(tree: Tree, more: impl FnOnce(&mut ZipWriter<Cursor<Vec<u8>>>)) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in tree {
        zip.start_file(*path, SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    more(&mut zip);
    zip.finish().unwrap().into_inner()
}

/// The header of a tar's entry, with the name just as it is given.
fn tar_header(path: &str, kind: tar::EntryType, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header
}

/// A gzipped tar of the tree, and of some headers that have no contents.
fn tar_gz(tree: Tree, headers: &[tar::Header]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, contents) in tree {
        let header = tar_header(path, tar::EntryType::Regular, contents.len() as u64);
        tar.append(&header, *contents).unwrap();
    }
    for header in headers {
        tar.append(header, &[][..]).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

fn read_all(download: &Path) -> Result<(Submissions, Summary)> {
    let mut all = Vec::new();
    let editable = ["src/lib.rs".into(), "answers.md".into()];
    let summary = read(download, "03-gemm", &editable, &mut |entry, files| {
        assert_eq!(entry.problem.is_some(), files.is_empty());
        all.push((entry, files.into_iter().map(|(path, text)| (path, text.into())).collect()));
        Ok(())
    })?;
    Ok((all, summary))
}

fn read_zip(bytes: &[u8]) -> Result<(Submissions, Summary)> {
    read_all(&folder(&[("download.zip", bytes)]).path().join("download.zip"))
}

/// Reads a download as a folder and as a zip, each with an enclosing folder and without.
fn read_every_way(tree: Tree) -> (Submissions, Summary) {
    let plain = read_all(folder(tree).path()).unwrap();
    let paths: Vec<_> = tree.iter().map(|(path, _)| format!("all submissions/{path}")).collect();
    let enclosed: Vec<_> = paths.iter().zip(tree).map(|(path, file)| (&**path, file.1)).collect();
    assert_eq!(read_all(folder(&enclosed).path()).unwrap(), plain);
    assert_eq!(read_zip(&zip(tree)).unwrap(), plain);
    assert_eq!(read_zip(&zip(&enclosed)).unwrap(), plain);
    plain
}

/// What comes of Ann's submission, once it is seen that the next student's is unharmed.
fn anns(submissions: Submissions) -> Result<Files, Problem> {
    let [(ann, files), (_, bobs)] = submissions.try_into().unwrap();
    assert_eq!(bobs, only_code(OTHER));
    ann.problem.map_or(Ok(files), Err)
}

/// What comes of a student's folder that holds this tree.
fn submit(tree: Tree) -> Result<Files, Problem> {
    let paths: Vec<_> = tree.iter().map(|(path, _)| format!("ann/{path}")).collect();
    let mut class: Vec<_> = paths.iter().zip(tree).map(|(path, file)| (&**path, file.1)).collect();
    class.push(("bob/lib.rs", OTHER));
    anns(read_every_way(&class).0)
}

fn only_code(code: &[u8]) -> Files {
    Files::from([("src/lib.rs".into(), code.into())])
}
