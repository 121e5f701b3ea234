//! A matrix product that packs its columns into scratch space.

use thalweg_function::prelude::*;

use crate::inputs::floats;
use crate::setups::everywhere;

#[function]
#[shape(a = [m, k], b = [k, n], c = [m, n])]
#[tile(c = [5, 6])]
#[footprint(a = [tile.rows(), 0..k], b = [.., tile.columns()])]
fn product<S: Simd>(
    _simd: S,
    a: In<f32, 2>,
    b: In<f32, 2>,
    mut c: Out<f32, 2>,
    scratch: Scratch,
) -> Status {
    let (k, columns) = (a.shape()[1], c.tile().columns());
    let packed = scratch.take::<f32>(k * columns.len());
    for (at, cell) in packed.iter_mut().enumerate() {
        *cell = b[[at % k, columns.start + at / k]];
    }
    c.fill(|[i, j]| {
        let column = &packed[(j - columns.start) * k..][..k];
        a.row(i, 0..k).iter().zip(column).fold(0.0, |sum, (a, b)| sum + a * b)
    });
    Ok(())
}

#[test]
pub fn packed_product() {
    for [m, k, n] in [[0, 0, 0], [3, 0, 2], [0, 2, 3], [1, 1, 1], [10, 4, 12], [17, 23, 13]] {
        let (a, b) = (floats(m * k, 6), floats(k * n, 7));
        let mut expected = vec![0.0; m * n];
        for (at, sum) in expected.iter_mut().enumerate() {
            (0..k).for_each(|p| *sum += a[at / n * k + p] * b[p * n + at % n]);
        }
        let found = everywhere::<f32>(&[product::FUNCTION], |c| {
            c.call("product", (&c.load([m, k], &a)?, &c.load([k, n], &b)?))
        });
        assert_eq!(found, expected);
    }
}
