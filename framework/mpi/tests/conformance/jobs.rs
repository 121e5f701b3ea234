//! The jobs that try a cluster's bookkeeping: random programs, failures, and arrays that outlive a plan.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use thalweg_function::prelude::*;

use crate::functions::ALL;
use crate::programs::{Program, cells, programs};
use crate::setups::{alike, everywhere};

/// The same programs in every process.
pub fn some_programs(count: usize) -> Vec<Program> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| programs().new_tree(&mut runner).unwrap().current()).collect()
}

#[test]
pub fn random_programs() {
    for program in some_programs(25) {
        assert!(!everywhere::<u32>(ALL, |c| program.run(c)).is_empty());
    }
}

#[test]
pub fn arrays_that_are_read_and_then_used_again() {
    let [first, ..] = alike(ALL, |c| {
        let [x] = c.call("stir", (1_usize, 3_usize, 4_usize, cells(c, [11, 9]))).unwrap();
        let corner = x.slice(&[8..11, 2..9]).unwrap().save().unwrap();
        let [y] = c.call("flip", (2_usize, 5_usize, &x)).unwrap();
        let [z] = c.call("survey", (4_usize, 2_usize, &y)).unwrap();
        [corner, z.save().unwrap(), y.save().unwrap(), x.save().unwrap()]
    });
    assert_eq!(first.shape()[..], [3, 7]);
}

/// Ends the process if it reads a cell that `picky` has left unwritten.
#[function]
#[tile(result = [1, ..])]
fn wary(x: In<u32, 2>, original: In<u32, 2>, mut result: Out<u32, 2>) -> Status {
    let [m, _] = x.shape();
    result.fill(|[i, j]| match [m - 1 - i, j] {
        at if x[at] == original[at] => x[at],
        _ => std::process::abort(),
    });
    Ok(())
}

#[test]
pub fn a_failure_reaches_only_what_depends_on_it() {
    let functions = [ALL, &[wary::FUNCTION]].concat();
    let [failed, dependent, strayed, independent, later] = alike(&functions, |c| {
        let x = cells(c, [12, 5]);
        let [failed] = c.call("picky", &x).unwrap();
        let [dependent] = c.call("wary", (&failed, &x)).unwrap();
        let [strayed] = c.call("short_sighted", &x).unwrap();
        let [independent] = c.call("flip", (2_usize, 3_usize, &x)).unwrap();
        let outcome = |array: &thalweg::Array| array.to_vec::<u32>().map_err(|e| format!("{e:?}"));
        let outcomes = [&failed, &dependent, &strayed, &independent].map(outcome);
        let [later] = c.call("flip", (2_usize, 3_usize, &independent)).unwrap();
        let [a, b, c, d] = outcomes;
        [a, b, c, d, outcome(&later)]
    });
    assert!(failed.as_ref().is_err_and(|why| why.contains("result[3..4, 0..5]")), "{failed:?}");
    assert_eq!(dependent, failed);
    assert!(strayed.as_ref().is_err_and(|why| why.contains("result[0..2, 0..5]")), "{strayed:?}");
    assert!(independent.is_ok() && later.is_ok());
}
