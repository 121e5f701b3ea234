//! Each feature of the API, in a function that solves no lab. book/src/functions.md explains them,
//! and book/tests/tour.rs runs them all.

use thalweg_function::prelude::*;
use thalweg_function::testing::Cells;

// ANCHOR: outer
/// The table of all products `x[i] * y[j]`.
#[function]
#[shape(x = [m], y = [n], result = [m, n])]
#[tile(result = [64, 1024])]
#[footprint(x = tile.rows(), y = tile.columns())]
pub fn outer(x: In<f32, 1>, y: In<f32, 1>, mut result: Out<f32, 2>) -> Status {
    result.fill(|[i, j]| x[i] * y[j]);
    Ok(())
}
// ANCHOR_END: outer

// ANCHOR: boundary
/// The mean of each cell and its two neighbours. Past an end, the last cell repeats.
#[function]
#[tile(result = [16_384])]
#[footprint(x = tile.grow([1]).clamp())]
pub fn blur(x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    result.fill(|i| (x.at([i as isize - 1]) + x[i] + x.at([i as isize + 1])) / 3.0);
    Ok(())
}
// ANCHOR_END: boundary

// ANCHOR: boxes
/// A square matrix plus its mirror image.
#[function]
#[shape(a = [n, n], result = [n, n])]
#[tile(result = [64, 64])]
#[footprint(a = Footprint::of(tile).and([tile.columns(), tile.rows()]))]
pub fn symmetric(a: In<i32, 2>, mut result: Out<i32, 2>) -> Status {
    result.fill(|[i, j]| a[[i, j]] + a[[j, i]]);
    Ok(())
}
// ANCHOR_END: boxes

// ANCHOR: grain
/// Takes from each row its median. A row is one grain, so no tile holds only part of one.
#[function]
#[shape(a = [m, n], result = [m, n])]
#[grain(result = [1, ..])]
#[tile(result = [16, ..])]
#[footprint(a = tile)]
pub fn centre(a: In<i32, 2>, mut result: Out<i32, 2>, scratch: Scratch) -> Status {
    let [_, n] = a.shape();
    let copy = scratch.take(n);
    for ([i, _], row) in result.rows_mut() {
        copy.copy_from_slice(a.row(i, 0..n));
        let median = *copy.select_nth_unstable(n / 2).1;
        row.iter_mut().zip(a.row(i, 0..n)).for_each(|(cell, value)| *cell = value - median);
    }
    Ok(())
}
// ANCHOR_END: grain

// ANCHOR: outputs
/// The length and the angle of each point. `angle` is cut as `length` is.
#[function]
#[tile(length = [16_384])]
#[footprint(points = tile)]
pub fn polar(points: In<[f32; 2], 1>, mut length: Out<f32, 1>, mut angle: Out<f32, 1>) -> Status {
    length.fill(|i| points[i][0].hypot(points[i][1]));
    angle.fill(|i| points[i][1].atan2(points[i][0]));
    Ok(())
}
// ANCHOR_END: outputs

// ANCHOR: simd
/// Squares each cell, a whole vector at a time.
#[function]
#[tile(result = [16_384])]
#[footprint(x = tile)]
pub fn square<S: Simd>(simd: S, x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    let cells = result.tile().range();
    square_run(simd, x.slice(cells.clone()), result.slice_mut(cells));
    Ok(())
}

#[simd]
fn square_run<S: Simd>(simd: S, from: &[f32], to: &mut [f32]) {
    let lanes = S::f32s::LEN;
    for (from, to) in from.chunks_exact(lanes).zip(to.chunks_exact_mut(lanes)) {
        let vector = S::f32s::from_slice(simd, from);
        (vector * vector).store_slice(to);
    }
    // A tile may have any length, so some cells may be left over.
    for i in from.len() / lanes * lanes..from.len() {
        to[i] = from[i] * from[i];
    }
}
// ANCHOR_END: simd

// ANCHOR: prefetch
/// The cells of `table` that `places` names.
#[function]
#[shape(table = [_], places = [n], result = [n])]
#[tile(result = [16_384])]
#[footprint(places = tile)]
pub fn look_up(table: In<f32, 1>, places: In<usize, 1>, mut result: Out<f32, 1>) -> Status {
    let tile = result.tile().range();
    for i in tile.clone() {
        let place = places[i];
        ensure!(place < table.len(), "places[{i}] is {place}, which is past the table's end");
        let soon = places[(i + 16).min(tile.end - 1)].min(table.len() - 1);
        prefetch(table.slice(soon..soon + 1));
        result[i] = table[place];
    }
    Ok(())
}
// ANCHOR_END: prefetch

// ANCHOR: uneven
/// Fills the cells from `bounds[k]` to `bounds[k + 1]` with `values[k]`. Each run is a tile.
#[function]
#[shape(values = [bounds.len() - 1], result = [bounds[bounds.len() - 1]])]
#[grain(result = [bounds])]
pub fn runs(bounds: &[usize], values: In<u8, 1>, mut result: Out<u8, 1>) -> Status {
    let tile = result.tile().range();
    let run = bounds.partition_point(|&bound| bound <= tile.start) - 1;
    result.slice_mut(tile).fill(values[run]);
    Ok(())
}
// ANCHOR_END: uneven

// ANCHOR: graph
/// Blurs `x` several times.
#[graph]
#[shape(x = [n], result = [n])]
pub fn smooth(graph: &Graph, times: u32, mut x: Array<f32, 1>) -> Result<Array<f32, 1>> {
    for _ in 0..times {
        x = blur::call(graph, &x)?;
    }
    Ok(x)
}
// ANCHOR_END: graph

// ANCHOR: slices
/// Swaps the two halves of `x`. No tile runs.
#[graph]
#[shape(x = [n], result = [n])]
pub fn swap_halves(graph: &Graph, x: Array<f32, 1>) -> Result<Array<f32, 1>> {
    let (middle, n) = (x.len() / 2, x.len());
    graph.concat(0, &[graph.slice(&x, middle..n)?, graph.slice(&x, 0..middle)?])
}
// ANCHOR_END: slices

// ANCHOR: staged
/// Repeats each `values[k]` until the cell `ends[k]`. The data decides the shape and the grid.
#[graph]
#[shape(ends = [k], values = [k], result = [_])]
pub fn decode(graph: &Graph, ends: Array<usize, 1>, values: Array<u8, 1>) -> Result<Array<u8, 1>> {
    let bounds = [vec![0], graph.read(&ends)?].concat();
    ensure!(bounds.is_sorted(), "the ends must not fall");
    runs::call(graph, &bounds, &values)
}
// ANCHOR_END: staged

/// Calls a function directly on one tile, as a unit test does.
pub fn main() {
    // ANCHOR: test
    let tile = Region::from(0..2);
    let x = Cells::new([4], [3.0, 6.0, 9.0, 30.0]).footprint(tile.grow([1]).clamp());
    let mut result = Cells::filled([4], -1.0);
    blur(x.input(), result.tile(tile)).unwrap();
    assert_eq!(result.values(), [4.0, 6.0, -1.0, -1.0]);
    // ANCHOR_END: test
    println!("The first tile of the blur is {:?}.", &result.values()[..2]);
}
