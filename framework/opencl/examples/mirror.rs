//! A picture passes through the CPU and the GPU: `cargo run -p thalweg-opencl --example mirror`.
//!
//! It is drawn on the CPU, brightened and mirrored in its diagonal on the GPU, and then saved. Only
//! two arrays have to move.

use std::sync::Arc;

use thalweg::{Context, Library, Options, device::Cpu};
use thalweg_function::prelude::*;
use thalweg_opencl::Gpu;

// ANCHOR: brighten
const SIDE: usize = 16;
const KERNELS: Program = program!("mirror.cl", SIDE);

/// Multiplies each cell by `gain`.
#[kernel(KERNELS)]
#[shape(image = [h, w], result = [h, w])]
#[launch(items = [w, h], group = [SIDE, SIDE])]
fn brighten(gain: f32, image: In<f32, 2>, result: Out<f32, 2>);
// ANCHOR_END: brighten

/// Turns rows into columns.
#[kernel(KERNELS)]
#[shape(image = [h, w], result = [w, h])]
#[launch(items = [w, h], group = [SIDE, SIDE])]
fn mirror(image: In<f32, 2>, result: Out<f32, 2>);

/// A picture whose cells count up, row after row.
#[function]
#[shape(image = [h, w])]
#[tile(image = [64, ..])]
fn draw(h: usize, w: usize, mut image: Out<f32, 2>) -> Status {
    image.fill(|[i, j]| (i * w + j) as f32);
    Ok(())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let (h, w) = (300_usize, 500_usize);
    let functions = [draw::FUNCTION, brighten::FUNCTION, mirror::FUNCTION];
    // ANCHOR: context
    let options = Options { accelerator: Some(Arc::new(Gpu::find()?)), ..Options::default() };
    let mut context = Context::on(Arc::new(Cpu::default()), options);
    context.add(Library::linked("pictures", &functions)?);

    let [image] = context.call("draw", (h, w))?; // A `#[function]`, on the CPU.
    let [bright] = context.call("brighten", (2.0_f32, &image))?; // `image` goes up.
    let [turned] = context.call("mirror", &bright)?; // `bright` is there already.
    let cells = turned.to_vec::<f32>()?; // `turned` comes down.

    let moved = context.transfers();
    assert_eq!((moved.uploads, moved.downloads), (1, 1));
    // ANCHOR_END: context
    assert!((0..h * w).all(|at| cells[at] == 2.0 * (at % h * w + at / h) as f32));
    println!("The picture is right. {} bytes moved, in {:.1?}.", moved.bytes, moved.time);
    Ok(())
}
