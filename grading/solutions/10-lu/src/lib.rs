//! Lab 10: LU with partial pivoting, as a graph.
//!
//! Each round factors a *panel* of columns, solves for the rows of U beside it, and updates the rest,
//! which is the next round's matrix. Nearly all arithmetic is in the updates, which are matrix
//! products. But each panel waits for the one before, so the panels are the critical path. Two things
//! keep it short:
//!
//! - **Looking ahead.** The next panel's columns are updated first, and it is factored while the
//!   other columns still are.
//! - **Nesting.** A wide panel is itself factored in rounds, so it too is mostly products.

use std::ops::Range;

use thalweg_function::prelude::*;

/// The width of a round, and of a round inside its panel.
const WIDTHS: [usize; 2] = [128, 16];

/// The most rows of one tile of an update.
const TILE_ROWS: usize = 768;

/// The sums that a product keeps in registers: so many rows of so many vectors.
const ROWS: usize = 6;
const VECTORS: usize = 2;

type Matrix = Array<f64, 2>;
type Pivots = Array<u32, 1>;
type Patch<S> = [[<S as Simd>::f64s; VECTORS]; ROWS];

/// Factors `a`, as fast as one machine can.
#[graph]
#[shape(a = [n, n], factors = [n, n], pivots = [n])]
fn lu(graph: &Graph, a: Array<f64, 2>) -> Result<(Array<f64, 2>, Array<u32, 1>)> {
    factor(graph, a, 0, &WIDTHS)
}

/// Factors `a` in rounds of `width` columns.
#[graph]
#[shape(a = [n, n], factors = [n, n], pivots = [n])]
fn blocked(graph: &Graph, a: Array<f64, 2>, width: u32) -> Result<(Array<f64, 2>, Array<u32, 1>)> {
    ensure!(width > 0, "a round needs at least one column");
    factor(graph, a, 0, &[width as usize])
}

/// Factors a matrix that is no wider than tall, and whose corner is on the diagonal at `at`.
fn factor(graph: &Graph, a: Matrix, mut at: usize, widths: &[usize]) -> Result<(Matrix, Pivots)> {
    let [width, inner @ ..] = widths else { return panel::call(graph, &a, at) };
    let columns = |of: &Matrix, range| graph.slice(of, [0..of.shape()[0], range]);
    let (n, mut rounds) = (a.shape()[1], Vec::new());
    let mut next = factor(graph, columns(&a, 0..n.min(*width))?, at, inner)?;
    let mut rest = columns(&a, n.min(*width)..n)?;
    drop(a);

    while let n @ 1.. = rest.shape()[1] {
        let (mut factors, pivots) = next;
        if !inner.is_empty() {
            // It is a patchwork, which every tile would gather anew. No swaps make one copy.
            factors = swap::call(graph, &factors, &graph.slice(&pivots, 0..0)?, at, at)?;
        }
        let u = solve::call(graph, &factors, &pivots, &rest, at, at + width)?;
        let update = |range: Range<usize>| {
            let (u, a) = (columns(&u, range.clone())?, columns(&rest, range.clone())?);
            update::call(graph, &factors, &pivots, &u, &a, at, at + width + range.start)
        };
        // Earlier calls run first, so this order is what looks ahead.
        next = factor(graph, update(0..n.min(*width))?, at + width, inner)?;
        rest = update(n.min(*width)..n)?;
        rounds.push((factors, pivots, u));
        at += width;
    }

    // Each panel's part of L has yet to see the swaps of all later rounds. It takes them at once.
    let (mut all, mut later) = next;
    for (factors, pivots, u) in rounds.into_iter().rev() {
        let top = graph.slice(&factors, [0..*width, 0..*width])?;
        let below = graph.slice(&factors, [*width..factors.shape()[0], 0..*width])?;
        let left = graph.concat(0, &[top, swap::call(graph, &below, &later, at, at - width)?])?;
        all = graph.concat(1, &[left, graph.concat(0, &[u, all])?])?;
        later = graph.concat(0, &[pivots, later])?;
        at -= width;
    }
    Ok((all, later))
}

/// The node of a column: blocks of `width` columns are dealt out in turn. As the matrix shrinks,
/// every node keeps a share of what is left, and no column ever moves.
fn owner(column: usize, width: usize, nodes: usize) -> usize {
    column / width.max(1) % nodes
}

/// Factors some columns, one at a time.
#[function]
#[shape(a = [m, w], factors = [m, w], pivots = [w])]
#[place(owner(row, w, nodes))]
fn panel<S: Simd>(
    _simd: S,
    a: In<f64, 2>,
    row: usize,
    mut factors: Out<f64, 2>,
    mut pivots: Out<u32, 1>,
    scratch: Scratch,
) -> Status {
    let [m, w] = a.shape();
    ensure!(w <= m, "a panel of {m} rows cannot have {w} columns");
    // Every loop below runs down a column, so each column becomes one run of memory.
    let pitch = m + 8;
    let cells = scratch.take::<f64>(pitch * w);
    for i in 0..m {
        prefetch(a.row((i + 16).min(m - 1), 0..w));
        a.row(i, 0..w).iter().enumerate().for_each(|(j, &value)| cells[j * pitch + i] = value);
    }
    for j in 0..w {
        let candidates = &cells[j * pitch..][j..m];
        // Without their signs, the bits of floats are in the order of their sizes.
        let size = |value: &f64| value.abs().to_bits();
        let largest = candidates.iter().map(size).fold(0, u64::max);
        let pivot = j + candidates.iter().take_while(|value| size(value) != largest).count();
        pivots[j] = (row + pivot) as u32;
        cells.chunks_exact_mut(pitch).for_each(|column| column.swap(j, pivot));

        let (done, later) = cells.split_at_mut((j + 1) * pitch);
        let (diagonal, multipliers) = (done[j * pitch + j], &mut done[j * pitch..][j + 1..m]);
        if diagonal != 0.0 {
            multipliers.iter_mut().for_each(|multiplier| *multiplier /= diagonal);
        }
        for column in later.chunks_exact_mut(pitch) {
            let above = column[j];
            column[j + 1..].iter_mut().zip(&*multipliers).for_each(|(cell, l)| *cell -= l * above);
        }
    }
    factors.fill(|[i, j]| cells[j * pitch + i]);
    Ok(())
}

/// For each of `m` rows, the row that the swaps bring there.
fn sources(pivots: In<u32, 1>, row: usize, m: usize) -> Vec<usize> {
    let mut sources = Vec::from_iter(0..m);
    for (j, &pivot) in pivots.slice(0..pivots.len()).iter().enumerate() {
        sources.swap(j, pivot as usize - row);
    }
    sources
}

/// Swaps the rows of `a`.
#[function]
#[shape(a = [m, n], pivots = [k], swapped = [m, n])]
#[place(owner(column, n, nodes))]
fn swap(
    a: In<f64, 2>,
    pivots: In<u32, 1>,
    row: usize,
    column: usize,
    mut swapped: Out<f64, 2>,
) -> Status {
    let [m, n] = a.shape();
    for (i, source) in sources(pivots, row, m).into_iter().enumerate() {
        swapped.row_mut(i, 0..n).copy_from_slice(a.row(source, 0..n));
    }
    Ok(())
}

/// The rows of U beside a panel. Any row of `a` may be swapped to the top, so it reads them all.
#[function]
#[shape(factors = [m, w], pivots = [w], a = [m, n], u = [w, n])]
#[tile(u = [.., w])]
#[grain(u = [.., 1])]
#[footprint(factors = [0..w, 0..w], a = [0..m, tile.columns()])]
#[place(owner(column + tile.start[1], w, nodes))]
#[expect(clippy::too_many_arguments)]
fn solve<S: Simd>(
    simd: S,
    factors: In<f64, 2>,
    pivots: In<u32, 1>,
    a: In<f64, 2>,
    row: usize,
    column: usize,
    mut u: Out<f64, 2>,
    scratch: Scratch,
) -> Status {
    let ([m, w], width, columns) = (factors.shape(), VECTORS * S::f64s::LEN, u.tile().columns());
    let sources = sources(pivots, row, m);
    let packed = pack(scratch, w, width, columns.len(), |i| a.row(sources[i], columns.clone()));
    for (columns, strip) in pieces(columns.clone(), width).zip(packed.chunks_exact_mut(w * width)) {
        for rows in pieces(0..w, ROWS) {
            // The rows above these are known, so their part is a product.
            let patch = product(simd, factors, &rows, &strip[..rows.start * width]);
            for (i, mut sums) in rows.clone().zip(patch) {
                let (known, own) = strip.split_at_mut(i * width);
                for (p, &l) in (rows.start..).zip(factors.row(i, rows.start..i)) {
                    add_multiple(simd, &mut sums, l, &known[p * width..][..width]);
                }
                let cells = u.row_mut(i, columns.clone());
                subtract(simd, &own[..cells.len()], sums, cells);
                own[..cells.len()].copy_from_slice(cells);
            }
        }
    }
    Ok(())
}

/// The next round's matrix. A swap sends only rows of the top `w` down, so a tile reads those and its own.
#[function]
#[shape(factors = [m, w], pivots = [w], u = [w, n], a = [m, n], rest = [m - w, n])]
#[tile(rest = [TILE_ROWS, w])]
#[footprint(
    factors = [below(tile, w), 0..w],
    u = [0..w, tile.columns()],
    a = Footprint::of([below(tile, w), tile.columns()]).and([0..w, tile.columns()])
)]
#[place(owner(column + tile.start[1], w, nodes))]
#[expect(clippy::too_many_arguments)]
fn update<S: Simd>(
    simd: S,
    factors: In<f64, 2>,
    pivots: In<u32, 1>,
    u: In<f64, 2>,
    a: In<f64, 2>,
    row: usize,
    column: usize,
    mut rest: Out<f64, 2>,
    scratch: Scratch,
) -> Status {
    let ([m, w], width, tile) = (factors.shape(), VECTORS * S::f64s::LEN, rest.tile());
    let (sources, end) = (sources(pivots, row, m), below(tile, w).end);
    let packed = pack(scratch, w, width, tile.columns().len(), |i| u.row(i, tile.columns()));
    for rows in pieces(below(tile, w), ROWS) {
        for (columns, strip) in pieces(tile.columns(), width).zip(packed.chunks_exact(w * width)) {
            // The cells of the next rows arrive while this product runs.
            for i in rows.end..end.min(rows.end + ROWS) {
                prefetch(a.row(i, columns.clone()));
                prefetch(rest.row_mut(i - w, columns.clone()));
            }
            for (i, sums) in rows.clone().zip(product(simd, factors, &rows, strip)) {
                subtract(
                    simd,
                    a.row(sources[i], columns.clone()),
                    sums,
                    rest.row_mut(i - w, columns.clone()),
                );
            }
        }
    }
    Ok(())
}

/// The rows of the old matrix that a tile of the new one stands for.
fn below(tile: Region<2>, w: usize) -> Range<usize> {
    tile.start[0] + w..tile.end[0] + w
}

/// Cuts a range into pieces of this length. The last may be shorter.
fn pieces(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(length).map(move |start| start..range.end.min(start + length))
}

/// Copies `w` rows of `len` cells to scratch space, as one strip of `width` columns after another.
#[inline(always)]
fn pack<'s, 'r>(
    scratch: Scratch<'s>,
    w: usize,
    width: usize,
    len: usize,
    row: impl Fn(usize) -> &'r [f64],
) -> &'s mut [f64] {
    let packed = scratch.take::<f64>(w * len.next_multiple_of(width));
    for i in 0..w {
        prefetch(row((i + 4).min(w - 1)));
        for (strip, cells) in row(i).chunks(width).enumerate() {
            let into = &mut packed[(strip * w + i) * width..][..width];
            if cells.len() == width {
                into.copy_from_slice(cells);
            } else {
                into.fill(0.0);
                into[..cells.len()].copy_from_slice(cells);
            }
        }
    }
    packed
}

/// Multiplies some rows of `l` by a packed strip, as lab 03's kernel does. If the rows are too few,
/// the last is repeated.
#[inline(always)]
fn product<S: Simd>(simd: S, l: In<f64, 2>, rows: &Range<usize>, strip: &[f64]) -> Patch<S> {
    let steps = strip.chunks_exact(VECTORS * S::f64s::LEN);
    let depth = steps.len();
    let mut multipliers = [&[][..]; ROWS];
    for (i, row) in (rows.start..).zip(&mut multipliers) {
        *row = &l.row(i.min(rows.end - 1), 0..depth)[..depth];
    }
    let mut patch = [[S::f64s::splat(simd, 0.0); VECTORS]; ROWS];
    for (p, cells) in (0..depth).zip(steps) {
        for (sums, row) in patch.iter_mut().zip(multipliers) {
            add_multiple(simd, sums, row[p], cells);
        }
    }
    patch
}

#[inline(always)]
fn add_multiple<S: Simd>(simd: S, sums: &mut [S::f64s; VECTORS], factor: f64, cells: &[f64]) {
    for (sum, cells) in sums.iter_mut().zip(cells.chunks_exact(S::f64s::LEN)) {
        *sum = S::f64s::from_slice(simd, cells).mul_add(factor, *sum);
    }
}

/// Sets `into` to `from` less the sums. At a tile's right edge, there are more sums than cells.
#[inline(always)]
fn subtract<S: Simd>(simd: S, from: &[f64], sums: [S::f64s; VECTORS], into: &mut [f64]) {
    let lanes = S::f64s::LEN;
    if from.len() == VECTORS * lanes {
        for (vector, sum) in sums.into_iter().enumerate() {
            let cells = vector * lanes..(vector + 1) * lanes;
            (S::f64s::from_slice(simd, &from[cells.clone()]) - sum).store_slice(&mut into[cells]);
        }
    } else {
        let sums = sums.iter().flat_map(|sum| sum.as_slice());
        into.iter_mut()
            .zip(from.iter().zip(sums))
            .for_each(|(cell, (from, sum))| *cell = from - sum);
    }
}
