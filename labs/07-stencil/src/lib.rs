//! Lab 07: heat on a torus. Read book/src/labs/07-stencil.md, then run `cargo run -- test 07`.

use thalweg_function::prelude::*;

// ANCHOR: diffuse
/// Computes one tile of the plate as it is `steps` steps later. The caller chooses the tile's size.
///
/// On a cluster a graph may call nothing else, so keep this name and these parameters.
#[function]
#[shape(u = [h, w], result = [h, w])]
#[tile(result = [rows, columns])]
fn diffuse(
    u: In<f32, 2>,
    steps: u32,
    rows: usize,
    columns: usize,
    mut result: Out<f32, 2>,
) -> Status {
    todo!("declare the footprint, and set each cell of the tile")
}
// ANCHOR_END: diffuse

/// The plate after `steps` steps, planned for a CPU's caches.
#[graph]
#[shape(u = [h, w], result = [h, w])]
fn heat(graph: &Graph, u: Array<f32, 2>, steps: u32) -> Result<Array<f32, 2>> {
    todo!("plan a chain of calls of `diffuse`")
}

/// The same, planned for the cluster `ethernet`.
#[graph]
#[shape(u = [h, w], result = [h, w])]
fn heat_ethernet(graph: &Graph, u: Array<f32, 2>, steps: u32) -> Result<Array<f32, 2>> {
    todo!("choose the steps in a call, and the tiles, for a slow network")
}

/// The same, planned for 1,000 machines with 1,000 cores.
#[graph]
#[shape(u = [h, w], result = [h, w])]
fn heat_thalweg(graph: &Graph, u: Array<f32, 2>, steps: u32) -> Result<Array<f32, 2>> {
    todo!("choose the steps in a call, and the tiles, for a million cores")
}

const KERNELS: Program = program!("kernels.cl");

/// The same on a GPU.
#[graph]
#[shape(u = [h, w], result = [h, w])]
fn heat_gpu(graph: &Graph, u: Array<f32, 2>, steps: u32) -> Result<Array<f32, 2>> {
    todo!("plan a chain of launches of `diffuse_gpu`")
}

/// One launch. Its body is the kernel of this name in kernels.cl.
#[kernel(KERNELS)]
#[shape(u = [h, w], result = [h, w])]
#[launch(todo!("give `items = [...], group = [...]`, and write the kernel"))]
fn diffuse_gpu(u: In<f32, 2>, steps: u32, result: Out<f32, 2>);

// Run these with `cargo test` in this lab's folder, and add your own.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn heat_crosses_the_edge_in_two_steps() {
        let u = Cells::new([5, 5], (0..25).map(|at| if at == 0 { 25.0 } else { 0.0 }));
        let tile = Region::new([4..5, 0..5]);
        let (u, mut result) = (u.footprint(tile.grow([2, 2]).wrap()), Cells::filled([5, 5], 9.0));
        diffuse(u.input(), 2, 1, 5, result.tile(tile)).unwrap();
        for (got, right) in result.values()[20..].iter().zip([2.0, 2.0, 0.0, 0.0, 2.0]) {
            assert!((got - right).abs() < 1e-5, "{got} should be {right}");
        }
    }
}
