//! A merge sort: a graph that calls itself on halves, and a merge that is cut into tiles.

use thalweg_function::prelude::*;

use crate::inputs::{SIZES, integers};
use crate::setups::everywhere;

#[function]
fn sort_run(x: In<u32, 1>, mut sorted: Out<u32, 1>) -> Status {
    sorted.fill(|i| x[i]);
    sorted.slice_mut(0..x.len()).sort_unstable();
    Ok(())
}

#[function]
#[shape(a = [m], b = [n], merged = [m + n])]
#[tile(merged = [11])]
#[footprint(a = 0..tile.end[0], b = 0..tile.end[0])]
fn merge(a: In<u32, 1>, b: In<u32, 1>, mut merged: Out<u32, 1>) -> Status {
    let (mut i, mut j) = (0, 0);
    let mut next = || {
        let from_a = j == b.len() || (i < a.len() && a[i] <= b[j]);
        let (run, taken) = if from_a { (a, &mut i) } else { (b, &mut j) };
        *taken += 1;
        run[*taken - 1]
    };
    (0..merged.tile().start[0]).for_each(|_| _ = next());
    merged.fill(|_| next());
    Ok(())
}

#[graph]
fn sort(graph: &Graph, x: Array<u32, 1>) -> Result<Array<u32, 1>> {
    let n = x.len();
    if n <= 8 {
        return sort_run::call(graph, &x);
    }
    let low = sort::call(graph, &graph.slice(&x, 0..n / 2)?)?;
    let high = sort::call(graph, &graph.slice(&x, n / 2..n)?)?;
    merge::call(graph, &low, &high)
}

#[test]
pub fn merge_sort() {
    for n in SIZES {
        let x = integers(n, 12);
        let mut expected = x.clone();
        expected.sort_unstable();
        let functions = [sort::FUNCTION, sort_run::FUNCTION, merge::FUNCTION];
        assert_eq!(everywhere::<u32>(&functions, |c| c.call("sort", &c.load([n], &x)?)), expected);
    }
}
