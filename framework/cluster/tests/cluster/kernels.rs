//! A cluster refuses a kernel, even where the context has an accelerator.

use std::sync::Arc;

use thalweg::accelerator::{Buffer, Launch, Rows};
use thalweg::{Accelerator, Context, Library, Options, Result, Shape, Type};
use thalweg_cluster::{Cluster, Settings, Simulator};
use thalweg_function::prelude::*;

const KERNELS: Program = program!("idle.cl");

#[kernel(KERNELS)]
#[shape(result = [4])]
#[launch(items = [4], group = [1])]
fn idle(result: Out<u32, 1>);

#[derive(Debug)]
struct Untouched;

impl Accelerator for Untouched {
    fn name(&self) -> String {
        "untouched".into()
    }

    fn allocate(&self, _: Type, _: Shape) -> Result<Buffer> {
        unreachable!()
    }

    fn upload(&self, _: &[u8], _: &Buffer) -> Result<()> {
        unreachable!()
    }

    fn download(&self, _: &Buffer, _: &mut [u8]) -> Result<()> {
        unreachable!()
    }

    fn copy(&self, _: Rows<'_>, _: Rows<'_>, _: usize, _: usize) -> Result<()> {
        unreachable!()
    }

    fn launch(&self, _: &Launch<'_>) -> Result<()> {
        unreachable!()
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn a_kernel_is_refused_by_name() {
    let simulator = Simulator::new(Cluster::new(2, 1).unwrap(), Settings::default());
    let options = Options { accelerator: Some(Arc::new(Untouched)), ..Options::default() };
    let mut context = Context::on(Arc::new(simulator), options);
    context.add(Library::linked("kernels", &[idle::FUNCTION]).unwrap());
    let [result] = context.call("idle", ()).unwrap();
    let error = result.wait().unwrap_err().to_string();
    assert!(error.contains("`idle` is an OpenCL kernel, which no cluster runs"), "{error}");
}
