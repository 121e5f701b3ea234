//! The options for faults and checkpoints.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use thalweg::faults::Fault;

use crate::lab::{Subject, Target, list};
use crate::recovery::Orders;

#[derive(Args)]
#[command(next_help_heading = "Checkpoints")]
pub struct CheckpointOptions {
    /// Keep a checkpoint in this file, and resume from it if it is there
    #[arg(long, value_name = "FILE", conflicts_with = "repeat")]
    checkpoint: Option<PathBuf>,
    /// The time from one checkpoint to the next [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "checkpoint", value_parser = seconds)]
    every: Option<Duration>,
}

impl CheckpointOptions {
    /// The orders for a run with these faults. There are none if it needs no recovery.
    pub fn orders(&self, subject: Subject, faults: &[Fault], seed: u64) -> Option<Orders> {
        let mut orders = Orders::new(subject);
        let every = self.every.unwrap_or(Duration::from_secs(60));
        orders.file = self.checkpoint.clone().map(|path| (path, every));
        (orders.faults, orders.seed) = (faults.into(), seed);
        (orders.file.is_some() || !faults.is_empty()).then_some(orders)
    }
}

fn seconds(text: &str) -> Result<Duration> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.context("give 0 or more seconds, such as 60 or 0.5")
}

/// The faults that the words of `--faults` name. Each must apply to the target.
pub fn faults(words: &[String], target: Target) -> Result<Vec<Fault>> {
    let (possible, device) = match target {
        Target::Cpu => (Fault::ON_CPU, "cpu"),
        Target::Gpu => (Fault::ON_ACCELERATOR, "gpu"),
        Target::Sim => (Fault::ON_CLUSTER, "sim"),
    };
    let mut faults = Vec::new();
    for word in words.iter().map(|word| word.trim()) {
        if word == "all" {
            faults.extend(possible);
            continue;
        }
        let fault = word.parse()?;
        let known = list(possible.iter().map(Fault::to_string));
        ensure!(possible.contains(&fault), "`--on {device}` has no fault `{fault}`, only {known}");
        faults.push(fault);
    }
    Ok(faults)
}
