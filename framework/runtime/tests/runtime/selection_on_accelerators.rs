//! Choosing between a CPU version and a kernel, on a mock accelerator.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use parking_lot::Mutex;
use thalweg::accelerator::{Buffer, Launch, Operand, Rows};
use thalweg::device::Serial;
use thalweg::select::Cache;
use thalweg::{Accelerator, Context, Library, Options, Result, Shape, Type};
use thalweg_function::prelude::*;

use crate::selection::assert_says;

/// Only arrays of this many cells take time, so that self-tests stay quick.
const TIMED: usize = 1000;

fn nap(cells: usize, milliseconds: u64) {
    sleep(Duration::from_millis(if cells == TIMED { milliseconds } else { 0 }));
}

#[function]
fn invert(x: In<u8, 1>, mut result: Out<u8, 1>) -> Status {
    nap(x.len(), 20);
    result.fill(|i| !x[i]);
    Ok(())
}

#[function]
#[shape(x = [size])]
fn invert_inputs(size: usize, mut x: Out<u8, 1>) -> Status {
    x.fill(|i| !(i as u8));
    Ok(())
}

const KERNELS: Program = program!("c/mock.cl");

#[kernel(KERNELS)]
#[shape(x = [n], result = [n])]
#[launch(items = [n], group = [1])]
fn invert_gpu(x: In<u8, 1>, result: Out<u8, 1>);

/// It inverts bytes in no time, whatever kernel it is given.
#[derive(Debug, Default)]
struct Mock {
    transfer_milliseconds: u64,
    /// It then leaves the first cell unwritten, which should be 0 as a new buffer is.
    is_broken: AtomicBool,
}

fn bytes(buffer: &Buffer) -> &Mutex<Vec<u8>> {
    buffer.downcast_ref().unwrap()
}

impl Accelerator for Mock {
    fn name(&self) -> String {
        "mock".into()
    }

    fn allocate(&self, element: Type, shape: Shape) -> Result<Buffer> {
        Ok(Box::new(Mutex::new(vec![0_u8; shape.bytes(element)])))
    }

    fn upload(&self, from: &[u8], to: &Buffer) -> Result<()> {
        nap(from.len(), self.transfer_milliseconds);
        bytes(to).lock().copy_from_slice(from);
        Ok(())
    }

    fn download(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        nap(to.len(), self.transfer_milliseconds);
        to.copy_from_slice(&bytes(from).lock());
        Ok(())
    }

    fn copy(&self, _: Rows<'_>, _: Rows<'_>, _: usize, _: usize) -> Result<()> {
        unreachable!("no array here is a slice or a join")
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let [Operand::Array(x, _), Operand::Array(result, _)] = launch.operands[..] else {
            unreachable!("the only kernel takes two arrays")
        };
        let skipped = usize::from(self.is_broken.load(Ordering::Relaxed));
        let (x, mut result) = (bytes(x).lock(), bytes(result).lock());
        result.iter_mut().zip(&*x).skip(skipped).for_each(|(cell, x)| *cell = !x);
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

/// A context, and an array on its host.
fn start(accelerator: Option<Arc<dyn Accelerator>>) -> Result<(Context, thalweg::Array)> {
    let options = Options { accelerator, cache: Cache::Off, ..Options::default() };
    let mut context = Context::on(Arc::new(Serial::default()), options);
    let functions = [invert::FUNCTION, invert_inputs::FUNCTION, invert_gpu::FUNCTION];
    context.add_references(Library::linked("all", &functions)?)?;
    let x = context.load([TIMED], &[1_u8; TIMED])?;
    Ok((context, x))
}

#[test]
fn a_kernel_needs_an_accelerator() -> Result<()> {
    let (context, x) = start(None)?;
    let choice = context.explain("invert", &x)?;
    assert_says(&choice, "`invert_gpu` of all: passed over: there is no accelerator");
    assert_eq!(choice.chosen().function, "invert");
    Ok(())
}

#[test]
fn slow_transfers_keep_a_call_where_its_arguments_lie() -> Result<()> {
    let (context, x) =
        start(Some(Arc::new(Mock { transfer_milliseconds: 60, ..Mock::default() })))?;
    assert_eq!(context.explain("invert", &x)?.chosen().function, "invert");
    let [away] = context.call("invert_gpu", &x)?;
    assert_eq!(context.explain("invert", &away)?.chosen().function, "invert_gpu");
    Ok(())
}

#[test]
fn a_version_is_retired_while_it_fails_its_self_test() -> Result<()> {
    let mock = Arc::new(Mock::default());
    let (context, x) = start(Some(mock.clone()))?;
    for (is_broken, chosen) in [(false, "invert_gpu"), (true, "invert"), (false, "invert_gpu")] {
        mock.is_broken.store(is_broken, Ordering::Relaxed);
        let words = if is_broken { "left unwritten" } else { "passed its self-test" };
        assert_says(&context.self_test("invert")?[1], words);
        assert_eq!(context.explain("invert", &x)?.chosen().function, chosen);
        let [result] = context.call("invert", &x)?;
        assert_eq!(result.to_vec::<u8>()?, [254; TIMED]);
    }
    assert_eq!(context.transfers().uploads, 1, "only the caller's own array is counted");
    Ok(())
}
