//! The tiles of one phase, their prices, and which wait for which, wherever they may run.
//!
//! A box of many tiles gets one *gate*, which all its readers share. So if 1,000 tiles each read all
//! 1,000 tiles of an array, the graph holds 2,000 links and not a million.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::budget::{Budget, MAX_LINKS, at_most};
use crate::{Job, Price, Priced, Result};

/// The most tiles that a box may cover and still be linked without a gate.
pub(super) const FEW_TILES: usize = 27;

/// A tile of a phase.
#[derive(Clone, Copy, Debug)]
pub struct Task {
    /// Its position among all tiles of the phase.
    pub id: usize,
    /// The position of its call in the job.
    pub call: usize,
    /// Its number in that call's grid.
    pub tile: usize,
}

/// The tasks of one phase.
pub struct Graph {
    pub(super) calls: Range<usize>,
    /// The id of each call's first task.
    firsts: Vec<usize>,
    operations: Vec<u64>,
    /// The tasks that hold no cell.
    pub(super) blanks: Vec<usize>,
    /// How many gates there are. They are numbered on from the tasks.
    pub(super) gates: usize,
    /// Each task or gate, with one that waits for it. All links into one precede all out of it.
    pub(super) links: Vec<(u32, u32)>,
    /// For each task or gate, the operations of the longest chain that waits for it.
    following: Vec<u64>,
}

impl Graph {
    pub(super) fn new(
        job: &Job,
        calls: Range<usize>,
        price: &Price,
        budget: &mut Budget,
    ) -> Result<Self> {
        let (firsts, operations, blanks, links, following) = Default::default();
        let mut graph = Self { calls, firsts, operations, blanks, gates: 0, links, following };
        for call in &job.calls()[graph.calls.clone()] {
            let (first, tiles) = (graph.len(), call.tile_count());
            at_most(first + tiles, Job::MAX_TILES, "tiles at once")?;
            graph.firsts.push(first);
            let price =
                |number| if call.is_blank(number) { 0 } else { price(Priced { call, number }) };
            graph.operations.par_extend((0..tiles).into_par_iter().map(price));
            let free = (0..tiles).filter(|tile| graph.operations[first + tile] == 0);
            graph.blanks.extend(free.filter(|&tile| call.is_blank(tile)).map(|tile| first + tile));
        }
        graph.calls.clone().try_for_each(|call| graph.link(job, call, budget))?;
        graph.following = vec![0; graph.len() + graph.gates];
        for &(source, waiter) in graph.links.iter().rev() {
            let chain = graph.chain(waiter as usize);
            graph.following[source as usize] = graph.following[source as usize].max(chain);
        }
        Ok(graph)
    }

    /// Follows the footprints of a call back to the tiles of this phase that write them.
    fn link(&mut self, job: &Job, number: usize, budget: &mut Budget) -> Result<()> {
        let (call, mut gates) = (&job.calls()[number], HashMap::default());
        for input in &call.inputs {
            if input.view.parts.iter().all(|part| self.first_writer(job, part.array).is_none()) {
                continue;
            }
            for (tile, id) in (0..call.tile_count()).zip(self.first(number) as u32..) {
                for block in input.footprint(tile) {
                    budget.spend(input.view.parts.len())?;
                    for (array, cells) in input.view.under(block) {
                        let Some(first) = self.first_writer(job, array) else { continue };
                        let outputs = &job.calls()[self.task(first).call].outputs;
                        let output = outputs.iter().find(|output| output.array == array);
                        let grid = &output.expect("a job is valid").grid;
                        let tiles = grid.tiles_under(&cells);
                        let sources =
                            tiles.cells().map(|at| (first + grid.index.position(at)) as u32);
                        let before = self.links.len();
                        if tiles.len() <= FEW_TILES {
                            self.links.extend(sources.map(|source| (source, id)));
                        } else {
                            let gate = *gates.entry((first, tiles)).or_insert_with(|| {
                                let gate = (self.operations.len() + self.gates) as u32;
                                self.gates += 1;
                                self.links.extend(sources.map(|source| (source, gate)));
                                gate
                            });
                            self.links.push((gate, id));
                        }
                        budget.spend(outputs.len() + self.links.len() - before)?;
                        at_most(self.links.len(), MAX_LINKS, "links between tiles")?;
                    }
                }
            }
        }
        Ok(())
    }

    /// How many tasks there are.
    pub(super) fn len(&self) -> usize {
        self.operations.len()
    }

    /// The id of a call's first task.
    pub(super) fn first(&self, call: usize) -> usize {
        self.firsts[call - self.calls.start]
    }

    /// The id of the first task that writes an array, if this phase writes it.
    pub(super) fn first_writer(&self, job: &Job, array: usize) -> Option<usize> {
        job.arrays()[array].writer.filter(|call| self.calls.contains(call)).map(|c| self.first(c))
    }

    /// The task with this id.
    pub fn task(&self, id: usize) -> Task {
        let position = self.firsts.partition_point(|&first| first <= id) - 1;
        Task { id, call: self.calls.start + position, tile: id - self.firsts[position] }
    }

    /// The price of a task.
    pub fn operations(&self, id: usize) -> u64 {
        self.operations.get(id).copied().unwrap_or(0)
    }

    /// The operations of the longest chain of tasks that wait for this one.
    pub fn following(&self, id: usize) -> u64 {
        self.following[id]
    }

    fn chain(&self, id: usize) -> u64 {
        self.operations(id).saturating_add(self.following[id])
    }

    /// The chain of tasks with the most operations.
    pub fn critical_path(&self) -> Vec<Task> {
        let start = (0..self.len()).rev().max_by_key(|&id| self.chain(id));
        let mut path = Vec::from_iter(start);
        for &(source, waiter) in &self.links {
            let (source, waiter) = (source as usize, waiter as usize);
            if path.last() == Some(&source) && self.chain(waiter) == self.following[source] {
                path.push(waiter);
            }
        }
        path.into_iter().filter(|&id| id < self.len()).map(|id| self.task(id)).collect()
    }
}
