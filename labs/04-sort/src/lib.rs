//! Lab 04: sorting. Read book/src/labs/04-sort.md, then run `cargo run -- test 04`.
//!
//! The graph starts as one call of a function that has one tile. Get that right first, and keep it
//! for small inputs. Then add functions of your own for large ones.

use thalweg_function::prelude::*;

// ANCHOR: sort
/// Returns the keys in rising order.
#[graph]
#[shape(keys = [n], result = [n])]
fn sort(graph: &Graph, keys: Array<u32, 1>) -> Result<Array<u32, 1>> {
    sort_alone::call(graph, &keys)
}

#[function]
#[shape(keys = [n], result = [n])]
fn sort_alone(keys: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
    todo!("set `result` to the keys, in order")
}
// ANCHOR_END: sort

// Run these with `cargo test` in this lab's folder, and add one for each function that you write.
#[cfg(test)]
mod tests {
    use thalweg_function::testing::Cells;

    use super::*;

    #[test]
    fn repeated_keys_are_all_kept() {
        let (keys, mut result) = (Cells::new([4], [7, u32::MAX, 0, 7]), Cells::filled([4], 1));
        sort_alone(keys.input(), result.tile(0..4)).unwrap();
        assert_eq!(result.values(), [0, 7, 7, u32::MAX]);
    }
}
