//! The extents of an array.

use std::fmt;
use std::ops::Deref;

use crate::abi::{self, Block, MAX_RANK};
use crate::error::require;
use crate::{Result, Type};

/// The extents of an array's 1 to 4 axes. It reads as a slice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    padded: [usize; MAX_RANK],
    rank: usize,
}

impl Shape {
    /// The most cells that an array may have. A count of its bytes then cannot overflow.
    pub const MAX_CELLS: usize = 1 << 48;

    /// A shape with these extents.
    pub fn new(extents: &[usize]) -> Result<Self> {
        let rank = extents.len();
        require!((1..=MAX_RANK).contains(&rank), "an array has 1 to {MAX_RANK} axes, not {rank}");
        let cells = extents.iter().fold(1_usize, |cells, &n| cells.saturating_mul(n.max(1)));
        require!(cells <= Self::MAX_CELLS, "the shape {extents:?} has more than 2^48 cells");
        Ok(Self { padded: abi::pad(extents, 1), rank })
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.padded.iter().product()
    }

    /// The size of an array of this shape.
    pub fn bytes(&self, element: Type) -> usize {
        self.cells() * element.size()
    }

    /// The box of all cells.
    pub fn block(&self) -> Block {
        Block::whole(self.padded)
    }
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.padded[..self.rank]
    }
}

impl AsRef<[usize]> for Shape {
    fn as_ref(&self) -> &[usize] {
        self
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &self[..])
    }
}
