//! Reads a class's submissions from a folder, or from a course site's bulk download.
//!
//! It works in two steps. `layout` decides who owns each thing at the top of the download. Then
//! `search` looks through one student's things for the lab's editable files.
//!
//! Nothing that a student sends is trusted. No link is followed, nothing is written to a path that
//! the download names, and a bad submission is a problem for its owner alone.

mod archive;
mod claim;
mod gradescope;
mod layout;
pub mod limits;
mod metadata;
mod names;
mod node;
mod search;
mod sites;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};

use crate::student::Entry;
use names::LabNames;

/// The contents of a submission's editable files, by their paths in the lab.
///
/// They have no byte-order mark and no CRLF. A file that was not sent is absent.
pub type Files = BTreeMap<String, String>;

/// How a download is arranged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// A folder or an archive for each student, named for them.
    Folders,
    /// Canvas's "Download Submissions".
    Canvas,
    /// Moodle's "Download all submissions", with folders or without.
    Moodle,
    /// Gradescope's "Export Submissions".
    Gradescope,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Folders => "a folder for each student",
            Self::Canvas => "a Canvas download",
            Self::Moodle => "a Moodle download",
            Self::Gradescope => "a Gradescope export",
        })
    }
}

/// What a download held, apart from its submissions.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// The layout that was recognised.
    pub layout: Layout,
    /// The names of the things at its top that belong to nobody.
    pub strays: Vec<String>,
}

/// Calls `each` with one submission after another, in the order of their owners' ids.
///
/// A submission with a problem comes with no files. An error from `each` ends the reading.
pub fn read(
    download: &Path,
    lab_id: &str,
    editable: &[String],
    each: &mut dyn FnMut(Entry, Files) -> Result<()>,
) -> Result<Summary> {
    let lab = LabNames::new(lab_id, editable);
    let class = layout::recognise(download, &lab).with_context(|| {
        format!(
            "cannot read {} as a class's submissions. Give a folder that holds one folder for \
             each student, or a bulk download from Canvas, Moodle or Gradescope, zipped or not",
            download.display()
        )
    })?;
    for claim in class.claims.into_values() {
        match search::editable_files(&claim, &lab) {
            Ok(files) => each(claim.entry, files)?,
            Err(problem) => each(Entry { problem: Some(problem), ..claim.entry }, Files::new())?,
        }
    }
    Ok(Summary { layout: class.layout, strays: class.strays })
}
