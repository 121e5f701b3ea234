//! Small functions with many kinds of footprint. None solves a lab.

use thalweg_function::abi;
use thalweg_function::prelude::*;

pub const ALL: &[abi::Function] = &[
    stir::FUNCTION,
    stir_often::FUNCTION,
    flip::FUNCTION,
    survey::FUNCTION,
    turn::FUNCTION,
    turn_by_corner::FUNCTION,
    shrink::FUNCTION,
    pinned::FUNCTION,
    relay::FUNCTION,
    short_sighted::FUNCTION,
    picky::FUNCTION,
    approve::FUNCTION,
    stir_safely::FUNCTION,
    medley::FUNCTION,
];

fn mix(a: u32, b: u32) -> u32 {
    a.wrapping_mul(31).wrapping_add(b).rotate_left(5)
}

/// Mixes each cell with those at the corners of a square round it, on a torus.
#[function]
#[tile(result = [rows, columns])]
#[footprint(x = tile.grow([reach, reach]).wrap())]
pub fn stir(
    reach: usize,
    rows: usize,
    columns: usize,
    x: In<u32, 2>,
    mut result: Out<u32, 2>,
) -> Status {
    let r = reach as isize;
    result.fill(|[i, j]| {
        let around = [[-r, -r], [-r, r], [r, -r], [r, r]];
        around
            .iter()
            .fold(x[[i, j]], |sum, [a, b]| mix(sum, x.at([i as isize + a, j as isize + b])))
    });
    Ok(())
}

#[graph]
pub fn stir_often(
    graph: &Graph,
    calls: usize,
    reach: usize,
    side: usize,
    mut x: Array<u32, 2>,
) -> Result<Array<u32, 2>> {
    for _ in 0..calls {
        x = stir::call(graph, reach, side, side, &x)?;
    }
    Ok(x)
}

/// The transpose.
#[function]
#[shape(x = [m, n], result = [n, m])]
#[tile(result = [rows, columns])]
#[footprint(x = [tile.columns(), tile.rows()])]
pub fn flip(rows: usize, columns: usize, x: In<u32, 2>, mut result: Out<u32, 2>) -> Status {
    result.fill(|[i, j]| x[[j, i]]);
    Ok(())
}

/// Every tile reads all of `x`.
#[function]
#[tile(result = [rows, columns])]
pub fn survey(rows: usize, columns: usize, x: In<u32, 2>, mut result: Out<u32, 2>) -> Status {
    let [m, n] = x.shape();
    result.fill(|[i, j]| mix(x[[i, j]], x[[m - 1 - i, n - 1 - j]]));
    Ok(())
}

/// Moves the first rows to the end. No tile runs.
#[graph]
pub fn turn(graph: &Graph, by: usize, x: Array<u32, 2>) -> Result<Array<u32, 2>> {
    let [m, n] = x.shape();
    let cut = by % m;
    graph.concat(0, &[graph.slice(&x, [cut..m, 0..n])?, graph.slice(&x, [0..cut, 0..n])?])
}

/// The data decides the plan, so this takes a second stage.
#[graph]
pub fn turn_by_corner(graph: &Graph, x: Array<u32, 2>) -> Result<Array<u32, 2>> {
    let corner = graph.read(&graph.slice(&x, [0..1, 0..1])?)?;
    turn::call(graph, corner[0] as usize, &x)
}

/// Drops the first row and column, which it mixes into all the rest.
#[function]
#[shape(x = [m, n], result = [m - 1, n - 1])]
#[tile(result = [side, side])]
#[footprint(x = tile.grow([1, 1]).and([0..1, 0..n]))]
pub fn shrink(side: usize, x: In<u32, 2>, mut result: Out<u32, 2>) -> Status {
    result.fill(|[i, j]| mix(x[[i + 1, j + 1]], x[[0, j]]));
    Ok(())
}

/// Two outputs, in rows that are dealt to the nodes backwards.
#[function]
#[tile(sums = [1, ..])]
#[footprint(x = tile)]
#[place(nodes - 1 - tile.rows().start % nodes)]
pub fn pinned(x: In<u32, 2>, mut sums: Out<u32, 2>, mut copies: Out<u32, 2>) -> Status {
    sums.fill(|[i, j]| mix(x[[i, j]], 1));
    copies.fill(|[i, j]| x[[i, j]]);
    Ok(())
}

/// Row `i` of the result is on node `i`, and reads the rows `from[i]..to[i]`.
#[function]
#[tile(result = [1, ..])]
#[footprint(x = [from[tile.rows().start]..to[tile.rows().start], 0..usize::MAX])]
pub fn relay(from: &[usize], to: &[usize], x: In<u32, 2>, mut result: Out<u32, 2>) -> Status {
    result.fill(|[i, j]| (from[i]..to[i]).fold(0, |sum, row| mix(sum, x[[row, j]])));
    Ok(())
}

#[function]
#[tile(result = [2, ..])]
#[footprint(x = tile)]
pub fn short_sighted(x: In<u32, 2>, mut result: Out<u32, 2>) -> Status {
    let last = x.shape()[0] - 1;
    result.fill(|[i, j]| x[[last.min(i + 1), j]]);
    Ok(())
}

#[function]
#[tile(result = [1, ..])]
#[footprint(x = tile)]
#[place(nodes - 1 - tile.rows().start % nodes)]
pub fn picky(x: In<u32, 2>, mut result: Out<u32, 2>) -> Status {
    ensure!(result.tile().rows().start < 3, "this row is too far down");
    result.fill(|[i, j]| x[[i, j]]);
    Ok(())
}

/// One verdict, which is always good.
#[function]
#[shape(x = [m, n], verdict = [1])]
#[footprint(x = [0..1, 0..1])]
pub fn approve(x: In<u32, 2>, mut verdict: Out<u8, 1>) -> Status {
    verdict.fill(|_| u8::from(x.shape()[0] > 0));
    Ok(())
}

/// Offers a checkpoint after so many calls.
#[graph]
pub fn stir_safely(
    graph: &Graph,
    calls: usize,
    interval: usize,
    mut x: Array<u32, 2>,
) -> Result<Array<u32, 2>> {
    for call in 1..=calls {
        x = stir::call(graph, 1, 4, 4, &x)?;
        if call % interval == 0 && call < calls {
            graph.checkpoint(&approve::call(graph, &x)?)?;
        }
    }
    Ok(x)
}

/// Makes one kind of call for each of `kinds`, on a square, and keeps half of the first result.
#[graph]
pub fn medley(graph: &Graph, kinds: &[u8], x: Array<u32, 2>) -> Result<Array<u32, 2>> {
    let [n, _] = x.shape();
    let mut x = stir::call(graph, 1, 3, 5, &x)?;
    let kept = graph.slice(&x, [0..n / 2, 0..n])?;
    for &kind in kinds {
        x = match kind {
            0 => flip::call(graph, 4, 3, &x)?,
            1 => survey::call(graph, 5, 4, &x)?,
            2 => turn_by_corner::call(graph, &x)?,
            3 => pinned::call(graph, &x)?.0,
            _ => stir::call(graph, usize::from(kind) - 3, 3, 4, &x)?,
        };
    }
    stir::call(graph, n / 2, 4, 4, &graph.concat(0, &[kept, graph.slice(&x, [n / 2..n, 0..n])?])?)
}
