//! Lab 06: the forces between all pairs of bodies.
//!
//! Most of a pair's time goes on its root and its division, and both bodies need the same ones. So
//! each pair is visited once, and gives a pull to each. That would be a scatter, so it takes two
//! stages. The bodies are cut into *blocks*. One call for each pair of blocks gives each of the two a
//! *share* of its accelerations, and one call for each block then adds up its shares.

mod motion;

use thalweg_function::prelude::*;

/// A position and a mass, or else a velocity or an acceleration and then 0.
type Vector = [f32; 4];

/// The shares take this many times the memory of the bodies. 16 blocks make 136 calls.
const MOST_BLOCKS: usize = 16;

/// A block of fewer bodies would spend much of its time outside the loop over pairs.
const SMALLEST_BLOCK: usize = 256;

/// The bodies that meet each pack while it is in registers.
const STRIP: usize = 2;

/// The acceleration of each body, by the pull of all the others.
#[graph]
#[shape(bodies = [n], result = [n])]
fn forces(graph: &Graph, bodies: Array<Vector, 1>, eps2: f32) -> Result<Array<Vector, 1>> {
    check(eps2)?;
    let n = bodies.len();
    let count = (n / SMALLEST_BLOCK).clamp(1, MOST_BLOCKS);
    let block = |i| graph.slice(&bodies, i * n / count..(i + 1) * n / count);
    let blocks = (0..count).map(block).collect::<Result<Vec<_>>>()?;

    let mut shares = vec![Vec::new(); count];
    for i in 0..count {
        shares[i].push(within::call(graph, &blocks[i], eps2)?);
        for j in 0..i {
            let (on_i, on_j) = between::call(graph, &blocks[i], &blocks[j], eps2)?;
            shares[i].push(on_i);
            shares[j].push(on_j);
        }
    }
    let sum = |shares: &Vec<_>| total::call(graph, &graph.concat(0, shares)?, count);
    graph.concat(0, &shares.iter().map(sum).collect::<Result<Vec<_>>>()?)
}

/// With no softening, a body's pull on itself would be 0 / 0.
fn check(eps2: f32) -> Status {
    ensure!(eps2 > 0.0, "eps2 is {eps2}, but must be more than 0");
    Ok(())
}

/// One body in each lane, with the sum of the pulls on it so far, negated.
struct Pack<S: Simd> {
    position: [S::f32s; 3],
    mass: S::f32s,
    sum: [S::f32s; 3],
}

impl<S: Simd> Pack<S> {
    /// Lanes that are left over get no mass, so they pull on nothing.
    #[inline(always)]
    fn new(simd: S, bodies: &[Vector]) -> Self {
        let mut columns = [S::f32s::splat(simd, 0.0); 4];
        for (lane, body) in bodies.iter().enumerate() {
            for (column, &value) in columns.iter_mut().zip(body) {
                column[lane] = value;
            }
        }
        let [x, y, z, mass] = columns;
        Self { position: [x, y, z], mass, sum: [S::f32s::splat(simd, 0.0); 3] }
    }
}

/// The accelerations that two blocks give each other. With no `#[tile]`, a call is one tile.
#[function]
#[shape(a = [m], b = [n], on_a = [m], on_b = [n])]
fn between<S: Simd>(
    simd: S,
    a: In<Vector, 1>,
    b: In<Vector, 1>,
    eps2: f32,
    mut on_a: Out<Vector, 1>,
    mut on_b: Out<Vector, 1>,
) -> Status {
    let mut packs = Vec::new();
    for bodies in b.slice(0..b.len()).chunks(S::f32s::LEN) {
        packs.push(Pack::new(simd, bodies));
    }
    meet(simd, a.slice(0..a.len()), &mut packs, eps2, on_a.slice_mut(0..a.len()));
    on_b.fill(|_| [0.0; 4]);
    unpack(&packs, on_b.slice_mut(0..b.len()));
    Ok(())
}

/// The accelerations that a block gives itself. Each pack's bodies meet the packs up to their own.
#[function]
#[shape(block = [n], result = [n])]
fn within<S: Simd>(simd: S, block: In<Vector, 1>, eps2: f32, mut result: Out<Vector, 1>) -> Status {
    let (lanes, mut packs) = (S::f32s::LEN, Vec::new());
    let cells = result.slice_mut(0..block.len());
    for (bodies, cells) in block.slice(0..block.len()).chunks(lanes).zip(cells.chunks_mut(lanes)) {
        packs.push(Pack::new(simd, bodies));
        meet(simd, bodies, &mut packs, eps2, cells);
        // The pairs inside this pack were met from both sides, so `cells` has all of their pulls.
        let own = packs.len() - 1;
        packs[own].sum = [S::f32s::splat(simd, 0.0); 3];
    }
    unpack(&packs, cells);
    Ok(())
}

/// Sets `cells` to the pulls of the packs on the bodies, and adds the same offsets, weighted by the
/// other mass, to the packs' sums. Nearly all of the time is spent here.
#[inline(always)]
fn meet<S: Simd>(
    simd: S,
    bodies: &[Vector],
    packs: &mut [Pack<S>],
    eps2: f32,
    cells: &mut [Vector],
) {
    for (bodies, cells) in bodies.chunks(STRIP).zip(cells.chunks_mut(STRIP)) {
        let mut strip = [[0.0; 4]; STRIP];
        strip[..bodies.len()].copy_from_slice(bodies);
        let mut sums = [[S::f32s::splat(simd, 0.0); 3]; STRIP];
        for pack in &mut *packs {
            let [x, y, z] = pack.position;
            for (body, sum) in strip.iter().zip(&mut sums) {
                let d = [x - body[0], y - body[1], z - body[2]];
                let squared = d[0].mul_add(d[0], d[1].mul_add(d[1], d[2].mul_add(d[2], eps2)));
                let inverse_cube = (squared * squared.sqrt()).recip();
                let (on_body, on_pack) = (inverse_cube * pack.mass, inverse_cube * body[3]);
                for axis in 0..3 {
                    sum[axis] = d[axis].mul_add(on_body, sum[axis]);
                    pack.sum[axis] = d[axis].mul_add(on_pack, pack.sum[axis]);
                }
            }
        }
        for (cell, [x, y, z]) in cells.iter_mut().zip(sums) {
            *cell = [x.reduce_sum(), y.reduce_sum(), z.reduce_sum(), 0.0];
        }
    }
}

/// Gives each body of the packs its pulls. They point against the offsets, hence the minus.
#[inline(always)]
fn unpack<S: Simd>(packs: &[Pack<S>], cells: &mut [Vector]) {
    for (pack, cells) in packs.iter().zip(cells.chunks_mut(S::f32s::LEN)) {
        for (axis, sums) in pack.sum.iter().enumerate() {
            cells.iter_mut().zip(sums.as_slice()).for_each(|(cell, sum)| cell[axis] -= sum);
        }
    }
}

/// Adds up a block's shares, which lie one after another.
#[function]
#[shape(shares = [all], result = [all / count])]
fn total(shares: In<Vector, 1>, count: usize, mut result: Out<Vector, 1>) -> Status {
    let n = result.shape()[0];
    let sums = result.slice_mut(0..n);
    sums.fill([0.0; 4]);
    for share in 0..count {
        let terms = shares.slice(share * n..(share + 1) * n).as_flattened();
        sums.as_flattened_mut().iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }
    Ok(())
}

/// The work-items of a work-group, and the bodies whose sums each of them keeps in registers.
const GROUP: usize = 128;
const EACH: usize = 2;
const KERNELS: Program = program!("kernels.cl", GROUP, EACH);

/// The same on a GPU. There a reciprocal root is cheap, so each pair is visited from both sides.
#[kernel(KERNELS)]
#[shape(bodies = [n], result = [n])]
#[launch(items = [n.div_ceil(EACH)], group = [GROUP])]
fn forces_gpu(bodies: In<Vector, 1>, eps2: f32, result: Out<Vector, 1>);
