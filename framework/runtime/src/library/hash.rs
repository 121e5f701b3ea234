//! Hashes that tell one build of a library from another. None is computed until it is asked for.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fmt, fs, io};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

/// A SHA-256 hash. It is shown in hexadecimal, as `sha256sum` shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContentHash(pub [u8; 32]);

impl ContentHash {
    /// The hash of these bytes.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// Where a library's code is from.
#[derive(Clone)]
pub(super) enum Origin {
    Program,
    File(Arc<(File, OnceLock<ContentHash>)>),
}

impl Origin {
    /// The system loads a path once, and hands out the same code even after the file is replaced.
    /// So the first file at each path is kept open, and stands for all later ones.
    pub fn loaded(absolute: PathBuf, file: File) -> Self {
        static FIRST: Mutex<BTreeMap<PathBuf, Origin>> = Mutex::new(BTreeMap::new());
        let new = || Self::File(Arc::new((file, OnceLock::new())));
        FIRST.lock().entry(absolute).or_insert_with(new).clone()
    }

    pub fn hash(&self, name: &Path) -> io::Result<ContentHash> {
        static PROGRAM: OnceLock<ContentHash> = OnceLock::new();
        match self {
            Self::Program => {
                let program = once(&PROGRAM, || fs::read(env::current_exe()?))?;
                Ok(ContentHash::of(format!("{program} {}", name.display())))
            }
            Self::File(loaded) => once(&loaded.1, || {
                let mut bytes = vec![0; loaded.0.metadata()?.len() as usize];
                loaded.0.read_exact_at(&mut bytes, 0).map(|()| bytes)
            }),
        }
    }
}

fn once(
    known: &OnceLock<ContentHash>,
    read: impl FnOnce() -> io::Result<Vec<u8>>,
) -> io::Result<ContentHash> {
    match known.get() {
        Some(&hash) => Ok(hash),
        None => read().map(|bytes| *known.get_or_init(|| ContentHash::of(bytes))),
    }
}
