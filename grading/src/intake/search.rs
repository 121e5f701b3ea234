//! Searches one submission for the lab's editable files.
//!
//! A file counts wherever it lies, unless it belongs to the framework or to another lab. No file
//! is preferred to another: if two that count are different, a person must choose.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::claim::Claim;
use super::limits::{MAX_ARCHIVE_DEPTH, MAX_FILE_BYTES, MAX_FOLDER_DEPTH, Usage};
use super::names::{CODE, LabNames, composed, is_ignored, is_lab_id, split_archive};
use super::node::{Kind, Listing, Node};
use super::{Files, archive};
use crate::student::Problem;

/// How many of a submission's other files a message lists.
const LISTED: usize = 8;

/// The editable files of a submission, or the reason why it cannot be graded.
pub fn editable_files(claim: &Claim, lab: &LabNames) -> Result<Files, Problem> {
    let mut search = Search {
        lab,
        usage: Usage::default(),
        found: BTreeMap::new(),
        conflict: None,
        others: Vec::new(),
    };
    for part in &claim.parts {
        let place = Place { path: composed(&part.node.name), ..Place::default() };
        let name = part.sent_as.as_deref().unwrap_or_default();
        search
            .visit(&part.node, name, place)
            .map_err(|error| Problem::Refused(format!("{error:#}")))?;
    }
    search.finish()
}

/// Where a node lies.
#[derive(Clone, Default)]
struct Place<'a> {
    /// Its path from the top of the download, for messages.
    path: String,
    /// The name of the folder that holds it.
    folder: &'a str,
    folder_depth: usize,
    archive_depth: usize,
    /// Whether the nearest lab that is named above it is another one.
    in_another_lab: bool,
}

struct Search<'a> {
    lab: &'a LabNames<'a>,
    usage: Usage,
    /// For each editable file, the path and the text of the first file that could be it.
    found: BTreeMap<&'a str, (String, String)>,
    /// A sentence on the first two files that disagree.
    conflict: Option<String>,
    /// The paths of the things that were not taken.
    others: Vec<String>,
}

impl Search<'_> {
    /// Searches a node, to which the student gave `name`.
    fn visit(&mut self, node: &Node, name: &str, mut place: Place) -> Result<()> {
        let Some(listing) = self.open(node, name, &mut place).context(place.path.clone())? else {
            return Ok(());
        };
        let nodes = listing.nodes().context(place.path.clone())?;
        if place.archive_depth == 0 {
            self.usage.add_entries(nodes.len()).context(place.path.clone())?;
        }
        let is_course = nodes.iter().any(|node| node.name == "labs" && node.is_folder());
        let in_another_lab =
            !self.lab.is_named_in(name) && (is_lab_id(name) || place.in_another_lab);
        for node in nodes.iter().filter(|node| !is_ignored(&node.name)) {
            let path = format!("{}/{}", place.path, composed(&node.name));
            let is_course_part =
                node.name == "framework" || name == "labs" || is_course && node.name != "labs";
            if node.is_folder() && is_course_part && !self.lab.is_named_in(&node.name) {
                self.others.push(path + "/");
            } else {
                self.visit(
                    node,
                    &node.name,
                    Place { path, folder: name, in_another_lab, ..place },
                )?;
            }
        }
        Ok(())
    }

    /// Goes down into a folder or an archive. Anything else is dealt with here, and has no listing.
    fn open(&mut self, node: &Node, name: &str, place: &mut Place) -> Result<Option<Listing>> {
        match &node.kind {
            Kind::Link => bail!("it is a link, and links are never followed"),
            Kind::Forbidden(reason) => bail!(*reason),
            Kind::Folder(listing) => {
                place.folder_depth += 1;
                ensure!(
                    place.folder_depth <= MAX_FOLDER_DEPTH,
                    "folders are nested more than {MAX_FOLDER_DEPTH} deep"
                );
                return Ok(Some(listing.clone()));
            }
            Kind::File { size, .. } => self.usage.add_bytes(*size)?,
            Kind::Special | Kind::Hidden => {}
        }
        if let Some((_, format)) = split_archive(&node.name) {
            place.archive_depth += 1;
            ensure!(
                place.archive_depth <= MAX_ARCHIVE_DEPTH,
                "archives are nested more than {MAX_ARCHIVE_DEPTH} deep"
            );
            return archive::open(node, format, &mut self.usage).map(Some);
        }
        self.consider(node, name, place).map(|()| None)
    }

    /// Takes a file if it is one of this lab's editable files.
    fn consider(&mut self, node: &Node, name: &str, place: &Place) -> Result<()> {
        let path = place.path.clone();
        let editable = self.lab.editable_path(place.folder, name);
        let Some(editable) = editable.filter(|_| !place.in_another_lab) else {
            self.others.push(path);
            return Ok(());
        };
        if matches!(node.kind, Kind::Hidden) {
            self.conflict.get_or_insert(format!("two different files are both named {path}"));
            return Ok(());
        }
        let text = node.text(MAX_FILE_BYTES)?;
        if self.lab.is_for_another_lab(&text) && !path.split('/').any(|name| name == self.lab.id) {
            self.others.push(path + " (its first line names another lab)");
            return Ok(());
        }
        let (first, first_text) =
            self.found.entry(editable).or_insert((path.clone(), text.clone()));
        if *first_text != text {
            self.conflict.get_or_insert(format!(
                "{first} and {path} are different, and either could be {editable}"
            ));
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Files, Problem> {
        if let Some(conflict) = self.conflict {
            return Err(Problem::Ambiguous(conflict));
        }
        if self.found.contains_key(CODE) {
            return Ok(self.found.into_iter().map(|(to, (_, text))| (to.into(), text)).collect());
        }
        self.others.extend(self.found.into_values().map(|(path, _)| path));
        let instead = match self.others.len() {
            0 => "no files".into(),
            1..=LISTED => self.others.join(", "),
            count => format!("{} and {} more", self.others[..LISTED].join(", "), count - LISTED),
        };
        Err(Problem::Missing(format!("it has no {CODE} for {}. It holds {instead}", self.lab.id)))
    }
}
