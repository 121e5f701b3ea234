//! Who handed something in, and what came of unpacking it.

use serde::{Deserialize, Serialize};

/// The owner of a submission, as the course site or the folder names them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Student {
    /// What the `student` column says. It is unique in the class, and the same in each download.
    pub id: String,
    /// The name for people to read. It may be empty.
    pub name: String,
    /// The other ways in which a roster may know this student: a site's number, a login, an address.
    pub aliases: Vec<String>,
}

/// One submission of a download.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Its owners. The first is the one under whom it is filed.
    pub students: Vec<Student>,
    /// When it was handed in, in RFC 3339, if the download says.
    pub submitted_at: Option<String>,
    /// Whether the course site marked it as late.
    pub marked_late: bool,
    /// Why it cannot be graded, if it cannot.
    pub problem: Option<Problem>,
}

/// Why a submission cannot be graded. Each holds a sentence for the instructor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Problem {
    /// It holds none of the lab's code.
    Missing(String),
    /// Two different files could be the same editable file.
    Ambiguous(String),
    /// It is damaged, too large, or holds a link or a path that leaves its folder.
    Refused(String),
}
