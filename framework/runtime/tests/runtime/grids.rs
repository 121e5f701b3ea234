//! Valid grids cover each cell once, in whole grains. Invalid ones are refused at the call.

use proptest::prelude::*;
use thalweg::{Cause, Options, Values};
use thalweg_function::prelude::{Out, Status, function};

use crate::setups::{assert_fails, seeded, serial, serial_with};

#[function]
#[shape(result = [n])]
#[tile(result = [bounds])]
#[grain(result = [grain])]
fn uneven(n: usize, bounds: &[usize], grain: usize, mut result: Out<u8, 1>) -> Status {
    result.fill(|_| 1);
    Ok(())
}

/// Writes into each cell the bounds of the tile that computed it.
#[function]
#[shape(result = [m, n])]
#[tile(result = [rows, columns])]
#[grain(result = [grain, 1])]
fn even(
    m: usize,
    n: usize,
    rows: usize,
    columns: usize,
    grain: usize,
    mut result: Out<[usize; 4], 2>,
) -> Status {
    let tile = result.tile();
    result.fill(|_| [tile.start[0], tile.end[0], tile.start[1], tile.end[1]]);
    Ok(())
}

#[function]
#[shape(a = [8], b = [8])]
#[tile(a = [2], b = [4])]
fn unequal(mut a: Out<u8, 1>, mut b: Out<u8, 1>) -> Status {
    a.fill(|_| 1);
    b.fill(|_| 2);
    Ok(())
}

#[test]
fn invalid_bounds_are_refused() {
    let context = serial(&[uneven::FUNCTION]);
    let call = |bounds: &[usize], grain: usize| {
        context
            .call("uneven", (10_usize, Values::new(bounds), grain))
            .and_then(|[a]| a.to_vec::<u8>())
    };
    assert_eq!(call(&[0, 0, 4, 4, 10, 10], 2).unwrap(), [1; 10]);
    assert_fails(call(&[], 1), Cause::Gap, "leave out the cells 0..10");
    assert_fails(call(&[2, 10], 1), Cause::Gap, "leave out the cells 0..2");
    assert_fails(call(&[0, 4, 9], 1), Cause::Gap, "leave out the cells 9..10");
    assert_fails(call(&[0, 6, 4, 10], 1), Cause::Overlap, "go back from 6 to 4");
    assert_fails(call(&[0, 11], 1), Cause::InvalidGrid, "end at 11");
    assert_fails(call(&[0, 4, 7, 10], 2), Cause::InvalidGrid, "cut at 7, which is inside a grain");
    assert_fails(call(&[0, 10], 0), Cause::InvalidGrid, "the grains of `result` along axis 0");
}

#[test]
fn invalid_steps_are_refused() {
    let context = serial(&[even::FUNCTION, unequal::FUNCTION]);
    let call =
        |n: usize, step: usize, grain: usize| context.call::<1>("even", (n, n, step, step, grain));
    assert_fails(call(9, 0, 1), Cause::InvalidGrid, "have the length 0");
    assert_fails(call(9, 6, 4), Cause::InvalidGrid, "cut at 6, which is inside a grain");
    assert_fails(call(1 << 15, 1, 1), Cause::TooLarge, "[32768, 32768] tiles, past the limit");
    assert_fails(call(usize::MAX, 1, 1), Cause::TooLarge, "`result` is too large");
    assert_fails(
        context.call::<2>("unequal", ()),
        Cause::InvalidGrid,
        "`a` into [4] and `b` into [2]",
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_recut_grid_covers_each_cell_once(
        [m, n] in [0..20_usize, 0..20],
        [grains, columns, grain] in [1..5_usize, 1..9, 1..4],
        seed: u64,
    ) {
        let options = Options { recut: Some(seed), measure: true, ..Options::default() };
        let (context, rows) = (serial_with(options, &[even::FUNCTION]), grains * grain);
        let [result] = context.call("even", (m, n, rows, columns, grain))?;
        for (at, [top, bottom, left, right]) in result.to_vec::<[usize; 4]>()?.into_iter().enumerate() {
            prop_assert!((top..bottom).contains(&(at / n)) && (left..right).contains(&(at % n)));
            prop_assert!(top % grain == 0 && (bottom % grain == 0 || bottom == m));
            prop_assert!(top / rows == (bottom - 1) / rows && left / columns == (right - 1) / columns);
        }
        // Every cell was written, so none was written twice.
        prop_assert_eq!(context.work().work, (m * n) as u64);
    }
}

#[test]
fn recutting_adds_tiles() -> thalweg::Result<()> {
    let context = serial_with(Options { recut: Some(1), ..Options::default() }, &[even::FUNCTION]);
    let [result] = context.call("even", (9_usize, 9_usize, 9_usize, 9_usize, 1_usize))?;
    assert!(!result.to_vec::<[usize; 4]>()?.contains(&[0, 9, 0, 9]));
    Ok(())
}
