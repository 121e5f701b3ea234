//! From `.npy` and `.npz` files to an archive. One array is in memory at a time.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use thalweg::Type;
use thalweg_archive::{Entry, Writer, write_atomically};
use thalweg_npy::Stream;
use zip::ZipArchive;

use super::{Label, check_output, has_extension, show};

/// More bytes than an archive's text may have. Reading stops there, and the writer refuses it.
const TOO_MUCH_TEXT: u64 = 2 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The files. An entry is named for its .npy file, or for its key in an .npz
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The archive to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Take the last axis of this entry, of extent 2 or 4, as a vector such as f32x4
    #[arg(long, value_name = "NAME")]
    vector: Vec<String>,
}

struct Packer<'a> {
    writer: Writer<&'a mut File>,
    /// The names given with `--vector` that have not been met.
    vectors: Vec<String>,
}

pub fn pack(Arguments { inputs, out, vector }: &Arguments) -> Result<()> {
    check_output(out, inputs)?;
    // This also keeps a slip in the order of the arguments from costing a file.
    ensure!(
        !has_extension(out, "npy") && !has_extension(out, "npz"),
        "{} would be an archive with the name of a NumPy file. End --out with .thw",
        show(out)
    );
    let write = |file: &mut File| -> Result<()> {
        let mut packer = Packer { writer: Writer::new(file)?, vectors: vector.clone() };
        for input in inputs {
            packer.file(input).with_context(|| show(input))?;
        }
        ensure!(packer.vectors.is_empty(), "--vector names no array: {:?}", packer.vectors);
        Ok(packer.writer.finish().map(drop)?)
    };
    write_atomically(out, write).with_context(|| format!("{} was not written", show(out)))
}

impl Packer<'_> {
    fn file(&mut self, input: &Path) -> Result<()> {
        if has_extension(input, "npz") {
            return self.npz(input);
        }
        let name = input.file_stem().unwrap_or_default().to_string_lossy();
        self.array(&name, Stream::open(input).map_err(Error::from_boxed)?, None)
    }

    fn npz(&mut self, input: &Path) -> Result<()> {
        ensure!(fs::metadata(input)?.is_file(), "it is a folder, a pipe or a device");
        let mut zip = ZipArchive::new(BufReader::new(File::open(input)?))
            .context("it is cut short, or is no .npz file. Write it with `numpy.savez`")?;
        for position in 0..zip.len() {
            let mut member = zip.by_index(position)?;
            let (name, size) = (member.name().to_string(), member.size());
            let label = serde_json::from_str(member.comment()).ok();
            if member.is_file() {
                self.member(&name, &mut member, size, label)
                    .with_context(|| format!("{name:?}"))?;
            }
        }
        Ok(())
    }

    fn member(
        &mut self,
        name: &str,
        mut file: impl Read,
        size: u64,
        label: Option<Label>,
    ) -> Result<()> {
        if let Some(key) = name.strip_suffix(".txt") {
            let text = io::read_to_string(file.by_ref().take(TOO_MUCH_TEXT))?;
            self.writer.text(label.as_ref().map_or(key, |label| &label.name), &text)?;
        } else {
            let stream = Stream::new(&mut file, size).map_err(Error::from_boxed)?;
            self.array(name.strip_suffix(".npy").unwrap_or(name), stream, label)?;
        }
        // A member's checksum is tested only when its end is reached.
        ensure!(file.read(&mut [0])? == 0, "more bytes follow its values, so it is damaged");
        Ok(())
    }

    fn array(&mut self, key: &str, stream: Stream<impl Read>, label: Option<Label>) -> Result<()> {
        let name = label.as_ref().map_or(key, |label| &label.name);
        let (mut element, mut shape) = (stream.element(), stream.shape().to_vec());
        let is_named = self.vectors.extract_if(.., |vector| vector == name).count() > 0;
        if element.width == 1 && label.as_ref().map_or(is_named, |label| label.width > 1) {
            let width = shape.pop().filter(|extent| matches!(extent, 2 | 4));
            let width = width.context("a vector needs a last axis of extent 2 or 4")?;
            element = Type { width: width as u8, ..element };
        }
        let entry = match &label {
            Some(label) => label.entry(element, &shape)?,
            None => Entry::new(name, element, &shape),
        };
        let data = stream.read(element, shape.len()).map_err(Error::from_boxed)?;
        Ok(self.writer.entry(&entry, entry.block, data.bytes())?)
    }
}
