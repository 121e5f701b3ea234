//! Lab 05: products of a sparse matrix and a vector.

mod banded;
mod matrices;

use rayon::prelude::*;
use thalweg_function::prelude::*;

use crate::{Cost, Estimate, Inputs, Oracle, Problem};

const SPMV: Problem = Problem {
    reference: spmv::FUNCTION,
    data: matrices::KINDS,
    generate: matrices::generate,
    oracle: Some(|inputs| oracle(inputs, 1)),
    residual: None,
    callees: &[],
    cost: |inputs| cost(inputs, 1),
};

const ITERATE: Problem = Problem {
    reference: iterate::FUNCTION,
    oracle: Some(|inputs| oracle(inputs, inputs.scalar("steps"))),
    cost: |inputs| cost(inputs, inputs.scalar("steps")),
    ..SPMV
};

pub const PROBLEMS: &[Problem] =
    &[SPMV, ITERATE, Problem { reference: blocked::FUNCTION, ..ITERATE }, banded::POWERS];

#[function]
#[shape(a_starts = [a_height + 1], a_columns = [_], a_values = [_])]
#[shape(x = [a_width], result = [a_height])]
fn spmv(
    a_starts: In<usize, 1>,
    a_columns: In<u32, 1>,
    a_values: In<f64, 1>,
    x: In<f64, 1>,
    mut result: Out<f64, 1>,
) -> Status {
    let a = Matrix::checked(a_starts, a_columns, a_values, x.len())?;
    result.fill(|i| a.row(i).map(|(j, value)| value * x[j]).sum());
    Ok(())
}

#[function]
#[shape(a_starts = [a_width + 1], a_columns = [_], a_values = [_])]
#[shape(x = [a_width], result = [a_width])]
fn iterate(
    a_starts: In<usize, 1>,
    a_columns: In<u32, 1>,
    a_values: In<f64, 1>,
    x: In<f64, 1>,
    steps: usize,
    mut result: Out<f64, 1>,
) -> Status {
    let a = Matrix::checked(a_starts, a_columns, a_values, x.len())?;
    let mut now = whole(x).to_vec();
    for _ in 0..steps {
        now = (0..now.len()).map(|i| a.row(i).map(|(j, value)| value * now[j]).sum()).collect();
    }
    result.fill(|i| now[i]);
    Ok(())
}

/// The size of the blocks changes nothing but the rounding.
#[function]
#[shape(a_starts = [a_width + 1], a_columns = [_], a_values = [_])]
#[shape(x = [a_width], result = [a_width])]
fn blocked(
    a_starts: In<usize, 1>,
    a_columns: In<u32, 1>,
    a_values: In<f64, 1>,
    x: In<f64, 1>,
    steps: usize,
    block: usize,
    result: Out<f64, 1>,
) -> Status {
    ensure!((1..=4).contains(&block), "`block` is {block}, and not 1 to 4");
    iterate(a_starts, a_columns, a_values, x, steps, result)
}

struct Matrix<'a> {
    starts: &'a [usize],
    columns: &'a [u32],
    values: &'a [f64],
}

impl<'a> Matrix<'a> {
    fn checked(
        starts: In<'a, usize, 1>,
        columns: In<'a, u32, 1>,
        values: In<'a, f64, 1>,
        width: usize,
    ) -> Result<Self> {
        let (starts, columns, values) = (whole(starts), whole(columns), whole(values));
        ensure!(columns.len() == values.len(), "`a_columns` and `a_values` differ in length");
        let ends = [starts[0], starts[starts.len() - 1]];
        ensure!(
            ends == [0, values.len()] && starts.is_sorted(),
            "`a_starts` does not rise from 0 to the number of entries"
        );
        let is_inside = columns.iter().max().is_none_or(|&last| (last as usize) < width);
        ensure!(is_inside, "a column is past the end of `x`");
        Ok(Self { starts, columns, values })
    }

    /// The column and the value of each entry.
    fn row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.starts[i]..self.starts[i + 1];
        let (columns, values) = (&self.columns[entries.clone()], &self.values[entries]);
        columns.iter().zip(values).map(|(&j, &value)| (j as usize, value))
    }
}

fn whole<'a, T: thalweg::Element>(array: In<'a, T, 1>) -> &'a [T] {
    array.slice(0..array.len())
}

fn cost(inputs: &Inputs, steps: usize) -> Cost {
    Cost::Flops(steps.saturating_mul(2 * inputs.values::<f64>("a_values").len()))
}

/// A value of A^k x, and the same value of |A|^k |x|, which is the size of its terms.
type Term = (f64, f64);

fn first_terms(inputs: &Inputs) -> Vec<Term> {
    inputs.values::<f64>("x").iter().map(|&x| (x, x.abs())).collect()
}

fn next_term(row: impl Iterator<Item = (usize, f64)>, terms: &[Term]) -> Term {
    row.fold((0.0, 0.0), |(sum, scale), (j, a)| {
        (sum + a * terms[j].0, scale + a.abs() * terms[j].1)
    })
}

fn oracle(inputs: &Inputs, steps: usize) -> Oracle<'_> {
    let (starts, columns) = (inputs.values("a_starts"), inputs.values("a_columns"));
    let a = Matrix { starts, columns, values: inputs.values("a_values") };
    let (rows, mut terms) = (0..starts.len() - 1, first_terms(inputs));
    for _ in 0..steps {
        terms = rows.clone().into_par_iter().map(|i| next_term(a.row(i), &terms)).collect();
    }
    // In each step, a term is rounded once as a product and in fewer additions than its row is long.
    // Adding a zero of fill rounds nothing.
    let longest = rows.map(|i| starts[i + 1] - starts[i]).max().unwrap_or(0);
    Box::new(move |_, i| Estimate::rounded_f64(terms[i].0, terms[i].1, steps * longest))
}
