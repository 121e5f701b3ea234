//! Which files of a course belong to students.
//!
//! This is an allow-list: a file that it does not name stays behind. No link is followed.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::course::Course;
use crate::digest;
use crate::lab::Lab;

/// Text files, by their paths from the root of a course.
pub type Tree = BTreeMap<String, String>;

/// The editable file that holds a lab's questions, and the student's answers.
pub const ANSWERS: &str = "answers.md";

/// Lists the hash of each lab's [`ANSWERS`] as it was handed out.
const BLANK_ANSWERS: &str = ".blank-answers";

const FILES: &[&str] = &[
    ".cargo/config.toml",
    ".gitignore",
    ".rustfmt.toml",
    ".vscode/settings.json",
    "Cargo.lock",
    "Cargo.toml",
    "LICENSE",
    "book/Cargo.lock",
    "book/Cargo.toml",
    "book/book.toml",
    "book/theme/head.hbs",
    "framework/opencl/build.rs",
];

/// Each gives its manifest and its `src/`.
const CRATES: &[&str] = &[
    "framework/archive",
    "framework/cluster",
    "framework/function",
    "framework/macros",
    "framework/mpi",
    "framework/mtx",
    "framework/npy",
    "framework/opencl",
    "framework/runtime",
    "harness",
    "reference",
];

/// Other folders, and the kinds of file that each gives. Benchmarks are not among them, and nor
/// are tests that come close to solving a lab.
const FOLDERS: &[(&str, &[&str])] = &[
    ("book/build", &["rs"]),
    ("book/src", &["md", "py", "svg", "txt"]),
    ("book/tests", &["rs"]),
    ("framework/cluster/examples", &["rs"]),
    ("framework/cluster/presets", &["toml"]),
    ("framework/function/examples", &["rs"]),
    ("framework/npy/tests", &["rs"]),
    ("framework/opencl/examples", &["rs", "cl"]),
    ("framework/opencl/tests/gpu", &["rs", "cl"]),
    ("framework/runtime/examples", &["rs"]),
    ("framework/runtime/tests/runtime", &["rs", "c", "cl"]),
];

/// Reads the files that students of these labs may have.
pub fn gather(course: &Course, labs: &[Lab]) -> Result<Tree> {
    let root = &course.root;
    let mut paths = Vec::from_iter(FILES.iter().map(|&file| String::from(file)));
    for name in CRATES {
        paths.push(format!("{name}/Cargo.toml"));
        paths.extend(list(root, &format!("{name}/src"), &["rs", "snap"])?);
    }
    for (folder, kinds) in FOLDERS {
        paths.extend(list(root, folder, kinds)?);
    }
    for lab in labs {
        let editable = lab.manifest.editable.iter().map(String::as_str);
        let files = editable.chain(["lab.toml", "Cargo.toml"]);
        paths.extend(files.map(|file| format!("labs/{}/{file}", lab.id)));
    }

    let mut tree = Tree::new();
    for path in paths {
        tree.insert(path.clone(), read(root, &path)?);
    }
    let answers = labs.iter().filter_map(|lab| tree.get(&format!("labs/{}/{ANSWERS}", lab.id)));
    let hashes = answers.map(|text| digest([text]) + "\n").collect();
    tree.insert(BLANK_ANSWERS.into(), hashes);
    Ok(tree)
}

/// Whether written answers are empty, or known to be just as they were handed out.
pub(crate) fn are_blank(course: &Course, answers: impl AsRef<[u8]>) -> bool {
    let hashes = fs::read_to_string(course.root.join(BLANK_ANSWERS)).unwrap_or_default();
    answers.as_ref().trim_ascii().is_empty() || hashes.contains(&digest([answers]))
}

/// Reads a file that is no link, and lies in no folder that is one.
pub fn read(root: &Path, path: &str) -> Result<String> {
    let file = root.canonicalize()?.join(path);
    let real = file.canonicalize().with_context(|| path.to_string())?;
    ensure!(real == file, "{path} is reached through a link. Put the file itself there");
    fs::read_to_string(file).with_context(|| path.to_string())
}

/// Writes the files into a folder.
pub fn write(tree: &Tree, dir: &Path) -> Result<()> {
    for (file, text) in tree {
        let path = dir.join(file);
        let written =
            fs::create_dir_all(path.parent().unwrap_or(dir)).and_then(|()| fs::write(&path, text));
        written.with_context(|| path.display().to_string())?;
    }
    Ok(())
}

/// The files of some kinds under a folder. Names such as `.#lib.rs`, `lib copy.rs` and
/// `lib.old.rs` are left by editors and by accidents, and are passed over.
fn list(root: &Path, folder: &str, kinds: &[&str]) -> Result<Vec<String>> {
    let is_plain = |stem: &str| {
        !stem.is_empty() && stem.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    let mut paths = Vec::new();
    for entry in fs::read_dir(root.join(folder)).with_context(|| folder.to_string())? {
        let entry = entry?;
        let (name, file_type) = (entry.file_name(), entry.file_type()?);
        let name = name.to_string_lossy();
        let (stem, kind) = name.split_once('.').unwrap_or((&name, ""));
        let path = format!("{folder}/{name}");
        if file_type.is_dir() && is_plain(&name) {
            paths.extend(list(root, &path, kinds)?);
        } else if file_type.is_file() && is_plain(stem) && kinds.contains(&kind) {
            paths.push(path);
        }
    }
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn folder_with(files: &[&str]) -> Result<tempfile::TempDir> {
        let dir = tempfile::tempdir()?;
        write(&files.iter().map(|&file| (file.into(), "text".into())).collect(), dir.path())?;
        Ok(dir)
    }

    #[test]
    fn strays_are_passed_over() -> Result<()> {
        let strays = ["a/b.rs.orig", "a/b.rs~", "a/.#b.rs", "a/b 2.rs", "a/b.old.rs", "a/.d/b.rs"];
        let dir = folder_with(&[&strays[..], &["a/deep/b.rs", "a/notes.txt"]].concat())?;
        assert_eq!(list(dir.path(), "a", &["rs"])?, ["a/deep/b.rs"]);
        Ok(())
    }

    #[test]
    fn no_link_is_followed() -> Result<()> {
        let dir = folder_with(&["a/own.rs", "private/b.rs"])?;
        symlink("../private/b.rs", dir.path().join("a/b.rs"))?;
        symlink("../private", dir.path().join("a/folder"))?;
        assert_eq!(list(dir.path(), "a", &["rs"])?, ["a/own.rs"]);
        for path in ["a/b.rs", "a/folder/b.rs"] {
            assert!(read(dir.path(), path).unwrap_err().to_string().contains("through a link"));
        }
        Ok(())
    }

    #[test]
    fn answers_are_blank_until_they_change() -> Result<()> {
        let dir = tempfile::tempdir()?;
        let course = Course { root: dir.path().into() };
        fs::write(course.root.join(BLANK_ANSWERS), digest(["Why?\n"]))?;
        assert!(are_blank(&course, "Why?\n") && are_blank(&course, " \n"));
        assert!(!are_blank(&course, "Why?\nBecause.\n"));
        Ok(())
    }
}
