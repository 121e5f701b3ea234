//! A lab's editable files. A starter, a solution, a planted fault and a submission are all this.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::course::shown;
use crate::diagnosis::Location;
use crate::digest;
use crate::lab::Lab;

/// The text of each editable file.
#[derive(Clone, PartialEq)]
pub struct Sources {
    /// The folder that messages name.
    pub dir: PathBuf,
    /// The files, by their paths in the lab.
    pub files: BTreeMap<String, String>,
}

impl Sources {
    /// Reads a lab's editable files from a folder, which must hold src/lib.rs.
    pub fn read(lab: &Lab, dir: &Path) -> Result<Self> {
        let name = shown(dir);
        ensure!(
            dir.join("src/lib.rs").is_file(),
            "{} has no src/lib.rs. Give a folder that is laid out like labs/{}",
            name.display(),
            lab.id
        );
        let mut files = BTreeMap::new();
        for file in &lab.manifest.editable {
            match fs::read(dir.join(file)) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                read => {
                    _ = files.insert(
                        file.clone(),
                        read.with_context(|| name.join(file).display().to_string())?,
                    )
                }
            }
        }
        Ok(Self::decode(name, files).complete(lab))
    }

    /// Puts an empty file in place of missing OpenCL C, so that only the steps on the GPU fail.
    pub fn complete(mut self, lab: &Lab) -> Self {
        for file in lab.manifest.editable.iter().filter(|file| file.ends_with(".cl")) {
            self.files.entry(file.clone()).or_default();
        }
        self
    }

    /// Takes files as an editor saved them. A byte-order mark, the line ends, and an accent that
    /// is not in UTF-8 make no difference to a build or to a hash.
    pub fn decode(dir: PathBuf, files: BTreeMap<String, Vec<u8>>) -> Self {
        let text = |bytes: &[u8]| encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
        Self { dir, files: files.into_iter().map(|(file, bytes)| (file, text(&bytes))).collect() }
    }

    /// Writes the files into a folder.
    pub fn write(&self, dir: &Path) -> Result<()> {
        for (file, text) in &self.files {
            let path = dir.join(file);
            fs::create_dir_all(path.parent().unwrap_or(dir))?;
            fs::write(&path, text).with_context(|| path.display().to_string())?;
        }
        Ok(())
    }

    /// The hash of the files that are built. Written answers are not among them.
    pub fn digest(&self) -> String {
        let code = self.files.iter().filter(|(file, _)| !file.ends_with(".md"));
        digest(code.flat_map(|(file, text)| [file, text]))
    }

    /// Turns a line of the built copy into that line of the student's own file.
    pub(crate) fn annotate(&self, location: &mut Location) {
        // Rust names a file by its whole path, and OpenCL C by its path from `src/`.
        let named = Path::new("src").join(&location.file);
        let is_named = |(file, _): &(&String, _)| named.ends_with(file);
        if let Some((file, text)) = self.files.iter().find(is_named) {
            let line = text.lines().nth((location.line as usize).wrapping_sub(1));
            location.text = line.map(|line| line.trim().chars().take(200).collect());
            location.file = self.dir.join(file).display().to_string();
        }
    }
}
