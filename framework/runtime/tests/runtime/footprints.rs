//! The boxes that a boundary rule fetches must hold just the cells that it then reads.

use std::collections::BTreeSet;

use proptest::prelude::*;
use thalweg::abi::{self, Reach};
use thalweg_function::Boundary;

use crate::setups::seeded;

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn resolve_agrees_with_apply(
        boundary in prop::sample::select(&[Boundary::Stop, Boundary::Wrap, Boundary::Clamp][..]),
        [m, n] in [0..7_usize, 0..7],
        [top, left] in [-15..15_isize, -15..15],
        [height, width] in [-1..9_isize, -1..9],
    ) {
        let (bottom, right) = (top + height, left + width);
        let rows = (top..bottom).filter_map(|i| boundary.apply(i, m));
        let columns = (left..right).filter_map(|j| boundary.apply(j, n));
        let read = BTreeSet::from_iter(rows.flat_map(|i| columns.clone().map(move |j| [i, j, 0, 0])));

        let reach = Reach { start: abi::pad(&[top, left], 0), end: abi::pad(&[bottom, right], 1) };
        let mut fetched = Vec::new();
        boundary.resolve(&reach, [m, n, 1, 1], |block| fetched.extend(block.cells()));
        fetched.sort_unstable();
        prop_assert_eq!(fetched, Vec::from_iter(read));
    }
}
