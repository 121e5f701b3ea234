//! Submissions that are refused, each without harm to the rest of the class.

use tar::EntryType;

use super::*;
use crate::intake::limits::*;

/// Where a zip's directory keeps the flags and the unpacked size of an entry.
const FLAGS: usize = 8;
const SIZE: usize = 24;

#[track_caller]
fn assert_refused(result: Result<Files, Problem>, reason: &str) {
    assert!(matches!(&result, Err(Problem::Refused(why)) if why.contains(reason)), "{result:?}");
}

/// Overwrites a field of the last entry in a zip's directory.
fn forged(mut zip: Vec<u8>, field: usize, value: &[u8]) -> Vec<u8> {
    let entry = zip.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    zip[entry + field..][..value.len()].copy_from_slice(value);
    zip
}

#[test]
fn a_path_that_leaves_its_folder() {
    for path in ["../x", "/x", "C:\\x", "a\\..\\..\\x", "target/../../x", ".."] {
        let tree = [("lib.rs", LIB), (path, OTHER)];
        assert_refused(submit(&[("work.zip", &zip(&tree))]), "leaves its folder");
        assert_refused(submit(&[("work.tgz", &tar_gz(&tree, &[]))]), "leaves its folder");
    }
    let class = zip(&[("ann/lib.rs", LIB), ("ann/../bob/lib.rs", LIB), ("bob/lib.rs", OTHER)]);
    assert_refused(anns(read_zip(&class).unwrap().0), "leaves its folder");
}

#[test]
fn a_link_in_an_archive_unless_it_is_ignored() {
    let with_link = |path: &str| {
        let tree = [("lib.rs", LIB)];
        let options = SimpleFileOptions::default();
        [
            ("a.zip", zip_and(&tree, |zip| zip.add_symlink(path, "lib.rs", options).unwrap())),
            ("a.tgz", tar_gz(&tree, &[tar_header(path, EntryType::Symlink, 0)])),
            ("a.tgz", tar_gz(&tree, &[tar_header(path, EntryType::Link, 0)])),
        ]
        .map(|(name, archive)| submit(&[(name, &archive)]))
    };
    for (seen, ignored) in with_link("notes").into_iter().zip(with_link("target/notes")) {
        assert_refused(seen, "is a link");
        assert_eq!(ignored, Ok(only_code(LIB)));
    }
}

#[cfg(unix)]
#[test]
fn a_link_on_disk() {
    for (link, to) in [("ann", "bob"), ("ann/src", "bob"), ("ann/lib.rs", "bob/lib.rs")] {
        let class = folder(&[("bob/lib.rs", OTHER)]);
        let link = class.path().join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(class.path().join(to), link).unwrap();
        assert_refused(anns(read_all(class.path()).unwrap().0), "is a link");
    }
}

#[test]
fn a_pipe_in_place_of_an_editable_file() {
    let archive = tar_gz(&[], &[tar_header("src/lib.rs", EntryType::Fifo, 0)]);
    assert_refused(submit(&[("work.tgz", &archive)]), "not a plain file");
}

#[test]
fn an_encrypted_or_damaged_archive() {
    let (zip, mut tar) = (zip(&[("lib.rs", LIB)]), tar_gz(&[("lib.rs", LIB)], &[]));
    assert_refused(submit(&[("work.zip", &zip[..zip.len() / 2])]), "damaged");
    assert_refused(submit(&[("work.zip", &forged(zip, FLAGS, &[1]))]), "encrypted");
    assert_refused(submit(&[("work.tgz", &tar[..tar.len() / 2])]), "damaged");
    let checksum = tar.len() - 8;
    tar[checksum] ^= 1;
    assert_refused(submit(&[("work.tgz", &tar)]), "damaged");
}

#[test]
fn nesting_past_the_limits() {
    let nested = |depth| {
        let archive =
            (1..depth).fold(zip(&[("lib.rs", LIB)]), |inner, _| zip(&[("a.zip", &inner)]));
        submit(&[("a.zip", &archive)])
    };
    assert_eq!(nested(MAX_ARCHIVE_DEPTH), Ok(only_code(LIB)));
    assert_refused(nested(MAX_ARCHIVE_DEPTH + 1), "archives are nested");
    let deep = zip(&[(&("a/".repeat(30_000) + "lib.rs"), LIB)]);
    assert_refused(submit(&[("a.zip", &deep)]), "folders are nested");
}

#[test]
fn a_file_that_is_too_large_or_lies_about_its_size() {
    let large = zip(&[("lib.rs", &vec![b' '; MAX_FILE_BYTES as usize + 1])]);
    assert_refused(submit(&[("work.zip", &large)]), "the limit is 4 MiB");
    let lying = forged(large, SIZE, &100_u32.to_le_bytes());
    assert_refused(submit(&[("work.zip", &lying)]), "work.zip/lib.rs");
}

#[test]
fn a_bomb() {
    let size = MAX_SUBMISSION_BYTES + 1;
    let zip = forged(zip(&[("lib.rs", LIB), ("zeros", b"0")]), SIZE, &(size as u32).to_le_bytes());
    assert_refused(submit(&[("work.zip", &zip)]), "past 512 MiB");
    let tar = tar_gz(&[("lib.rs", LIB)], &[tar_header("zeros", EntryType::Regular, size)]);
    assert_refused(submit(&[("work.tgz", &tar)]), "past 512 MiB");
}

#[test]
fn too_many_files() {
    let mut usage = Usage::default();
    assert!(usage.add_entries(MAX_ENTRIES as usize).is_ok());
    assert!(usage.add_entries(1).is_err());
}
