//! The D2Q9 lattice Boltzmann method on a torus, cell by cell and in `f64`.

use std::array::from_fn;

use rayon::prelude::*;
use thalweg_function::prelude::{Result, ensure};

/// A cell's nine populations. Number `q` moves `q / 3 - 1` rows down and `q % 3 - 1` columns right,
/// so its opposite is `8 - q`.
pub type Cell = [f64; 9];

/// The populations of a fluid at rest.
pub const WEIGHTS: Cell = {
    let (centre, side, corner) = (4.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0);
    [corner, side, corner, side, centre, side, corner, side, corner]
};

/// The velocity of a population: to the right, and down.
pub fn direction(q: usize) -> [f64; 2] {
    [(q % 3) as f64 - 1.0, (q / 3) as f64 - 1.0]
}

/// The constants of a collision.
#[derive(Clone, Copy)]
pub struct Fluid {
    /// The share of the way to equilibrium that one collision goes.
    pub rate: f64,
    /// The momentum to the right that a cell gains in a step.
    pub force: f64,
}

impl Fluid {
    pub fn new(viscosity: f32, force: f32) -> Result<Self> {
        ensure!(viscosity > 0.0, "the viscosity is {viscosity}, but must be above 0");
        Ok(Self { rate: 1.0 / (3.0 * f64::from(viscosity) + 0.5), force: force.into() })
    }

    /// What a cell makes of the populations that arrive there.
    #[inline]
    pub fn update(self, cell: Cell, is_solid: bool) -> Cell {
        if is_solid {
            return from_fn(|q| cell[8 - q]);
        }
        let (density, [ux, uy]) = moments(cell);
        from_fn(|q| {
            let [cx, cy] = direction(q);
            let along = cx * ux + cy * uy;
            let shape = 1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy);
            let equilibrium = WEIGHTS[q] * density * shape;
            cell[q] + self.rate * (equilibrium - cell[q]) + 3.0 * WEIGHTS[q] * cx * self.force
        })
    }
}

/// A cell's density and velocity.
#[inline]
fn moments(cell: Cell) -> (f64, [f64; 2]) {
    let density: f64 = cell.iter().sum();
    let momentum = |axis: usize| (0..9).map(|q| direction(q)[axis] * cell[q]).sum::<f64>();
    (density, [momentum(0) / density, momentum(1) / density])
}

/// Who takes the steps. The results are the same.
#[derive(Clone, Copy)]
pub enum Threads {
    One,
    All,
}

/// The obstacles and the state, each in row-major order.
pub struct Lattice {
    pub shape: [usize; 2],
    pub solid: Vec<u8>,
    pub cells: Vec<Cell>,
}

impl Lattice {
    pub fn at_rest(shape: [usize; 2], solid: Vec<u8>) -> Self {
        Self { shape, cells: vec![WEIGHTS; solid.len()], solid }
    }

    /// In each step the populations move, and then `update` is told whether their new cell is solid.
    pub fn advance(
        &mut self,
        steps: u32,
        threads: Threads,
        update: impl Fn(Cell, bool) -> Cell + Sync,
    ) {
        let ([h, w], mut next) = (self.shape, self.cells.clone());
        // The neighbours on a circle of n, in the order of the populations that come from them.
        let sources =
            |i, n| [if i + 1 == n { 0 } else { i + 1 }, i, if i == 0 { n } else { i } - 1];
        for _ in 0..steps {
            let step_row = |(i, row): (usize, &mut [Cell])| {
                for (j, cell) in row.iter_mut().enumerate() {
                    let (rows, columns) = (sources(i, h), sources(j, w));
                    let arrivals = from_fn(|q| self.cells[rows[q / 3] * w + columns[q % 3]][q]);
                    *cell = update(arrivals, self.solid[i * w + j] != 0);
                }
            };
            match threads {
                Threads::One => next.chunks_mut(w.max(1)).enumerate().for_each(step_row),
                Threads::All => next.par_chunks_mut(w.max(1)).enumerate().for_each(step_row),
            }
            std::mem::swap(&mut self.cells, &mut next);
        }
    }

    /// The density and velocity at a position. A solid cell stands still.
    pub fn measure(&self, at: usize) -> (f64, [f64; 2]) {
        let (density, velocity) = moments(self.cells[at]);
        (density, if self.solid[at] == 0 { velocity } else { [0.0; 2] })
    }
}
