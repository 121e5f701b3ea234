//! Lab 07: heat on a torus. One tiled function serves every machine, and each has its own plan.

use std::mem::swap;

use thalweg_function::prelude::*;

/// How a job is cut up: the most steps in a call, and the rows and columns of a tile.
struct Plan {
    depth: u32,
    tile: [usize; 2],
}

/// The 65 rows that a tile holds at once take 290 kB, so they stay in the L2 cache.
const CACHES: Plan = Plan { depth: 32, tile: [256, 1024] };

/// A message costs as much as many steps, so calls are deep. A node has a tile for each core.
const ETHERNET: Plan = Plan { depth: 32, tile: [32, 32] };

/// Cores are plentiful, so tiles are tiny. They divide a node's block of 40 by 25 cells.
const THALWEG: Plan = Plan { depth: 8, tile: [5, 5] };

impl Plan {
    fn follow(self, graph: &Graph, mut u: Array<f32, 2>, steps: u32) -> Result<Array<f32, 2>> {
        let [rows, columns] = self.tile;
        for done in (0..steps).step_by(self.depth as usize) {
            u = diffuse::call(graph, &u, self.depth.min(steps - done), rows, columns)?;
        }
        Ok(u)
    }
}

/// The plate after `steps` steps, planned for a CPU's caches.
#[graph]
#[shape(u = [h, w], result = [h, w])]
fn heat(graph: &Graph, u: Array<f32, 2>, steps: u32) -> Result<Array<f32, 2>> {
    CACHES.follow(graph, u, steps)
}

/// The same, planned for the cluster `ethernet`.
#[graph]
#[shape(u = [h, w], result = [h, w])]
fn heat_ethernet(graph: &Graph, u: Array<f32, 2>, steps: u32) -> Result<Array<f32, 2>> {
    ETHERNET.follow(graph, u, steps)
}

/// The same, planned for 1,000 machines with 1,000 cores.
#[graph]
#[shape(u = [h, w], result = [h, w])]
fn heat_thalweg(graph: &Graph, u: Array<f32, 2>, steps: u32) -> Result<Array<f32, 2>> {
    THALWEG.follow(graph, u, steps)
}

/// The node for a cell. The nodes form a rectangle that is as square as can be, because a square
/// block of the plate has the shortest edge for its area.
fn owner([i, j]: [usize; 2], [h, w]: [usize; 2], nodes: usize) -> usize {
    let across = (1..=nodes.isqrt()).rfind(|&across| nodes.is_multiple_of(across)).unwrap_or(1);
    i * (nodes / across) / h * across + j * across / w
}

/// The floats in a cache line. A row in scratch space has this many zeros at each end.
const LINE: usize = 16;

/// Takes `steps` steps of one tile, in a single pass down its footprint.
///
/// The steps form a pipeline. Each stage keeps the last two rows that it was given. When the next
/// one comes it can step the middle row, and gives that to the stage after it.
#[function]
#[shape(u = [h, w], result = [h, w])]
#[tile(result = [rows, columns])]
#[footprint(u = tile.grow([steps as usize; 2]).wrap())]
#[place(owner(tile.start, [h, w], nodes))]
fn diffuse<S: Simd>(
    simd: S,
    u: In<f32, 2>,
    steps: u32,
    rows: usize,
    columns: usize,
    mut result: Out<f32, 2>,
    scratch: Scratch,
) -> Status {
    let (tile, margin) = (result.tile(), steps as usize);
    let [height, width] = tile.shape().map(|extent| extent + 2 * margin);
    let [top, left] = tile.start.map(|start| start as isize - margin as isize);

    let pitch = width.next_multiple_of(LINE) + 2 * LINE;
    let space = scratch.take((2 * margin + 1) * pitch);
    space.fill(0.0);
    let (mut row, held) = space.split_at_mut(pitch);
    let mut stages =
        Vec::from_iter(held.chunks_exact_mut(2 * pitch).map(|s| s.split_at_mut(pitch)));

    for i in 0..height {
        u.copy_row([top + i as isize, left], &mut row[LINE..][..width]);
        // A stage's first two rows only fill it, so each stage starts two rows after the last.
        for (stage, (above, here)) in stages.iter_mut().enumerate().take(i / 2 + 1) {
            if stage < i / 2 {
                step_row(simd, above, here, row);
            }
            swap(above, here);
            swap(here, &mut row);
        }
        if let Some(done) = i.checked_sub(2 * margin) {
            let cells = &row[LINE + margin..][..width - 2 * margin];
            result.row_mut(tile.start[0] + done, tile.columns()).copy_from_slice(cells);
        }
    }
    Ok(())
}

/// Steps the row `here`, and puts it in the place of `above`, which is needed no more.
///
/// It does whole vectors, so the cells at the ends go wrong: one more at each step. Those are the
/// margin.
#[simd]
fn step_row<S: Simd>(simd: S, above: &mut [f32], here: &[f32], below: &[f32]) {
    let (len, lanes) = (here.len() - 2 * LINE, S::f32s::LEN);
    let vectors = |row, from: usize| {
        let cells: &[f32] = row;
        cells[from..][..len].chunks_exact(lanes).map(|cells| S::f32s::from_slice(simd, cells))
    };
    let sides = vectors(here, LINE - 1).zip(vectors(here, LINE + 1));
    let around = sides.zip(vectors(here, LINE).zip(vectors(below, LINE)));
    let places = above[LINE..][..len].chunks_exact_mut(lanes);
    for (place, ((left, right), (middle, under))) in places.zip(around) {
        let over = S::f32s::from_slice(simd, place);
        (((left + right) + (over + middle) + under) * 0.2).store_slice(place);
    }
}

/// A work-group of `SIDE` by `ROWS` work-items takes `DEPTH` steps of a square tile. A margin of 8
/// floats is one sector of global memory, so its reads stay aligned.
const SIDE: usize = 32;
const ROWS: usize = 8;
const DEPTH: usize = 8;
const KERNELS: Program = program!("kernels.cl", SIDE, ROWS, DEPTH);

/// The plate after `steps` steps, on a GPU.
#[graph]
#[shape(u = [h, w], result = [h, w])]
fn heat_gpu(graph: &Graph, u: Array<f32, 2>, steps: u32) -> Result<Array<f32, 2>> {
    let launch = |u, done| diffuse_gpu::call(graph, &u, u32::min(steps - done, DEPTH as u32));
    (0..steps).step_by(DEPTH).try_fold(u, launch)
}

/// Takes up to `DEPTH` steps.
#[kernel(KERNELS)]
#[shape(u = [h, w], result = [h, w])]
#[launch(items = [w.next_multiple_of(SIDE), h.div_ceil(SIDE) * ROWS], group = [SIDE, ROWS])]
fn diffuse_gpu(u: In<f32, 2>, steps: u32, result: Out<f32, 2>);
