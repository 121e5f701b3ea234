//! From Fortran's order, where the first index varies fastest, to row-major order.
//!
//! For each choice of the middle indices, that is a transpose of the first and last axes. It goes
//! square by square, so that a cache line is used whole while it is in the cache.

/// The side of a square.
const SIDE: usize = 32;

/// Copies an array whose values take `size` bytes each.
pub fn reorder(from: &[u8], to: &mut [u8], shape: &[usize], size: usize) {
    // An axis of extent 1 changes no order, and would only make the squares thin.
    let shape = Vec::from_iter(shape.iter().copied().filter(|&extent| extent != 1));
    match size {
        1 => reorder_values::<1>(from, to, &shape),
        2 => reorder_values::<2>(from, to, &shape),
        4 => reorder_values::<4>(from, to, &shape),
        8 => reorder_values::<8>(from, to, &shape),
        _ => reorder_values::<16>(from, to, &shape),
    }
}

fn reorder_values<const SIZE: usize>(from: &[u8], to: &mut [u8], shape: &[usize]) {
    let (from, to) = (from.as_chunks::<SIZE>().0, to.as_chunks_mut::<SIZE>().0);
    let (&[rows, ref middle @ .., columns], false) = (shape, from.is_empty()) else {
        return to.copy_from_slice(from);
    };
    let planes: usize = middle.iter().product();
    for top in (0..rows).step_by(SIDE) {
        for plane in 0..planes {
            let from_plane = fortran_position(plane, middle);
            for left in (0..columns).step_by(SIDE) {
                for row in top..rows.min(top + SIDE) {
                    let to = &mut to[(row * planes + plane) * columns..][..columns];
                    for column in left..columns.min(left + SIDE) {
                        to[column] = from[(column * planes + from_plane) * rows + row];
                    }
                }
            }
        }
    }
}

/// Where Fortran keeps the cell that has this position in row-major order.
fn fortran_position(mut position: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |later, &extent| {
        let index = position % extent;
        position /= extent;
        later * extent + index
    })
}
