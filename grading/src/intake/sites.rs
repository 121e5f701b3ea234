//! Reads a thing's owner from its name, in the layouts that name things for their owners.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::claim::Claim;
use super::names::{composed, pattern, split_archive};
use super::node::{Kind, Node};
use crate::student::Student;

/// A folder, or an archive, that has the student's id for its name.
pub fn folder_owner(node: &Node) -> Option<Claim> {
    let id = match node.kind {
        _ if node.name.starts_with('.') => return None,
        // A link may stand for a folder. It gets an owner so that its refusal is seen.
        Kind::Folder(_) => &node.name,
        Kind::Link => split_archive(&node.name).map_or(node.name.as_str(), |(stem, _)| stem),
        _ => split_archive(&node.name)?.0,
    };
    let aliases = Vec::from_iter(Some(composed(id)).filter(|alias| alias != id));
    Some(Claim::new(Student { id: id.into(), name: String::new(), aliases }, node, None))
}

/// `NAME[_LATE]_USER_ATTACHMENT_FILE`, or `[LATE_]anon_CODE_ATTACHMENT_FILE`.
pub fn canvas_owner(node: &Node) -> Option<Claim> {
    static FORMS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let named = r"(?<name>.*?)(?<late>_LATE|-late)?";
        let form = |owner: &str, attachment: &str| {
            pattern(&format!(r"^{owner}_(?:{attachment}_(?<file>.+)|(?:text|link)\.html)$"))
        };
        [
            form(r"(?<late>LATE_)?(?<name>anon)_(?<user>[[:alnum:]]+)", r"\d+"),
            // A group's name may end in a small number, as `team_1` does. So try long ones first.
            form(&format!(r"{named}_(?<user>\d{{3,}})"), r"\d{5,}"),
            form(&format!(r"{named}_(?<user>\d+)"), r"\d+"),
        ]
    });
    let found = FORMS.iter().find_map(|form| form.captures(&node.name))?;
    let student = numbered_student(&found["name"], Some(&found["user"]));
    let file = found.name("file").map_or(node.name.as_str(), |file| file.as_str());
    let mut claim = Claim::new(student, node, Some(file));
    claim.entry.marked_late = found.name("late").is_some();
    Some(claim)
}

/// `NAME_PARTICIPANT_assignsubmission_KIND`, and then `_FILE` where there are no folders.
pub fn moodle_owner(node: &Node) -> Option<Claim> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?<name>.*?)(?:_(?<number>\d+))?_+assignsubmission_[a-z]+(?:_(?<file>.+)?)?$")
    });
    let found = FORM.captures(&node.name)?;
    let text = |group| found.name(group).map(|text| text.as_str());
    Some(Claim::new(numbered_student(&found["name"], text("number")), node, text("file")))
}

/// A student whose id is their name and the site's number, which tells namesakes apart.
fn numbered_student(name: &str, number: Option<&str>) -> Student {
    let name = composed(name);
    let id = number.map_or_else(|| name.clone(), |number| format!("{name}_{number}"));
    Student { id, name, aliases: Vec::from_iter(number.map(String::from)) }
}
