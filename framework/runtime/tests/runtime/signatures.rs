//! Unusual signatures that the attributes must accept, without a warning.

use thalweg::Values;
use thalweg_function::prelude::*;

use crate::setups::everywhere;

/// Its name and its parameters' names are ones that the generated code uses too.
#[function]
#[shape(call = [k, l, m, n], made = [n, m, l, k])]
#[tile(made = [2, 1, .., 2])]
pub fn frame(
    graph: [i16; 2],
    r#type: &[i16],
    call: In<[i16; 2], 4>,
    mut made: Out<[i16; 2], 4>,
) -> Status {
    made.fill(|[n, m, l, k]| {
        [0, 1].map(|lane| call[[k, l, m, n]][lane] * graph[lane] + r#type[lane])
    });
    Ok(())
}

#[test]
fn vectors_four_axes_and_clashing_names() {
    let x = Vec::from_iter((0..36_i16).map(|i| [i, -i]));
    let found = everywhere::<[i16; 2]>(&[frame::FUNCTION], |c| {
        c.call("frame", ([2_i16, 3], Values::new(&[1_i16, 0]), c.load([3, 2, 2, 3], &x)?))
    });
    let source = |at: i16| at % 3 * 12 + at / 3 % 2 * 6 + at / 6 % 2 * 3 + at / 12;
    assert_eq!(found, Vec::from_iter((0..36).map(source).map(|i| [2 * i + 1, -3 * i])));
}
