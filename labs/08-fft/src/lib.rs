//! Lab 08: the 3D Fourier transform. Read book/src/labs/08-fft.md, then run `cargo run -- test 08`.

use thalweg_function::prelude::*;

/// The real part, then the imaginary part.
type Complex = [f32; 2];

/// The forward, unscaled transform along all three axes. It may call any functions that you write.
#[graph]
#[shape(x = [n0, n1, n2], result = [n0, n1, n2])]
fn fft(graph: &Graph, x: Array<Complex, 3>) -> Result<Array<Complex, 3>> {
    todo!("call `pencils` for each axis")
}

/// The same transform for a cluster of `nodes`, on which each message costs as much time as
/// `overhead` more bytes would. It may call only `pencils`.
#[graph]
#[shape(x = [n0, n1, n2], result = [n0, n1, n2])]
fn fft_cluster(
    graph: &Graph,
    x: Array<Complex, 3>,
    nodes: u32,
    overhead: u32,
) -> Result<Array<Complex, 3>> {
    todo!("call `pencils` for each axis, with tiles that suit the network")
}

/// Transforms each pencil that runs along `axis`. Keep the names and types of these parameters.
///
/// `extents` is for your attributes, so that each call can have tiles of its own shape.
#[function]
#[shape(x = [n0, n1, n2], result = [n0, n1, n2])]
fn pencils(
    x: In<Complex, 3>,
    axis: usize,
    extents: &[usize],
    mut result: Out<Complex, 3>,
) -> Status {
    todo!("set each cell of the tile `result.tile()`")
}

// Run these with `cargo test` in this lab's folder, and add your own.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn the_pencil_of_the_chapter() {
        let x = Cells::new([1, 4, 1], [1.0, 2.0, 3.0, 5.0].map(|re| [re, 0.0]));
        let mut result = Cells::filled([1, 4, 1], [f32::NAN; 2]);
        pencils(x.input(), 1, &[1, 4, 1], result.tile([0..1, 0..4, 0..1])).unwrap();
        let expected = [11.0, 0.0, -2.0, 3.0, -3.0, 0.0, -2.0, -3.0];
        for (part, expected) in result.values().as_flattened().iter().zip(expected) {
            assert!((part - expected).abs() < 1e-5, "{:?}", result.values());
        }
    }
}

// The chapter's example of moving numbers between lanes. It is no part of the transform.
#[cfg(test)]
mod shuffles {
    use thalweg_function::prelude::fearless_simd::{Level, dispatch};
    use thalweg_function::prelude::*;

    // ANCHOR: shuffles
    /// Multiplies each cell by i. The cells must be a whole number of vectors.
    #[simd]
    fn quarter_turn<S: Simd>(simd: S, cells: &mut [[f32; 2]]) {
        for floats in cells.as_flattened_mut().chunks_exact_mut(2 * S::f32s::LEN) {
            let (low, high) = floats.split_at_mut(S::f32s::LEN);
            let (first, second) = (S::f32s::from_slice(simd, low), S::f32s::from_slice(simd, high));
            let (re, im) = first.deinterleave(second); // a b c d, e f g h -> a c e g, b d f h
            let (first, second) = (-im).interleave(re); // a b c d, e f g h -> a e b f, c g d h
            first.store_slice(low);
            second.store_slice(high);
        }
    }
    // ANCHOR_END: shuffles

    #[test]
    fn a_quarter_turn_on_this_cpu() {
        let mut cells = Vec::from_iter((0..16).map(|k| [k as f32, 1.0]));
        dispatch!(Level::new(), simd => quarter_turn(simd, &mut cells));
        assert_eq!(cells, Vec::from_iter((0..16).map(|k| [-1.0, k as f32])));
    }
}
