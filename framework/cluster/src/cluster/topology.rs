//! A cluster node by node, and which nodes are there just now.

use std::ops::Range;

use super::{Cluster, Group, Link};
use crate::Time;

/// The nodes of a cluster during a run.
#[derive(Clone)]
pub struct Topology {
    cluster: Cluster,
    /// For each node, its group and its site.
    nodes: Vec<(usize, usize)>,
    /// For each site, its nodes and its gateway.
    sites: Vec<(Range<usize>, usize)>,
    present: Vec<usize>,
}

impl Topology {
    /// The cluster at the start of a run.
    pub fn new(cluster: Cluster) -> Self {
        let (mut nodes, mut sites, mut present) = (Vec::new(), Vec::new(), Vec::new());
        let mut groups = 0..;
        for site in cluster.nodes.chunk_by(|a, b| a.site == b.site) {
            let (first, mut gateway) = (nodes.len(), None);
            for (group, number) in site.iter().zip(&mut groups) {
                let own = nodes.len()..nodes.len() + group.count;
                gateway = gateway.or(group.stays().then_some(own.start));
                present.extend(own.clone().filter(|_| group.joins_at_seconds == 0.0));
                nodes.resize(own.end, (number, sites.len()));
            }
            sites.push((first..nodes.len(), gateway.unwrap_or(first)));
        }
        Self { cluster, nodes, sites, present }
    }

    /// The description.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// How many nodes there are, present or not.
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    /// The nodes that take tiles, in order.
    pub fn present(&self) -> &[usize] {
        &self.present
    }

    /// Makes a node take tiles, or stop.
    pub fn set_present(&mut self, node: usize, is_present: bool) {
        match self.present.binary_search(&node) {
            Err(position) if is_present => self.present.insert(position, node),
            Ok(position) if !is_present => _ = self.present.remove(position),
            _ => {}
        }
    }

    /// Whether the cluster can go on without a node: another must stay to the end.
    pub(crate) fn can_lose(&self, node: usize) -> bool {
        self.present.iter().any(|&other| other != node && self.group(other).stays())
    }

    /// Takes a node out for good. If it was a gateway, another of its site takes that over.
    pub(crate) fn lose(&mut self, node: usize) {
        self.set_present(node, false);
        let site = self.site(node);
        let heir = self.present.iter().copied().find(|&other| self.site(other) == site);
        if self.gateway(site) == node {
            self.sites[site].1 = heir.unwrap_or(node);
        }
    }

    /// The position of a node's group in the cluster.
    pub fn group_number(&self, node: usize) -> usize {
        self.nodes[node].0
    }

    /// A node's cores, speed and memory.
    pub fn group(&self, node: usize) -> &Group {
        &self.cluster.nodes[self.group_number(node)]
    }

    /// How many sites there are.
    pub fn sites(&self) -> usize {
        self.sites.len()
    }

    /// The site of a node.
    pub fn site(&self, node: usize) -> usize {
        self.nodes[node].1
    }

    /// The nodes of a site.
    pub fn members(&self, site: usize) -> Range<usize> {
        self.sites[site].0.clone()
    }

    /// The node that receives and keeps all that a site gets from other sites.
    pub fn gateway(&self, site: usize) -> usize {
        self.sites[site].1
    }

    /// The slowest link between two nodes.
    pub fn link(&self, from: usize, to: usize) -> &Link {
        let Cluster { network, slow_link, .. } = &self.cluster;
        if self.site(from) == self.site(to) { network } else { slow_link }
    }

    /// The time for one node to ask another for a tile, and get the answer.
    pub fn round_trip(&self, from: usize, to: usize) -> Time {
        if from == to { Time::ZERO } else { self.link(from, to).transfer(0) * 2 }
    }

    /// The time for all nodes to learn that all have ended, and with it some bytes. In each round,
    /// the nodes that a node has heard of double.
    pub fn barrier(&self, bytes: u64) -> Time {
        let rounds = |count: usize| count.next_power_of_two().ilog2() as usize;
        let largest = self.sites.iter().map(|(nodes, _)| nodes.len()).max().unwrap_or(1);
        self.cluster.network.transfer(bytes) * rounds(largest)
            + self.cluster.slow_link.transfer(bytes) * rounds(self.sites())
    }
}
