//! Colours, and keeping other people's text harmless.

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARY: Style = AnsiColor::Yellow.on_default().bold();

/// Text with each character that could command a terminal, or reorder a line, written out.
pub fn plain(text: &str) -> String {
    let is_harmless = |c: char| {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        c == '\n' || c == '\t' || !(c.is_control() || reorders)
    };
    let shown =
        |c: char| if is_harmless(c) { c.to_string() } else { c.escape_unicode().to_string() };
    text.replace("\r\n", "\n").chars().map(shown).collect()
}

/// Breaks text into lines of at most `width` characters, where its words allow.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in paragraph.split(' ') {
            if !line.is_empty() && line.chars().count() + 1 + word.chars().count() > width {
                lines.push(std::mem::take(&mut line));
            }
            line.extend([if line.is_empty() { "" } else { " " }, word]);
        }
        lines.push(line);
    }
    lines
}
