//! A context picks among versions of a function: `cargo run -p thalweg --example selection`.
//!
//! The function evaluates a polynomial at many points. Run the program twice: the second run
//! remembers the choice. It also tries each library in the folders of `THALWEG_PATH`.

use thalweg::select::search_path;
use thalweg::{Context, Library};

mod reference {
    use thalweg_function::prelude::*;

    // ANCHOR: reference
    /// c[0] + c[1] x + c[2] x² + ... at each x, just as it is written.
    #[function]
    #[shape(c = [terms], x = [n], y = [n])]
    pub fn polynomial(c: In<f64, 1>, x: In<f64, 1>, mut y: Out<f64, 1>) -> Status {
        y.fill(|i| (0..c.len()).map(|k| c[k] * x[i].powi(k as i32)).sum());
        Ok(())
    }
    // ANCHOR_END: reference

    // ANCHOR: inputs
    /// The inputs for the self-test: numbers of both signs, and a count of terms that varies too.
    #[function]
    #[shape(c = [size % 23 + 1], x = [size])]
    pub fn polynomial_inputs(size: usize, mut c: Out<f64, 1>, mut x: Out<f64, 1>) -> Status {
        c.fill(|k| (k as f64 + 1.0).sin());
        x.fill(|i| 2.0 * (i as f64).cos());
        Ok(())
    }
    // ANCHOR_END: inputs

    // ANCHOR: judge
    /// Either side may round each term twice for each power of x, by half of `EPSILON` each time.
    #[function]
    #[shape(c = [terms], x = [n], y = [n], expected = [n], right = [n])]
    pub fn polynomial_judge(
        c: In<f64, 1>,
        x: In<f64, 1>,
        y: In<f64, 1>,
        expected: In<f64, 1>,
        mut right: Out<u8, 1>,
    ) -> Status {
        right.fill(|i| {
            let scale: f64 = (0..c.len()).map(|k| (c[k] * x[i].powi(k as i32)).abs()).sum();
            let bound = 2.0 * c.len() as f64 * f64::EPSILON * scale;
            u8::from((y[i] - expected[i]).abs() <= bound)
        });
        Ok(())
    }
    // ANCHOR_END: judge
}

mod horner {
    use thalweg_function::prelude::*;

    // ANCHOR: fast
    /// Horner's rule, on a whole tile at a time, so that the inner loop becomes vector code.
    #[function]
    #[shape(c = [terms], x = [n], y = [n])]
    #[tile(y = [2048])]
    #[footprint(x = tile)]
    pub fn polynomial(c: In<f64, 1>, x: In<f64, 1>, mut y: Out<f64, 1>) -> Status {
        let tile = y.tile().range();
        let (xs, ys) = (x.slice(tile.clone()), y.slice_mut(tile));
        ys.fill(0.0);
        for &c in c.slice(0..c.len()).iter().rev() {
            ys.iter_mut().zip(xs).for_each(|(y, x)| *y = *y * x + c);
        }
        Ok(())
    }
    // ANCHOR_END: fast
}

mod hasty {
    use thalweg_function::prelude::*;

    /// It takes no more than four terms, which is quick and wrong.
    #[function]
    #[shape(c = [terms], x = [n], y = [n])]
    #[tile(y = [2048])]
    #[footprint(x = tile)]
    pub fn polynomial(c: In<f64, 1>, x: In<f64, 1>, mut y: Out<f64, 1>) -> Status {
        y.fill(|i| (0..c.len().min(4)).rev().fold(0.0, |sum, k| sum * x[i] + c[k]));
        Ok(())
    }
}

fn main() -> thalweg::Result<()> {
    // ANCHOR: context
    use reference::{polynomial, polynomial_inputs, polynomial_judge};
    let tested = [polynomial::FUNCTION, polynomial_inputs::FUNCTION, polynomial_judge::FUNCTION];

    let mut context = Context::new();
    context.add_references(Library::linked("reference", &tested)?)?;
    context.add(Library::linked("horner", &[horner::polynomial::FUNCTION])?);
    context.add(Library::linked("hasty", &[hasty::polynomial::FUNCTION])?);
    context.search(search_path());
    // ANCHOR_END: context

    // The first 20 terms of the series for e^x, from x = 0 to 1.
    let series = Vec::from_iter((0..20).map(|k| 1.0 / (1..=k).map(f64::from).product::<f64>()));
    let points = Vec::from_iter((0..=500_000).map(|i| f64::from(i) / 500_000.0));
    let (c, x) = (context.load([series.len()], &series)?, context.load([points.len()], &points)?);

    // ANCHOR: call
    let [y] = context.call("polynomial", (&c, &x))?;
    println!("{}", context.explain("polynomial", (&c, &x))?);
    // ANCHOR_END: call
    let (e, timings) = (y.to_vec::<f64>()?[500_000], context.timings());
    println!("e is about {e:.12}. This run timed {timings} versions.");
    Ok(())
}
