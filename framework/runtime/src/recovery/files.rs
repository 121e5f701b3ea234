//! How a new checkpoint on disk takes the place of the last.
//!
//! The newest is `FILE`. All else is in the folder `FILE.parts`: the one before it, as `older`, and
//! the parts of the other ranks. A new one is first made whole and durable there, as `next`. Then
//! two renames make `FILE` the older, and `next` the newest. So a kill or a full disk at any moment
//! leaves the last good checkpoint. A `FILE` that is damaged is moved aside, and never overwritten.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use thalweg_archive::remove_unfinished;

const NEXT: &str = "next";
const OLDER: &str = "older";

pub(super) struct Files {
    pub newest: PathBuf,
    folder: PathBuf,
    /// The position among the candidates, and the calls, of the last checkpoint known to be good.
    pub good: Option<(usize, u64)>,
    /// Keeps other runs out of the folder.
    lock: Option<File>,
}

impl Files {
    pub fn new(newest: PathBuf) -> Self {
        let mut folder = newest.clone().into_os_string();
        folder.push(".parts");
        Self { newest, folder: folder.into(), good: None, lock: None }
    }

    pub fn is_used(&self) -> bool {
        self.folder.is_dir()
    }

    /// The newest first. If `FILE` is gone, and not just being replaced, the run is to start afresh.
    pub fn candidates(&self) -> Vec<PathBuf> {
        let newest = [self.newest.clone(), self.folder.join(NEXT)].into_iter().find(|p| exists(p));
        let older = Some(self.folder.join(OLDER)).filter(|path| newest.is_some() && exists(path));
        newest.into_iter().chain(older).collect()
    }

    pub fn part(&self, calls: u64, rank: usize, ranks: usize) -> PathBuf {
        self.folder.join(format!("{calls}.{rank}-of-{ranks}"))
    }

    /// Makes and locks the folder, and clears up after a run that was killed.
    pub fn claim(&mut self) -> io::Result<()> {
        if self.lock.is_some() {
            return Ok(());
        }
        fs::create_dir_all(&self.folder)?;
        let lock = File::open(&self.folder)?;
        // A run that was just killed may take a moment to end. Some file systems have no locks.
        let is_taken = |_| {
            let is_taken = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
            is_taken.then(|| thread::sleep(Duration::from_millis(100))).is_some()
        };
        if (0..30).all(is_taken) {
            return Err(io::Error::other("another run is using it. Wait for that, or stop it."));
        }
        self.lock = Some(lock);
        remove_unfinished(&self.folder)?;
        if !exists(&self.newest) {
            if_there(fs::rename(self.folder.join(NEXT), &self.newest))?;
        }
        Ok(())
    }

    /// Makes the newest of the checkpoint with this first part, all of whose parts are on disk.
    pub fn commit(&self, first: &Path, calls: u64) -> io::Result<()> {
        let (next, older) = (self.folder.join(NEXT), self.folder.join(OLDER));
        if self.good.is_none() {
            if_there(fs::remove_file(&older))?;
        }
        fs::rename(first, &next)?;
        let mut asides = (1..).map(|number| self.folder.join(format!("damaged-{number}")));
        let place = match self.good {
            Some((0, _)) => older,
            _ => asides.find(|path| !exists(path)).expect("the numbers have no end"),
        };
        if_there(fs::rename(&self.newest, place))?;
        fs::rename(&next, &self.newest)?;
        for folder in [self.folder.clone(), self.folder.join("..")] {
            File::open(folder)?.sync_all()?;
        }
        self.sweep([Some(calls), self.good.map(|(_, calls)| calls)])
    }

    /// Removes the parts of all checkpoints but these.
    fn sweep(&self, kept: [Option<u64>; 2]) -> io::Result<()> {
        for file in fs::read_dir(&self.folder)? {
            let file = file?;
            let name = file.file_name().to_string_lossy().into_owned();
            let part = name.split_once('.').filter(|(_, ranks)| ranks.contains("-of-"));
            let calls = part.and_then(|(calls, _)| calls.parse().ok());
            if calls.is_some() && !kept.contains(&calls) {
                fs::remove_file(file.path())?;
            }
        }
        Ok(())
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn if_there(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
