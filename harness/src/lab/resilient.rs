//! The goal of a step among faults.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use thalweg_cluster::{FaultModel, Link};

use super::Recipe;
use super::manifest::ramp;
use crate::machine::Machine;

/// Points along a ramp of *slowdown*: the virtual time while nodes are lost, over that of the same
/// job with no faults and checkpoints for free.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Resilient {
    /// The case.
    pub case: Recipe,
    /// The cluster, and how it runs the job.
    #[serde(default)]
    pub machine: Machine,
    /// One node is lost at a seeded moment in each stretch of this length.
    pub seconds_between_losses: f64,
    /// The time to notice a loss and start again.
    pub restart_seconds: f64,
    /// The link to the disk, which all nodes share.
    pub disk: Link,
    /// How many seeded schedules of losses are run. Their mean time counts.
    pub schedules: u64,
    /// The slowdown at which points begin.
    pub from: f64,
    /// The slowdown that earns them all.
    pub full: f64,
}

impl Resilient {
    /// What faults and checkpoints cost.
    pub fn model(&self) -> FaultModel {
        let Self { seconds_between_losses, restart_seconds, disk, .. } = *self;
        let seconds_between_losses = Some(seconds_between_losses);
        FaultModel { seconds_between_losses, restart_seconds, disk, ..FaultModel::default() }
    }

    /// The share of the points that a slowdown earns.
    pub fn credit(&self, slowdown: f64) -> f64 {
        ramp(slowdown, self.from, self.full)
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(1.0 < self.full && self.full < self.from, "`full` must be between 1 and `from`");
        ensure!((1..=100).contains(&self.schedules), "`schedules` must be 1 to 100");
        Ok(self.model().check()?)
    }
}
