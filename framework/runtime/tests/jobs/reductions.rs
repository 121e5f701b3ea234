//! Jobs that first reduce each block of their input: a dot product, a scan and a histogram.

use std::ops::Range;

use thalweg_function::prelude::*;

use crate::inputs::{SIZES, floats, integers};
use crate::setups::everywhere;

const BLOCK: usize = 8;
const BINS: usize = 10;

/// The cells of some blocks of an array of `n` cells.
fn cells(blocks: Range<usize>, n: usize) -> Range<usize> {
    blocks.start * BLOCK..n.min(blocks.end * BLOCK)
}

#[function]
#[shape(x = [n], y = [n], dots = [n.div_ceil(BLOCK)])]
#[tile(dots = [3])]
#[footprint(x = cells(tile.range(), n), y = cells(tile.range(), n))]
fn block_dots(x: In<f32, 1>, y: In<f32, 1>, mut dots: Out<f32, 1>) -> Status {
    dots.fill(|block| cells(block..block + 1, x.len()).map(|i| x[i] * y[i]).sum());
    Ok(())
}

#[function]
#[shape(sum = [1])]
fn total(x: In<f32, 1>, mut sum: Out<f32, 1>) -> Status {
    sum[0] = x.slice(0..x.len()).iter().sum();
    Ok(())
}

#[graph]
#[shape(x = [n], y = [n], product = [1])]
fn dot(graph: &Graph, x: Array<f32, 1>, y: Array<f32, 1>) -> Result<Array<f32, 1>> {
    total::call(graph, &block_dots::call(graph, &x, &y)?)
}

#[test]
pub fn dot_product() {
    for n in SIZES {
        let (x, y) = (floats(n, 1), floats(n, 2));
        let products = Vec::from_iter(x.iter().zip(&y).map(|(x, y)| x * y));
        let expected: f32 = products.chunks(BLOCK).map(|block| block.iter().sum::<f32>()).sum();
        let found =
            everywhere::<f32>(&[dot::FUNCTION, block_dots::FUNCTION, total::FUNCTION], |c| {
                c.call("dot", (&c.load([n], &x)?, &c.load([n], &y)?))
            });
        assert_eq!(found, [expected]);
    }
}

#[function]
#[shape(x = [n], within = [n], sums = [n.div_ceil(BLOCK)])]
#[tile(within = [4 * BLOCK], sums = [4])]
#[grain(within = [BLOCK])]
#[footprint(x = tile)]
fn scan_blocks(x: In<u32, 1>, mut within: Out<u32, 1>, mut sums: Out<u32, 1>) -> Status {
    sums.fill(|block| {
        cells(block..block + 1, x.len()).fold(0, |before, i| {
            within[i] = before + x[i];
            within[i]
        })
    });
    Ok(())
}

#[function]
#[shape(within = [n], result = [n])]
#[tile(result = [13])]
#[footprint(within = tile, ends = [(tile.start[0] / BLOCK) as isize - 1..(tile.end[0] / BLOCK) as isize])]
fn add_offsets(within: In<u32, 1>, ends: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
    result.fill(|i| within[i] + if i < BLOCK { 0 } else { ends[i / BLOCK - 1] });
    Ok(())
}

#[graph]
fn scan(graph: &Graph, x: Array<u32, 1>) -> Result<Array<u32, 1>> {
    let (within, sums) = scan_blocks::call(graph, &x)?;
    if sums.len() <= 1 {
        return Ok(within);
    }
    add_offsets::call(graph, &within, &scan::call(graph, &sums)?)
}

#[test]
pub fn recursive_scan() {
    for n in SIZES {
        let x = integers(n, 3);
        let expected = Vec::from_iter((0..n).map(|i| x[..=i].iter().sum::<u32>()));
        let functions = [scan::FUNCTION, scan_blocks::FUNCTION, add_offsets::FUNCTION];
        assert_eq!(everywhere::<u32>(&functions, |c| c.call("scan", &c.load([n], &x)?)), expected);
    }
}

#[function]
#[shape(x = [n], counts = [n.div_ceil(BLOCK), BINS])]
#[tile(counts = [3, ..])]
#[grain(counts = [1, ..])]
#[footprint(x = cells(tile.rows(), n))]
fn count_blocks(x: In<u32, 1>, mut counts: Out<u64, 2>) -> Status {
    for ([block, _], row) in counts.rows_mut() {
        row.fill(0);
        cells(block..block + 1, x.len()).for_each(|i| row[x[i] as usize % BINS] += 1);
    }
    Ok(())
}

#[function]
#[shape(counts = [m, n], sums = [n])]
#[tile(sums = [4])]
#[footprint(counts = [.., tile.range()])]
fn add_rows(counts: In<u64, 2>, mut sums: Out<u64, 1>) -> Status {
    sums.fill(|j| (0..counts.shape()[0]).map(|i| counts[[i, j]]).sum());
    Ok(())
}

#[test]
pub fn histogram() {
    for n in SIZES {
        let (x, mut expected) = (integers(n, 4), [0; BINS]);
        x.iter().for_each(|&value| expected[value as usize % BINS] += 1);
        let found = everywhere::<u64>(&[count_blocks::FUNCTION, add_rows::FUNCTION], |c| {
            let [counts] = c.call("count_blocks", &c.load([n], &x)?)?;
            c.call("add_rows", &counts)
        });
        assert_eq!(found, expected);
    }
}
