//! What was injected, what caught it, and what that cost.

use std::fmt;

use super::Fault;

/// The faults of a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// One for each kind that was asked for, or met.
    pub tallies: Vec<Tally>,
    /// The work that the protections added.
    pub costs: Costs,
}

/// The faults of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The kind.
    pub fault: Fault,
    /// How many struck.
    pub injected: u64,
    /// How many were noticed. A fault in cells that are never used again is not.
    pub caught: u64,
}

/// The work that a fault-free and unprotected run would not have done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

impl Costs {
    /// Each count, after what it counts.
    pub fn list(&self) -> [(&'static str, u64); 8] {
        [
            ("tiles run again", self.tiles_repeated),
            ("bytes checked", self.bytes_checked),
            ("sent or written again", self.resends),
            ("checkpoints", self.checkpoints),
            ("rollbacks", self.rollbacks),
            ("calls made again", self.calls_repeated),
            ("self-tests", self.self_tests),
            ("nodes or devices retired", self.retired),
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
        let mut costs = self.costs.list().into_iter().filter(|&(_, count)| count > 0);
        costs.try_for_each(|(what, count)| write!(f, "\ncost: {what:24} {count:12}"))
    }
}
