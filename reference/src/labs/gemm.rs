//! Lab 03: the matrix product.

use thalweg_function::prelude::*;

use crate::{Cost, Estimate, Inputs, Oracle, Problem, Random};

pub const PROBLEMS: &[Problem] = &[Problem {
    reference: gemm::FUNCTION,
    data: &["digits", "uniform", "wide", "tiny", "cancelling"],
    generate,
    oracle: Some(oracle),
    residual: None,
    callees: &[],
    cost: |inputs| Cost::Flops(2 * inputs.values::<f32>("a").len() * inputs.shape::<2>("b")[1]),
}];

#[function]
#[shape(a = [m, k], b = [k, n], result = [m, n])]
fn gemm(a: In<f32, 2>, b: In<f32, 2>, mut result: Out<f32, 2>) -> Status {
    let ([m, k], [_, n]) = (a.shape(), b.shape());
    for i in 0..m {
        let sums = result.row_mut(i, 0..n);
        sums.fill(0.0);
        for (p, &factor) in a.row(i, 0..k).iter().enumerate() {
            for (sum, &value) in sums.iter_mut().zip(b.row(p, 0..n)) {
                *sum += factor * value;
            }
        }
    }
    Ok(())
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    let kind = if data == "cancelling" { "uniform" } else { data };
    let [a, b] = ["a", "b"].map(|name| random.fork(name).floats(kind));
    let [k, n] = inputs.shape("b");
    if data == "cancelling" {
        // Each term of a sum's second half all but undoes one of its first half.
        let half = k.div_ceil(2);
        let sign = |p| if p < half { 1.0 } else { -1.0001 };
        inputs.fill("a", |at| sign(at % k) * a(at / k * k + at % k % half));
        inputs.fill("b", |at| b(at % (half * n)));
    } else {
        inputs.fill("a", a);
        inputs.fill("b", b);
    }
}

fn oracle(inputs: &Inputs) -> Oracle<'_> {
    let (a, b) = (inputs.values::<f32>("a"), inputs.values::<f32>("b"));
    let [k, n] = inputs.shape("b");
    Box::new(move |_, at| {
        let (i, j) = (at / n, at % n);
        // In any order, a term is rounded once as a product and in at most k - 1 additions.
        Estimate::sum((0..k).map(|p| f64::from(a[i * k + p]) * f64::from(b[p * n + j])), k)
    })
}
