//! A time limit that other programs on the machine cannot use up.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::limits::MAX_EXCUSED;
use crate::sys::Process;

/// Charges a process for the time that it runs or sleeps, but not for waiting to get a core.
pub(super) struct Deadline {
    process: Process,
    limit: Duration,
    charged: Duration,
    excused: Duration,
    started: Instant,
    /// The clock and the process's CPU time at the last look.
    last: (Instant, Duration),
}

impl Deadline {
    /// How often the process is looked at.
    pub const TICK: Duration = Duration::from_millis(50);

    pub fn new(process: Process, limit: Duration) -> Self {
        let (started, charged, excused) = (Instant::now(), Duration::ZERO, Duration::ZERO);
        Self { process, limit, charged, excused, started, last: (started, process.cpu_time()) }
    }

    pub fn excuse(&mut self, seconds: f64) {
        let time = Duration::try_from_secs_f64(seconds).unwrap_or_default().min(MAX_EXCUSED);
        self.excused = (self.excused + time).min(MAX_EXCUSED);
    }

    /// Whether it is time for another look.
    pub fn is_due(&self) -> bool {
        self.last.0.elapsed() >= Self::TICK
    }

    /// Whether the time is up. It is an error if the machine has hardly let the process run.
    pub fn has_passed(&mut self) -> Result<bool> {
        let now = (Instant::now(), self.process.cpu_time());
        let (waited, ran) = (now.0 - self.last.0, now.1.saturating_sub(self.last.1));
        // A long gap between looks means that this process was held up too, or suspended.
        self.charged +=
            if self.process.is_active() { ran.min(waited) } else { waited.min(2 * Self::TICK) };
        self.last = now;
        let allowed = self.limit + self.excused;
        ensure!(
            self.started.elapsed() < 100 * allowed,
            "this machine is too busy to run the code. Try again later"
        );
        Ok(self.charged > allowed)
    }
}
