//! A file is replaced whole, or not at all.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use thalweg_archive::{Error, Reader, Writer, remove_unfinished, save, write_atomically};
use thalweg_function::Element;

use crate::noise;

/// A file on a disk that has room for so many more bytes.
struct SmallDisk<W>(W, usize);

impl<W: Write> Write for SmallDisk<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.1 == 0 {
            return Err(ErrorKind::StorageFull.into());
        }
        let written = self.0.write(&bytes[..bytes.len().min(self.1)])?;
        self.1 -= written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn step(path: &Path) -> u32 {
    Reader::open(path).unwrap().scalar("step").unwrap()
}

fn files(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_full_disk_loses_no_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, values) = (folder.path().join("state.thw"), noise(600_000));
    let save_with = |step: u32, room| {
        write_atomically(&path, |file| {
            let mut writer = Writer::new(SmallDisk(file, room))?;
            writer.scalar("step", step)?;
            writer.array("x", u8::TYPE, &[values.len()], &values)?;
            writer.finish().map(drop)
        })
    };
    save_with(1, usize::MAX).unwrap();
    let size = fs::metadata(&path).unwrap().len() as usize;
    for room in [0, 10, 20, size / 2, size - 30, size - 1] {
        let error = save_with(2, room).unwrap_err();
        assert!(matches!(error, Error::Io(error) if error.kind() == ErrorKind::StorageFull));
        assert_eq!((step(&path), files(folder.path())), (1, 1));
    }
    save_with(2, size).unwrap();
    assert_eq!(step(&path), 2);
}

#[test]
fn what_a_killed_writer_leaves_can_be_removed() {
    let (folder, at_death) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("state.thw");
    save(&path, |writer| writer.scalar("step", 1_u32)).unwrap();
    save(&path, |writer| {
        writer.scalar("step", 2_u32)?;
        for file in fs::read_dir(folder.path())?.flatten() {
            fs::copy(file.path(), at_death.path().join(file.file_name()))?;
        }
        Ok(())
    })
    .unwrap();
    assert_eq!(files(at_death.path()), 2);
    remove_unfinished(at_death.path()).unwrap();
    assert_eq!((step(&at_death.path().join("state.thw")), files(at_death.path())), (1, 1));
}
