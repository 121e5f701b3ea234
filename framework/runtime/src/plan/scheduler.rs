//! The scheduler: a state machine that counts a plan's gates down. It runs no tile, and has no
//! thread, lock or clock.
//!
//! Every tile is handed out or skipped exactly once, and then finished. A failure dooms the calls
//! that depend on it, whose tiles are skipped. The others go on.
//!
//! A call is *open* from its first tile to its last, and holds its outputs' memory all that time.
//! Only a few may be open at once. Otherwise, while one worker is delayed in one tile, the others
//! would run on through a long chain of calls and keep every array of it alive.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Batch, Plan, Policy};
use crate::Error;
use crate::call::Call;

/// How many calls may be open, beyond one for each worker. The oldest call may always open.
const SPARE_CALLS: usize = 4;

pub(crate) struct Scheduler<'a> {
    plan: &'a mut Plan,
    policy: &'a mut dyn Policy,
    states: Vec<State>,
    /// All nodes before this one have ended.
    oldest: usize,
    open_calls: usize,
    /// The ready tiles of each call that was not allowed to open.
    held: BTreeMap<usize, Vec<Batch>>,
}

struct State {
    unfinished: usize,
    /// The lowest tile that failed. Lower ones still run, so that timing cannot change the error.
    failure: Option<(usize, Error)>,
    doomed: bool,
    opened: bool,
}

impl<'a> Scheduler<'a> {
    pub fn new(plan: &'a mut Plan, policy: &'a mut dyn Policy) -> Self {
        let mut states = Vec::with_capacity(plan.nodes.len());
        for (call, node) in plan.nodes.iter().enumerate() {
            let count = plan.call(call).tile_count();
            states.push(State { unfinished: count, failure: None, doomed: false, opened: false });
            if !node.missing.is_empty() {
                let free = (0..count).filter(|&tile| node.missing[tile] == 0);
                free.for_each(|tile| policy.push(Batch { call, tiles: tile..tile + 1 }));
            } else if !node.after_barrier || call == 0 {
                policy.push(Batch { call, tiles: 0..count });
            }
        }
        Self { plan, policy, states, oldest: 0, open_calls: 0, held: BTreeMap::new() }
    }

    /// How many tiles have yet to end.
    pub fn unfinished(&self) -> usize {
        self.states.iter().map(|state| state.unfinished).sum()
    }

    pub fn has_ready(&self) -> bool {
        !self.policy.is_empty()
    }

    /// Hands out some ready tiles, which the caller must run and then [`finish`](Self::finish).
    pub fn next(&mut self, workers: usize) -> Option<(Batch, Arc<Call>)> {
        loop {
            let batch = self.policy.pop(workers)?;
            if batch.tiles.start >= self.first_skipped(batch.call) {
                self.finish(batch, None);
            } else if self.open(batch.call, workers) {
                let call = self.plan.call(batch.call).clone();
                return Some((batch, call));
            } else {
                self.held.entry(batch.call).or_default().push(batch);
            }
        }
    }

    /// The tile of a call from which on none need run, because of a failure.
    pub fn first_skipped(&self, call: usize) -> usize {
        let State { failure, doomed, .. } = &self.states[call];
        if *doomed { 0 } else { failure.as_ref().map_or(usize::MAX, |(tile, _)| *tile) }
    }

    /// How many calls the plan has.
    pub fn call_count(&self) -> usize {
        self.states.len()
    }

    /// A call that has not ended.
    pub fn call(&self, call: usize) -> Arc<Call> {
        self.plan.call(call).clone()
    }

    pub fn has_barriers(&self) -> bool {
        self.plan.barriers
    }

    /// Ends a call whose tiles a device has run in an order of its own.
    pub fn end(&mut self, call: usize) {
        self.states[call].unfinished = 0;
        self.plan.nodes[call].call = None;
        self.retire();
    }

    /// Frees the arrays that only this call still needs, and leaves its outcome open.
    pub fn free(&mut self, call: usize) {
        self.plan.nodes[call].call = None;
    }

    /// Fails every call that has not ended.
    pub fn refuse(&mut self, error: &Error) {
        for call in self.oldest..self.states.len() {
            if self.states[call].unfinished > 0 {
                self.states[call].failure.get_or_insert_with(|| (0, error.clone()));
                self.end(call);
            }
        }
    }

    /// Opens a call if there is room, and says whether it is open.
    fn open(&mut self, call: usize, workers: usize) -> bool {
        let has_room = self.open_calls < workers + SPARE_CALLS || call == self.oldest;
        if has_room && !self.states[call].opened {
            self.states[call].opened = true;
            self.open_calls += 1;
            self.release(call);
        }
        self.states[call].opened
    }

    /// Gives a call's held tiles back to the policy.
    fn release(&mut self, call: usize) {
        self.held.remove(&call).into_iter().flatten().for_each(|batch| self.policy.push(batch));
    }

    /// Records that a batch has ended, with the tile at which it failed if it did.
    pub fn finish(&mut self, batch: Batch, failure: Option<(usize, Error)>) {
        if let Some((tile, error)) = failure {
            self.fail(batch.call, tile, error);
        }
        let Plan { nodes, gates, .. } = &mut *self.plan;
        if !nodes[batch.call].feeds.is_empty() {
            for tile in batch.tiles.clone() {
                for gate in std::mem::take(&mut nodes[batch.call].feeds[tile]) {
                    let gate = &mut gates[gate as usize];
                    gate.missing -= 1;
                    let waiters = if gate.missing == 0 { &gate.waiters[..] } else { &[] };
                    for waiter in waiters.iter().map(|&waiter| waiter as usize) {
                        let missing = &mut nodes[gate.node].missing[waiter];
                        *missing -= 1;
                        if *missing == 0 {
                            self.policy.push(Batch { call: gate.node, tiles: waiter..waiter + 1 });
                        }
                    }
                }
            }
        }
        self.states[batch.call].unfinished -= batch.tiles.len();
        if self.states[batch.call].unfinished == 0 {
            nodes[batch.call].call = None;
            self.open_calls -= usize::from(self.states[batch.call].opened);
            self.retire();
            if let Some((&next, _)) = self.held.first_key_value() {
                self.release(next);
            }
        }
    }

    pub fn fail(&mut self, call: usize, tile: usize, error: Error) {
        let failure = &mut self.states[call].failure;
        if failure.as_ref().is_none_or(|(lowest, _)| tile < *lowest) {
            *failure = Some((tile, error));
        }
        for (later, node) in self.plan.nodes.iter().enumerate().skip(call + 1) {
            let doomed = node.producers.iter().any(|&p| p == call || self.states[p].doomed);
            self.states[later].doomed |= doomed;
        }
    }

    /// Settles the outcome of each ended node whose elders are settled, and lifts the next barrier.
    fn retire(&mut self) {
        let nodes = &self.plan.nodes;
        while self.states.get(self.oldest).is_some_and(|state| state.unfinished == 0) {
            let node = &nodes[self.oldest];
            let inherited = node.producers.iter().find_map(|&p| nodes[p].error.get()).cloned();
            let own = self.states[self.oldest].failure.take().map(|(_, error)| error);
            if let Some(error) = inherited.or(own) {
                node.error.get_or_init(|| error);
            }
            self.oldest += 1;
            if nodes.get(self.oldest).is_some_and(|next| next.after_barrier) {
                let tiles = 0..self.states[self.oldest].unfinished;
                self.policy.push(Batch { call: self.oldest, tiles });
            }
        }
    }
}

/// Ends the plan. If the device gave up early, the calls that it left are marked as failed.
impl Drop for Scheduler<'_> {
    fn drop(&mut self) {
        for node in &self.plan.nodes[self.oldest..] {
            node.error.get_or_init(|| Error::Device("the device left tiles unfinished".into()));
        }
        while self.policy.pop(1).is_some() {}
        self.plan.clear();
    }
}
