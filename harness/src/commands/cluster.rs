//! The options that describe a cluster.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use thalweg_cluster::report::Scaling;
use thalweg_cluster::{Cluster, Report};

use super::options::quoted;
use crate::machine::Wishes;

// Each of these implies `--on sim`.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "The cluster")]
pub struct ClusterOptions {
    /// A cluster file, or a preset: fast, ethernet, uneven, two-sites or thalweg
    #[arg(long, value_name = "FILE|NAME")]
    pub cluster: Option<String>,
    /// How many nodes it has
    #[arg(long, value_name = "N")]
    pub nodes: Option<usize>,
    /// How many cores each node has
    #[arg(long, value_name = "N")]
    pub cores: Option<usize>,
    /// What gives each tile its node: block, cyclic, placed, steal or cost
    #[arg(long, value_name = "NAME")]
    pub policy: Option<String>,
    /// Start no call until all before it have ended
    #[arg(long)]
    pub barrier: bool,
    /// For `bench`: run on 1, 2, 4 and more nodes, with the same job or the same share of it
    #[arg(long, value_name = "SCALING", value_parser = ["strong", "weak"])]
    pub sweep: Option<String>,
    /// For `bench` and `run`: write a timeline that https://ui.perfetto.dev opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}

impl ClusterOptions {
    pub fn wishes(&self) -> Result<Wishes> {
        let Self { nodes, cores, barrier, .. } = *self;
        Ok(Wishes {
            cluster: self.cluster.as_deref().map(Cluster::find).transpose()?,
            nodes,
            cores,
            policy: self.policy.as_deref().map(str::parse).transpose()?,
            barrier,
            sweep: self
                .sweep
                .as_ref()
                .map(|kind| if kind == "weak" { Scaling::Weak } else { Scaling::Strong }),
            timeline: self.trace.is_some(),
        })
    }

    /// Those of the options that a replay command needs.
    pub fn words(&self) -> String {
        let [nodes, cores] =
            [self.nodes, self.cores].map(|count| count.map(|count| count.to_string()));
        let given = [
            ("cluster", &self.cluster),
            ("nodes", &nodes),
            ("cores", &cores),
            ("policy", &self.policy),
        ];
        let words = given.iter().filter_map(|(name, value)| {
            Some(format!(" --{name} {}", quoted(value.as_ref()?.as_ref())))
        });
        format!(
            " --on sim{}{}",
            String::from_iter(words),
            if self.barrier { " --barrier" } else { "" }
        )
    }

    /// Writes a report's timeline, if that was asked for.
    pub fn write_trace(&self, report: Option<&Report>) -> Result<()> {
        let Some((path, timeline)) =
            self.trace.as_ref().zip(report.and_then(|report| report.timeline.as_ref()))
        else {
            return Ok(());
        };
        std::fs::write(path, timeline.trace()).with_context(|| path.display().to_string())
    }
}
