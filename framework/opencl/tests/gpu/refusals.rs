//! What a device cannot do, and kernels that do not fit, are explained with the limit or the line.

use thalweg::abi;
use thalweg_function::prelude::*;
use thalweg_opencl::Facts;

use crate::{GROUP, KERNELS, context, scale};

/// It is saved with a byte-order mark and CRLF.
const BROKEN: Program = program!("broken.cl");

macro_rules! kernels {
    ($($name:ident in $program:ident: $element:ty;)+) => {$(
        #[kernel($program)]
        #[shape(x = [n], result = [n])]
        #[launch(items = [n], group = [GROUP])]
        fn $name(a: $element, x: In<f32, 1>, result: Out<f32, 1>);
    )+};
}

kernels! {
    broken in BROKEN: f32;
    absent in KERNELS: f32;
    unknown in KERNELS: f32;
    writable in KERNELS: f32;
    wrong_type in KERNELS: f32;
    narrow in KERNELS: f32;
    grouped in KERNELS: f32;
    wide in KERNELS: f64;
}

#[track_caller]
fn assert_refused(function: abi::Function, limit: impl FnOnce(&mut Facts), phrases: &[&str]) {
    // SAFETY: a descriptor's name is text.
    let name = unsafe { std::ffi::CStr::from_ptr(function.name) }.to_str().unwrap();
    let others = if name == "scale" { vec![] } else { vec![function] };
    let Some(context) = context(&others, limit) else { return };
    let a = if name == "wide" { 2.0_f64.into() } else { 2.0_f32.into() };
    let x = context.load([1000], &[1.0_f32; 1000]).unwrap();
    let outputs = context.call_dynamic(name, vec![a, x.into()]).unwrap();
    let error = outputs[0].wait().unwrap_err().to_string();
    assert!(phrases.iter().all(|phrase| error.contains(phrase)), "{error}");
}

#[test]
fn a_compiler_error_names_the_authors_line() {
    assert_refused(broken::FUNCTION, |_| {}, &["missing", "(broken.cl:2)"]);
}

#[test]
fn parameters_that_do_not_fit_are_named() {
    for (function, phrases) in [
        (absent::FUNCTION, &["has no `kernel void absent(...)`"][..]),
        (unknown::FUNCTION, &["`count` is no array, scalar or axis", "(kernels.cl:8)"]),
        (writable::FUNCTION, &["must be declared as `global const float *x`"]),
        (wrong_type::FUNCTION, &["must be declared as `global const float *x`"]),
        (narrow::FUNCTION, &["`n` is 1000, but `uchar` ends at 255"]),
    ] {
        assert_refused(function, |_| {}, phrases);
    }
}

#[test]
fn each_limit_is_given() {
    let scale = scale::FUNCTION;
    assert_refused(
        scale,
        |gpu| gpu.max_array = 3999,
        &["f32[1000] needs 4000 bytes", "at most 3999"],
    );
    assert_refused(scale, |gpu| gpu.memory = 6000, &["only 2000 of its 6000 left"]);
    assert_refused(
        scale,
        |gpu| gpu.max_group = 32,
        &["has 64 work-items", "allows this kernel 32"],
    );
    assert_refused(scale, |gpu| gpu.max_axes = vec![16; 3], &["allows [16, 16, 16]"]);
    assert_refused(grouped::FUNCTION, |gpu| gpu.max_local = 100, &["local memory", "has 100"]);
    assert_refused(
        wide::FUNCTION,
        |gpu| gpu.has_f64 = false,
        &["`a` of `wide` uses f64", "32 bits"],
    );
}
