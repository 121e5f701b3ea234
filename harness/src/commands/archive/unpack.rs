//! From an archive to `.npy` files, or to one `.npz`. One array is in memory at a time.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::slice;

use anyhow::{Context, Result, ensure};
use thalweg_archive::{Entry, Kind, Reader, write_atomically};
use zip::write::FullFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Label, check_output, has_extension, open, show};

#[derive(clap::Args)]
pub struct Arguments {
    /// The archive
    file: PathBuf,
    /// An .npz to write, an .npy for an archive of one array, or a folder for a file for each entry
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Compress the .npz, as numpy.savez_compressed does
    #[arg(long)]
    compress: bool,
}

/// Converts the archive, and returns the files that were written.
pub fn unpack(Arguments { file, out, compress }: &Arguments) -> Result<Vec<PathBuf>> {
    let is_npz = has_extension(out, "npz");
    ensure!(is_npz || !compress, "--compress needs an --out that ends in .npz");
    let reader = open(file)?;
    let entries = reader.entries();
    let is_one_file = is_npz || has_extension(out, "npy");
    ensure!(
        is_npz || !is_one_file || matches!(entries, [entry] if entry.kind != Kind::Text),
        "an .npy holds one array, but {} holds other things. Give a folder or an .npz as --out",
        show(file)
    );
    let outputs = match is_one_file {
        true => vec![out.clone()],
        false => entries.iter().map(|entry| out.join(file_name(entry))).collect(),
    };
    outputs.iter().try_for_each(|output| check_output(output, slice::from_ref(file)))?;
    // A damaged archive then leaves no files, where it would leave some.
    reader.verify().with_context(|| show(file))?;

    if is_npz {
        write(out, |npz| write_npz(&reader, npz, *compress))?;
        return Ok(outputs);
    }
    if !is_one_file {
        fs::create_dir_all(out).with_context(|| format!("{} cannot be a folder", show(out)))?;
    }
    for (entry, output) in entries.iter().zip(&outputs) {
        write(output, |npy| write_entry(&reader, entry, npy))?;
    }
    Ok(outputs)
}

fn write(output: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    write_atomically(output, fill).with_context(|| format!("{} was not written", show(output)))
}

fn write_npz(reader: &Reader, npz: &mut File, compress: bool) -> Result<()> {
    let method = if compress { CompressionMethod::Deflated } else { CompressionMethod::Stored };
    let mut zip = ZipWriter::new(BufWriter::new(npz));
    for entry in reader.entries() {
        let options = FullFileOptions::default().compression_method(method).large_file(true);
        let label = serde_json::to_string(&Label::of(entry))?;
        zip.start_file(file_name(entry), options.with_file_comment(label))?;
        write_entry(reader, entry, &mut zip)?;
    }
    Ok(zip.finish()?.flush()?)
}

fn write_entry(reader: &Reader, entry: &Entry, mut out: impl Write) -> Result<()> {
    let (values, shape) = (reader.bytes(&entry.name)?, entry.block.shape());
    Ok(match entry.kind {
        Kind::Text => out.write_all(&values),
        _ => thalweg_npy::write_to(out, entry.element, &shape[..entry.shape.len()], &values),
    }?)
}

/// A name that cannot leave its folder, hide, or pass for an option. Each character that could is
/// written as in a URL, so no two entries get the same name.
fn file_name(entry: &Entry) -> String {
    let safe = |(at, c): (usize, char)| -> String {
        if c.is_alphanumeric() || c == '_' || (at > 0 && matches!(c, '.' | '-')) {
            return c.into();
        }
        c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()
    };
    let stem: String = entry.name.char_indices().map(safe).collect();
    stem + if entry.kind == Kind::Text { ".txt" } else { ".npy" }
}
