//! The scheduler: a state machine with no I/O and no clock. [`Event`]s go in, and [`Action`]s come out.
//!
//! A driver calls [`World::begin_stage`] for each stage, and makes a [`Scheduler`] for each of its
//! phases. It performs every action, and reports its end as an event, until there are none.
//!
//! Under a static policy, the messages and their numbers follow from the job alone. What a node
//! runs and sends waits only for its own tiles and for messages to it. So each process of a real
//! cluster can keep a scheduler of its own, and act on its node's part.

mod graph;
mod placing;
mod residency;
mod routing;
mod slots;
mod trees;
mod world;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

pub use graph::{Graph, Task};
pub use residency::{Piece, Residency};
pub use routing::Message;
pub use world::World;

use crate::policy::Policy;
use crate::{Job, Result, Settings, Time};
use slots::Slots;

/// Something that has happened.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// The task with this id has ended.
    Ended(usize),
    /// The message with this number has arrived.
    Arrived(usize),
    /// This node takes tiles from now on.
    Joined(usize),
    /// This node starts no more tiles. It ends those that run, and still serves what it holds.
    Left(usize),
}

/// Something to do. None waits for an answer.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Run a task on an idle core of this node, which has all of its footprint.
    Run(Task, usize),
    /// Send the [message](Scheduler::message) with this number. Its sender has all of its pieces.
    Send(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    /// It has no node, and waits for the tiles under its footprint.
    Unplaced,
    /// It has a node, and waits for its footprint to be there, and then for a core.
    Placed,
    Started,
}

/// Runs one phase of a job.
pub struct Scheduler<'a> {
    job: &'a Job,
    settings: &'a Settings,
    world: &'a mut World,
    policy: Box<dyn Policy>,
    graph: Graph,
    /// One for each task, then one for each gate of the graph, then one for each of `messages`.
    slots: Slots,
    /// `None` is a gate that the tiles of one node share.
    messages: Vec<Option<Message>>,
    /// The pieces of all messages.
    pieces: Vec<Piece>,
    /// For each task.
    statuses: Vec<Status>,
    hosts: Vec<u32>,
    /// For each call, how many of its tiles have yet to end.
    unfinished: Vec<usize>,
    ended_calls: Vec<usize>,
    nodes: Vec<Node>,
    /// The nodes that may be able to start a task.
    awake: Vec<usize>,
    outbox: BinaryHeap<Reverse<usize>>,
    /// Whether the nodes have changed since the tasks were placed.
    is_stale: bool,
}

struct Node {
    idle_cores: usize,
    /// The tasks that lack only a core. The most urgent goes first, and then the oldest.
    ready: BinaryHeap<(u64, Reverse<u32>)>,
}

impl<'a> Scheduler<'a> {
    /// A scheduler for some calls of the stage that `world` has begun.
    pub fn new(
        job: &'a Job,
        calls: Range<usize>,
        settings: &'a Settings,
        world: &'a mut World,
    ) -> Result<Self> {
        let graph = Graph::new(job, calls.clone(), &settings.price, &mut world.budget)?;
        calls.clone().for_each(|call| world.residency.expect(&job.calls()[call]));
        let node = |node| Node { idle_cores: world.topology.group(node).cores, ready: [].into() };
        let mut scheduler = Self {
            policy: (settings.policy.start)(&world.topology),
            slots: Slots::new(graph.len() + graph.gates),
            statuses: vec![Status::Unplaced; graph.len()],
            hosts: vec![0; graph.len()],
            unfinished: calls.map(|call| job.calls()[call].tile_count()).collect(),
            nodes: (0..job.nodes()).map(node).collect(),
            messages: Vec::new(),
            pieces: Vec::new(),
            ended_calls: Vec::new(),
            awake: Vec::new(),
            outbox: BinaryHeap::new(),
            is_stale: true,
            job,
            settings,
            world,
            graph,
        };
        for id in std::mem::take(&mut scheduler.graph.blanks) {
            scheduler.statuses[id] = Status::Started;
            scheduler.retire(id);
        }
        Ok(scheduler)
    }

    /// The tasks, and which wait for which.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The nodes, and what lies on them.
    pub fn world(&self) -> &World {
        self.world
    }

    /// A message, and its pieces.
    pub fn message(&self, number: usize) -> (&Message, &[Piece]) {
        let message = self.messages[number].as_ref().expect("no action names a gate");
        (message, &self.pieces[message.pieces.clone()])
    }

    /// The calls whose last tile has ended since this was last asked.
    pub fn take_ended_calls(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.ended_calls)
    }

    /// Whether every tile has ended.
    pub fn is_done(&self) -> bool {
        self.unfinished.iter().all(|&tiles| tiles == 0)
    }

    /// The tiles of stored arrays that a node has written or begun.
    pub(crate) fn written_on(&self, node: usize) -> Vec<Piece> {
        let has_begun = |piece: &Piece| {
            let first = self.graph.first_writer(self.job, piece.array);
            first.is_none_or(|first| self.statuses[first + piece.tile] == Status::Started)
        };
        self.world.residency.at_home(node).filter(has_begun).collect()
    }

    /// Takes note of an event.
    pub fn tell(&mut self, event: Event) {
        match event {
            Event::Ended(id) => {
                let node = self.hosts[id] as usize;
                self.nodes[node].idle_cores += 1;
                self.wake(node);
                self.policy.ended(node);
                self.retire(id);
            }
            Event::Arrived(number) => self.slots.signal(self.first_message() + number),
            Event::Joined(node) | Event::Left(node) => {
                self.world.topology.set_present(node, matches!(event, Event::Joined(_)));
                self.is_stale = true;
            }
        }
    }

    /// The next thing to do, until the next event. Only a dynamic policy looks at the time.
    pub fn next(&mut self, now: Time) -> Result<Option<Action>> {
        if std::mem::take(&mut self.is_stale) {
            self.place_afresh()?;
        }
        loop {
            while let Some(slot) = self.slots.next_fired() {
                self.fire(slot);
            }
            if let Some(Reverse(number)) = self.outbox.pop() {
                return self.send(number).map(Some);
            }
            while let Some(&node) = self.awake.last() {
                let Node { idle_cores, ready } = &mut self.nodes[node];
                if *idle_cores > 0
                    && let Some((_, Reverse(id))) = ready.pop()
                {
                    return self.start(id as usize, node).map(Some);
                }
                self.awake.pop();
            }
            if !self.place_ready(now)? {
                return Ok(None);
            }
        }
    }

    /// The slot of the first message.
    fn first_message(&self) -> usize {
        self.graph.len() + self.graph.gates
    }

    /// Acts on a slot that lacks nothing.
    fn fire(&mut self, slot: usize) {
        let number = slot.checked_sub(self.first_message());
        match (self.statuses.get(slot), number.filter(|&n| self.messages[n].is_some())) {
            (Some(Status::Unplaced), _) => self.policy.offer(self.outline(slot)),
            (Some(_), _) => {
                let (node, urgency) = (self.hosts[slot] as usize, self.outline(slot).urgency);
                self.nodes[node].ready.push((urgency, Reverse(slot as u32)));
                self.wake(node);
            }
            (None, Some(number)) => self.outbox.push(Reverse(number)),
            (None, None) => self.slots.signal(slot),
        }
    }

    fn wake(&mut self, node: usize) {
        if self.awake.last() != Some(&node) {
            self.awake.push(node);
        }
    }

    fn send(&mut self, number: usize) -> Result<Action> {
        let message = self.messages[number].as_mut().expect("only messages are in the outbox");
        message.is_sent = true;
        for piece in &self.pieces[message.pieces.clone()] {
            self.world.allocate(self.job, piece.array, piece.cells.len(), message.to)?;
        }
        Ok(Action::Send(number))
    }

    fn start(&mut self, id: usize, node: usize) -> Result<Action> {
        self.nodes[node].idle_cores -= 1;
        self.statuses[id] = Status::Started;
        let task = self.graph.task(id);
        for output in &self.job.calls()[task.call].outputs {
            self.world.allocate(self.job, output.array, output.grid.tile(task.tile).len(), node)?;
        }
        Ok(Action::Run(task, node))
    }

    fn retire(&mut self, id: usize) {
        self.slots.signal(id);
        let call = self.graph.task(id).call;
        let unfinished = &mut self.unfinished[call - self.graph.calls.start];
        *unfinished -= 1;
        if *unfinished == 0 {
            self.world.residency.end(&self.job.calls()[call]);
            self.ended_calls.push(call);
        }
    }
}
