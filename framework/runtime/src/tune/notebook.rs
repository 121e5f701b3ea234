//! Where a tuned setting is kept between runs.

use std::io;

use super::{InputClass, Setting, Tuning};
use crate::select::{Cache, machine};
use crate::{ContentHash, Knob, Options};

/// The place in a cache for one function of one library, on one machine and one class of input.
pub struct Notebook {
    cache: Cache,
    key: String,
}

impl Notebook {
    /// The options give the cache and the accelerator.
    pub fn new(
        options: &Options,
        workers: usize,
        library: ContentHash,
        function: &str,
        class: &InputClass,
    ) -> Self {
        let machine = machine(workers, options.accelerator.as_deref());
        let key = format!("{machine}knobs of {library} {function}\n{class}\n");
        Self { cache: options.cache.clone(), key }
    }

    /// The setting that was last remembered here.
    pub fn recall(&self, knobs: &[Knob]) -> Option<Setting> {
        Setting::parse(knobs, &self.cache.recall(&self.key)?).ok()
    }

    /// Keeps a search's choice. One that is not [conclusive](Tuning::is_conclusive) changes nothing.
    pub fn remember(&self, tuning: &Tuning) -> io::Result<()> {
        if !tuning.is_conclusive() {
            return Ok(());
        }
        self.cache.remember(&self.key, &tuning.chosen.to_string())
    }
}
