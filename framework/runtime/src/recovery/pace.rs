//! When a checkpoint is due.

use std::time::{Duration, Instant};

use super::Team;

/// How often checkpoints are taken.
///
/// They are taken between two calls. Once a graph has offered a point with `graph.checkpoint`, they
/// are taken only at such points, as only there can its author vouch for the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// At each point that the graph offers, and nowhere else.
    Offered,
    /// At each point that the graph offers or, if it offers none, after so many calls.
    Calls(u64),
    /// At the first chance after so much time on this machine's clock.
    Time(Duration),
}

impl Default for Pace {
    fn default() -> Self {
        Self::Time(Duration::from_secs(60))
    }
}

/// Planning is far quicker than the work, so the clock tells nothing until the planned calls have
/// run. The timer *pauses* planning for that, as seldom as still lets it look at the clock in time.
pub(super) struct Timer {
    pace: Pace,
    has_offers: bool,
    /// The calls from one pause to the next, and those since the last.
    stride: u64,
    calls: u64,
    paused: Instant,
    saved: Instant,
}

impl Timer {
    /// About how many pauses there are from one checkpoint to the next.
    const PAUSES: u32 = 8;

    pub fn new(pace: Pace) -> Self {
        let stride = if let Pace::Calls(calls) = pace { calls.max(1) } else { 1 };
        let now = Instant::now();
        Self { pace, has_offers: false, stride, calls: 0, paused: now, saved: now }
    }

    pub fn count_call(&mut self) {
        self.calls += 1;
    }

    pub fn note_offer(&mut self) {
        self.has_offers = true;
    }

    pub fn wants_pause(&self) -> bool {
        self.pace != Pace::Offered && !self.has_offers && self.calls >= self.stride
    }

    /// Says, in a pause or at an offered point, whether to save. The first rank's clock decides.
    pub fn is_due(&mut self, team: &dyn Team) -> bool {
        self.calls = 0;
        let Pace::Time(every) = self.pace else { return true };
        let since =
            |then: Instant| Duration::from_nanos(team.gather(then.elapsed().as_nanos() as u64)[0]);
        let is_quick = since(self.paused) < every / Self::PAUSES;
        self.stride =
            if is_quick { self.stride.saturating_mul(2) } else { self.stride.div_ceil(2) };
        self.paused = Instant::now();
        since(self.saved) >= every
    }

    pub fn note_save(&mut self) {
        self.saved = Instant::now();
        self.paused = self.saved;
    }
}
