//! Grids: how an output is cut into tiles.
//!
//! A grid is kept as the cuts on each axis, never as a list of tiles, so that a million tiles cost
//! no more than one. Tiles are numbered in row-major order.

use std::hash::{DefaultHasher, Hash, Hasher};

use thalweg_function::Cuts;

use crate::abi::{self, Block, MAX_RANK};
use crate::error::require;
use crate::{Cause, Error, Shape};

/// What is wrong with a grid.
pub(crate) type Flaw = (Cause, String);

/// The pieces of one axis. There is at least one, even if it is empty.
#[derive(Clone)]
enum Axis {
    Even { step: usize, extent: usize },
    Uneven { bounds: Vec<usize> },
}

impl Axis {
    /// # Safety
    /// `cuts.at` must be null, or point at `cuts.count` bounds.
    unsafe fn read(cuts: &abi::Cuts, extent: usize) -> Result<Self, Flaw> {
        if cuts.at.is_null() {
            if cuts.step == 0 && extent > 0 {
                return Err((Cause::InvalidGrid, "have the length 0".into()));
            }
            return Ok(Self::Even { step: cuts.step.min(extent).max(1), extent });
        }
        // SAFETY: the caller's promise.
        let bounds = unsafe { abi::slice(cuts.at, cuts.count) };
        let gap = |from, to| Err((Cause::Gap, format!("leave out the cells {from}..{to}")));
        if let Some([high, low]) = bounds.array_windows().find(|[a, b]| a > b) {
            let message = format!("go back from {high} to {low}, so two share the cells between");
            return Err((Cause::Overlap, message));
        }
        match *bounds {
            [] | [0] if extent == 0 => Ok(Self::Even { step: 1, extent }),
            [.., last] if last > extent => {
                Err((Cause::InvalidGrid, format!("end at {last}, but the axis ends at {extent}")))
            }
            [] => gap(0, extent),
            [first, ..] if first > 0 => gap(0, first),
            [.., last] if last < extent => gap(last, extent),
            _ => Ok(Self::Uneven { bounds: bounds.to_vec() }),
        }
    }

    fn count(&self) -> usize {
        match self {
            Self::Even { step, extent } if extent <= step => 1,
            Self::Even { step, extent } => extent.div_ceil(*step),
            Self::Uneven { bounds } => bounds.len() - 1,
        }
    }

    /// Where a piece starts. For the piece after the last, that is the extent.
    fn bound(&self, piece: usize) -> usize {
        match self {
            Self::Even { step, extent } => (piece * step).min(*extent),
            Self::Uneven { bounds } => bounds[piece],
        }
    }

    /// The piece that holds a cell.
    fn piece(&self, cell: usize) -> usize {
        match self {
            Self::Even { step, .. } => cell / step,
            Self::Uneven { bounds } => bounds.partition_point(|&bound| bound <= cell) - 1,
        }
    }

    /// A bound of these pieces that lies inside one of the `grains`.
    fn cut_inside(&self, grains: &Self) -> Option<usize> {
        let both_even = matches!((self, grains), (Self::Even { .. }, Self::Even { .. }));
        let telling = if both_even { self.count().min(2) } else { self.count() };
        let mut cuts = (1..telling).map(|piece| self.bound(piece));
        let extent = self.bound(self.count());
        cuts.find(|&cut| cut < extent && grains.bound(grains.piece(cut)) != cut)
    }
}

/// An output's shape, tiles and grains.
#[derive(Clone)]
pub struct Grid {
    /// The shape of the whole array.
    pub shape: Shape,
    tiles: [Axis; MAX_RANK],
    grains: [Axis; MAX_RANK],
    /// One cell for each tile.
    pub index: Block,
}

impl Grid {
    /// The grid with these cuts, one for each axis. Each tile is a grain.
    pub fn new(shape: Shape, cuts: &[Cuts]) -> crate::Result<Self> {
        require!(cuts.len() == shape.rank(), "{} axes are cut in the shape {shape:?}", cuts.len());
        let lend = |axis| match cuts.get(axis).unwrap_or(&Cuts::WHOLE) {
            &Cuts::Every(step) => abi::Cuts { step, at: std::ptr::null(), count: 0 },
            Cuts::At(bounds) => abi::Cuts { step: 0, at: bounds.as_ptr(), count: bounds.len() },
        };
        let tile = std::array::from_fn(lend);
        let layout = abi::Layout { shape: shape.block().end, tile, grain: tile };
        // SAFETY: the lists of bounds are borrowed from `cuts`.
        let grid = unsafe { Self::read(&layout, "an array", shape.rank()) };
        let grid = grid.map_err(|(_, problem)| Error::Usage(problem))?;
        // This refuses a count of tiles that could overflow.
        Shape::new(&grid.index.end)?;
        Ok(grid)
    }

    /// The cuts between tiles, for each axis.
    pub fn cuts(&self) -> Vec<Cuts> {
        let cuts = self.tiles[..self.shape.rank()].iter().map(|axis| match axis {
            Axis::Even { step, .. } => Cuts::Every(*step),
            Axis::Uneven { bounds } => Cuts::At(bounds.clone()),
        });
        cuts.collect()
    }

    /// Reads and checks the layout that a function declares for the output `name`.
    ///
    /// # Safety
    /// The layout's lists of bounds must be valid.
    pub(crate) unsafe fn read(layout: &abi::Layout, name: &str, rank: usize) -> Result<Self, Flaw> {
        let too_large = |error| (Cause::TooLarge, format!("`{name}` is too large: {error}"));
        let shape = Shape::new(&layout.shape[..rank]).map_err(too_large)?;
        let [mut tiles, mut grains] =
            [(); 2].map(|_| [const { Axis::Even { step: 1, extent: 1 } }; _]);
        for axis in 0..rank {
            let flaw = |what, (cause, problem)| {
                (cause, format!("the {what} of `{name}` along axis {axis} {problem}"))
            };
            // SAFETY: the caller's promise.
            let read = |cuts: &[abi::Cuts]| unsafe { Axis::read(&cuts[axis], shape[axis]) };
            grains[axis] = read(&layout.grain).map_err(|error| flaw("grains", error))?;
            tiles[axis] = read(&layout.tile).map_err(|error| flaw("tiles", error))?;
            if let Some(cut) = tiles[axis].cut_inside(&grains[axis]) {
                let problem = format!("are cut at {cut}, which is inside a grain");
                return Err(flaw("tiles", (Cause::InvalidGrid, problem)));
            }
        }
        let index = Block::whole(tiles.each_ref().map(Axis::count));
        Ok(Self { shape, tiles, grains, index })
    }

    /// The cells of a tile.
    pub fn tile(&self, number: usize) -> Block {
        let piece = self.index.cell(number);
        let bounds = |next| std::array::from_fn(|a| self.tiles[a].bound(piece[a] + next));
        Block { start: bounds(0), end: bounds(1) }
    }

    /// The box of `index` whose tiles hold some of `cells`, which is not empty.
    pub fn tiles_under(&self, cells: &Block) -> Block {
        Block {
            start: std::array::from_fn(|a| self.tiles[a].piece(cells.start[a])),
            end: std::array::from_fn(|a| self.tiles[a].piece(cells.end[a] - 1) + 1),
        }
    }
}

/// Adds a few seeded cuts between grains to the grids of one call's outputs.
pub(crate) fn recut(grids: &mut [Grid], seed: u64) {
    for axis in 0..MAX_RANK {
        let grains = grids[0].grains[axis].count();
        if grids.iter().any(|grid| grid.grains[axis].count() != grains) {
            continue;
        }
        let draw = |turn: u8| {
            let mut hasher = DefaultHasher::new();
            (seed, axis, turn).hash(&mut hasher);
            1 + hasher.finish() as usize % (grains - 1).max(1)
        };
        // The first two cuts leave a tile of a single grain between them.
        for grain in [draw(0), draw(0) + 1, draw(1)].into_iter().filter(|&grain| grain < grains) {
            // A cut is made only if it splits the same tile of every output.
            let split = |grid: &Grid| {
                let (cut, tiles) = (grid.grains[axis].bound(grain), &grid.tiles[axis]);
                let piece = tiles.piece(cut);
                (piece < tiles.count() && tiles.bound(piece) < cut).then_some(piece)
            };
            let Some(piece) = split(&grids[0]) else { continue };
            if grids.iter().all(|grid| split(grid) == Some(piece)) {
                for Grid { tiles, grains, index, .. } in grids.iter_mut() {
                    let mut bounds =
                        Vec::from_iter((0..=index.end[axis]).map(|i| tiles[axis].bound(i)));
                    bounds.insert(piece + 1, grains[axis].bound(grain));
                    tiles[axis] = Axis::Uneven { bounds };
                    index.end[axis] += 1;
                }
            }
        }
    }
}
