//! Arithmetic on boxes whose rank is known only at run time, shared by libraries and hosts.

use crate::abi::{Block, MAX_RANK, Window};

impl Block {
    /// The box that holds no cell.
    pub const EMPTY: Self = Self { start: [0; MAX_RANK], end: [0; MAX_RANK] };

    /// All of an array of this shape.
    #[inline]
    pub const fn whole(shape: [usize; MAX_RANK]) -> Self {
        Self { start: [0; MAX_RANK], end: shape }
    }

    /// The extent on each axis.
    #[inline]
    pub fn shape(&self) -> [usize; MAX_RANK] {
        std::array::from_fn(|axis| self.end[axis].saturating_sub(self.start[axis]))
    }

    /// The number of cells.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether it holds no cell.
    #[inline]
    pub fn is_empty(&self) -> bool {
        (0..MAX_RANK).any(|axis| self.end[axis] <= self.start[axis])
    }

    /// Whether it holds the cell.
    #[inline]
    pub fn contains(&self, cell: [usize; MAX_RANK]) -> bool {
        (0..MAX_RANK).all(|axis| (self.start[axis]..self.end[axis]).contains(&cell[axis]))
    }

    /// The cells that both boxes hold, if there are any.
    #[inline]
    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let both = Self {
            start: std::array::from_fn(|axis| self.start[axis].max(other.start[axis])),
            end: std::array::from_fn(|axis| self.end[axis].min(other.end[axis])),
        };
        (!both.is_empty()).then_some(both)
    }

    /// The same box in coordinates that call the cell `from` by the name `to`.
    #[inline]
    pub fn moved(&self, from: [usize; MAX_RANK], to: [usize; MAX_RANK]) -> Self {
        let shift = |cell: [usize; MAX_RANK]| std::array::from_fn(|a| cell[a] + to[a] - from[a]);
        Self { start: shift(self.start), end: shift(self.end) }
    }

    /// The cell at a position in row-major order.
    #[inline]
    pub fn cell(&self, mut position: usize) -> [usize; MAX_RANK] {
        let (mut cell, shape) = (self.start, self.shape());
        for axis in [3, 2, 1] {
            if shape[axis] > 1 {
                cell[axis] += position % shape[axis];
                position /= shape[axis];
            }
        }
        cell[0] += position;
        cell
    }

    /// The position of a cell in row-major order.
    #[inline]
    pub fn position(&self, cell: [usize; MAX_RANK]) -> usize {
        let shape = self.shape();
        (0..MAX_RANK).fold(0, |before, axis| before * shape[axis] + cell[axis] - self.start[axis])
    }

    /// Every cell, in row-major order.
    #[inline]
    pub fn cells(self) -> impl Iterator<Item = [usize; MAX_RANK]> {
        (0..self.len()).map(move |position| self.cell(position))
    }

    /// The first cell of each row, in an array of the given rank.
    #[inline]
    pub fn row_starts(mut self, rank: usize) -> impl Iterator<Item = [usize; MAX_RANK]> {
        self.end[rank - 1] = self.end[rank - 1].min(self.start[rank - 1] + 1);
        self.cells()
    }

    /// The box as people write it, such as `[0..4, 8..16]`.
    pub fn describe(&self, rank: usize) -> String {
        format!("{:?}", (0..rank).map(|axis| self.start[axis]..self.end[axis]).collect::<Vec<_>>())
    }
}

impl Window {
    /// A window on no cell.
    pub const EMPTY: Self =
        Self { block: Block::EMPTY, data: std::ptr::null_mut(), strides: [0; MAX_RANK] };

    /// A window whose cells lie at `data` in row-major order, without gaps.
    #[inline]
    pub fn packed(block: Block, data: *mut u8) -> Self {
        let shape = block.shape();
        Self { block, data, strides: std::array::from_fn(|a| shape[a + 1..].iter().product()) }
    }

    /// The address of a cell, given the size of an element.
    #[inline]
    pub fn address(&self, cell: [usize; MAX_RANK], size: usize) -> *mut u8 {
        let steps = (0..MAX_RANK).map(|a| (cell[a] - self.block.start[a]) * self.strides[a]);
        self.data.wrapping_add(steps.sum::<usize>() * size)
    }

    /// The window on a box inside this one.
    #[inline]
    pub fn narrowed(&self, block: Block, size: usize) -> Self {
        Self { block, data: self.address(block.start, size), strides: self.strides }
    }
}
