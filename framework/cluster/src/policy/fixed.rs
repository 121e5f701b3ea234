//! The static policies. They know neither the nodes' speeds nor the tiles' prices.

use super::Policy;
use crate::Topology;
use crate::job::Call;

/// The node for one of `count` things, if each node gets an equal run of them.
pub(crate) fn in_blocks(position: usize, count: usize, nodes: &[usize]) -> usize {
    nodes[position * nodes.len() / count]
}

pub(super) struct Block;

impl Policy for Block {}

/// The nodes form a rectangle that is as square as can be, which is repeated over the grid.
pub(super) struct Cyclic {
    rows: usize,
}

impl Cyclic {
    pub fn new(topology: &Topology) -> Self {
        let nodes = topology.present().len();
        Self { rows: (1..=nodes.isqrt()).rfind(|&rows| nodes.is_multiple_of(rows)).unwrap_or(1) }
    }
}

impl Policy for Cyclic {
    fn home(&self, call: &Call, tile: usize, topology: &Topology) -> usize {
        let (nodes, index) = (topology.present(), call.grid().index);
        if index.end[0] == 1 || index.end[1] == 1 {
            return nodes[tile % nodes.len()];
        }
        let ([i, j, ..], columns) = (index.cell(tile), nodes.len() / self.rows);
        nodes[i % self.rows * columns + j % columns]
    }
}

pub(super) struct Placed;

impl Policy for Placed {
    fn home(&self, call: &Call, tile: usize, topology: &Topology) -> usize {
        let nodes = topology.present();
        match call.places.get(tile).map(|&node| node as usize) {
            Some(node) if nodes.binary_search(&node).is_ok() => node,
            Some(_absent) => nodes[tile % nodes.len()],
            None => Block.home(call, tile, topology),
        }
    }
}
