//! What a self-test lets through and what it catches, with functions that are linked in.

use std::ffi::CStr;
use std::sync::Arc;

use thalweg::device::Cpu;
use thalweg::select::{Basis, Cache, Verdict};
use thalweg::{Context, Library, Options, abi};
use thalweg_function::prelude::*;

use crate::selection::assert_says;

#[function]
#[shape(x = [n], result = [n])]
fn divide(by: f32, x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    ensure!(by != 0.0, "it cannot divide by zero");
    result.fill(|i| x[i] / by);
    Ok(())
}

#[function]
#[shape(by = [1], x = [size])]
fn divide_inputs(size: usize, mut by: Out<f32, 1>, mut x: Out<f32, 1>) -> Status {
    ensure!(size < 20_000, "that is more than is needed");
    by[0] = if size == 2 { 0.0 } else { 3.0 };
    x.fill(|i| i as f32);
    Ok(())
}

#[function]
fn divide_judge(
    _by: f32,
    _x: In<f32, 1>,
    result: In<f32, 1>,
    expected: In<f32, 1>,
    mut right: Out<u8, 1>,
) -> Status {
    right.fill(|i| u8::from((result[i] - expected[i]).abs() <= 2.0 * f32::EPSILON * expected[i]));
    Ok(())
}

#[function]
fn by_reciprocal(by: f32, x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    ensure!(by != 0.0, "it cannot divide by zero");
    result.fill(|i| x[i] * by.recip());
    Ok(())
}

#[function]
fn careless(by: f32, x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    result.fill(|i| x[i] / by);
    Ok(())
}

/// The cell that it leaves should be 0, as fresh memory is.
#[function]
fn skips_a_cell(by: f32, x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    ensure!(by != 0.0, "it cannot divide by zero");
    (1..x.len()).for_each(|i| result[i] = x[i] / by);
    Ok(())
}

#[graph]
fn skips_inside(graph: &Graph, by: f32, x: Array<f32, 1>) -> Result<Array<f32, 1>> {
    careless::call(graph, 1.0, &skips_a_cell::call(graph, by, &x)?)
}

#[function]
#[shape(x = [n], result = [n / 2])]
fn too_short(by: f32, x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    result.fill(|i| x[i] / by);
    Ok(())
}

pub fn named(name: &'static CStr, function: abi::Function) -> abi::Function {
    abi::Function { name: name.as_ptr(), ..function }
}

const TEST: [abi::Function; 3] =
    [divide::FUNCTION, divide_inputs::FUNCTION, divide_judge::FUNCTION];

fn context(reference: &[abi::Function], version: abi::Function) -> thalweg::Result<Context> {
    let options = Options { cache: Cache::Off, measure: true, ..Options::default() };
    let mut context = Context::on(Arc::new(Cpu::new(2)), options);
    let functions = [named(c"divide", version), careless::FUNCTION, skips_a_cell::FUNCTION];
    context.add(Library::linked("version", &functions)?);
    context.add_references(Library::linked("reference", reference)?)?;
    Ok(context)
}

fn outcome(reference: &[abi::Function], version: abi::Function) -> String {
    match context(reference, version).and_then(|context| context.self_test("divide")) {
        Ok(candidates) => candidates[1].to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn other_rounding_passes_only_with_a_judge() {
    assert_says(&outcome(&TEST, by_reciprocal::FUNCTION), "passed its self-test");
    assert_says(&outcome(&TEST[..2], by_reciprocal::FUNCTION), "differs from the reference's");
}

#[test]
fn each_fault_is_named() {
    for (version, words) in [
        (skips_a_cell::FUNCTION, "(size 1), cell 0 of output 0 is left unwritten"),
        (skips_inside::FUNCTION, "(size 1), cell 0 of output 0 is left unwritten"),
        (careless::FUNCTION, "(size 2), it accepts what the reference refuses"),
        (too_short::FUNCTION, "it returns [f32[0]], and not [f32[1]]"),
        (divide_inputs::FUNCTION, "passed over: it is divide(size: u64)"),
    ] {
        assert_says(&outcome(&TEST, version), words);
    }
}

#[test]
fn a_faulty_self_test_is_an_error() {
    let ([divide, inputs, judge], version) = (TEST, by_reciprocal::FUNCTION);
    assert_says(&outcome(&[divide, judge], version), "it has no self-test");
    let misfit = |name| named(name, careless::FUNCTION);
    assert_says(&outcome(&[divide, misfit(c"divide_inputs")], version), "must take one `usize`");
    assert_says(&outcome(&[divide, inputs, misfit(c"divide_judge")], version), "outputs twice");
    let reference = [named(c"divide", skips_a_cell::FUNCTION), inputs];
    assert_says(&outcome(&reference, version), "the reference `divide` cannot be used");
}

#[test]
fn arguments_that_cannot_be_judged_convict_no_version() -> thalweg::Result<()> {
    let context = context(&TEST, by_reciprocal::FUNCTION)?;
    let (good, bad) = (context.load([2], &[3.0_f32, 6.0])?, context.load([2], &[f32::NAN; 2])?);
    assert_says(&context.explain("divide", (3.0_f32, &bad))?, "even its own answer fails");
    let [refused] = context.call("divide", (0.0_f32, &good))?;
    assert_says(&refused.wait().unwrap_err(), "it cannot divide by zero");

    let tiles = context.work().tiles;
    let choice = context.explain("divide", (3.0_f32, &good))?;
    assert_eq!(choice.basis, Basis::Timed);
    assert!(matches!(choice.candidates[1].verdict, Verdict::Timed(_)), "{choice}");
    assert_eq!(context.work().tiles, tiles, "a trial is no work of the caller's");
    Ok(())
}
