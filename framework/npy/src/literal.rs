//! The little of Python's syntax that a header of plain numbers uses.
//!
//! The crates for this format bring a parser generator and big integers to read these three
//! values, and every student's first build would pay for them.

const QUOTES: [char; 2] = ['\'', '"'];

/// Text that starts with a Python value. More may follow it.
#[derive(Clone, Copy)]
pub struct Literal<'a>(pub &'a str);

impl<'a> Literal<'a> {
    /// The value of a key of this dictionary.
    pub fn entry(self, key: &str) -> Option<Self> {
        self.0.match_indices(key).find_map(|(at, _)| {
            let after = self.0[at + key.len()..].strip_prefix(QUOTES)?;
            let value = after.trim_start().strip_prefix(':')?.trim_start();
            self.0[..at].ends_with(QUOTES).then_some(Self(value))
        })
    }

    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn string(self) -> Option<&'a str> {
        Some(self.0.strip_prefix(QUOTES)?.split_once(QUOTES)?.0)
    }

    pub fn boolean(self) -> Option<bool> {
        let is_true = self.0.starts_with("True");
        (is_true || self.0.starts_with("False")).then_some(is_true)
    }

    /// A tuple of whole numbers. Python 2 wrote an `L` after each.
    pub fn tuple(self) -> Option<Vec<usize>> {
        let items = self.0.strip_prefix('(')?.split_once(')')?.0.trim().split_terminator(',');
        items.map(|item| item.trim().trim_end_matches('L').parse().ok()).collect()
    }
}
