//! Recognises how a download is arranged, and whether one folder encloses it.
//!
//! A lone folder is the hard case, for it may hold the class, or be a class of one. It is a student
//! if it holds one student's work. Otherwise it encloses the class if it holds a site's download or
//! several students, or if it is named as a download would be.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::claim::Class;
use super::names::{LabNames, is_lab_id};
use super::node::{Kind, Listing, Node};
use super::{Layout, archive, gradescope, search, sites};
use crate::student::Problem;

/// Shares out a download among its students.
pub fn recognise(download: &Path, lab: &LabNames) -> Result<Class> {
    let top = if fs::metadata(download)?.is_dir() {
        Listing::Disk(download.into())
    } else {
        ensure!(download.is_file(), "it is neither a folder nor a file");
        archive::open_zip(File::open(download)?, None).context("it is not a whole zip")?
    };
    let mut nodes = top.nodes()?;
    let mut class = share_out(&nodes)?;
    if let Some(Node { name, kind: Kind::Folder(listing) }) = lone_owner(&class) {
        let inner_nodes = listing.nodes()?;
        let inner = share_out(&inner_nodes)?;
        let like_the_download = download.file_stem().is_some_and(|stem| *stem == **name);
        let encloses = is_name_for_a_class(name, lab)
            || !is_one_students_work(&inner_nodes, &inner, lab)
                && (inner.layout != Layout::Folders || inner.claims.len() > 1 || like_the_download);
        // The files of one lab lie beside its `src`, which must not pass for an enclosing folder.
        if encloses && name != "src" {
            let outer_strays = class.strays;
            (nodes, class) = (inner_nodes, inner);
            class.strays.extend(outer_strays);
        }
    }
    ensure!(
        !is_one_students_work(&nodes, &class, lab),
        "it holds one student's work. To grade that alone, put it in a folder named for them, \
         and give the folder above"
    );
    if let Some(Node { name, kind: Kind::File { .. } }) = lone_owner(&class) {
        ensure!(!is_name_for_a_class(name, lab), "it holds only {name}, which names no student");
    }
    ensure!(!class.claims.is_empty(), "it holds no submissions");
    Ok(class)
}

/// Shares out the nodes of one folder, in the layout that fits them.
fn share_out(nodes: &[Node]) -> Result<Class> {
    if let Some(metadata) = nodes.iter().find(|node| node.name == gradescope::METADATA) {
        return gradescope::class(metadata, nodes).context(gradescope::METADATA);
    }
    let moodle = Class::by_name(Layout::Moodle, nodes, sites::moodle_owner);
    if !moodle.claims.is_empty() {
        return Ok(moodle);
    }
    // Canvas's names are plain enough to come about by chance. So they must be the names of files,
    // and there must be as many of them as there are other things that could be students.
    let by_canvas = |node: &Node| sites::canvas_owner(node).is_some();
    let files = nodes.iter().filter(|node| !node.is_folder() && by_canvas(node)).count();
    let others = nodes.iter().filter(|node| !by_canvas(node)).filter_map(sites::folder_owner);
    Ok(if files >= others.count().max(1) {
        Class::by_name(Layout::Canvas, nodes, sites::canvas_owner)
    } else {
        Class::by_name(Layout::Folders, nodes, sites::folder_owner)
    })
}

/// The only folder or archive, if what seems to be a class has no more than that.
fn lone_owner(class: &Class) -> Option<&Node> {
    let mut parts = class.claims.values().flat_map(|claim| &claim.parts);
    let first = parts.next()?;
    (class.layout == Layout::Folders && parts.next().is_none()).then_some(&first.node)
}

fn is_name_for_a_class(name: &str, lab: &LabNames) -> bool {
    name.to_lowercase().contains("submissions")
        || name.strip_prefix(lab.id).is_some_and(|rest| rest.is_empty() || rest == ".zip")
}

/// Whether a folder is a lab, a set of labs or the course, and its "students" only parts of that.
fn is_one_students_work(nodes: &[Node], class: &Class, lab: &LabNames) -> bool {
    let holds = |id: &str| class.claims.contains_key(id);
    let labs = class.claims.keys().filter(|id| is_lab_id(id)).count();
    let loose_files = nodes.iter().any(|node| lab.editable_path("", &node.name).is_some());
    let lacks_code = |claim| matches!(search::editable_files(claim, lab), Err(Problem::Missing(_)));
    class.layout == Layout::Folders
        && (holds("src")
            || holds("labs")
            || holds(lab.id) && 2 * labs >= class.claims.len()
            || loose_files && class.claims.values().all(lacks_code))
}
