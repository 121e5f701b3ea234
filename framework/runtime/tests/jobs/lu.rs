//! A blocked LU without pivoting. The trailing array shrinks, and no finished panel is copied.

use thalweg_function::prelude::*;

use crate::inputs::floats;
use crate::setups::everywhere;

const WIDTH: usize = 4;

#[function]
fn factor_panel(a: In<f32, 2>, mut lu: Out<f32, 2>) -> Status {
    let [m, n] = a.shape();
    for (i, j) in (0..m).flat_map(|i| (0..n).map(move |j| (i, j))) {
        let rest = (0..i.min(j)).fold(a[[i, j]], |rest, p| rest - lu[[i, p]] * lu[[p, j]]);
        lu[[i, j]] = if i > j { rest / lu[[j, j]] } else { rest };
    }
    Ok(())
}

#[function]
#[shape(panel = [_, k], a = [k, n], u = [k, n])]
#[tile(u = [.., 5])]
#[grain(u = [.., 1])]
#[footprint(panel = [0..k, 0..k], a = tile)]
fn solve_rows(panel: In<f32, 2>, a: In<f32, 2>, mut u: Out<f32, 2>) -> Status {
    let tile = u.tile();
    for (i, j) in tile.rows().flat_map(|i| tile.columns().map(move |j| (i, j))) {
        u[[i, j]] = (0..i).fold(a[[i, j]], |rest, p| rest - panel[[i, p]] * u[[p, j]]);
    }
    Ok(())
}

#[function]
#[shape(l = [m, k], u = [k, n], a = [m, n], rest = [m, n])]
#[tile(rest = [6, 5])]
#[footprint(l = [tile.rows(), ..], u = [.., tile.columns()], a = tile)]
fn update(l: In<f32, 2>, u: In<f32, 2>, a: In<f32, 2>, mut rest: Out<f32, 2>) -> Status {
    let k = l.shape()[1];
    rest.fill(|[i, j]| (0..k).fold(a[[i, j]], |rest, p| rest - l[[i, p]] * u[[p, j]]));
    Ok(())
}

#[graph]
#[shape(a = [n, n], lu = [n, n])]
fn factor(graph: &Graph, mut a: Array<f32, 2>) -> Result<Array<f32, 2>> {
    let mut finished = Vec::new();
    while !a.is_empty() {
        let (n, k) = (a.shape()[0], a.shape()[0].min(WIDTH));
        let panel = factor_panel::call(graph, &graph.slice(&a, [0..n, 0..k])?)?;
        let u = solve_rows::call(graph, &panel, &graph.slice(&a, [0..k, k..n])?)?;
        let l = graph.slice(&panel, [k..n, 0..k])?;
        a = update::call(graph, &l, &u, &graph.slice(&a, [k..n, k..n])?)?;
        finished.push((panel, u));
    }
    for (panel, u) in finished.into_iter().rev() {
        a = graph.concat(1, &[panel, graph.concat(0, &[u, a])?])?;
    }
    Ok(a)
}

#[test]
pub fn blocked_lu() {
    for n in [0, 1, 4, 5, 23] {
        let mut a = floats(n * n, 13);
        (0..n).for_each(|i| a[i * n + i] += n as f32 + 1.0);
        let mut expected = a.clone();
        for (p, i) in (0..n).flat_map(|p| (p + 1..n).map(move |i| (p, i))) {
            let ratio = expected[i * n + p] / expected[p * n + p];
            expected[i * n + p] = ratio;
            (p + 1..n).for_each(|j| expected[i * n + j] -= ratio * expected[p * n + j]);
        }
        let functions =
            [factor::FUNCTION, factor_panel::FUNCTION, solve_rows::FUNCTION, update::FUNCTION];
        let found = everywhere::<f32>(&functions, |c| c.call("factor", &c.load([n, n], &a)?));
        assert_eq!(found, expected);
    }
}
