//! Reporters, which turn events into text. Nothing else in the harness prints a result.

mod diagnosis;
mod style;
mod terminal;
mod text;

pub use diagnosis::describe;
pub use style::plain;
pub use terminal::Terminal;
pub use text::{Text, count};

pub(crate) use style::{BOLD, DIM, GOOD, WARY, wrap};
pub(crate) use text::kernel_lines;
