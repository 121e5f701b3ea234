//! Kernels on this machine's OpenCL device.

mod movement;
mod refusals;

use std::sync::Arc;

use thalweg::device::Cpu;
use thalweg::{Context, Library, Options, abi};
use thalweg_function::prelude::*;
use thalweg_opencl::{Facts, Gpu, devices};

const GROUP: usize = 64;
const KERNELS: Program = program!("kernels.cl", GROUP);

#[kernel(KERNELS)]
#[shape(x = [n], result = [n])]
#[launch(items = [n], group = [GROUP])]
fn scale(a: f32, x: In<f32, 1>, result: Out<f32, 1>);

/// A context on the first device, with its limits changed by `limit`. `None` if there is no device.
fn context(functions: &[abi::Function], limit: impl FnOnce(&mut Facts)) -> Option<Context> {
    let mut facts = match devices() {
        Ok(mut all) => all.remove(0),
        Err(missing) => {
            assert!(std::env::var_os("THALWEG_NO_SKIPS").is_none(), "{missing}");
            eprintln!("skipped: {missing}");
            return None;
        }
    };
    limit(&mut facts);
    let accelerator = Some(Arc::new(Gpu::open(facts, false).unwrap()) as _);
    let mut context =
        Context::on(Arc::new(Cpu::new(2)), Options { accelerator, ..Options::default() });
    context.add(Library::linked("tests", &[functions, &[scale::FUNCTION]].concat()).unwrap());
    Some(context)
}
