//! An array as a patchwork of storage, so that slicing and joining copy nothing.

use std::ops::Range;
use std::sync::Arc;

use crate::abi::{self, Block, MAX_RANK, Window};
use crate::error::require;
use crate::pool::Pool;
use crate::storage::Storage;
use crate::{Result, Shape, Type, memory};

/// An array's type and shape, and the parts that cover it without overlap.
#[derive(Clone)]
pub(crate) struct Parts {
    pub element: Type,
    pub shape: Shape,
    pub list: Vec<Part>,
}

/// A box of an array that lies in one storage.
#[derive(Clone)]
pub(crate) struct Part {
    /// The box, in the array's coordinates.
    pub block: Block,
    pub storage: Arc<Storage>,
    /// Where `block.start` lies in the storage.
    origin: [usize; MAX_RANK],
}

impl Part {
    /// Where a box inside this part lies in the storage.
    pub fn locate(&self, block: &Block) -> Block {
        block.moved(self.block.start, self.origin)
    }

    /// The window on a box inside this part, in the array's coordinates.
    pub fn window(&self, block: Block, pool: &Arc<Pool>) -> Result<Window> {
        let stored = self.storage.window(pool)?;
        Ok(Window { block, ..stored.narrowed(self.locate(&block), self.storage.element.size()) })
    }

    /// Copies a box inside this part to the same box of `to`.
    ///
    /// # Safety
    /// The box must be ready, and `to` must hold it in memory that nobody else is using.
    pub unsafe fn copy(&self, block: Block, to: &Window, pool: &Arc<Pool>) -> Result<()> {
        let (rank, size) = (self.storage.shape.rank(), self.storage.element.size());
        // SAFETY: the caller's promise, and a ready box is never written again.
        unsafe { memory::copy(&self.window(block, pool)?, to, block, rank, size) };
        Ok(())
    }
}

impl Parts {
    pub fn whole(storage: Arc<Storage>) -> Self {
        let (element, shape) = (storage.element, storage.shape);
        let part = Part { block: shape.block(), storage, origin: [0; MAX_RANK] };
        Self { element, shape, list: vec![part] }
    }

    /// The storage that is this very array, unless it is a slice or a join.
    pub fn only_storage(&self) -> Option<&Arc<Storage>> {
        let [part] = &self.list[..] else { return None };
        (part.storage.shape == self.shape).then_some(&part.storage)
    }

    /// The parts that hold cells of `block`, each with those cells.
    pub fn under(&self, block: Block) -> impl Iterator<Item = (&Part, Block)> {
        self.list.iter().filter_map(move |part| Some((part, part.block.overlap(&block)?)))
    }

    pub fn slice(&self, axes: &[Range<usize>]) -> Result<Self> {
        let fits = axes.len() == self.shape.rank()
            && axes.iter().zip(self.shape.iter()).all(|(r, &n)| r.start <= r.end && r.end <= n);
        require!(fits, "{axes:?} is not a box of an array of the shape {:?}", self.shape);
        let start = abi::pad(&Vec::from_iter(axes.iter().map(|axis| axis.start)), 0);
        let shape = Shape::new(&Vec::from_iter(axes.iter().map(Range::len)))?;
        let parts =
            self.under(shape.block().moved([0; MAX_RANK], start)).map(|(part, cells)| Part {
                block: cells.moved(start, [0; MAX_RANK]),
                storage: part.storage.clone(),
                origin: part.locate(&cells).start,
            });
        Ok(Self { element: self.element, shape, list: parts.collect() })
    }

    pub fn concat(axis: usize, arrays: &[&Self]) -> Result<Self> {
        let Self { element, shape, .. } = *arrays[0];
        require!(axis < shape.rank(), "an array of the shape {shape:?} has no axis {axis}");
        let (mut corner, mut list) = ([0; MAX_RANK], Vec::new());
        for array in arrays {
            let fits = (array.element, array.shape.rank()) == (element, shape.rank())
                && (0..shape.rank()).all(|a| a == axis || array.shape[a] == shape[a]);
            let other = format_args!("{}{:?}", array.element, array.shape);
            require!(fits, "{element}{shape:?} and {other} cannot be joined along axis {axis}");
            let placed =
                |part: &Part| Part { block: part.block.moved([0; _], corner), ..part.clone() };
            list.extend(array.list.iter().map(placed));
            corner[axis] += array.shape[axis];
        }
        let mut extents = shape.to_vec();
        extents[axis] = corner[axis];
        Ok(Self { element, shape: Shape::new(&extents)?, list })
    }

    /// The error of the first part whose call failed.
    pub fn check(&self) -> Result<()> {
        self.list.iter().try_for_each(|part| part.storage.check())
    }
}
