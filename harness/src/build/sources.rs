//! A lab's editable files. A starter, a solution, a planted fault and a submission are all just this.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;

use crate::course::shown;
use crate::diagnosis::Location;
use crate::digest;
use crate::lab::Lab;

/// The contents of each editable file.
#[derive(Clone, PartialEq)]
pub struct Sources {
    /// The folder that messages name.
    pub dir: PathBuf,
    /// The files, by their paths in the lab.
    pub files: IndexMap<String, Vec<u8>>,
}

impl Sources {
    /// Reads a lab's editable files from a folder. One that is missing is taken from the lab's own
    /// folder, but src/lib.rs must be there.
    pub fn read(lab: &Lab, dir: &Path) -> Result<Self> {
        let name = shown(dir);
        let root = dir.join("src/lib.rs");
        ensure!(
            root.is_file(),
            "{} has no src/lib.rs. Give a folder that is laid out like labs/{}",
            name.display(),
            lab.id
        );
        let read = |file: &String| {
            let contents = match fs::read(dir.join(file)) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    fs::read(lab.dir.join(file)).or(Ok(Vec::new()))
                }
                other => other,
            };
            Ok((file.clone(), contents.with_context(|| name.join(file).display().to_string())?))
        };
        Ok(Self {
            files: lab.manifest.editable.iter().map(read).collect::<Result<_>>()?,
            dir: name,
        })
    }

    /// Writes the files into a folder.
    pub fn write(&self, dir: &Path) -> Result<()> {
        for (file, contents) in &self.files {
            let path = dir.join(file);
            fs::create_dir_all(path.parent().unwrap_or(dir))?;
            fs::write(&path, contents).with_context(|| path.display().to_string())?;
        }
        Ok(())
    }

    /// The hash of the files that are built. Written answers are not among them.
    pub fn digest(&self) -> String {
        let code = self.files.iter().filter(|(file, _)| !file.ends_with(".md"));
        digest(code.flat_map(|(file, contents)| [file.as_bytes(), contents]))
    }

    /// Turns a line of the built copy into that line of the student's own file.
    pub(crate) fn annotate(&self, location: &mut Location) {
        let Some((file, contents)) =
            self.files.iter().find(|(file, _)| Path::new(&location.file).ends_with(file))
        else {
            return;
        };
        let text = String::from_utf8_lossy(contents);
        location.text = text
            .lines()
            .nth((location.line as usize).wrapping_sub(1))
            .map(|line| line.trim().into());
        location.file = self.dir.join(file).display().to_string();
    }
}
