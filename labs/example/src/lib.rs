//! The solved example: Conway's Life on a torus. Read it beside book/src/labs/example.md.

use thalweg_function::prelude::*;

// ANCHOR: graph
/// The most steps that one call takes. More steps mean fewer trips to memory, but a wider margin
/// of cells that neighbouring tiles both compute.
const STEPS_PER_CALL: usize = 8;

/// Takes `steps` steps, as a chain of calls.
#[graph]
#[shape(cells = [h, w], result = [h, w])]
fn life(graph: &Graph, cells: Array<u8, 2>, steps: u32) -> Result<Array<u8, 2>> {
    let (mut board, mut left) = (cells, steps as usize);
    loop {
        // Even no steps at all take one call, which checks the cells.
        let now = left.min(STEPS_PER_CALL);
        board = advance::call(graph, &board, now)?;
        left -= now;
        if left == 0 {
            return Ok(board);
        }
    }
}
// ANCHOR_END: graph

// ANCHOR: tile
/// Computes one tile of the board as it is `steps` steps later.
#[function]
#[shape(cells = [h, w], result = [h, w])]
#[tile(result = [128, 1024])]
#[footprint(cells = tile.grow([steps, steps]).wrap())]
fn advance<S: Simd>(
    simd: S,
    cells: In<u8, 2>,
    steps: usize,
    mut result: Out<u8, 2>,
    scratch: Scratch,
) -> Status {
    // Copy the tile and its margin to scratch space, so that the loops below meet no edge.
    let tile = result.tile();
    let [height, width] = tile.shape().map(|extent| extent + 2 * steps);
    let [top, left] = tile.start.map(|start| start as isize - steps as isize);
    let (mut now, mut next) = (scratch.take(height * width), scratch.take(height * width));
    for (i, row) in (top..).zip(now.chunks_exact_mut(width)) {
        cells.copy_row([i, left], row);
    }
    let highest = now.iter().fold(0, |highest, &cell| cell.max(highest));
    ensure!(highest <= 1, "a cell is {highest}, but must be 0 or 1");

    // Each step uses up one ring of the margin.
    for ring in 1..=steps {
        for i in ring..height - ring {
            let rows = [i - 1, i, i + 1].map(|i| &now[i * width..][ring - 1..width - ring + 1]);
            step_row(simd, rows, &mut next[i * width..][ring..width - ring]);
        }
        std::mem::swap(&mut now, &mut next);
    }

    for (i, (_, row)) in (steps..).zip(result.rows_mut()) {
        row.copy_from_slice(&now[i * width..][steps..width - steps]);
    }
    Ok(())
}
// ANCHOR_END: tile

// ANCHOR: row
/// Computes a row from the three around it, which are one cell longer at each end.
///
/// `#[simd]` compiles this for each instruction set, and the compiler turns the loop into vectors.
#[simd]
fn step_row<S: Simd>(_simd: S, rows: [&[u8]; 3], into: &mut [u8]) {
    let [above, here, below] = rows.map(|row| &row[..into.len() + 2]);
    for (j, cell) in into.iter_mut().enumerate() {
        let three = |row: &[u8]| row[j] + row[j + 1] + row[j + 2];
        let neighbours = three(above) + here[j] + here[j + 2] + three(below);
        // Three neighbours give life, and two keep it: 2 | 1 is 3 as well.
        *cell = u8::from(neighbours | here[j + 1] == 3);
    }
}
// ANCHOR_END: row

// ANCHOR: gpu
/// The side of the tile that one work-group computes, and the work-items that share that job.
const SIDE: usize = 64;
const GROUP: usize = 256;
const KERNELS: Program = program!("kernels.cl", SIDE, GROUP, STEPS_PER_CALL);

/// Takes `steps` steps on a GPU. Between launches the board stays in the device's memory.
#[graph]
#[shape(cells = [h, w], result = [h, w])]
fn life_gpu(graph: &Graph, cells: Array<u8, 2>, steps: u32) -> Result<Array<u8, 2>> {
    let mut board = cells;
    for done in (0..steps).step_by(STEPS_PER_CALL) {
        board = advance_gpu::call(graph, &board, (steps - done).min(STEPS_PER_CALL as u32))?;
    }
    Ok(board)
}

/// One work-group for each tile. OpenCL's first axis runs along a row.
#[kernel(KERNELS)]
#[shape(cells = [h, w], result = [h, w])]
#[launch(items = [w.div_ceil(SIDE) * GROUP, h.div_ceil(SIDE)], group = [GROUP, 1])]
fn advance_gpu(cells: In<u8, 2>, steps: u32, result: Out<u8, 2>);
// ANCHOR_END: gpu

// ANCHOR: test
#[cfg(test)]
mod tests {
    use thalweg_function::testing::{Arena, Cells};

    use super::*;

    #[test]
    fn a_blinker_turns_across_the_edge() {
        // Three cells in a row, on the top edge of a 5 by 5 torus.
        let cells = Cells::new([5, 5], (0..25).map(|at| u8::from((1..4).contains(&at))));
        let tile = Region::new([4..5, 0..5]);
        let cells = cells.footprint(tile.grow([1, 1]).wrap());
        let (mut result, arena) = (Cells::filled([5, 5], 9), Arena::default());

        fearless_simd::dispatch!(fearless_simd::Level::new(), simd => {
            advance(simd, cells.input(), 1, result.tile(tile), arena.scratch()).unwrap()
        });
        assert_eq!(result.values()[20..], [0, 0, 1, 0, 0]);
    }
}
// ANCHOR_END: test
