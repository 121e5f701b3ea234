//! The tasks that the scheduler has fired on this rank, and which of them the pool gets next.
//!
//! A call is *open* from its first tile on this rank to its end, and holds this rank's share of its
//! outputs. While ghosts are late, a rank could run the inner tiles of call after call, and fill its
//! memory. So only two calls may be open, or more if they are small. The oldest may always open.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ops::Range;

use thalweg_cluster::Cluster;
use thalweg_cluster::schedule::Task;

use super::Stage;

/// Any number of calls may be open while a rank's share of their outputs is under this size.
const SMALL_BYTES: u64 = 4 << 20;

/// How many tasks the scheduler may fire on a rank ahead of their end. Under a dynamic policy, a
/// few for each worker hide the way to the coordinator and back, and the rest can still move.
pub(crate) fn lookahead(workers: usize, is_static: bool) -> usize {
    if is_static { Cluster::MAX_NODES } else { (4 * workers).min(Cluster::MAX_NODES) }
}

/// The work that waits for a task, and then its id and tile, so that the earliest wins a tie.
type Ranked = (u64, Reverse<(usize, usize)>);

pub(super) struct Backlog {
    /// For each call, its tasks.
    waiting: BTreeMap<usize, BinaryHeap<Ranked>>,
    /// For each call that has not ended, about the bytes that it writes on one rank.
    unended: BTreeMap<usize, u64>,
    open: BTreeSet<usize>,
    open_bytes: u64,
    /// The tasks that are waiting or running, and how many the scheduler allows.
    tasks: usize,
    lookahead: usize,
    /// The batches that the pool has.
    batches: usize,
    workers: usize,
}

impl Backlog {
    pub fn new(Stage { job, mpi, .. }: &Stage<'_, '_>, calls: Range<usize>) -> Self {
        let share = |call: usize| {
            let arrays = job.calls()[call].outputs.iter().map(|output| &job.arrays()[output.array]);
            let bytes: u64 = arrays.map(|array| array.bytes(array.shape.cells())).sum();
            (call, bytes / job.nodes() as u64)
        };
        let (unended, workers) = (calls.map(share).collect(), mpi.workspaces.len());
        let (waiting, open, open_bytes, tasks, batches) = Default::default();
        let lookahead = lookahead(workers, mpi.is_static);
        Self { waiting, unended, open, open_bytes, tasks, lookahead, batches, workers }
    }

    pub fn add(&mut self, task: Task, following: u64) {
        self.waiting.entry(task.call).or_default().push((following, Reverse((task.id, task.tile))));
        self.tasks += 1;
    }

    /// Takes a batch of the most urgent tasks, if the pool has room. Each worker gets a second one,
    /// so that it need not wait for this thread.
    pub fn start(&mut self) -> Option<Vec<Task>> {
        if self.batches == 2 * self.workers {
            return None;
        }
        let allowed = self.waiting.iter().filter(|&(&call, _)| self.allows(call));
        let (&call, _) = allowed.max_by_key(|(_, heap)| heap.peek().copied())?;
        let heap = self.waiting.get_mut(&call).expect("it was just found");
        let count = heap.len().div_ceil(2 * self.workers);
        let tasks = std::iter::from_fn(|| heap.pop()).take(count);
        let tasks = tasks.map(|(_, Reverse((id, tile)))| Task { id, call, tile }).collect();
        if heap.is_empty() {
            self.waiting.remove(&call);
        }
        if self.open.insert(call) {
            self.open_bytes += self.unended[&call];
        }
        self.batches += 1;
        Some(tasks)
    }

    /// Whether a call may take memory for its outputs now.
    pub fn allows(&self, call: usize) -> bool {
        // Once the scheduler can fire no more, the oldest tasks may be among those that it holds.
        let is_stuck = self.tasks == self.lookahead && self.batches == 0;
        let is_late = self.unended.contains_key(&call) && self.unended.keys().next() != Some(&call);
        let has_room = self.open.len() < 2 || self.open_bytes < SMALL_BYTES;
        has_room || is_stuck || !is_late || self.open.contains(&call)
    }

    /// Hears that a batch of so many tasks has ended.
    pub fn finish(&mut self, tasks: usize) {
        self.batches -= 1;
        self.tasks -= tasks;
    }

    /// Hears that a call has ended.
    pub fn close(&mut self, call: usize) {
        let bytes = self.unended.remove(&call).expect("a call ends once");
        if self.open.remove(&call) {
            self.open_bytes -= bytes;
        }
    }

    pub fn is_running(&self) -> bool {
        self.batches > 0
    }
}
