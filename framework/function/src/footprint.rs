//! Footprints: the boxes of an input that one tile reads.

use std::ops::{Range, RangeFull};

use crate::Region;
use crate::abi::{self, Block, MAX_RANK, Reach};

/// What lies past the edges of an array.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Boundary {
    /// Nothing. A box that reaches past an edge is cut off there.
    #[default]
    Stop = 0,
    /// The opposite side of the array, as on a torus.
    Wrap = 1,
    /// Copies of the nearest cell.
    Clamp = 2,
}

/// The boxes of one input that a tile reads, and the rule for those that pass an edge.
///
/// ```
/// # use thalweg_function::prelude::*;
/// # let tile = Region::new([4..8, 0..8]);
/// let with_neighbours = tile.grow([1, 1]).wrap();
/// let two_strips = Footprint::of([tile.rows(), 0..2]).and([0..2, tile.columns()]);
/// let nothing = Footprint::<2>::default();
/// ```
#[derive(Clone, Debug, Default)]
pub struct Footprint<const N: usize> {
    pub(crate) boxes: Vec<Reach>,
    pub(crate) boundary: Boundary,
}

impl<const N: usize> Footprint<N> {
    /// The footprint of a region, or of one range for each axis.
    pub fn of(boxes: impl Into<Self>) -> Self {
        boxes.into()
    }

    /// Adds more boxes.
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.boxes.extend(more.into().boxes);
        self
    }

    /// Makes indices past an edge come round from the opposite one. See [`In::at`](crate::In::at).
    pub fn wrap(self) -> Self {
        Self { boundary: Boundary::Wrap, ..self }
    }

    /// Makes indices past an edge stand for the nearest cell. See [`In::at`](crate::In::at).
    pub fn clamp(self) -> Self {
        Self { boundary: Boundary::Clamp, ..self }
    }
}

impl<const N: usize> Region<N> {
    /// This region with a margin on both sides of each axis.
    pub fn grow(&self, margin: [usize; N]) -> Footprint<N> {
        Footprint::of(std::array::from_fn::<_, N, _>(|axis| {
            let Span(cells) = self.axis(axis).into();
            let margin = margin[axis];
            Span(
                cells.start.saturating_sub_unsigned(margin)
                    ..cells.end.saturating_add_unsigned(margin),
            )
        }))
    }
}

/// One axis of a footprint's box: a range of `usize` or `isize`, or `..` for the whole axis.
#[derive(Clone, Debug)]
pub struct Span(Range<isize>);

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        let signed = |index| isize::try_from(index).unwrap_or(isize::MAX);
        Self(signed(range.start)..signed(range.end))
    }
}

impl From<Range<isize>> for Span {
    fn from(range: Range<isize>) -> Self {
        Self(range)
    }
}

/// A range of bare literals, such as `0..4`.
impl From<Range<i32>> for Span {
    fn from(range: Range<i32>) -> Self {
        Self(range.start as isize..range.end as isize)
    }
}

impl From<RangeFull> for Span {
    fn from(_: RangeFull) -> Self {
        Self(0..isize::MAX)
    }
}

impl<S: Into<Span>, const N: usize> From<[S; N]> for Footprint<N> {
    fn from(axes: [S; N]) -> Self {
        let axes = axes.map(|axis| axis.into().0);
        let start = abi::pad(&axes.clone().map(|axis| axis.start), 0);
        let end = abi::pad(&axes.map(|axis| axis.end), 1);
        Self { boxes: vec![Reach { start, end }], boundary: Boundary::Stop }
    }
}

impl<const N: usize> From<Region<N>> for Footprint<N> {
    fn from(region: Region<N>) -> Self {
        region.grow([0; N])
    }
}

impl From<Range<usize>> for Footprint<1> {
    fn from(range: Range<usize>) -> Self {
        [range].into()
    }
}

impl<B: Into<Footprint<N>>, const N: usize> FromIterator<B> for Footprint<N> {
    fn from_iter<I: IntoIterator<Item = B>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::default(), Self::and)
    }
}

impl Boundary {
    /// The rule that the ABI calls by this number.
    #[inline]
    pub fn from_number(number: u32) -> Option<Self> {
        [Self::Stop, Self::Wrap, Self::Clamp].get(number as usize).copied()
    }

    /// The index that stands for `index` on an axis of this extent, if any does.
    #[inline]
    pub fn apply(self, index: isize, extent: usize) -> Option<usize> {
        match self {
            _ if (index as usize) < extent => Some(index as usize),
            Self::Wrap if extent > 0 => Some(index.rem_euclid(extent as isize) as usize),
            Self::Clamp if extent > 0 => Some(if index < 0 { 0 } else { extent - 1 }),
            _ => None,
        }
    }

    /// Visits the boxes inside an array that stand for `reach`, the largest first. A box that wraps
    /// round an edge falls in two there.
    pub fn resolve(self, reach: &Reach, shape: [usize; MAX_RANK], mut visit: impl FnMut(Block)) {
        let pieces: [_; MAX_RANK] =
            std::array::from_fn(|a| self.pieces(reach.start[a]..reach.end[a], shape[a]));
        let counts = pieces.each_ref().map(|axis| axis.iter().filter(|r| !r.is_empty()).count());
        for choice in Block::whole(counts).cells() {
            visit(Block {
                start: std::array::from_fn(|axis| pieces[axis][choice[axis]].start),
                end: std::array::from_fn(|axis| pieces[axis][choice[axis]].end),
            });
        }
    }

    /// The one or two ranges of an axis that stand for `range`, the longer first.
    #[inline]
    fn pieces(self, range: Range<isize>, extent: usize) -> [Range<usize>; 2] {
        let inside = |index: isize| index.clamp(0, extent as isize) as usize;
        match self {
            _ if range.is_empty() || extent == 0 => [0..0, 0..0],
            Self::Stop => [inside(range.start)..inside(range.end), 0..0],
            Self::Clamp => [inside(range.start).min(extent - 1)..inside(range.end).max(1), 0..0],
            Self::Wrap if range.len() >= extent => [0..extent, 0..0],
            Self::Wrap => {
                let start = range.start.rem_euclid(extent as isize) as usize;
                let end = start + range.len();
                let (near, far) = (start..end.min(extent), 0..end.saturating_sub(extent));
                if near.len() >= far.len() { [near, far] } else { [far, near] }
            }
        }
    }
}
