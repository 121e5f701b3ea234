//! Shows a run as it happens.

use std::io::Write;
use std::time::Duration;

use indicatif::ProgressBar;

use super::Text;
use crate::events::Event;

/// Prints results on standard output, and slow work as a spinner on standard error.
pub struct Terminal {
    /// `None` when standard output is kept for something else.
    text: Option<Text>,
    spinner: Option<ProgressBar>,
}

impl Terminal {
    /// A terminal that shows results as `text` renders them, or only progress.
    pub fn new(text: Option<Text>) -> Self {
        Self { text, spinner: None }
    }

    /// Shows one event.
    pub fn show(&mut self, event: Event) {
        if let Event::Working(news) = event {
            let spinner = self.spinner.get_or_insert_with(ProgressBar::new_spinner);
            // Slow ticks keep its thread out of the way of a timed call.
            spinner.enable_steady_tick(Duration::from_millis(250));
            return spinner.set_message(news.to_string());
        }
        self.clear();
        if let Some(text) = &mut self.text {
            // A reader that has gone, as `head` does, changes no verdict.
            let _ = anstream::stdout().write_all(text.render(&event).as_bytes());
        }
    }

    fn clear(&mut self) {
        if let Some(spinner) = self.spinner.take() {
            spinner.finish_and_clear();
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.clear();
    }
}
