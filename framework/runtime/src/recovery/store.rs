//! Where checkpoints are kept: in files, or in memory.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use thalweg_archive::write_atomically;

use super::Team;
use super::files::Files;
use super::format::Part;
use crate::{Error, Result};

/// Writes one process's part.
type WritePart<'a> = &'a mut dyn FnMut(&mut dyn Write) -> Result<()>;

pub(super) enum Store {
    /// The newest first.
    Memory(Vec<Arc<Vec<u8>>>),
    Files(Files),
}

impl Store {
    /// An error that names the store.
    pub fn error(&self, problem: impl Display) -> Error {
        let path = match self {
            Self::Memory(_) => "the checkpoint in memory".into(),
            Self::Files(files) => files.newest.clone(),
        };
        Error::Checkpoint { path, problem: problem.to_string() }
    }

    /// The name and first part of each checkpoint, from the newest to the oldest.
    pub fn candidates(&self) -> Vec<(String, io::Result<Part>)> {
        match self {
            Self::Memory(kept) => {
                let name = |age| format!("the {age} checkpoint in memory");
                let parts = kept.iter().map(|part| Ok(Part(part.clone())));
                ["newest", "older"].map(name).into_iter().zip(parts).collect()
            }
            Self::Files(files) => files.candidates().iter().map(|path| open(path)).collect(),
        }
    }

    /// The name and contents of another rank's part.
    pub fn part(&self, calls: u64, rank: usize, ranks: usize) -> (String, io::Result<Part>) {
        match self {
            Self::Memory(_) => (format!("part {rank}"), Err(ErrorKind::NotFound.into())),
            Self::Files(files) => open(&files.part(calls, rank, ranks)),
        }
    }

    /// Whether checkpoints have been written here before.
    pub fn is_used(&self) -> bool {
        match self {
            Self::Memory(_) => true,
            Self::Files(files) => files.is_used(),
        }
    }

    /// Takes the store for this run, which starts from the candidate at `good`, after its calls.
    pub fn claim(&mut self, good: Option<(usize, u64)>, team: &(dyn Team + 'static)) -> Result<()> {
        let unusable = self.error("");
        match self {
            Self::Memory(kept) => {
                kept.drain(..good.map_or(kept.len(), |(position, _)| position));
                let is_alone = team.gather(0).len() == 1;
                is_alone.then_some(()).ok_or_else(|| self.error("several ranks need a file"))
            }
            Self::Files(files) => {
                files.good = good;
                team.lead(|| files.claim().map_err(|error| because(&unusable, error)))
            }
        }
    }

    /// Adds a checkpoint, once each process has written its part.
    pub fn save(&mut self, calls: u64, team: &(dyn Team + 'static), fill: WritePart) -> Result<()> {
        let unwritten = self.error("a new one cannot be written, so the last good one stays: ");
        let unwritten = |error| because(&unwritten, error);
        match self {
            Self::Memory(kept) => {
                let mut part = Vec::new();
                fill(&mut part)?;
                kept.truncate(1);
                kept.insert(0, part.into());
                Ok(())
            }
            Self::Files(files) => {
                let (rank, ranks) = (team.rank(), team.gather(0).len());
                let path = files.part(calls, rank, ranks);
                let written = write_atomically(&path, |file| fill(file).map_err(io::Error::other));
                team.agree(written.map_err(unwritten))?;
                team.lead(|| files.commit(&path, calls).map_err(unwritten))?;
                files.good = Some((0, calls));
                Ok(())
            }
        }
    }
}

/// Ends an error's message with its cause.
pub(super) fn because(error: &Error, cause: impl Display) -> Error {
    let Error::Checkpoint { path, problem } = error else { return error.clone() };
    Error::Checkpoint { path: path.clone(), problem: format!("{problem}{cause}") }
}

fn open(path: &Path) -> (String, io::Result<Part>) {
    // Opening a pipe would wait for ever.
    let file = match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a plain file")),
        _ => File::open(path),
    };
    (path.display().to_string(), file.map(|file| Part(Arc::new(file))))
}
