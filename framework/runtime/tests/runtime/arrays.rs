//! Loading, saving, slicing and joining.

use proptest::prelude::*;
use thalweg::{Array, Data, Element, Type};
use thalweg_function::prelude::{In, Out, Status, function};

use crate::setups::{assert_misuse, everywhere, seeded, serial};

#[test]
fn every_type_and_rank_is_saved_as_it_was_loaded() {
    let context = serial(&[]);
    let numbers = [u8::TYPE, u16::TYPE, u32::TYPE, u64::TYPE, f32::TYPE];
    let numbers = [numbers, [i8::TYPE, i16::TYPE, i32::TYPE, i64::TYPE, f64::TYPE]].concat();
    for element in numbers.into_iter().flat_map(|n| [1, 2, 4].map(|width| Type { width, ..n })) {
        for shape in [&[0][..], &[7], &[3, 5], &[3, 0, 2], &[2, 1, 3], &[2, 3, 4, 5]] {
            let make = || {
                let mut data = Data::zeros(element, shape).unwrap();
                (0..).zip(data.bytes_mut()).for_each(|(i, byte)| *byte = (i % 251) as u8);
                data
            };
            assert_eq!(context.share(make()).save().unwrap(), make());
        }
    }
}

#[test]
fn impossible_requests_are_refused() {
    let (context, other) = (serial(&[]), serial(&[]));
    let x = context.load([2, 2], &[0_u8; 4]).unwrap();
    let join = |axis, y: thalweg::Result<Array>| Array::concat(axis, &[x.clone(), y?]);
    assert_misuse(context.load([3], &[0_u8; 4]), "4 values do not fill [3]");
    assert_misuse(context.load([1; 5], &[0_u8]), "1 to 4 axes");
    assert_misuse(Data::zeros(u8::TYPE, [1 << 40, 1 << 40]), "more than 2^48 cells");
    assert_misuse(x.to_vec::<i8>(), "cannot be saved as i8");
    assert_misuse(x.clone().save_to_slice(&mut [0_u8; 3]), "cannot be saved to 3 values");
    assert_misuse(x.slice(&[0..2, 1..3]), "is not a box");
    assert_misuse(Array::concat(0, &[]), "no arrays");
    assert_misuse(join(2, Ok(x.clone())), "no axis 2");
    assert_misuse(join(0, context.load([1, 3], &[0_u8; 3])), "cannot be joined along axis 0");
    assert_misuse(join(0, context.load([1, 2], &[0_i8; 2])), "cannot be joined along axis 0");
    assert_misuse(join(0, other.load([1, 2], &[0_u8; 2])), "different contexts");
}

#[function]
#[tile(result = [2, 3])]
#[footprint(x = tile)]
fn increment(x: In<u32, 2>, mut result: Out<u32, 2>) -> Status {
    result.fill(|index| x[index] + 1);
    Ok(())
}

/// Turns the rows or the columns round by some places, or calls `increment` for the axis 2.
type Edit = (usize, usize);

fn edit_rows(rows: &mut [Vec<u32>], (axis, places): Edit) {
    match axis {
        0 => rows.rotate_left(places),
        1 => rows.iter_mut().for_each(|row| row.rotate_left(places)),
        _ => rows.iter_mut().flatten().for_each(|cell| *cell += 1),
    }
}

fn edit_array(
    context: &thalweg::Context,
    x: Array,
    (axis, places): Edit,
) -> thalweg::Result<Array> {
    if axis == 2 {
        return context.call("increment", &x).map(|[result]| result);
    }
    let [mut before, mut after] = [(); 2].map(|_| [0..x.shape()[0], 0..x.shape()[1]]);
    (before[axis].end, after[axis].start) = (places, places);
    Array::concat(axis, &[x.slice(&after)?, x.slice(&before)?])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, ..seeded() })]

    #[test]
    fn slices_and_joins_match_nested_vectors(
        edits in prop::collection::vec((0..3_usize, 0..=5_usize), 0..8),
        (top, left) in (0..=5_usize, 0..=7_usize),
    ) {
        let mut rows = Vec::from_iter((0..5).map(|i| Vec::from_iter(100 * i..100 * i + 7)));
        let start = rows.concat();
        edits.iter().for_each(|&edit| edit_rows(&mut rows, edit));
        let found = everywhere::<u32>(&[increment::FUNCTION], |context| {
            let x = context.load([5, 7], &start)?;
            let x = edits.iter().try_fold(x, |x, &edit| edit_array(context, x, edit))?;
            Ok([x.slice(&[top..5, left..7])?])
        });
        prop_assert!(found.iter().eq(rows[top..].iter().flat_map(|row| &row[left..])));
    }
}
