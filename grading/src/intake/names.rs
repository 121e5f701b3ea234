//! What a name says about a file or a folder: litter, an archive, a lab, or an editable file.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use unicode_normalization::UnicodeNormalization;

/// The one file that every submission needs.
pub const CODE: &str = "src/lib.rs";

/// What sites, browsers and file managers add to a name that is taken: `-1`, ` (1)`, ` copy`, or
/// the UUID that Canvas turns to in the end.
const COPY_MARKS: &str = r"(?:[- ]\d+| ?\(\d+\)|(?: -)? copy|-[0-9a-f]{8}-[0-9a-f-]{27})*";

/// Compiles a pattern that is written in this program.
pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A name with its accents composed, however its system stored them.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}

fn folded(name: &str) -> String {
    composed(name).to_lowercase()
}

/// Whether an operating system, and not a person, made the file.
pub fn is_litter(name: &str) -> bool {
    name.starts_with("._") || matches!(name, "__MACOSX" | ".DS_Store" | "Thumbs.db" | "desktop.ini")
}

/// Whether the search of a submission passes over the file or folder.
pub fn is_ignored(name: &str) -> bool {
    is_litter(name) || name.starts_with('.') || name == "target"
}

/// The kinds of archive that are opened.
#[derive(Clone, Copy)]
pub enum Format {
    Zip,
    Tar,
    TarGz,
}

/// Splits an archive's name into its stem and its format.
pub fn split_archive(name: &str) -> Option<(&str, Format)> {
    static ARCHIVE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"(?i)^(.+)\.(zip|tar|tgz|tar{COPY_MARKS}\.gz)$")));
    let (_, [stem, ending]) = ARCHIVE.captures(name)?.extract();
    let format = match ending.to_lowercase().as_str() {
        "zip" => Format::Zip,
        "tar" => Format::Tar,
        _ => Format::TarGz,
    };
    Some((stem, format))
}

/// Whether a name has the form of a lab's id, such as `03-gemm` or `example`.
pub fn is_lab_id(name: &str) -> bool {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d\d-[a-z]"));
    name == "example" || NUMBERED.is_match(name)
}

/// The names of the lab that is being graded, and of its editable files.
pub struct LabNames<'a> {
    pub id: &'a str,
    /// The id's two halves: `03` and `gemm`.
    number: Option<u32>,
    title: Regex,
    /// Each editable file's path, and the pattern of the names under which it may come.
    editable: Vec<(&'a str, Regex)>,
}

impl<'a> LabNames<'a> {
    pub fn new(id: &'a str, editable: &'a [String]) -> Self {
        let numbered = id.split_once('-').and_then(|(n, title)| Some((n.parse().ok()?, title)));
        let title = regex_lite::escape(numbered.map_or(id, |(_, title)| title));
        let renamings = |path: &str| {
            let name = folded(file_name(path));
            let (stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
            let (stem, ending) = (regex_lite::escape(stem), regex_lite::escape(ending));
            pattern(&format!(r"^{stem}{COPY_MARKS}{ending}{COPY_MARKS}(?:\.txt|{ending})?$"))
        };
        Self {
            id,
            number: numbered.map(|(number, _)| number),
            title: pattern(&format!("(?i)(?:^|[^a-z]){title}(?:[^a-z]|$)")),
            editable: editable.iter().map(|path| (path.as_str(), renamings(path))).collect(),
        }
    }

    /// Whether a name or a text holds the lab's title as a word, as `03-gemm (1)` does.
    pub fn is_named_in(&self, text: &str) -> bool {
        self.title.is_match(text)
    }

    /// Whether a text begins as another lab's starter does, and never names this lab.
    pub fn is_for_another_lab(&self, text: &str) -> bool {
        static HEADING: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(?://!|#) (?:Answers: )?[Ll]ab (\d\d)\b"));
        HEADING.captures(text).is_some_and(|heading| heading[1].parse().ok() != self.number)
            && !self.is_named_in(text)
    }

    /// The editable file that a file of this name, in a folder of that name, would be.
    pub fn editable_path(&self, folder: &str, name: &str) -> Option<&'a str> {
        let name = folded(name);
        let matching = self.editable.iter().filter(|(_, renamings)| renamings.is_match(&name));
        // Where two editable files could be meant, the exact name decides, and then the folder.
        matching.map(|(path, _)| *path).min_by_key(|path| {
            let in_folder = Path::new(path).parent().is_some_and(|dir| dir.ends_with(folder));
            (folded(file_name(path)) != name, !in_folder)
        })
    }
}

/// The last name of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
