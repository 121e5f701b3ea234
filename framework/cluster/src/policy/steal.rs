//! Work stealing. It knows neither the nodes' speeds nor the tiles' prices.
//!
//! A ready tile waits in the queue of its home. A node with an idle core takes from the front of its
//! own queue. If that is empty, it steals the back half of the next queue that is not. It looks in
//! other sites only when its own has nothing left.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use super::{Assignment, Offer, Outlook, Policy};
use crate::schedule::Task;
use crate::{Result, Topology};

pub(super) struct Steal {
    nodes: Vec<Node>,
    /// The nodes whose queues or cores have changed since the last assignment.
    touched: Vec<usize>,
    /// The nodes that have an idle core and an empty queue.
    hungry: BTreeSet<usize>,
    /// The nodes that have no idle core, and tiles in their queue.
    stocked: BTreeSet<usize>,
}

#[derive(Clone, Default)]
struct Node {
    queue: VecDeque<Task>,
    /// It is 0 for a node that is absent.
    cores: usize,
    taken: usize,
}

impl Steal {
    pub fn new(topology: &Topology) -> Self {
        let mut nodes = vec![Node::default(); topology.nodes()];
        topology.present().iter().for_each(|&node| nodes[node].cores = topology.group(node).cores);
        let (hungry, stocked) = Default::default();
        Self { nodes, touched: topology.present().to_vec(), hungry, stocked }
    }

    /// Fills a node's idle cores from its own queue.
    fn feed(&mut self, node: usize, assignments: &mut Vec<Assignment>) {
        let Node { queue, cores, taken } = &mut self.nodes[node];
        let count = queue.len().min(*cores - *taken);
        assignments.extend(queue.drain(..count).map(|task| Assignment { task, node }));
        *taken += count;
        let sets = [(&mut self.hungry, taken < cores), (&mut self.stocked, !queue.is_empty())];
        for (set, belongs) in sets {
            _ = if belongs { set.insert(node) } else { set.remove(&node) };
        }
    }

    /// Lets the hungry among some nodes steal from the others among them.
    fn share(&mut self, among: Range<usize>, assignments: &mut Vec<Assignment>) {
        while let Some(&thief) = self.hungry.range(among.clone()).next() {
            let (after, before) = (thief..among.end, among.start..thief);
            let mut victims = self.stocked.range(after).chain(self.stocked.range(before));
            let Some(&victim) = victims.next() else { return };
            let queue = &mut self.nodes[victim].queue;
            self.nodes[thief].queue = queue.split_off(queue.len() / 2);
            self.feed(victim, assignments);
            self.feed(thief, assignments);
        }
    }

    fn touch(&mut self, node: usize) {
        if self.touched.last() != Some(&node) {
            self.touched.push(node);
        }
    }
}

impl Policy for Steal {
    fn is_static(&self) -> bool {
        false
    }

    fn offer(&mut self, offer: Offer) {
        self.nodes[offer.home].queue.push_back(offer.task);
        self.touch(offer.home);
    }

    fn ended(&mut self, node: usize) {
        self.nodes[node].taken = self.nodes[node].taken.saturating_sub(1);
        self.touch(node);
    }

    fn assign(&mut self, outlook: &mut Outlook<'_>) -> Result<Vec<Assignment>> {
        let (mut assignments, topology) = (Vec::new(), outlook.topology);
        for node in std::mem::take(&mut self.touched) {
            self.feed(node, &mut assignments);
        }
        if !self.hungry.is_empty() && !self.stocked.is_empty() {
            outlook.budget.spend(topology.sites())?;
            for site in 0..topology.sites() {
                self.share(topology.members(site), &mut assignments);
            }
            self.share(0..topology.nodes(), &mut assignments);
        }
        Ok(assignments)
    }
}
