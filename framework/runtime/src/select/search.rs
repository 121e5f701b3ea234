//! Finding the libraries that this machine can use.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Context, Error, Library, Result};

/// The folders in the environment variable `THALWEG_PATH`, which is written as `PATH` is. An empty
/// entry names no folder.
pub fn search_path() -> Vec<PathBuf> {
    let list = env::var_os("THALWEG_PATH").unwrap_or_default();
    env::split_paths(&list).filter(|folder| !folder.as_os_str().is_empty()).collect()
}

impl Context {
    /// Adds each dynamic library in these folders whose platform has a device here. Returns the
    /// files and folders that it passed over, each with the reason.
    ///
    /// This runs the libraries' code with the rights of this process, so search only what you trust.
    pub fn search(&mut self, folders: impl IntoIterator<Item: AsRef<Path>>) -> &[Error] {
        let earlier = self.selection.passed_over.len();
        for found in folders.into_iter().flat_map(|folder| files(folder.as_ref())) {
            match found.and_then(|path| self.open_usable(path)) {
                Ok(library) => self.add(library),
                Err(error) => self.selection.passed_over.push(error),
            }
        }
        &self.selection.passed_over[earlier..]
    }

    fn open_usable(&self, path: PathBuf) -> Result<Library> {
        let library = Library::open(&path)?;
        if library.platform() == "opencl" && self.engine.options.accelerator.is_none() {
            let problem = "its platform is `opencl`, but there is no accelerator.".into();
            return Err(Error::Library { path, problem });
        }
        Ok(library)
    }
}

/// The files that are named as dynamic libraries are, in the order of their names.
fn files(folder: &Path) -> Vec<Result<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Ok(entries) => entries.flatten(),
        Err(error) => {
            let problem = format!("it cannot be searched: {error}");
            return vec![Err(Error::Library { path: folder.into(), problem })];
        }
    };
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.retain(|path| path.extension().is_some_and(|end| end == env::consts::DLL_EXTENSION));
    paths.sort();
    paths.into_iter().map(Ok).collect()
}
