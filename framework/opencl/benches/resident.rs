//! What a context adds to a kernel whose arrays are on the device already:
//! `cargo bench -p thalweg-opencl --bench resident`.
//!
//! One kernel runs on one queue, in turn through a context and directly through `ocl`. Each call
//! reads the last one's result. The host waits after every call, or after a chain of them.

use std::error::Error;
use std::ffi::CString;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ocl::core::{self, ArgVal, Event, Mem, MemFlags};
use thalweg::{Context, Library, Options, device::Cpu};
use thalweg_function::prelude::*;
use thalweg_opencl::Gpu;

type Outcome<T = ()> = std::result::Result<T, Box<dyn Error>>;

const GROUP: usize = 256;
const KERNELS: Program = program!("resident.cl");

/// Where a buffer happens to lie changes its speed, so each row is the median of several rounds.
const ROUNDS: usize = 9;
const ROUND_TIME: Duration = Duration::from_millis(150);

#[kernel(KERNELS)]
#[shape(x = [n], result = [n])]
#[launch(items = [n], group = [GROUP])]
fn scale(a: f32, x: In<f32, 1>, result: Out<f32, 1>);

/// The least that a host can do: two buffers take turns, and only they are set for each launch.
struct Direct<'a> {
    queue: &'a core::CommandQueue,
    kernel: core::Kernel,
    buffers: [Mem; 2],
    n: usize,
}

impl<'a> Direct<'a> {
    fn new(queue: &'a core::CommandQueue, values: &[f32]) -> Outcome<Self> {
        let (context, n) = (queue.context()?, values.len());
        let source = CString::new(include_str!("resident.cl"))?;
        let program = core::create_program_with_source(&context, &[source])?;
        core::build_program(&program, Some(&[queue.device()?]), &CString::default(), None, None)?;
        let kernel = core::create_kernel(&program, "scale")?;
        core::set_kernel_arg(&kernel, 0, ArgVal::scalar(&-1.0_f32))?;
        core::set_kernel_arg(&kernel, 3, ArgVal::scalar(&i32::try_from(n)?))?;
        // SAFETY: the values are copied, and not lent.
        let buffer =
            || unsafe { core::create_buffer(&context, MemFlags::COPY_HOST_PTR, n, Some(values)) };
        Ok(Self { queue, kernel, buffers: [buffer()?, buffer()?], n })
    }

    fn chain(&mut self, calls: u32) -> Outcome {
        let Self { queue, kernel, buffers, n } = self;
        let (items, group) = ([n.next_multiple_of(GROUP), 1, 1], Some([GROUP, 1, 1]));
        for _ in 0..calls {
            core::set_kernel_arg(kernel, 1, ArgVal::mem(&buffers[0]))?;
            core::set_kernel_arg(kernel, 2, ArgVal::mem(&buffers[1]))?;
            let (after, event) = (None::<&Event>, None::<&mut Event>);
            // SAFETY: the kernel touches `n` cells of each buffer, which has as many.
            unsafe { core::enqueue_kernel(queue, kernel, 1, None, &items, group, after, event) }?;
            buffers.reverse();
        }
        Ok(core::finish(queue)?)
    }
}

fn seconds(job: impl FnOnce() -> Outcome) -> Outcome<f64> {
    let started = Instant::now();
    job()?;
    Ok(started.elapsed().as_secs_f64())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median seconds of a call, directly and through a context, on fresh buffers.
fn round(n: usize, calls: u32) -> Outcome<[f64; 2]> {
    let gpu = Arc::new(Gpu::find()?);
    let options = Options { accelerator: Some(gpu.clone()), ..Options::default() };
    let mut context = Context::on(Arc::new(Cpu::default()), options);
    context.add(Library::linked("bench", &[scale::FUNCTION])?);
    let values = vec![1.0_f32; n];
    let (mut direct, mut x) = (Direct::new(gpu.queue(), &values)?, context.load([n], &values)?);
    let mut chain = |calls| -> Outcome {
        for _ in 0..calls {
            [x] = context.call("scale", (-1.0_f32, &x))?;
        }
        Ok(x.wait()?)
    };
    // This compiles both, and uploads the array.
    direct.chain(2).and(chain(2))?;

    let (started, mut times) = (Instant::now(), [vec![], vec![]]);
    while started.elapsed() < ROUND_TIME {
        times[0].push(seconds(|| direct.chain(calls))?);
        times[1].push(seconds(|| chain(calls))?);
    }
    let moved = context.transfers();
    assert_eq!((moved.uploads, moved.downloads), (1, 0), "the array stays on the device");
    Ok(times.map(|times| median(times) / f64::from(calls)))
}

fn main() -> Outcome {
    println!("On {}", Gpu::find()?.facts());
    println!("     cells  calls a wait   ocl, µs  context, µs  ratio  least and most");
    for n in [1 << 8, 1 << 20, 1 << 24] {
        for calls in [1, 16] {
            let rounds = (0..ROUNDS).map(|_| round(n, calls)).collect::<Outcome<Vec<_>>>()?;
            let [plain, ours] =
                [0, 1].map(|side| median(rounds.iter().map(|r| r[side] * 1e6).collect()));
            let mut ratios = Vec::from_iter(rounds.iter().map(|[plain, ours]| ours / plain));
            ratios.sort_by(f64::total_cmp);
            let [least, ratio, most] = [0, ROUNDS / 2, ROUNDS - 1].map(|rank| ratios[rank]);
            println!(
                "{n:>10} {calls:>13} {plain:>9.1} {ours:>12.1} {ratio:>6.3}  {least:.2} to {most:.2}"
            );
        }
    }
    Ok(())
}
