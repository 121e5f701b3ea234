//! Reads a Gradescope export, in which a YAML file says who owns each folder.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use yaml_rust2::Yaml;

use super::claim::{Claim, Class, Part};
use super::names::composed;
use super::node::Node;
use super::{Layout, metadata};
use crate::student::{Entry, Student};

/// The name of the file that marks an export.
pub const METADATA: &str = "submission_metadata.yml";

/// Shares out the nodes that lie beside the metadata. A folder that it does not list is a stray.
pub fn class(file: &Node, nodes: &[Node]) -> Result<Class> {
    let mut class = Class::new(Layout::Gradescope);
    let mut unclaimed: Vec<&Node> = nodes.iter().filter(|node| node.name != METADATA).collect();
    metadata::read(file, &[":submitters", ":created_at"], |folder, record| {
        let folder = text(folder).context("a submission has no name")?;
        let entry = entry(&folder, record).with_context(|| format!("in {folder}"))?;
        let owned = unclaimed.extract_if(.., |node| node.name == folder);
        let parts = owned.map(|node| Part { node: node.clone(), sent_as: None }).collect();
        class.add(Claim { entry, parts });
        Ok(())
    })?;
    class.strays = unclaimed.iter().map(|node| node.name.clone()).collect();
    Ok(class)
}

fn entry(folder: &str, record: &Yaml) -> Result<Entry> {
    ensure!(record.is_hash(), "it has no `:submitters:`");
    let submitters = record[":submitters"].as_vec().map_or(&[][..], Vec::as_slice);
    let mut students: Vec<_> = submitters.iter().map(|who| student(folder, who)).collect();
    if students.is_empty() {
        students.push(student(folder, &Yaml::Null));
    }
    // A group is filed under the same member, whichever of them handed it in.
    students.sort_by(|a, b| a.id.cmp(&b.id));
    let submitted_at = text(&record[":created_at"]).map(|time| rfc_3339(&time)).transpose()?;
    Ok(Entry { students, submitted_at, marked_late: false, problem: None })
}

/// The id is the address, which no two accounts share. Failing that it is the student's number,
/// and failing that the folder's name with theirs.
fn student(folder: &str, submitter: &Yaml) -> Student {
    let [name, sid, email] = [":name", ":sid", ":email"].map(|key| text(&submitter[key]));
    let by_folder = || name.as_ref().map_or(folder.into(), |name| format!("{name}_{folder}"));
    let id = email.as_deref().map(str::to_lowercase).or(sid.clone()).unwrap_or_else(by_folder);
    Student { id, name: name.unwrap_or_default(), aliases: sid.into_iter().chain(email).collect() }
}

/// A value as text, unless it is absent or blank. A student's number may be of any type.
fn text(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(composed(text.trim())),
        Yaml::Integer(number) => Some(number.to_string()),
        _ => None,
    }
    .filter(|text| !text.is_empty())
}

/// Rewrites a time such as `2026-04-26 17:34:00.861687000 Z`, which has a space before its zone.
fn rfc_3339(time: &str) -> Result<String> {
    let joined = time.replacen(' ', "T", 1).replace(' ', "");
    let parsed: Timestamp =
        joined.parse().with_context(|| format!("`{time}` is not a time with a zone"))?;
    Ok(parsed.to_string())
}
