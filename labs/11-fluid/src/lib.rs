//! Lab 11: lattice Boltzmann flow. Read book/src/labs/11-fluid.md, then run `cargo run -- test 11`.

use thalweg_function::prelude::*;

/// The populations of a fluid at rest. Number `q` moves `q / 3 - 1` rows down and `q % 3 - 1`
/// columns right, so its opposite is `8 - q`.
const WEIGHTS: [f32; 9] = {
    let (centre, side, corner) = (4.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0);
    [corner, side, corner, side, centre, side, corner, side, corner]
};

/// The side of the square of cells that gets one verdict.
const BLOCK: usize = 16;

/// Gives the density and the velocity of a fluid that was at rest `steps` steps ago.
#[graph]
#[shape(solid = [h, w], density = [h, w], velocity = [h, w])]
fn flow(
    graph: &Graph,
    solid: Array<u8, 2>,
    viscosity: f32,
    force: f32,
    steps: u32,
) -> Result<(Array<f32, 2>, Array<[f32; 2], 2>)> {
    todo!("call `start`, `advance` and `measure`")
}

/// The same, planned for 1,000 machines that fail.
#[graph]
#[shape(solid = [h, w], density = [h, w], velocity = [h, w])]
fn flow_cluster(
    graph: &Graph,
    solid: Array<u8, 2>,
    viscosity: f32,
    force: f32,
    steps: u32,
) -> Result<(Array<f32, 2>, Array<[f32; 2], 2>)> {
    todo!("make the same calls with other sizes, and offer checkpoints")
}

// On the cluster, only the next four functions may be called. Keep their parameters' names and
// types. `cut` is a list for your own attributes, so that each graph can choose its tiles.

/// Gives the state of a fluid at rest.
#[function]
#[shape(solid = [h, w], result = [9, h, w])]
#[tile(result = [.., cut[0], cut[1]])]
#[footprint(solid = Footprint::default())]
fn start(solid: In<u8, 2>, cut: &[usize], mut result: Out<f32, 3>) -> Status {
    let _ = solid; // Only its shape matters.
    result.rows_mut().for_each(|([q, _, _], row)| row.fill(WEIGHTS[q]));
    Ok(())
}

/// Gives the state as it is `steps` steps later. The grain keeps a cell's populations in one tile.
#[function]
#[shape(state = [9, h, w], solid = [h, w], result = [9, h, w])]
#[tile(result = [.., cut[0], cut[1]])]
#[grain(result = [.., 1, 1])]
fn advance(
    state: In<f32, 3>,
    solid: In<u8, 2>,
    viscosity: f32,
    force: f32,
    steps: u32,
    cut: &[usize],
    mut result: Out<f32, 3>,
) -> Status {
    todo!("stream, then collide or bounce")
}

/// Gives each cell's density and velocity.
#[function]
#[shape(state = [9, h, w], solid = [h, w], density = [h, w], velocity = [h, w])]
#[tile(density = [cut[0], cut[1]])]
fn measure(
    state: In<f32, 3>,
    solid: In<u8, 2>,
    cut: &[usize],
    mut density: Out<f32, 2>,
    mut velocity: Out<[f32; 2], 2>,
) -> Status {
    todo!("add up each cell's populations")
}

/// Gives 1 for each block that could be part of a real flow, and 0 for each that could not.
#[function]
#[shape(state = [9, h, w], verdicts = [h.div_ceil(BLOCK), w.div_ceil(BLOCK)])]
fn sane(state: In<f32, 3>, mut verdicts: Out<u8, 2>) -> Status {
    todo!("design a check")
}

const KERNELS: Program = program!("kernels.cl");

/// `flow` on a GPU. It may call only kernels.
#[graph]
#[shape(solid = [h, w], density = [h, w], velocity = [h, w])]
fn flow_gpu(
    graph: &Graph,
    solid: Array<u8, 2>,
    viscosity: f32,
    force: f32,
    steps: u32,
) -> Result<(Array<f32, 2>, Array<[f32; 2], 2>)> {
    todo!("call `start_gpu`, and kernels of your own")
}

#[kernel(KERNELS)]
#[shape(solid = [h, w], result = [9, h, w])]
#[launch(items = [w, h], group = [64, 4])]
fn start_gpu(solid: In<u8, 2>, result: Out<f32, 3>);

// Run these with `cargo test` in this lab's folder, and add your own.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn a_cell_that_moves_right_and_up() {
        let state = Cells::new([9, 1, 1], [0.0, 0.25, 0.0, 0.0, 1.0, 0.75, 0.0, 0.0, 0.0]);
        let solid = Cells::filled([1, 1], 0);
        let (mut density, mut velocity) =
            (Cells::filled([1, 1], 0.0), Cells::filled([1, 1], [0.0; 2]));
        let outputs = (density.tile([0..1, 0..1]), velocity.tile([0..1, 0..1]));
        measure(state.input(), solid.input(), &[1, 1], outputs.0, outputs.1).unwrap();
        assert_eq!(density.values(), [2.0]);
        assert_eq!(velocity.values(), [[0.375, -0.125]]);
    }
}
