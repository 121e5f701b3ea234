//! A simulated cluster with the way in which it runs a job, and a user's changes to those.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Deserializer, Serialize};
use thalweg::Library;
use thalweg_cluster::report::Scaling;
use thalweg_cluster::{Cluster, Settings, Strategy};
use thalweg_reference::{Inputs, Problem};

/// Where and how a job is simulated. In `lab.toml`, this is a step's `machine`.
#[derive(Clone, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Machine {
    /// The name of a preset, or a table that is written as a cluster file is.
    #[serde(deserialize_with = "preset_or_table")]
    pub cluster: Cluster,
    /// What gives each tile its node.
    pub policy: Strategy,
    /// Whether all that one call needs of another goes in one message for each pair of nodes.
    pub merge: bool,
    /// Whether each call waits until all before it have ended.
    pub barrier: bool,
}

/// What the command line says about the cluster. The rest is left as it is.
#[derive(Clone, Default)]
pub struct Wishes {
    /// Another cluster.
    pub cluster: Option<Cluster>,
    /// Another number of nodes.
    pub nodes: Option<usize>,
    /// Another number of cores in each.
    pub cores: Option<usize>,
    /// Another policy.
    pub policy: Option<Strategy>,
    /// Barriers between the calls.
    pub barrier: bool,
    /// A run on 1, 2, 4 and more nodes.
    pub sweep: Option<Scaling>,
    /// A timeline in the report.
    pub timeline: bool,
}

impl Default for Machine {
    fn default() -> Self {
        let cluster = Cluster::preset("fast").expect("that is a preset");
        Self { cluster, policy: Strategy::PLACED, merge: true, barrier: false }
    }
}

impl Machine {
    /// The same with a user's wishes granted.
    pub fn with(&self, wishes: &Wishes) -> Result<Self> {
        let mut cluster = wishes.cluster.as_ref().unwrap_or(&self.cluster).clone();
        if wishes.nodes.or(wishes.cores).is_some() {
            let (nodes, cores) = (cluster.nodes(), cluster.groups()[0].cores);
            cluster =
                cluster.resized(wishes.nodes.unwrap_or(nodes), wishes.cores.unwrap_or(cores))?;
        }
        let (policy, barrier) =
            (wishes.policy.unwrap_or(self.policy), self.barrier || wishes.barrier);
        Ok(Self { cluster, policy, barrier, merge: self.merge })
    }

    /// The simulator's settings, with the lab's prices. Any other function has the default price.
    pub(crate) fn settings(&self, problem: &Problem, inputs: &Inputs) -> Result<Settings> {
        let (usual, mut prices) = (Settings::default(), HashMap::new());
        for callee in problem.callees {
            let alone = Library::linked("the reference", &[callee.reference])?;
            prices.insert(alone.functions()[0].name().to_owned(), (callee.price)(inputs));
        }
        let otherwise = usual.price.clone();
        let price = Arc::new(move |tile: thalweg_cluster::Priced| {
            prices.get(&tile.call.function).unwrap_or(&otherwise)(tile)
        });
        Ok(Settings { policy: self.policy, merge: self.merge, price, ..usual })
    }
}

fn preset_or_table<'de, D: Deserializer<'de>>(from: D) -> Result<Cluster, D::Error> {
    match serde_json::Value::deserialize(from)? {
        serde_json::Value::String(name) => Cluster::preset(&name).map_err(serde::de::Error::custom),
        table => Cluster::deserialize(table).map_err(serde::de::Error::custom),
    }
}
