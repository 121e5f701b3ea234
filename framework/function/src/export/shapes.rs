//! The checks behind `#[shape]`.

use crate::abi::Code;
use crate::{Error, Status};

/// An array's name, its shape, and one of its axes.
type Axis<'a> = (&'a str, &'a [usize], usize);

/// Checks that two axes with the same name have the same extent.
#[track_caller]
pub fn same_axis(name: &str, first: Axis, second: Axis) -> Status {
    let describe = |(array, shape, axis): Axis| {
        format!("`{array}` has the shape {shape:?}, so {name} = {}", shape[axis])
    };
    if first.1[first.2] != second.1[second.2] {
        return Err(Error::invalid(format!("{}, but {}", describe(first), describe(second))));
    }
    Ok(())
}

/// Checks an axis whose extent is given by an expression.
#[track_caller]
pub fn expect_axis((array, shape, axis): Axis, expected: usize) -> Status {
    if shape[axis] != expected {
        return Err(Error::invalid(format!(
            "`{array}` has the shape {shape:?}, but its axis {axis} must have the extent {expected}"
        )));
    }
    Ok(())
}

/// Checks an axis of an array that a graph returns.
#[track_caller]
pub fn check_output(axis: Axis, expected: usize) -> Status {
    expect_axis(axis, expected).map_err(|error| Error { code: Code::WRONG_SHAPE, ..error })
}
