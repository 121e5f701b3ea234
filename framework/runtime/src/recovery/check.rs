//! Sanity checks. A checkpoint of a state that is already wrong would replace a good one.

use std::ops::RangeInclusive;

use crate::abi::Block;
use crate::{Data, Element, Error, Shape, Type};

/// Says what is wrong with a piece of the state that is about to be saved.
pub type Check = Box<dyn Fn(&Piece<'_>) -> Result<(), String> + Send + Sync>;

/// An array that is alive at a checkpoint or, in a [`Team`](super::Team), a box of one.
pub struct Piece<'a> {
    /// The function that wrote it.
    pub function: &'a str,
    /// The name of that output.
    pub output: &'a str,
    /// The type of each cell.
    pub element: Type,
    /// The shape of the whole array.
    pub shape: Shape,
    /// The box.
    pub block: Block,
    /// Its cells, in row-major order.
    pub bytes: &'a [u8],
}

impl Piece<'_> {
    /// Its numbers in row-major order, if they have this type. A vector counts as its numbers.
    pub fn numbers<T: Element>(&self) -> Option<impl Iterator<Item = T>> {
        let numbers = self.bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned);
        (self.element.lane() == T::TYPE).then_some(numbers)
    }

    /// Names the first number of this type that is not `wanted`.
    fn require<T: Element>(&self, wanted: &str, is_good: impl Fn(T) -> bool) -> Result<(), String> {
        let Some(numbers) = self.numbers() else { return Ok(()) };
        let Some((position, bad)) = numbers.enumerate().find(|&(_, n)| !is_good(n)) else {
            return Ok(());
        };
        let cell = self.block.cell(position / usize::from(self.element.width));
        Err(format!(
            "the cell {:?} holds {bad:?}, which is not {wanted}",
            &cell[..self.shape.rank()]
        ))
    }
}

/// No number may be NaN or infinite.
pub fn finite() -> Check {
    Box::new(|piece| {
        piece.require("finite", f32::is_finite)?;
        piece.require("finite", f64::is_finite)
    })
}

/// Each number that a function writes to the output with this name must lie in a range.
pub fn within<T: Element + PartialOrd>(
    function: &str,
    output: &str,
    range: RangeInclusive<T>,
) -> Check {
    let (function, output, wanted) =
        (function.to_owned(), output.to_owned(), format!("in {range:?}"));
    Box::new(move |piece| match piece.element.lane() {
        _ if (piece.function, piece.output) != (&function, &output) => Ok(()),
        lane if lane == T::TYPE => piece.require(&wanted, |number| range.contains(&number)),
        lane => Err(format!("it holds {lane}, but its range is declared for {}", T::TYPE)),
    })
}

/// Fails if any of a graph's own verdicts is 0.
pub(crate) fn judge(verdicts: &Data) -> crate::Result<()> {
    let (shape, all) = (verdicts.shape(), verdicts.bytes());
    let Some(first) = all.iter().position(|&verdict| verdict == 0) else { return Ok(()) };
    let (count, cell) = (all.iter().filter(|&&v| v == 0).count(), shape.block().cell(first));
    Err(Error::Insane(format!(
        "{count} of the graph's {} verdicts are 0, the first at {:?}",
        all.len(),
        &cell[..shape.rank()]
    )))
}
