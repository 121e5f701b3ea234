//! What was injected, what caught it, and what that cost.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Fault;

/// The faults of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// One for each kind that was asked for, or met.
    pub tallies: Vec<Tally>,
    /// The work that the protections added.
    pub costs: Costs,
}

/// The faults of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// The kind.
    pub fault: Fault,
    /// How many struck.
    pub injected: u64,
    /// How many were noticed. A fault in cells that are never used again is not.
    pub caught: u64,
}

/// The work that a fault-free and unprotected run would not have done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Costs {
    /// Runs of tiles beyond the first of each.
    pub tiles_repeated: u64,
    /// The bytes that went into checksums and comparisons.
    pub bytes_checked: u64,
    /// Messages, transfers and checkpoints that were made again.
    pub resends: u64,
    /// The checkpoints that were written.
    pub checkpoints: u64,
    /// How often the run went back to one, or to its start.
    pub rollbacks: u64,
    /// The calls that it gave up by that.
    pub calls_repeated: u64,
    /// The self-tests of suspect devices.
    pub self_tests: u64,
    /// The nodes and devices that it went on without.
    pub retired: u64,
}

impl Report {
    /// Adds the report of another run.
    pub fn add(&mut self, other: &Self) {
        for Tally { fault, injected, caught } in &other.tallies {
            let tally = self.tally(*fault);
            tally.injected = tally.injected.saturating_add(*injected);
            tally.caught = tally.caught.saturating_add(*caught);
        }
        for ((_, sum), (_, more)) in self.costs.list().into_iter().zip({ other.costs }.list()) {
            *sum = sum.saturating_add(*more);
        }
    }

    /// The tally of a kind, which is started if there is none.
    pub(super) fn tally(&mut self, fault: Fault) -> &mut Tally {
        match self.tallies.iter().position(|tally| tally.fault == fault) {
            Some(position) => &mut self.tallies[position],
            None => self.tallies.push_mut(Tally { fault, injected: 0, caught: 0 }),
        }
    }
}

impl Costs {
    /// Each count, after what it counts.
    fn list(&mut self) -> [(&'static str, &mut u64); 8] {
        [
            ("tiles run again", &mut self.tiles_repeated),
            ("bytes checked", &mut self.bytes_checked),
            ("sent or written again", &mut self.resends),
            ("checkpoints", &mut self.checkpoints),
            ("rollbacks", &mut self.rollbacks),
            ("calls made again", &mut self.calls_repeated),
            ("self-tests", &mut self.self_tests),
            ("nodes or devices retired", &mut self.retired),
        ]
    }
}

/// A line for each kind, and one for each cost that is not 0.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fault       injected  caught  by")?;
        for Tally { fault, injected, caught } in &self.tallies {
            write!(f, "\n{fault:10}  {injected:8}  {caught:6}  {}", fault.protections()[0])?;
        }
        let mut costs = self.costs;
        let mut paid = costs.list().into_iter().filter(|(_, count)| **count > 0);
        paid.try_for_each(|(what, count)| write!(f, "\ncost: {what:24} {count:12}"))
    }
}
