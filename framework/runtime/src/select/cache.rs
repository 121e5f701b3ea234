//! Small texts that are kept between runs, and whose loss costs only time.

use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, fs};

use tempfile::NamedTempFile;

use crate::{Accelerator, ContentHash};

/// Where timings are remembered. Each key has one file, and any of them may be deleted.
#[derive(Clone, Debug, Default)]
pub enum Cache {
    /// In `thalweg/choices` under `$XDG_CACHE_HOME`, or else under `~/.cache`.
    #[default]
    User,
    /// In this folder, which is made when it is first needed.
    Folder(PathBuf),
    /// Nowhere: each context times the versions for itself.
    Off,
}

impl Cache {
    /// The text that was last remembered for a key, unless its file is missing or damaged.
    pub fn recall(&self, key: &str) -> Option<String> {
        let contents = fs::read_to_string(self.folder()?.join(file_name(key))).ok()?;
        let (checksum, rest) = contents.split_once('\n')?;
        let is_whole = checksum == ContentHash::of(rest).to_string();
        rest.strip_prefix(key).filter(|_| is_whole).map(String::from)
    }

    /// Replaces the text for a key. A reader finds the old text or the new, and never a mixture.
    pub fn remember(&self, key: &str, text: &str) -> io::Result<()> {
        let Some(folder) = self.folder() else { return Ok(()) };
        fs::create_dir_all(&folder)?;
        let (mut file, rest) = (NamedTempFile::new_in(&folder)?, format!("{key}{text}"));
        write!(file, "{}\n{rest}", ContentHash::of(&rest))?;
        file.persist(folder.join(file_name(key)))?;
        Ok(())
    }

    fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::User => {
                let given = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
                let usual = || Some(env::home_dir()?.join(".cache"));
                let cache = given.filter(|folder| folder.is_absolute()).or_else(usual)?;
                Some(cache.join("thalweg/choices"))
            }
            Self::Folder(folder) => Some(folder.clone()),
            Self::Off => None,
        }
    }
}

/// The line of a key that says on what something was timed.
pub(crate) fn machine(workers: usize, accelerator: Option<&dyn Accelerator>) -> String {
    // The nodes of a cluster often share a home folder, but not a model of CPU.
    let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpus.lines().find(|line| line.starts_with("model name")).unwrap_or_default();
    let (arch, accelerator) = (env::consts::ARCH, accelerator.map(|device| device.name()));
    format!("{arch}, {workers} workers, {model}, accelerator {accelerator:?}\n")
}

fn file_name(key: &str) -> String {
    format!("{}.txt", ContentHash::of(key))
}
