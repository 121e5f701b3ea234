//! Several steps of a stencil, under each boundary rule, read by cells and by rows.

use thalweg_function::prelude::*;

use crate::inputs::floats;
use crate::setups::everywhere;

const STEPS: usize = 5;

/// Weighs each neighbour differently, so that one in the wrong place shows.
fn blend(cell: impl Fn(isize, isize) -> f32) -> f32 {
    0.3 * cell(0, 0) + 0.1 * cell(-1, -1) + 0.2 * cell(1, 0) + 0.15 * cell(0, 2) + cell(0, -2) / 4.0
}

fn halo(tile: Region<2>, wraps: u8) -> Footprint<2> {
    if wraps == 1 { tile.grow([1, 2]).wrap() } else { tile.grow([1, 2]).clamp() }
}

#[function]
#[tile(next = [4, 7])]
#[footprint(now = halo(tile, wraps))]
fn by_cells(wraps: u8, now: In<f32, 2>, mut next: Out<f32, 2>) -> Status {
    next.fill(|[i, j]| blend(|down, right| now.at([i as isize + down, j as isize + right])));
    Ok(())
}

#[function]
#[tile(next = [3, 9])]
#[footprint(now = halo(tile, wraps))]
fn by_rows(wraps: u8, now: In<f32, 2>, mut next: Out<f32, 2>, scratch: Scratch) -> Status {
    let mut rows = [(); 3].map(|_| scratch.take::<f32>(next.tile().columns().len() + 4));
    for ([i, left], cells) in next.rows_mut() {
        for (down, row) in (-1..).zip(&mut rows) {
            now.copy_row([i as isize + down, left as isize - 2], row);
        }
        for (j, cell) in (2..).zip(cells) {
            *cell = blend(|down, right| rows[(1 + down) as usize][(j + right) as usize]);
        }
    }
    Ok(())
}

/// The steps take turns, so each reads an array with another grid than its own.
#[graph]
fn steps(graph: &Graph, steps: usize, wraps: u8, mut now: Array<f32, 2>) -> Result<Array<f32, 2>> {
    for step in 0..steps {
        let call = if step % 2 == 0 { by_cells::call } else { by_rows::call };
        now = call(graph, wraps, &now)?;
    }
    Ok(now)
}

fn check(wraps: u8, inside: fn(isize, isize) -> isize) {
    for [m, n] in [[0, 0], [0, 3], [1, 1], [2, 3], [8, 14], [13, 23]] {
        let start = floats(m * n, 5);
        let expected = (0..STEPS).fold(start.clone(), |now, _| {
            let [m, n] = [m as isize, n as isize];
            let cell = |i, j| now[(inside(i, m) * n + inside(j, n)) as usize];
            (0..m * n).map(|at| blend(|down, right| cell(at / n + down, at % n + right))).collect()
        });
        let found =
            everywhere::<f32>(&[steps::FUNCTION, by_cells::FUNCTION, by_rows::FUNCTION], |c| {
                c.call("steps", (STEPS, wraps, &c.load([m, n], &start)?))
            });
        assert_eq!(found, expected, "{m} by {n}");
    }
}

#[test]
pub fn periodic() {
    check(1, isize::rem_euclid);
}

#[test]
pub fn clamped() {
    check(0, |index, extent| index.clamp(0, extent - 1));
}
