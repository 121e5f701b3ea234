//! A tile that fails: what its error says, and which other calls it takes with it.

use thalweg::Cause;
use thalweg::abi::Code;
use thalweg_function::prelude::*;

use crate::setups::{assert_fails, contexts, serial};

#[function]
#[tile(result = [4])]
#[footprint(x = tile)]
fn halve(x: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
    for i in result.tile().range() {
        ensure!(x[i].is_multiple_of(2), "x[{i}] is odd");
        result[i] = x[i] / 2;
    }
    Ok(())
}

#[test]
fn the_lowest_failed_tile_fails_only_its_dependants() -> thalweg::Result<()> {
    // The second halving fails in many tiles. A third would fail in a lower one.
    let values = Vec::from_iter((0..400).map(|i| if i > 20 && i % 7 == 0 { 2_u32 } else { 4 }));
    for context in contexts(&[halve::FUNCTION], None) {
        let halve = |x: &thalweg::Array| context.call("halve", x).map(|[half]| half);
        let first = halve(&context.load([400], &values)?)?;
        let second = halve(&first)?;
        let third = halve(&second)?;
        let sibling = halve(&first.slice(std::slice::from_ref(&(0..20)))?)?;
        for result in [third.wait(), second.wait(), halve(&second).map(drop)] {
            let words = "`halve`, computing result[20..24]: x[21] is odd";
            assert_fails(result, Cause::Returned(Code::REFUSED), words);
        }
        assert_eq!((first.to_vec::<u32>()?[21], sibling.to_vec::<u32>()?), (1, vec![1; 20]));
    }
    Ok(())
}

const FIRST_FAULT_LINE: u32 = line!() + 6;
#[function]
#[tile(result = [4])]
#[footprint(x = tile)]
fn faulty(fault: u32, x: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
    result[0] = match fault {
        0 => x[4],
        1 => x.slice(2..5)[0],
        2 => x[8],
        3 => x.at([-1]),
        4 => result[4],
        5 => result.slice_mut(3..5)[0],
        6 => todo!(),
        _ => panic!("on purpose"),
    };
    Ok(())
}

#[test]
fn each_fault_has_its_code_message_and_line() -> thalweg::Result<()> {
    let expected = [
        (Code::READ_OUTSIDE_FOOTPRINT, "reads x[4], but its footprint is x[0..4]"),
        (Code::READ_OUTSIDE_FOOTPRINT, "reads x[2..5], but its footprint is x[0..4]"),
        (Code::READ_OUTSIDE_ARRAY, "reads x[8], but `x` has the shape [8]"),
        (Code::READ_OUTSIDE_ARRAY, "reads x[-1]"),
        (Code::READ_OUTSIDE_TILE, "reads result[4], but its tile is result[0..4]"),
        (Code::WRITE_OUTSIDE_TILE, "writes result[3..5], but its tile is result[0..4]"),
        (Code::NOT_WRITTEN, "not yet implemented"),
        (Code::PANICKED, "on purpose"),
    ];
    for context in contexts(&[faulty::FUNCTION], None) {
        for (fault, (code, words)) in (0_u32..).zip(expected) {
            let [result] = context.call("faulty", (fault, context.load([8], &[0_u32; 8])?))?;
            let at = assert_fails(result.wait(), Cause::Returned(code), words).location.unwrap();
            assert_eq!((&at.file[..], at.line), (file!(), FIRST_FAULT_LINE + fault));
        }
    }
    Ok(())
}

#[function]
#[footprint(x = Footprint::from_iter((0..boxes).map(|i| i..i + 1)))]
fn scattered(boxes: usize, x: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
    result.fill(|i| x[i]);
    Ok(())
}

#[test]
fn a_footprint_of_too_many_boxes_is_refused() -> thalweg::Result<()> {
    let context = serial(&[scattered::FUNCTION]);
    let [result] = context.call("scattered", (5000_usize, context.load([1], &[0_u32])?))?;
    assert_fails(result.wait(), Cause::InvalidFootprint, "5000 boxes in `x`");
    Ok(())
}
