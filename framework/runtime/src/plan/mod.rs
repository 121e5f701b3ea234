//! Plans: the pending calls, and which tiles wait for which, as data.
//!
//! A tile that reads a box of a not-ready array must wait for a box of the producer's tiles. Each
//! such box gets one *gate*, a counter that all its waiters share. So if 1,000 tiles each read all
//! 1,000 tiles of an array, the plan holds 2,000 links and not a million.
//!
//! A call whose inputs are ready needs no gate, and then nothing at all is stored for each tile.

mod policy;
mod scheduler;
mod work;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub use policy::{Batch, OldestFirst, Policy};
pub(crate) use scheduler::Scheduler;
pub use work::Work;

use crate::abi::Block;
use crate::call::Call;
use crate::parts::Parts;
use crate::storage::Storage;
use crate::{Error, Result};

/// How far planning may run ahead of the work, in calls and in links.
const MAX_CALLS: usize = 1024;
const MAX_LINKS: usize = 1 << 20;

/// Says which call writes a storage.
pub(crate) struct Producer {
    /// The plan that held the call. The storage is ready once that has run.
    epoch: u64,
    node: usize,
    output: usize,
    pub error: Arc<OnceLock<Error>>,
}

impl Producer {
    /// Stands for a call that is in no plan. Whoever uses its outputs gets this error.
    pub fn absent(error: Error) -> Self {
        Self { epoch: u64::MAX, node: 0, output: 0, error: Arc::new(error.into()) }
    }
}

#[derive(Default)]
pub(crate) struct Plan {
    /// How many plans this context has run.
    epoch: u64,
    /// In the order of the calls, so a node waits only for earlier ones.
    nodes: Vec<Node>,
    gates: Vec<Gate>,
    links: usize,
    /// Whether the context asks for a barrier after every call.
    barriers: bool,
}

/// One call.
struct Node {
    /// Dropped when its last tile ends, which frees the arrays that only it still needs.
    call: Option<Arc<Call>>,
    /// Why it failed. Its outputs hold the same cell.
    error: Arc<OnceLock<Error>>,
    /// The earlier nodes whose outputs it reads.
    producers: Vec<usize>,
    /// Whether it waits for all earlier nodes to end, and so has no gates.
    after_barrier: bool,
    /// Its own gates.
    gates: Range<usize>,
    /// For each tile, how many gates it waits at. Empty if it has no gates.
    missing: Vec<u32>,
    /// For each tile, the gates that count it. Empty if there are none.
    feeds: Vec<Vec<u32>>,
}

/// Opens when a box of one node's tiles has ended.
struct Gate {
    /// How many of those tiles have yet to end.
    missing: usize,
    /// The node, and those of its tiles, that wait here.
    node: usize,
    waiters: Vec<u32>,
}

/// For each producer and box of its tiles, the tiles of a new call that wait for that box.
type Waits = Vec<((usize, Block), Vec<u32>)>;

impl Plan {
    /// The producer of a storage, if it has yet to run.
    pub fn pending<'a>(&self, storage: &'a Storage) -> Option<&'a Producer> {
        storage.producer.as_ref().filter(|producer| producer.epoch == self.epoch)
    }

    /// Whether a call of this plan writes some of an array.
    pub fn writes(&self, array: &Parts) -> bool {
        array.list.iter().any(|part| self.pending(&part.storage).is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Whether it should be run before more is added.
    pub fn is_full(&self) -> bool {
        self.nodes.len() >= MAX_CALLS || self.links >= MAX_LINKS
    }

    /// The producer of an output of the next call to be added.
    pub fn next_producer(&self, output: usize, error: Arc<OnceLock<Error>>) -> Producer {
        Producer { epoch: self.epoch, node: self.nodes.len(), output, error }
    }

    pub fn add(&mut self, call: Call, error: Arc<OnceLock<Error>>, barrier: bool) -> Result<()> {
        self.barriers = barrier;
        let parts = call.inputs().flat_map(|(_, array)| &array.list);
        let mut producers =
            Vec::from_iter(parts.filter_map(|p| Some(self.pending(&p.storage)?.node)));
        producers.sort_unstable();
        producers.dedup();
        let waits = match () {
            _ if barrier => None,
            _ if producers.is_empty() => Some(Waits::new()),
            _ => self.trace(&call)?,
        };

        let (after_barrier, first_gate, mut missing) =
            (waits.is_none(), self.gates.len(), Vec::new());
        for ((producer, tiles), waiters) in waits.into_iter().flatten() {
            let index = self.call(producer).grids[0].index;
            let feeds = &mut self.nodes[producer].feeds;
            feeds.resize(index.len(), Vec::new());
            tiles
                .cells()
                .for_each(|tile| feeds[index.position(tile)].push(self.gates.len() as u32));
            missing.resize(call.tile_count(), 0);
            waiters.iter().for_each(|&tile| missing[tile as usize] += 1);
            self.links += tiles.len() + waiters.len();
            self.gates.push(Gate { missing: tiles.len(), node: self.nodes.len(), waiters });
        }
        let (call, gates) = (Some(Arc::new(call)), first_gate..self.gates.len());
        self.nodes.push(Node {
            call,
            error,
            producers,
            after_barrier,
            gates,
            missing,
            feeds: vec![],
        });
        Ok(())
    }

    /// Follows each tile's footprint back to the tiles that write it. Gives up with `None` where
    /// the links would cost more than a barrier does.
    fn trace(&self, call: &Call) -> Result<Option<Waits>> {
        let (mut waits, mut places, mut needs) = (Waits::new(), HashMap::new(), Vec::new());
        let mut links = 0;
        for tile in (0..call.tile_count()).filter(|&tile| !call.is_blank(tile)) {
            call.footprint(tile, &mut needs)?;
            let boxes = call.inputs().flat_map(|(index, array)| {
                needs[index].boxes.iter().flat_map(move |&block| array.under(block))
            });
            for (part, cells) in boxes {
                let Some(producer) = self.pending(&part.storage) else { continue };
                let grid = &self.call(producer.node).grids[producer.output];
                let awaited = (producer.node, grid.tiles_under(&part.locate(&cells)));
                let place = *places.entry(awaited).or_insert_with(|| {
                    links += awaited.1.len();
                    waits.push((awaited, Vec::new()));
                    waits.len() - 1
                });
                if waits[place].1.last() != Some(&(tile as u32)) {
                    waits[place].1.push(tile as u32);
                    links += 1;
                }
            }
            if links > MAX_LINKS {
                return Ok(None);
            }
        }
        Ok(Some(waits))
    }

    fn call(&self, node: usize) -> &Arc<Call> {
        self.nodes[node].call.as_ref().expect("a call is kept until its last tile ends")
    }

    /// Ends this plan, all of whose calls have run, and begins the next.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.gates.clear();
        self.links = 0;
        self.epoch += 1;
    }
}
