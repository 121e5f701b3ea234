//! The folder of results, and what it keeps for each submission.
//!
//! A record is one file, replaced atomically and durably, and it holds all that an appeal needs.
//! Everything else in the folder is made from the records, and can be made again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use thalweg_harness::digest;
use thalweg_harness::events::Sheet;
use thalweg_harness::lab::Manifest;

use crate::student::{Entry, Student};

/// The version of a record's format.
pub const FORMAT: u32 = 1;

/// All that is known of one submission.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// The version of this format.
    pub format: u32,
    /// The lab's folder name.
    pub lab: String,
    /// The points of the lab's steps.
    pub max_score: f64,
    /// The submission, as the latest download had it.
    pub entry: Entry,
    /// Its editable files in that download.
    pub files: BTreeMap<String, String>,
    /// The latest mark that was finished. Only another mark replaces it.
    pub mark: Option<Mark>,
    /// Whether that mark is for these files and today's rubric.
    pub is_current: bool,
    /// Why the grader failed on its last try, if it did.
    pub error: Option<String>,
}

/// One grading of one submission.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mark {
    /// The hash of the code.
    pub submission: String,
    /// The files that were graded.
    pub files: BTreeMap<String, String>,
    /// The hash of all that decides the counted points: the rubric, the secrets and the reference.
    pub rubric: String,
    /// The rubric itself, with its hidden cases and calibrated speeds. It is secret.
    pub manifest: Manifest,
    /// The seed of the public cases, and the secret seed of the hidden and timed ones.
    pub seeds: [u64; 2],
    /// Where it was graded.
    pub machine: Machine,
    /// The points. Its diagnoses may describe hidden cases, so it is secret.
    pub sheet: Sheet,
    /// The same points with nothing secret: what the student may see.
    pub public: Sheet,
    /// That, as text.
    pub feedback: String,
}

/// A grading host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// Its name.
    pub host: String,
    /// Its processor.
    pub processor: String,
    /// The cores that grading could use.
    pub cores: usize,
    /// The versions of Thalweg and of the compiler.
    pub software: String,
    /// The kind of sandbox.
    pub sandbox: String,
}

/// A folder of results.
pub struct Results {
    /// The folder.
    pub dir: PathBuf,
}

impl Results {
    /// A folder that grading has filled.
    pub fn open(dir: &Path) -> Result<Self> {
        ensure!(
            dir.join("records").is_dir(),
            "{} holds no marks. Give the --out folder of `grade`",
            dir.display()
        );
        Ok(Self { dir: dir.into() })
    }

    /// A folder to fill, which is made for its owner's eyes only. No other process can claim it
    /// until the returned file is dropped.
    pub fn claim(dir: &Path) -> Result<(Self, File)> {
        let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(dir.join("records"));
        made.with_context(|| format!("the folder {}", dir.display()))?;
        let lock = File::create(dir.join("records/.lock"))?;
        if lock.try_lock().is_err() {
            bail!(
                "another run is using {}. Wait for it, or give each shard a folder of its own",
                dir.display()
            );
        }
        Ok((Self { dir: dir.into() }, lock))
    }

    /// The record filed under a student's id.
    pub fn get(&self, id: &str) -> Result<Option<Record>> {
        match fs::read(self.path(id)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => parse(&text?, &self.path(id)).map(Some),
        }
    }

    /// The record of the student with this id or alias.
    pub fn find(&self, name: &str) -> Result<Record> {
        let is_named = |student: &Student| {
            student.id == name || student.aliases.iter().any(|alias| alias == name)
        };
        let mut found = self.records()?.filter(|record| {
            record.as_ref().map_or(true, |r| r.entry.students.iter().any(is_named))
        });
        let first = self.get(name).transpose().or_else(|| found.next());
        first.with_context(|| {
            format!("{} has no record of `{name}`. Give an id from grades.csv", self.dir.display())
        })?
    }

    /// Every record, one at a time, in the order of their files' names.
    pub fn records(&self) -> Result<impl Iterator<Item = Result<Record>> + use<>> {
        let paths = fs::read_dir(self.dir.join("records"))?.map(|entry| Ok(entry?.path()));
        let mut paths = paths.collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.sort();
        Ok(paths.into_iter().map(|path| parse(&fs::read(&path)?, &path)))
    }

    /// Files a record.
    pub fn put(&self, record: &Record) -> Result<()> {
        replace(&self.path(record.id()), &serde_json::to_vec_pretty(record)?)
    }

    fn path(&self, id: &str) -> PathBuf {
        self.dir.join("records").join(format!("{}.json", file_name(id)))
    }
}

impl Record {
    /// The id under which it is filed.
    pub fn id(&self) -> &str {
        &self.entry.students[0].id
    }
}

fn parse(text: &[u8], path: &Path) -> Result<Record> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let read = || {
        let Version { format } = serde_json::from_slice(text)?;
        ensure!(format == FORMAT, "it has format {format}, which needs a later release of Thalweg");
        Ok(serde_json::from_slice(text)?)
    };
    read().with_context(|| format!("the record {} cannot be read", path.display()))
}

/// A student's id as the name of a file. Different ids get different names, on any file system.
pub fn file_name(id: &str) -> String {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_' || c == '-';
    if id.chars().all(is_plain) && (1..=64).contains(&id.len()) && !id.starts_with('-') {
        return id.into();
    }
    let readable = id.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '_' });
    format!("{}.{}", String::from_iter(readable), &digest([id])[..10])
}

/// Writes a file so that a crash at any moment leaves either its old contents or its new ones.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    replace_with(path, |file| Ok(file.write_all(contents)?))
}

/// Does as [`replace`] does, with contents that `fill` writes a piece at a time.
pub fn replace_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write = || {
        let dir = std::path::absolute(path)?.parent().context("it has no folder")?.to_path_buf();
        fs::create_dir_all(&dir)?;
        let mut file = BufWriter::new(tempfile::Builder::new().prefix(".new-").tempfile_in(&dir)?);
        fill(&mut file)?;
        let file = file.into_inner()?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        anyhow::Ok(File::open(dir)?.sync_all()?)
    };
    write().with_context(|| format!("{} cannot be written", path.display()))
}
