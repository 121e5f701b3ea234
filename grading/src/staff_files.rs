//! What `grading/` holds for a lab: its solution, and variants of that which are right or wrong.
//!
//! A variant is a small change, and not a copy, so that it follows the solution as that improves.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use thalweg_harness::build::Sources;
use thalweg_harness::course::{Course, split_id};
use thalweg_harness::fault::Fault;
use thalweg_harness::lab::Lab;

/// The model solution. A lab without a number comes solved.
pub fn solution(course: &Course, lab: &Lab) -> Result<Sources> {
    Sources::read(lab, &solution_dir(course, lab))
}

/// The folder of the model solution.
pub fn solution_dir(course: &Course, lab: &Lab) -> PathBuf {
    match split_id(&lab.id) {
        (Some(_), _) => course.root.join("grading/solutions").join(&lab.id),
        (None, _) => lab.dir.clone(),
    }
}

/// One file of `grading/wrong/LAB/` or `grading/right/LAB/`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    /// The file's name, without `.toml`.
    #[serde(skip)]
    pub name: String,
    /// What is different about it.
    pub about: String,
    /// Whether it changes the starter, and not the solution.
    #[serde(default)]
    pub from_starter: bool,
    /// The changes.
    #[serde(default, rename = "edit")]
    pub edits: Vec<Edit>,
    /// The step that judges it. A right variant without one takes every step of right answers.
    pub step: Option<String>,
    /// The diagnosis that it must get. A wrong variant without one must fall short in its step.
    pub fault: Option<Fault>,
    /// Words that the diagnosis must hold.
    #[serde(default)]
    pub says: Vec<String>,
    /// Part of the source line that the diagnosis must blame.
    pub line: Option<String>,
    /// Whether the book shows its diagnosis.
    #[serde(default)]
    pub in_book: bool,
}

/// Replaces some text, which must occur exactly once.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// The file, if it is not src/lib.rs.
    pub file: Option<String>,
    /// The text. Without it, `new` is added at the end of the file.
    pub old: Option<String>,
    /// What takes its place.
    pub new: String,
}

impl Variant {
    /// The variants in `grading/KIND/LAB/`, in the order of their names.
    pub fn all(course: &Course, kind: &str, lab: &Lab) -> Result<Vec<Self>> {
        let dir = course.root.join("grading").join(kind).join(&lab.id);
        let mut paths = Vec::from_iter(
            fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()),
        );
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
        paths.sort();
        let read = |path: &PathBuf| {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            anyhow::Ok(Self { name, ..toml::from_str(&fs::read_to_string(path)?)? })
        };
        paths.iter().map(|path| read(path).with_context(|| path.display().to_string())).collect()
    }

    /// The changed files. Messages name them as if they were in the lab's own folder.
    pub fn sources(&self, course: &Course, lab: &Lab) -> Result<Sources> {
        let mut sources =
            if self.from_starter { Sources::read(lab, &lab.dir)? } else { solution(course, lab)? };
        for Edit { file, old, new } in &self.edits {
            let file = file.as_deref().unwrap_or("src/lib.rs");
            let text =
                sources.files.get_mut(file).with_context(|| format!("there is no {file}"))?;
            let Some(old) = old else {
                *text += new;
                continue;
            };
            let count = text.matches(old).count();
            ensure!(
                count == 1,
                "its edit needs `{old}` to occur once in {file}, not {count} times"
            );
            *text = text.replace(old, new);
        }
        sources.dir = PathBuf::from("labs").join(&lab.id);
        Ok(sources)
    }
}
