//! `thalweg archive`: lists and checks archives, and converts them to and from NumPy's files.

mod label;
mod pack;
mod unpack;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use thalweg_archive::{Entry, Kind, Reader};

use super::{print, print_json};
use crate::events::Verdict;
use crate::report::plain;
use label::Label;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show an archive's entries, without reading their values
    List {
        /// The archive
        file: PathBuf,
    },
    /// Read all of an archive, and test every checksum
    Check {
        /// The archive
        file: PathBuf,
    },
    /// Make an archive of .npy and .npz files
    Pack(pack::Arguments),
    /// Write an archive's entries as .npy files, or as one .npz
    Unpack(unpack::Arguments),
}

pub fn run(command: &Command, json: bool) -> Result<Verdict> {
    match command {
        Command::List { file } => list(file, &open(file)?, json)?,
        Command::Check { file } => {
            let reader = open(file)?;
            reader.verify().with_context(|| show(file))?;
            list(file, &reader, json)?;
            if !json {
                print("Every checksum holds.");
            }
        }
        Command::Pack(arguments) => {
            pack::pack(arguments)?;
            list(&arguments.out, &open(&arguments.out)?, json)?;
        }
        Command::Unpack(arguments) => {
            let files = unpack::unpack(arguments)?;
            if json {
                let files = Vec::from_iter(files.iter().map(|file| file.to_string_lossy()));
                print_json(&json!({ "files": files }));
            } else {
                files.iter().for_each(|file| print(&format!("wrote {}", show(file))));
            }
        }
    }
    Ok(Verdict::Passed)
}

fn open(file: &Path) -> Result<Reader> {
    Reader::open(file).with_context(|| show(file))
}

fn list(file: &Path, reader: &Reader, json: bool) -> Result<()> {
    let entries = reader.entries();
    let stored = entries.iter().map(|entry| reader.stored_bytes(&entry.name));
    let rows = entries.iter().zip(stored.collect::<Result<Vec<_>, _>>()?);
    if json {
        let entries = Vec::from_iter(rows.map(|(entry, stored)| describe(entry, stored)));
        print_json(&json!({ "file": file.to_string_lossy(), "entries": entries }));
        return Ok(());
    }
    let mut table = vec![["name", "holds", "bytes", "stored"].map(String::from)];
    table.extend(rows.map(|(entry, stored)| {
        [one_line(&entry.name), entry.to_string(), entry.bytes().to_string(), stored.to_string()]
    }));
    let [a, b, c, d] =
        [0, 1, 2, 3].map(|at| table.iter().fold(0, |most, row| row[at].chars().count().max(most)));
    print(&show(file));
    for [name, holds, bytes, stored] in &table {
        print(&format!("  {name:a$}  {holds:b$}  {bytes:>c$}  {stored:>d$}"));
    }
    Ok(())
}

fn describe(entry: &Entry, stored: usize) -> Value {
    let mut object = json!(Label::of(entry));
    object["kind"] = entry.kind.to_string().into();
    object["element"] = (entry.kind != Kind::Text).then(|| entry.element.to_string()).into();
    object["bytes"] = entry.bytes().into();
    object["stored_bytes"] = stored.into();
    object
}

/// Somebody else's text, made harmless and kept on one line.
fn one_line(text: &str) -> String {
    plain(&text.replace('\n', "\\n").replace('\t', "\\t"))
}

fn show(file: &Path) -> String {
    one_line(&file.to_string_lossy())
}

/// Refuses an output that is an input, under any name, or that a file should not take the place of.
fn check_output(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(old) = fs::metadata(output) else { return Ok(()) };
    let is_old =
        |input| fs::metadata(input).is_ok_and(|m| (m.dev(), m.ino()) == (old.dev(), old.ino()));
    let (output, cure) = (show(output), "Give another --out.");
    ensure!(!inputs.iter().any(is_old), "{output} is an input, so it is not written over. {cure}");
    ensure!(old.is_file(), "{output} is a folder, a pipe or a device. {cure}");
    Ok(())
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
