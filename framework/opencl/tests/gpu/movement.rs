//! Arrays go where they are needed, once.

use thalweg::{Context, Library};
use thalweg_function::prelude::*;

use crate::{KERNELS, context, scale};

#[function]
#[tile(result = [16])]
#[footprint(x = tile)]
fn add_one(x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    result.fill(|i| x[i] + 1.0);
    Ok(())
}

#[graph]
fn negate(graph: &Graph, x: Array<f32, 1>, times: u32) -> Result<Array<f32, 1>> {
    (0..times).try_fold(x, |x, _| scale::call(graph, -1.0, &x))
}

#[kernel(KERNELS)]
#[shape(x = [l, m, n], result = [l, m, n])]
#[launch(items = [l * m * n], group = [1])]
fn same(x: In<f32, 3>, result: Out<f32, 3>);

fn counts(context: &Context) -> (u64, u64) {
    (context.transfers().uploads, context.transfers().downloads)
}

fn ramp(n: usize, value: impl Fn(f32) -> f32) -> Vec<f32> {
    (0..n).map(|i| value(i as f32)).collect()
}

#[test]
fn a_chain_of_kernels_moves_only_its_ends() -> thalweg::Result<()> {
    let Some(context) = context(&[negate::FUNCTION], |_| {}) else { return Ok(()) };
    // More calls than one plan holds.
    let [result] = context.call("negate", (&context.load([101], &ramp(101, |i| i))?, 1501_u32))?;
    result.wait()?;
    assert_eq!(counts(&context), (1, 0));
    assert_eq!(result.to_vec::<f32>()?, ramp(101, |i| -i));
    assert_eq!(result.save()?.values::<f32>(), ramp(101, |i| -i));
    assert_eq!((counts(&context), context.transfers().bytes), ((1, 1), 808));
    Ok(())
}

#[test]
fn functions_and_kernels_mix() -> thalweg::Result<()> {
    let Some(context) = context(&[add_one::FUNCTION], |_| {}) else { return Ok(()) };
    for n in [0, 1, 1000] {
        let before = counts(&context);
        let [x] = context.call("add_one", &context.load([n], &ramp(n, |i| i))?)?;
        let [doubled] = context.call("scale", (2.0_f32, &x))?;
        let [tripled] = context.call("scale", (3.0_f32, &x))?;
        let [result] = context.call("add_one", &doubled)?;
        assert_eq!(result.to_vec::<f32>()?, ramp(n, |i| 2.0 * i + 3.0));
        assert!(n == 0 || counts(&context) == (before.0 + 1, before.1 + 1));
        assert_eq!(tripled.save()?.values::<f32>(), ramp(n, |i| 3.0 * i + 3.0));
    }
    Ok(())
}

#[test]
fn slices_and_joins_are_put_together_on_the_device() -> thalweg::Result<()> {
    let Some(context) = context(&[same::FUNCTION], |_| {}) else { return Ok(()) };
    let loaded = context.load([3, 4, 5], &ramp(60, |i| i))?;
    let [resident] = context.call("same", &loaded)?;
    let patchwork = |of: &thalweg::Array| {
        let parts = [of.slice(&[1..3, 1..4, 3..5])?, of.slice(&[0..2, 0..3, 0..3])?];
        thalweg::Array::concat(2, &parts)
    };
    let [result] = context.call("same", &patchwork(&resident)?)?;
    assert_eq!(result.to_vec::<f32>()?, patchwork(&loaded)?.to_vec::<f32>()?);
    assert_eq!(counts(&context), (1, 1));
    assert_eq!(patchwork(&resident)?.save()?, patchwork(&loaded)?.save()?);
    Ok(())
}

#[test]
fn a_kernel_needs_an_accelerator() -> thalweg::Result<()> {
    let mut context = Context::new();
    context.add(Library::linked("tests", &[scale::FUNCTION])?);
    let error = context.call::<1>("scale", (2.0_f32, &context.load([1], &[1.0_f32])?)).unwrap_err();
    assert_eq!(error.to_string(), "`scale` is a kernel, but there is no accelerator");
    Ok(())
}
