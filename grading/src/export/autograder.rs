//! The zip from which Gradescope builds an autograder.
//!
//! It holds the grader's source, one lab and that lab's secrets, but no solution.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use thalweg_harness::course::Course;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::grade::Secrets;
use crate::record::replace;

/// What it takes to build the grader.
const SOURCE: [&str; 9] = [
    "Cargo.toml",
    "Cargo.lock",
    "framework",
    "harness",
    "reference",
    "grading/Cargo.toml",
    "grading/benches",
    "grading/src",
    "grading/templates",
];

const SCRIPTS: [(&str, &str); 3] = [
    ("setup.sh", include_str!("../../templates/autograder/setup.sh")),
    ("settings.sh", include_str!("../../templates/autograder/settings.sh")),
    ("run_autograder", include_str!("../../templates/autograder/run_autograder")),
];

/// The arguments of `export autograder`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The lab's number or name
    #[arg(long)]
    lab: String,
    /// A file with the secret seed and hidden cases, or a folder of LAB.toml [default: a new seed]
    #[arg(long, value_name = "PATH")]
    secrets: Option<PathBuf>,
    /// The zip to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub fn write(course: &Course, Arguments { lab, secrets, out }: &Arguments) -> Result<()> {
    let lab = course.lab(lab)?;
    let secrets = secrets
        .as_ref()
        .map_or_else(|| Ok(Secrets::fresh_text()), |path| Secrets::text(path, &lab))?;
    Secrets::apply(&secrets, &mut lab.clone())?;

    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, mode, contents: &[u8]| {
        zip.start_file(name, SimpleFileOptions::default().unix_permissions(mode))?;
        anyhow::Ok(zip.write_all(contents)?)
    };
    let word = shlex::try_quote(&lab.id)?;
    for (name, script) in SCRIPTS {
        add(
            name,
            0o755,
            script
                .replace("@LAB@", &word)
                .replace("@RUST@", env!("CARGO_PKG_RUST_VERSION"))
                .as_bytes(),
        )?;
    }
    add("secrets.toml", 0o600, secrets.as_bytes())?;
    let lab_files = lab.manifest.editable.iter().map(String::as_str).chain(["lab.toml"]);
    let lab_files = lab_files.map(|file| format!("labs/{}/{file}", lab.id));
    for path in SOURCE.map(String::from).into_iter().chain(lab_files) {
        for file in files_under(&course.root.join(path))? {
            add(
                &format!("course/{}", file.strip_prefix(&course.root)?.display()),
                0o644,
                &fs::read(&file)?,
            )?;
        }
    }
    replace(out, &zip.finish()?.into_inner())?;
    println!("Wrote {}. It holds the secret seed, so give it only to Gradescope.", out.display());
    Ok(())
}

fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        files.extend(files_under(&entry?.path())?);
    }
    files.sort();
    Ok(files)
}
