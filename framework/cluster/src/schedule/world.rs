//! What lasts from one phase to the next: the nodes, and the arrays on them.

use thalweg::device::Grid;
use thalweg_function::Cuts;

use super::Residency;
use crate::budget::{Budget, at_most};
use crate::error::require;
use crate::job::{Call, Stage};
use crate::policy::{Policy, in_blocks};
use crate::{Cluster, Job, Result, Settings, Topology};

/// The steps of planning that one tile of a stored array counts for.
const STEPS_PER_TILE: usize = 16;

/// A cluster, and all that a job has put on it.
pub struct World {
    /// The nodes.
    pub topology: Topology,
    /// Where the arrays lie.
    pub residency: Residency,
    /// For each node, the most bytes that it has held.
    pub peaks: Vec<u64>,
    pub(super) budget: Budget,
    /// The arrays of all calls before this one are gone, or come from a checkpoint.
    first_call: usize,
}

impl World {
    /// A cluster that holds nothing.
    pub fn new(cluster: Cluster, settings: &Settings) -> Self {
        let (nodes, budget) = (cluster.nodes(), Budget::new(settings.max_steps));
        let (topology, residency) = (Topology::new(cluster), Residency::new(nodes));
        Self { topology, residency, peaks: vec![0; nodes], budget, first_call: 0 }
    }

    /// Empties all nodes. What calls before `first_call` wrote is laid out again as if it were loaded.
    pub(crate) fn clear(&mut self, first_call: usize) {
        (self.residency, self.first_call) = (Residency::new(self.topology.nodes()), first_call);
    }

    /// The call that has put an array on the nodes, unless it was loaded.
    pub(super) fn writer(&self, job: &Job, array: usize) -> Option<usize> {
        job.arrays()[array].writer.filter(|&call| call >= self.first_call)
    }

    /// Refuses a stage that cannot fit, and lays out the loaded arrays that it is the first to read.
    pub fn begin_stage(&mut self, job: &Job, stage: &Stage, settings: &Settings) -> Result<()> {
        let (wanted, nodes) = (job.nodes(), self.topology.nodes());
        require!(wanted == nodes, Invalid, "it was recorded for {wanted} nodes, not {nodes}");
        let phases = stage.phases().count().max(1);
        self.budget.spend(STEPS_PER_TILE * nodes * phases)?;
        self.residency.arrays.resize_with(job.arrays().len(), Default::default);
        let calls = &job.calls()[stage.calls.clone()];
        for call in calls {
            self.admit(job, call)?;
            call.arrays().into_iter().for_each(|array| self.residency.arrays[array].users += 1);
        }
        for &array in &stage.released {
            self.residency.arrays[array].is_released = true;
            self.residency.sweep(array);
        }

        let policy = (settings.policy.start)(&self.topology);
        calls.iter().try_for_each(|call| self.lay_like_outputs(job, call, &*policy))?;
        for array in calls.iter().flat_map(Call::arrays) {
            if self.awaits_loading(job, array) {
                self.lay_in_rows(job, array)?;
            }
        }
        Ok(())
    }

    fn admit(&mut self, job: &Job, call: &Call) -> Result<()> {
        let tiles = call.tile_count().saturating_mul(call.outputs.len());
        at_most(tiles, Job::MAX_TILES, "tiles in the outputs of one call")?;
        let groups = self.topology.cluster().groups();
        self.budget.spend(STEPS_PER_TILE * tiles + groups.len())?;
        let room: u128 = groups.iter().map(|g| g.count as u128 * u128::from(g.memory())).sum();
        let stored = call.arrays().into_iter().map(|array| &job.arrays()[array]);
        let bytes: u128 = stored.map(|array| u128::from(array.bytes(array.shape.cells()))).sum();
        require!(
            bytes <= room,
            TooLarge,
            "the arrays of `{}` take {bytes} bytes, but the nodes have {room} bytes of memory in \
             all. Use more nodes, or smaller arrays.",
            call.function
        );
        Ok(())
    }

    fn awaits_loading(&self, job: &Job, array: usize) -> bool {
        self.writer(job, array).is_none() && self.residency.arrays[array].resident.is_none()
    }

    /// Cuts and places like a call's output each loaded array of that shape which it takes whole.
    fn lay_like_outputs(&mut self, job: &Job, call: &Call, policy: &dyn Policy) -> Result<()> {
        for view in call.inputs.iter().map(|input| &input.view) {
            let like = call.outputs.iter().find(|output| output.grid.shape == view.shape);
            self.budget.spend(call.outputs.len())?;
            if let (Some(output), [part]) = (like, &view.parts[..])
                && job.arrays()[part.array].shape == view.shape
                && self.awaits_loading(job, part.array)
            {
                let home = |tile| policy.home(call, tile, &self.topology) as u32;
                let homes = (0..call.tile_count()).map(home).collect();
                self.lay(job, part.array, output.grid.clone(), homes)?;
            }
        }
        Ok(())
    }

    /// Cuts a loaded array along its first axis, into one block for each node.
    fn lay_in_rows(&mut self, job: &Job, array: usize) -> Result<()> {
        let (shape, nodes) = (job.arrays()[array].shape, self.topology.present());
        let count = shape[0].clamp(1, nodes.len());
        let bound = |block| (shape[0] as u128 * block as u128 / count as u128) as usize;
        let mut cuts = vec![Cuts::WHOLE; shape.rank()];
        cuts[0] = Cuts::At((0..=count).map(bound).collect());
        let homes = (0..count).map(|block| in_blocks(block, count, nodes) as u32).collect();
        self.lay(job, array, Grid::new(shape, &cuts)?, homes)
    }

    fn lay(&mut self, job: &Job, array: usize, grid: Grid, homes: Vec<u32>) -> Result<()> {
        self.budget.spend(STEPS_PER_TILE * homes.len())?;
        self.residency.insert(array, grid, homes);
        for tile in 0..self.residency.get(array).homes.len() {
            let resident = self.residency.get(array);
            let (cells, home) = (resident.grid.tile(tile).len(), resident.homes[tile]);
            self.allocate(job, array, cells, home as usize)?;
        }
        Ok(())
    }

    /// Takes a node's memory for some cells of a stored array, until that array is freed.
    pub(super) fn allocate(
        &mut self,
        job: &Job,
        array: usize,
        cells: usize,
        node: usize,
    ) -> Result<()> {
        let (stored, memory) = (&job.arrays()[array], self.topology.group(node).memory());
        let Some(resident) = self.residency.get_mut(array) else { return Ok(()) };
        *resident.bytes.entry(node).or_default() += stored.bytes(cells);
        let held = &mut self.residency.held[node];
        *held += stored.bytes(cells);
        self.peaks[node] = self.peaks[node].max(*held);
        require!(
            *held <= memory,
            TooLarge,
            "node {node} has {memory} bytes of memory, but needs {held} to hold its share of an \
             array {}{:?}. Use more nodes, more tiles or smaller footprints.",
            stored.element,
            stored.shape
        );
        Ok(())
    }
}
