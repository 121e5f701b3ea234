//! Reads Oclgrind's error messages.

/// The first line of the message that a watcher has Oclgrind write about an endless kernel.
pub(super) const ENDLESS: &std::ffi::CStr = c"Too many instructions";

/// Something that a kernel did wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What it was.
    pub flaw: Flaw,
    /// The message's first line.
    pub headline: String,
    /// The global ids of the one or two work-items that did it, such as `(3,0,0)`.
    pub items: Vec<String>,
    /// The source lines at which they did.
    pub lines: Vec<u32>,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// It read outside an array.
    StrayRead,
    /// It wrote outside an array.
    StrayWrite,
    /// Two work-items used one cell with no barrier between, and one of them wrote.
    Race,
    /// Only some work-items of a work-group reached a barrier.
    Divergence,
    /// It passed the limit on instructions.
    Endless,
    /// Oclgrind objects to something else.
    Other,
}

impl Finding {
    pub(super) fn read(message: &str) -> Self {
        let headline = message.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let kinds = [
            ("Invalid read", Flaw::StrayRead),
            ("Invalid write", Flaw::StrayWrite),
            ("data race", Flaw::Race),
            ("divergence", Flaw::Divergence),
            (ENDLESS.to_str().expect("it is text"), Flaw::Endless),
        ];
        let kind = kinds.iter().find(|(words, _)| headline.contains(words));
        let after = |marker| {
            message.split(marker).skip(1).filter_map(|rest| rest.split_whitespace().next())
        };
        Self {
            flaw: kind.map_or(Flaw::Other, |&(_, flaw)| flaw),
            headline: headline.trim().into(),
            items: after(" Global").map(String::from).collect(),
            lines: after("At line ")
                .filter_map(|line| line.parse().ok())
                .filter(|&line| line > 0)
                .collect(),
        }
    }

    /// The memory that it concerns: `global`, `local` or `private`.
    pub fn memory(&self) -> &'static str {
        let spaces = ["local", "private"];
        spaces.into_iter().find(|space| self.headline.contains(space)).unwrap_or("global")
    }
}
