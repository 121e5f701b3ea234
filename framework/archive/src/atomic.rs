//! Files that appear whole or not at all, and then survive a loss of power.
//!
//! The bytes go to a temporary file in the same folder, and are forced to the disk. Only then does
//! a rename give the file its name, in one step. Last the folder is forced to the disk, as the name
//! is kept there. So a full disk or a kill at any moment leaves an earlier file as it was.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{Result, Writer};

/// The two ends of a temporary file's name.
const PREFIX: &str = ".thalweg-";
const SUFFIX: &str = ".unfinished";

/// Writes an archive [atomically](write_atomically), with the entries that `fill` adds.
pub fn save(path: &Path, fill: impl FnOnce(&mut Writer<&mut File>) -> Result<()>) -> Result<()> {
    write_atomically(path, |file| {
        let mut writer = Writer::new(file)?;
        fill(&mut writer)?;
        writer.finish().map(drop)
    })
}

/// Makes a file of what `write` writes. It replaces any of that name only if all of it is on disk.
pub fn write_atomically<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<T, E>,
) -> Result<T, E> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    // These are the permissions of any new file, which the user's umask then narrows.
    builder.prefix(PREFIX).suffix(SUFFIX).permissions(Permissions::from_mode(0o666));
    // The full error would name the temporary file, which the user never sees.
    let mut file = builder.tempfile_in(folder).map_err(|error| match error.kind() {
        kind @ ErrorKind::NotFound => io::Error::new(
            kind,
            format!("there is no folder {}. Create it first.", folder.display()),
        ),
        kind => kind.into(),
    })?;
    let value = write(file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(|failure| failure.error)?;
    File::open(folder)?.sync_all()?;
    Ok(value)
}

/// Removes the temporary files that killed writers left in a folder. Nobody may be writing there.
pub fn remove_unfinished(folder: &Path) -> io::Result<()> {
    for file in fs::read_dir(folder)? {
        let file = file?;
        let name = file.file_name();
        if name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX)) {
            fs::remove_file(file.path())?;
        }
    }
    Ok(())
}
