//! How a job is run on a cluster.

use std::sync::Arc;

use crate::{Price, Strategy};

/// The choices that are neither the cluster's nor the job's.
#[derive(Clone)]
pub struct Settings {
    /// What gives each tile its node.
    pub policy: Strategy,
    /// How many operations a tile takes. By default, the cells that it writes and reads.
    pub price: Price,
    /// Whether the pieces that one call needs of another go in one message for each pair of nodes.
    /// If not, the pieces of each tile leave on their own, as soon as that tile ends.
    pub merge: bool,
    /// Whether the report has a [`Timeline`](crate::report::Timeline).
    pub timeline: bool,
    /// The most steps that planning the whole job may take. A step is about one comparison of two
    /// boxes. Lower it to bound the time and memory that an untrusted job can cost.
    pub max_steps: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policy: Strategy::PLACED,
            price: Arc::new(|tile| tile.cells_written().saturating_add(tile.cells_read())),
            merge: true,
            timeline: false,
            max_steps: 1 << 32,
        }
    }
}
