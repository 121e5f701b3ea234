//! Lab 03's model kernel beside CLBlast's `sgemm`, in turn on one device and one queue.
//!
//! ```text
//! sudo apt install libclblast1
//! cargo bench --profile dev -p thalweg-grading --bench clblast -- [SIZE...]
//! ```
//!
//! The matrices are on the device before the clock starts, and CLBlast has the settings that it
//! ships with. Their cells are small whole numbers, so both must give the same bits.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow, ensure};
use thalweg::{Context, Library, Options, device::Cpu};
use thalweg_grading::staff_files::solution;
use thalweg_harness::bench::quartiles;
use thalweg_harness::build::{Profile, Toolchain};
use thalweg_harness::course::Course;
use thalweg_harness::diagnosis::verdict;
use thalweg_harness::supervisor::Unconfined;
use thalweg_opencl::Gpu;
use thalweg_opencl::ocl::core::{self, Event, MemFlags};

const TURNS: usize = 5;

type Handle = *mut c_void;

/// `CLBlastSgemm`, as clblast_c.h declares it.
#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    layout: i32, transpose_a: i32, transpose_b: i32, m: usize, n: usize, k: usize, alpha: f32,
    a: Handle, a_offset: usize, a_pitch: usize, b: Handle, b_offset: usize, b_pitch: usize,
    beta: f32, c: Handle, c_offset: usize, c_pitch: usize, queue: *mut Handle, event: *mut Handle,
) -> i32;
const ROW_MAJOR: i32 = 101;
const AS_IT_IS: i32 = 111;

/// A context on this device that holds the model solution.
fn model(gpu: &Arc<Gpu>) -> Result<Context> {
    let course = Course::find()?;
    let (sources, builds) = (solution(&course, &course.lab("03")?)?, course.cache().join("builds"));
    let built =
        Toolchain::prepare(&course, || {})?.build(&sources, Profile::Fast, &builds, &Unconfined);
    let built = verdict(built)?.map_err(|failure| anyhow!(failure.output))?;
    let options = Options { accelerator: Some(gpu.clone()), ..Options::default() };
    let mut context = Context::on(Arc::new(Cpu::default()), options);
    context.add(Library::open(built.library)?);
    Ok(context)
}

/// The median GFLOP/s of the model and of CLBlast, on square matrices.
fn race(context: &Context, queue: &core::CommandQueue, sgemm: Sgemm, n: usize) -> Result<[f64; 2]> {
    let [a, b, mut product] =
        [7, 11, 1].map(|period| Vec::from_iter((0..n * n).map(|i| (i % period) as f32)));
    let arrays = (context.load([n, n], &a)?, context.load([n, n], &b)?);
    let ours = || {
        let [result] = context.call("gemm_gpu", (&arrays.0, &arrays.1))?;
        result.wait().map(|()| result)
    };

    let home = queue.context()?;
    // SAFETY: the values are copied, and not lent.
    let buffer = |values: &[f32]| unsafe {
        core::create_buffer(&home, MemFlags::COPY_HOST_PTR, n * n, Some(values))
    };
    let buffers = [buffer(&a)?, buffer(&b)?, buffer(&product)?];
    let theirs = || {
        let [a, b, c] = buffers.each_ref().map(|buffer| buffer.as_ptr());
        let (handle, no_event) = (&mut queue.as_ptr(), std::ptr::null_mut());
        #[rustfmt::skip]
        // SAFETY: each buffer holds n by n floats, and belongs to the queue's context.
        let status = unsafe {
            sgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n, 1.0, a, 0, n, b, 0, n, 0.0, c, 0, n, handle, no_event)
        };
        ensure!(status == 0, "CLBlast reports the status {status}");
        Ok(core::finish(queue)?)
    };

    // The first calls compile the kernels, and upload the arrays.
    theirs()?;
    let (after, event) = (None::<&Event>, None::<&mut Event>);
    // SAFETY: the call blocks, so `product` outlives the copy.
    unsafe { core::enqueue_read_buffer(queue, &buffers[2], true, 0, &mut product, after, event) }?;
    ensure!(ours()?.to_vec::<f32>()? == product, "the products of size {n} differ");

    let rate = |since: Instant| 2.0 * (n as f64).powi(3) / since.elapsed().as_secs_f64() / 1e9;
    let mut rates = [vec![], vec![]];
    for _ in 0..TURNS {
        let started = Instant::now();
        ours()?;
        rates[0].push(rate(started));
        let started = Instant::now();
        theirs()?;
        rates[1].push(rate(started));
    }
    Ok(rates.map(|rates| quartiles(rates)[1]))
}

fn main() -> Result<()> {
    let words = std::env::args().skip(1).filter(|word| word != "--bench");
    let sizes = words.map(|word| word.parse()).collect::<Result<Vec<usize>, _>>();
    let sizes = sizes.context("each argument is the size of a square matrix")?;
    // SAFETY: this is the system's own CLBlast.
    let clblast = unsafe { libloading::Library::new("libclblast.so.1") };
    // Its cache of programs is freed only when the process ends, so it is never unloaded.
    let clblast = Box::leak(Box::new(clblast.context("run `sudo apt install libclblast1`")?));
    // SAFETY: `Sgemm` is the function's type.
    let sgemm = *unsafe { clblast.get::<Sgemm>("CLBlastSgemm") }?;

    let gpu = Arc::new(Gpu::find()?);
    let context = model(&gpu)?;
    println!("On {}\n size  model, GFLOP/s  CLBlast, GFLOP/s  model / CLBlast", gpu.facts());
    for &n in if sizes.is_empty() { &[256, 1000, 1024][..] } else { &sizes } {
        let [ours, theirs] = race(&context, gpu.queue(), sgemm, n)?;
        println!("{n:>5} {ours:>15.1} {theirs:>17.1} {:>16.2}", ours / theirs);
    }
    Ok(())
}
