//! The cost model of the T-system: work over speed, plus bytes over bandwidth, plus latency.
//!
//! The ready tile with the longest chain ahead of it chooses first, and takes the node on which it
//! should end soonest. Not every node is weighed. Each site puts forward its least busy node of each
//! kind, against the tile's home and the node that has the largest piece of its footprint.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::{Assignment, Offer, Outlook, Policy};
use crate::schedule::Piece;
use crate::{Result, Time, Topology};

pub(super) struct Cost {
    offers: Vec<Offer>,
    /// For each node, when each core that has been given a tile should be idle again.
    busy_until: Vec<BinaryHeap<Reverse<Time>>>,
    /// For each group, its present nodes by their [`load`](Self::load).
    groups: Vec<BTreeSet<(Time, usize, usize)>>,
}

impl Cost {
    pub fn new(topology: &Topology) -> Self {
        let mut groups = vec![BTreeSet::new(); topology.cluster().groups().len()];
        for &node in topology.present() {
            groups[topology.group_number(node)].insert((Time::ZERO, 0, node));
        }
        Self { offers: Vec::new(), busy_until: vec![BinaryHeap::new(); topology.nodes()], groups }
    }

    /// When a node should have an idle core, how many of its cores have had a tile, and the node.
    fn load(&self, node: usize, topology: &Topology) -> (Time, usize, usize) {
        let cores = &self.busy_until[node];
        let first = cores.peek().filter(|_| cores.len() == topology.group(node).cores);
        (first.map_or(Time::ZERO, |&Reverse(time)| time), cores.len(), node)
    }

    /// When a task should end on a node.
    fn estimate(
        &self,
        offer: &Offer,
        footprint: &[(Piece, usize)],
        node: usize,
        outlook: &mut Outlook<'_>,
    ) -> Result<Time> {
        let (topology, mut near, mut far) = (outlook.topology, 0_u64, 0_u64);
        let site = topology.site(node);
        for (piece, home) in footprint {
            near = near.saturating_add(outlook.lacking(piece, node)?);
            if topology.site(*home) != site {
                far = far.saturating_add(outlook.lacking(piece, topology.gateway(site))?);
            }
        }
        let links = [(topology.cluster().network(), near), (topology.cluster().slow_link(), far)];
        let asked = outlook.now + topology.round_trip(offer.home, node);
        let used = links.into_iter().filter(|&(_, bytes)| bytes > 0);
        let supplied = used.fold(asked, |time, (link, bytes)| time + link.transfer(bytes));
        let start = supplied.max(self.load(node, topology).0);
        Ok(start + topology.group(node).duration(offer.operations))
    }

    fn book(&mut self, node: usize, end: Time, topology: &Topology) {
        let (group, before) = (topology.group_number(node), self.load(node, topology));
        if self.busy_until[node].len() == topology.group(node).cores {
            self.busy_until[node].pop();
        }
        self.busy_until[node].push(Reverse(end));
        let after = self.load(node, topology);
        self.groups[group].remove(&before);
        self.groups[group].insert(after);
    }
}

impl Policy for Cost {
    fn is_static(&self) -> bool {
        false
    }

    fn urgency(&self, operations: u64, following: u64) -> u64 {
        operations.saturating_add(following)
    }

    fn offer(&mut self, offer: Offer) {
        self.offers.push(offer);
    }

    fn assign(&mut self, outlook: &mut Outlook<'_>) -> Result<Vec<Assignment>> {
        let (mut offers, topology) = (std::mem::take(&mut self.offers), outlook.topology);
        offers.sort_unstable_by_key(|offer| (Reverse(offer.urgency), offer.task.id));
        let assign = |offer: Offer| {
            outlook.budget.spend(4 * self.groups.len())?;
            let footprint = outlook.footprint(offer.task)?;
            let largest = footprint.iter().max_by_key(|(piece, _)| piece.cells.len());
            let holder = largest.map(|&(_, home)| home);
            let holder = holder.filter(|node| topology.present().binary_search(node).is_ok());
            let least_busy = self.groups.iter().filter_map(|group| Some(group.first()?.2));
            let mut best = (self.estimate(&offer, &footprint, offer.home, outlook)?, offer.home);
            for node in holder.into_iter().chain(least_busy).filter(|&node| node != offer.home) {
                let end = self.estimate(&offer, &footprint, node, outlook)?;
                if end < best.0 {
                    best = (end, node);
                }
            }
            self.book(best.1, best.0, topology);
            Ok(Assignment { task: offer.task, node: best.1 })
        };
        offers.into_iter().map(assign).collect()
    }
}
