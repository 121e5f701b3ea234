//! What kernels would cost a GPU, counted from each work-item's instructions and accesses.
//!
//! A GPU runs neighbouring work-items in lockstep, as a *warp*. When a warp reaches a load or a
//! store, the accesses of its work-items become one *request*, and memory moves each *sector* that
//! the request touches. Oclgrind runs work-items one after another, so requests are put together
//! here: the nth time that the work-items of a warp reach an instruction belongs to one request.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// The work-items of a warp, and the bytes of a sector, as on NVIDIA's GPUs.
const WARP: usize = 32;
const SECTOR: usize = 32;

/// The cost of some launches. No cache is modelled, but for local memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// The launches.
    pub launches: u64,
    /// The instructions of all work-items.
    pub instructions: u64,
    /// The instructions of each launch's busiest work-item, added up.
    pub busiest: u64,
    /// The bytes that global memory moves, in whole sectors.
    pub moved_bytes: u64,
    /// Those that were asked for. A request that asks for a byte twice counts no more than it moves.
    pub wanted_bytes: u64,
}

#[derive(Default)]
pub(super) struct Counter {
    pub counts: Counts,
    /// The most instructions of any work-item of this launch so far.
    busiest: u64,
    /// The work-items of this work-group, in order.
    items: Vec<Item>,
    /// The position of each among them, by its address, and that of the one that is running.
    positions: HashMap<usize, usize>,
    running: (usize, usize),
    /// The accesses of the running instruction, each an address and a size.
    accesses: Vec<(usize, usize)>,
    /// By warp, instruction and turn.
    requests: HashMap<(usize, usize, u32), Request>,
}

#[derive(Default)]
struct Item {
    instructions: u64,
    /// How many accesses it has made with each instruction.
    turns: HashMap<usize, u32>,
}

#[derive(Default)]
struct Request {
    bytes: usize,
    sectors: Vec<usize>,
}

impl Counter {
    /// Work-items begin in the order of their local ids, with axis 0 changing fastest.
    pub fn begin_item(&mut self, item: usize) {
        self.running = (item, self.items.len());
        self.positions.insert(item, self.items.len());
        self.items.push(Item::default());
    }

    /// Notes an access to global memory by the instruction that is about to end.
    pub fn access(&mut self, address: usize, size: usize) {
        self.accesses.push((address, size));
    }

    /// Notes a copy that a whole work-group makes together, which a GPU coalesces.
    pub fn copy(&mut self, size: usize) {
        self.counts.moved_bytes += size as u64;
        self.counts.wanted_bytes += size as u64;
    }

    pub fn end_instruction(&mut self, item: usize, instruction: usize) {
        if self.running.0 != item {
            self.running = (item, self.positions[&item]);
        }
        let (position, item) = (self.running.1, &mut self.items[self.running.1]);
        item.instructions += 1;
        self.counts.instructions += 1;
        for (address, size) in self.accesses.drain(..).filter(|&(_, size)| size > 0) {
            let turn = item.turns.entry(instruction).or_default();
            *turn += 1;
            let request = self.requests.entry((position / WARP, instruction, *turn)).or_default();
            request.bytes += size;
            request.sectors.extend(address / SECTOR..=address.saturating_add(size - 1) / SECTOR);
        }
    }

    pub fn end_group(&mut self) {
        for (_, Request { bytes, mut sectors }) in self.requests.drain() {
            sectors.sort_unstable();
            sectors.dedup();
            self.counts.moved_bytes += (sectors.len() * SECTOR) as u64;
            self.counts.wanted_bytes += bytes.min(sectors.len() * SECTOR) as u64;
        }
        self.busiest =
            self.items.drain(..).map(|item| item.instructions).fold(self.busiest, u64::max);
        self.positions.clear();
    }

    pub fn end_launch(&mut self) {
        self.counts.launches += 1;
        self.counts.busiest += std::mem::take(&mut self.busiest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes moved and wanted when each of 64 work-items reads one float.
    fn read(cell: impl Fn(usize) -> usize) -> (u64, u64) {
        let mut counter = Counter::default();
        for item in 0..64 {
            counter.begin_item(item);
            counter.access(4 * cell(item), 4);
            counter.end_instruction(item, 1);
        }
        counter.end_group();
        (counter.counts.moved_bytes, counter.counts.wanted_bytes)
    }

    #[test]
    fn a_warp_moves_the_sectors_that_it_touches() {
        assert_eq!(read(|item| item), (256, 256));
        assert_eq!(read(|item| 63 - item), (256, 256));
        assert_eq!(read(|item| item + 1), (320, 256));
        assert_eq!(read(|item| item * 100), (2048, 256));
        assert_eq!(read(|_| 7), (64, 64));
    }
}
