//! Gives tasks their nodes: all at the start under a static policy, or each when it is ready.

use std::collections::BTreeMap;

use super::routing::Message;
use super::{Scheduler, Status};
use crate::policy::{Assignment, Offer, Outlook};
use crate::{Result, Time};

impl Scheduler<'_> {
    /// What a policy is told of a task.
    pub(super) fn outline(&self, id: usize) -> Offer {
        let (operations, following) = (self.graph.operations(id), self.graph.following(id));
        let urgency = self.policy.urgency(operations, following);
        Offer { task: self.graph.task(id), home: self.hosts[id] as usize, operations, urgency }
    }

    /// Places all tasks that have not started, over the nodes that are there now. What has been
    /// written or sent stays where it is.
    pub(super) fn place_afresh(&mut self) -> Result<()> {
        self.world.budget.spend(self.first_message() + self.messages.len() + self.nodes.len())?;
        self.cancel_messages();
        self.slots.unlink();
        self.outbox.clear();
        self.nodes.iter_mut().for_each(|node| node.ready.clear());
        self.policy = (self.settings.policy.start)(&self.world.topology);

        for number in self.graph.calls.clone() {
            let (call, first) = (&self.job.calls()[number], self.graph.first(number));
            let mut tasks = Vec::from_iter(first..first + call.tile_count());
            tasks.retain(|&id| self.statuses[id] != Status::Started);
            for &id in &tasks {
                self.hosts[id] = self.policy.home(call, id - first, &self.world.topology) as u32;
                self.statuses[id] = Status::Unplaced;
            }
            if self.policy.is_static() {
                self.route(number, &tasks, &BTreeMap::new())?;
            }
        }
        if self.policy.is_static() { Ok(()) } else { self.await_writers() }
    }

    /// Takes back the messages that have not left, and the copies that they would have made.
    fn cancel_messages(&mut self) {
        for message in &mut self.messages {
            let Some(message) = message.take_if(|message| !message.is_sent) else { continue };
            for piece in &self.pieces[message.pieces] {
                let resident = self.world.residency.get_mut(piece.array);
                let copies = resident.and_then(|r| r.copies.get_mut(&(piece.tile, message.to)));
                copies.into_iter().for_each(|copies| copies.retain(|copy| copy.0 != piece.cells));
            }
        }
    }

    /// Makes each task fire when the tiles under its footprint have ended, wherever they ran.
    fn await_writers(&mut self) -> Result<()> {
        self.world.budget.spend(self.graph.links.len())?;
        for &(source, waiter) in &self.graph.links {
            self.slots.link(source as usize, waiter as usize)?;
        }
        for slot in (0..self.first_message()).rev() {
            if self.statuses.get(slot) != Some(&Status::Started) {
                self.slots.release(slot);
            }
        }
        Ok(())
    }

    /// Asks a dynamic policy for the nodes of ready tasks, and says whether it gave any.
    pub(super) fn place_ready(&mut self, now: Time) -> Result<bool> {
        let (job, world) = (self.job, &mut *self.world);
        let (topology, residency, budget) = (&world.topology, &world.residency, &mut world.budget);
        let mut assignments =
            self.policy.assign(&mut Outlook { now, topology, job, residency, budget })?;
        assignments.sort_unstable_by_key(|assignment| assignment.task.id);
        for of_call in assignments.chunk_by(|a, b| a.task.call == b.task.call) {
            // A task that leaves its home must be asked for. One request serves each pair of nodes.
            let (mut requests, mut last_to) = (BTreeMap::new(), BTreeMap::new());
            for &Assignment { task, node } in of_call {
                let from = std::mem::replace(&mut self.hosts[task.id], node as u32) as usize;
                self.slots.hold(task.id);
                if from != node {
                    let request = *requests
                        .entry((from, node))
                        .or_insert_with(|| self.add_message(Some(Message::request(from, node))));
                    self.slots.link(request, task.id)?;
                    last_to.insert(node, request);
                }
            }
            let tasks = Vec::from_iter(of_call.iter().map(|assignment| assignment.task.id));
            self.route(of_call[0].task.call, &tasks, &last_to)?;
            requests.into_values().for_each(|request| self.slots.release(request));
        }
        Ok(!assignments.is_empty())
    }
}
