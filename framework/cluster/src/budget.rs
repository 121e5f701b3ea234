//! Limits on the work of planning, so that no job can hang the simulator or exhaust its host.

use crate::Result;
use crate::error::require;

const ADVICE: &str = "Use larger tiles, smaller footprints, fewer calls or fewer nodes.";

/// The most links and pieces that may be planned between two barriers.
pub(crate) const MAX_LINKS: usize = 1 << 26;
pub(crate) const MAX_PIECES: usize = 1 << 22;

/// Counts the steps of planning. A step is about one comparison of two boxes.
pub(crate) struct Budget {
    spent: u64,
    limit: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { spent: 0, limit }
    }

    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(steps as u64);
        at_most(self.spent, self.limit, "steps of planning")
    }
}

/// Refuses a job that takes more of something than the limit.
#[inline]
pub(crate) fn at_most<N>(count: N, limit: N, what: &str) -> Result<()>
where
    N: Ord + std::fmt::Display,
{
    require!(count <= limit, TooLarge, "the job passes the limit of {limit} {what}. {ADVICE}");
    Ok(())
}
