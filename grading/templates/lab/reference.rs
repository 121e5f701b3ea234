//! Lab $NUMBER: $NAME.

use thalweg_function::prelude::*;

use crate::{Cost, Inputs, Problem, Random};

pub const PROBLEMS: &[Problem] = &[Problem {
    reference: distance::FUNCTION,
    data: &["digits", "any"],
    generate,
    // Results must equal the reference's. Floats that round need an oracle, as in saxpy.rs.
    oracle: None,
    residual: None,
    callees: &[],
    cost: |inputs| Cost::Items(inputs.values::<i32>("x").len(), "cells"),
}];

#[function]
#[shape(x = [n], y = [n], result = [n])]
fn distance(x: In<i32, 1>, y: In<i32, 1>, mut result: Out<u32, 1>) -> Status {
    for i in 0..x.len() {
        result[i] = (i64::from(x[i]) - i64::from(y[i])).unsigned_abs() as u32;
    }
    Ok(())
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    for name in ["x", "y"] {
        let random = random.fork(name);
        match data {
            "digits" => inputs.fill(name, |i| random.digit(i) as i32),
            _ => inputs.fill(name, |i| random.bits(i) as i32),
        }
    }
}
