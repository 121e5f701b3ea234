//! Policies, which give each tile its node. None changes a result.

mod cost;
mod fixed;
mod steal;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::budget::{Budget, MAX_PIECES, at_most};
use crate::job::Call;
use crate::schedule::{Piece, Residency, Task};
use crate::{Error, Job, Result, Time, Topology};
pub(crate) use fixed::in_blocks;

/// Chooses nodes. One is started for each phase, and again whenever a node joins or leaves.
pub trait Policy {
    /// The present node on which a tile runs, or under a dynamic policy the one that is asked for it.
    fn home(&self, call: &Call, tile: usize, topology: &Topology) -> usize {
        in_blocks(tile, call.tile_count(), topology.present())
    }

    /// Whether every tile runs at its home. If so, nothing is offered or assigned.
    fn is_static(&self) -> bool {
        true
    }

    /// Ranks a task, given its operations and those of the longest chain that waits for it. A node
    /// runs its most urgent task first.
    fn urgency(&self, _operations: u64, following: u64) -> u64 {
        following
    }

    /// Hears that all tiles under a task's footprint have ended.
    fn offer(&mut self, _offer: Offer) {}

    /// Hears that a task has ended on a node.
    fn ended(&mut self, _node: usize) {}

    /// Gives present nodes to some of the tasks on offer. It may keep others while any task runs.
    fn assign(&mut self, _outlook: &mut Outlook<'_>) -> Result<Vec<Assignment>> {
        Ok(Vec::new())
    }
}

/// A task that could run, once its footprint is brought to a node.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    /// The task.
    pub task: Task,
    /// Its [home](Policy::home).
    pub home: usize,
    /// Its price.
    pub operations: u64,
    /// Its [urgency](Policy::urgency).
    pub urgency: u64,
}

/// A task and its node.
#[derive(Clone, Copy, Debug)]
pub struct Assignment {
    /// The task.
    pub task: Task,
    /// The node.
    pub node: usize,
}

/// What a dynamic policy may look at.
pub struct Outlook<'a> {
    /// The time.
    pub now: Time,
    /// The nodes.
    pub topology: &'a Topology,
    pub(crate) job: &'a Job,
    pub(crate) residency: &'a Residency,
    pub(crate) budget: &'a mut Budget,
}

impl Outlook<'_> {
    /// The pieces of a task's footprint, each with its home.
    pub fn footprint(&mut self, task: Task) -> Result<Vec<(Piece, usize)>> {
        let mut pieces = Vec::new();
        for input in &self.job.calls()[task.call].inputs {
            for block in input.footprint(task.tile) {
                self.budget.spend(input.view.parts.len())?;
                for (array, cells) in input.view.under(block) {
                    self.budget.spend(self.residency.count_under(array, cells))?;
                    pieces.extend(self.residency.pieces(array, cells));
                    at_most(pieces.len(), MAX_PIECES, "pieces in one footprint")?;
                }
            }
        }
        Ok(pieces)
    }

    /// The bytes of a piece that are neither on a node nor on their way there.
    pub fn lacking(&mut self, piece: &Piece, node: usize) -> Result<u64> {
        let mut boxes = Vec::new();
        self.budget.spend(4)?;
        self.residency.lacking(piece, node, &mut boxes, self.budget)?;
        Ok(self.job.arrays()[piece.array].bytes(boxes.iter().map(|block| block.len()).sum()))
    }
}

/// A policy's name, and how to start it. It is parsed from its name, and serialized as that.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Strategy {
    /// The name.
    #[serde(skip)]
    pub name: &'static str,
    /// Starts the policy.
    #[serde(skip)]
    pub start: fn(&Topology) -> Box<dyn Policy>,
}

impl Strategy {
    /// Each node gets an equal run of consecutive tiles.
    pub const BLOCK: Self = Self { name: "block", start: |_| Box::new(fixed::Block) };
    /// Tiles are dealt out like cards, along two axes where the grid has two.
    pub const CYCLIC: Self = Self { name: "cyclic", start: |t| Box::new(fixed::Cyclic::new(t)) };
    /// Tiles run where `#[place]` says, and in blocks where a function says nothing.
    pub const PLACED: Self = Self { name: "placed", start: |_| Box::new(fixed::Placed) };
    /// A node with an idle core takes half the waiting tiles of another.
    pub const STEAL: Self = Self { name: "steal", start: |t| Box::new(steal::Steal::new(t)) };
    /// The critical path first, each tile where the model says that it ends soonest.
    pub const COST: Self = Self { name: "cost", start: |t| Box::new(cost::Cost::new(t)) };
    /// All of the above.
    pub const ALL: [Self; 5] = [Self::BLOCK, Self::CYCLIC, Self::PLACED, Self::STEAL, Self::COST];
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|strategy| strategy.name == name).ok_or_else(|| {
            let known = Self::ALL.map(|strategy| strategy.name).join(", ");
            Error::Description(format!("there is no policy `{name}`, only {known}"))
        })
    }
}

impl TryFrom<String> for Strategy {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Strategy> for String {
    fn from(strategy: Strategy) -> Self {
        strategy.name.into()
    }
}

impl fmt::Debug for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
