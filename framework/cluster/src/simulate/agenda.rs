//! What will happen, in the order of virtual time. Of two things at one time, the one that was
//! added first comes first.

use std::collections::BTreeMap;

use super::network::Progress;
use crate::Time;

/// Something that will happen.
pub(super) enum Entry {
    /// The tasks with the ids `first..end` end. They belong to this wave.
    Ends { first: usize, end: usize, wave: u64 },
    /// A message, which was sent at this time, reaches a port or else its receiver.
    Reaches { message: usize, sent: Time, progress: Option<Progress> },
    /// A message that has not come through is sent again.
    Resends { message: usize },
}

#[derive(Default)]
pub(super) struct Agenda(BTreeMap<Time, Vec<Entry>>);

impl Agenda {
    pub fn add(&mut self, time: Time, entry: Entry) {
        let entries = self.0.entry(time).or_insert_with(|| Vec::with_capacity(1));
        match (entries.last_mut(), &entry) {
            // Neighbours that end together share an entry, so a million even tiles take few.
            (
                Some(Entry::Ends { end, wave, .. }),
                &Entry::Ends { first, end: next, wave: same },
            ) if (*end, *wave) == (first, same) => *end = next,
            _ => entries.push(entry),
        }
    }

    pub fn next_time(&self) -> Option<Time> {
        self.0.keys().next().copied()
    }

    /// Removes all that happens at this time.
    pub fn take(&mut self, time: Time) -> Vec<Entry> {
        self.0.remove(&time).unwrap_or_default()
    }
}
