//! Lab 00: a x + y.

use thalweg_function::prelude::*;

use crate::{Cost, Estimate, Inputs, Oracle, Problem, Random};

pub const PROBLEMS: &[Problem] = &[Problem {
    reference: saxpy::FUNCTION,
    data: &["digits", "uniform", "wide", "tiny", "cancelling"],
    generate,
    oracle: Some(oracle),
    residual: None,
    callees: &[],
    cost: |inputs| Cost::Flops(2 * inputs.values::<f32>("x").len()),
}];

#[function]
#[shape(x = [n], y = [n], result = [n])]
fn saxpy(a: f32, x: In<f32, 1>, y: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    for i in 0..x.len() {
        result[i] = a * x[i] + y[i];
    }
    Ok(())
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    let kind = if data == "cancelling" { "uniform" } else { data };
    let [a, x, y] = ["a", "x", "y"].map(|name| random.fork(name).floats(kind));
    // With a = 1, a function that forgot to multiply would pass.
    let a = Some(a(0)).filter(|&a| a != 1.0).unwrap_or(2.0);
    inputs.fill("a", |_| a);
    inputs.fill("x", &x);
    match data {
        "cancelling" => inputs.fill("y", |i| -a * x(i) * (1.0 + 1e-5 * y(i))),
        _ => inputs.fill("y", y),
    }
}

fn oracle(inputs: &Inputs) -> Oracle<'_> {
    let a = f64::from(inputs.scalar::<f32>("a"));
    let (x, y) = (inputs.values::<f32>("x"), inputs.values::<f32>("y"));
    // The product is rounded once, and then the sum.
    Box::new(move |_, i| Estimate::sum([a * f64::from(x[i]), f64::from(y[i])], 2))
}
