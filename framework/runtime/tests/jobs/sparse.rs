//! A sparse product, planned in two stages: the first finds cuts that give each tile equal work.

use std::ops::Range;

use thalweg_function::prelude::*;

use crate::inputs::{SIZES, floats, integers};
use crate::setups::everywhere;

const PIECES: usize = 6;

/// For each piece, its first row and that row's first entry.
#[function]
#[shape(cuts = [2, PIECES + 1])]
fn balance(starts: In<usize, 1>, mut cuts: Out<usize, 2>) -> Status {
    let (starts, rows) = (starts.slice(0..starts.len()), starts.len() - 1);
    for piece in 0..=PIECES {
        let share = starts[rows] * piece / PIECES;
        let row = if piece == PIECES { rows } else { starts.partition_point(|&at| at < share) };
        (cuts[[0, piece]], cuts[[1, piece]]) = (row, starts[row]);
    }
    Ok(())
}

/// The entries of the piece in which a tile lies.
fn entries(tile: Region<1>, rows: &[usize], firsts: &[usize]) -> Range<usize> {
    let piece = rows.partition_point(|&row| row <= tile.start[0]) - 1;
    firsts[piece]..firsts[piece + 1]
}

#[function]
#[shape(starts = [bounds], columns = [len], values = [len], y = [bounds - 1])]
#[tile(y = [rows])]
#[footprint(starts = tile.start[0]..tile.end[0] + 1)]
#[footprint(columns = entries(tile, rows, firsts), values = entries(tile, rows, firsts))]
fn multiply(
    rows: &[usize],
    firsts: &[usize],
    starts: In<usize, 1>,
    columns: In<u32, 1>,
    values: In<f32, 1>,
    x: In<f32, 1>,
    mut y: Out<f32, 1>,
) -> Status {
    y.fill(|i| (starts[i]..starts[i + 1]).map(|at| values[at] * x[columns[at] as usize]).sum());
    Ok(())
}

#[graph]
#[shape(starts = [bounds], y = [bounds - 1])]
fn sparse_product(
    graph: &Graph,
    starts: Array<usize, 1>,
    columns: Array<u32, 1>,
    values: Array<f32, 1>,
    x: Array<f32, 1>,
) -> Result<Array<f32, 1>> {
    let cuts = graph.read(&balance::call(graph, &starts)?)?;
    let (rows, firsts) = cuts.split_at(PIECES + 1);
    multiply::call(graph, rows, firsts, &starts, &columns, &values, &x)
}

#[test]
pub fn rows_of_very_different_lengths() {
    for n in SIZES {
        let mut starts = vec![0];
        for (row, draw) in integers(n, 8).into_iter().enumerate() {
            starts.push(starts[row] + if row == 9 { 300 } else { draw as usize % 4 });
        }
        let len = starts[n];
        let (columns, values, x) = (integers(len, 9), floats(len, 10), floats(1000, 11));
        let term = |at: usize| values[at] * x[columns[at] as usize];
        let expected = starts.array_windows().map(|&[from, to]| (from..to).map(term).sum::<f32>());

        let functions = [sparse_product::FUNCTION, balance::FUNCTION, multiply::FUNCTION];
        let found = everywhere::<f32>(&functions, |c| {
            let (starts, x) = (c.load([n + 1], &starts)?, c.load([1000], &x)?);
            c.call("sparse_product", (starts, c.load([len], &columns)?, c.load([len], &values)?, x))
        });
        assert_eq!(found, Vec::from_iter(expected));
    }
}
