//! Work and span, counted from a plan.

use super::Plan;
use crate::abi::Block;
use crate::call::Call;

/// What a context's calls have cost. A tile costs the cells that it writes, plus those in its
/// footprint. These are counts, so they are the same on every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// The calls of tiled functions.
    pub calls: u64,
    /// Their tiles.
    pub tiles: u64,
    /// The cost of all tiles.
    pub work: u64,
    /// The cost of the longest chain of tiles that wait for one another.
    pub span: u64,
}

impl Work {
    /// Adds a plan that runs after all that is counted so far.
    pub(crate) fn add(&mut self, plan: &Plan) {
        let before = self.span;
        let (mut opens, mut needs) = (vec![0; plan.gates.len()], Vec::new());
        for (position, node) in plan.nodes.iter().enumerate() {
            let call: &Call = plan.call(position);
            let mut starts =
                vec![if node.after_barrier { self.span } else { before }; call.tile_count()];
            for gate in node.gates.clone() {
                for &waiter in &plan.gates[gate].waiters {
                    starts[waiter as usize] = starts[waiter as usize].max(opens[gate]);
                }
            }
            self.calls += 1;
            for (tile, start) in starts.into_iter().enumerate() {
                // An invalid footprint fails when its tile runs.
                if call.is_blank(tile) || call.footprint(tile, &mut needs).is_err() {
                    continue;
                }
                let read = call.inputs().flat_map(|(index, _)| &needs[index].boxes).map(Block::len);
                let written = call.grids.iter().map(|grid| grid.tile(tile).len());
                let cost = read.chain(written).sum::<usize>() as u64;
                self.tiles += 1;
                self.work += cost;
                self.span = self.span.max(start + cost);
                for &gate in node.feeds.get(tile).into_iter().flatten() {
                    opens[gate as usize] = opens[gate as usize].max(start + cost);
                }
            }
        }
    }
}
