//! The submissions' code, laid out for JPlag and Dolos. Thalweg itself compares nothing.
//!
//! JPlag takes a folder for each submission, and one of base code. Dolos takes a file for each
//! submission, and a list in which one file is marked as the template.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use thalweg_harness::build::Sources;
use thalweg_harness::lab::Lab;
use thalweg_harness::report::count;

use crate::gradebook::row::label;
use crate::gradebook::text::csv;
use crate::record::{Results, file_name};

/// Files of code, by their paths in the lab.
pub type Code = BTreeMap<String, String>;

/// The Rust files that students start from.
pub fn starter(lab: &Lab) -> Result<Code> {
    let files = Sources::read(lab, &lab.dir)?.files.into_iter();
    Ok(files.filter(|(path, _)| path.ends_with(".rs")).collect())
}

/// Writes both layouts, and returns what to tell the instructor.
pub fn write(results: &Results, starter: &Code, out: &Path) -> Result<String> {
    let shown = out.display();
    ensure!(
        fs::read_dir(out).map_or(true, |mut entries| entries.next().is_none()),
        "{shown} is not empty. Give a new folder, so that no old file is compared"
    );
    write_code(out, starter, "jplag/starter", "starter.rs")?;
    let mut list = vec![["starter.rs".into(), "The starter".into(), "true".into()]];
    let mut left_out = String::new();
    for record in results.records()? {
        let mut record = record?;
        let owners = Vec::from_iter(record.entry.students.iter().map(label)).join(", ");
        record.files.retain(|path, _| starter.contains_key(path));
        if record.files.is_empty() {
            left_out += &format!("\nLeft out, with no code: {owners}");
            continue;
        }
        let name = file_name(record.id());
        let file = format!("submissions/{name}.rs");
        write_code(out, &record.files, &format!("jplag/submissions/{name}"), &file)?;
        list.push([file, owners, "false".into()]);
    }
    let submissions = count(list.len() - 1, "submission");
    put(&out.join("dolos/info.csv"), &csv(["filename", "full_name", "ignored"], list)?)?;
    Ok(format!(
        "Wrote {submissions}. In {shown}, compare them with either of:\n  \
         java -jar jplag.jar -l rust -bc jplag/starter jplag/submissions\n  \
         dolos run -l rust dolos/info.csv{left_out}"
    ))
}

/// Writes the files into a folder for JPlag, and joined into one file for Dolos.
fn write_code(out: &Path, code: &Code, folder: &str, file: &str) -> Result<()> {
    code.iter().try_for_each(|(path, text)| put(&out.join(folder).join(path), text.as_bytes()))?;
    let joined = Vec::from_iter(code.values().map(String::as_str)).join("\n");
    put(&out.join("dolos").join(file), joined.as_bytes())
}

fn put(path: &Path, contents: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, contents))
        .with_context(|| format!("{} cannot be written", path.display()))
}
