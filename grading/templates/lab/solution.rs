//! Lab $NUMBER, solved.

use thalweg_function::prelude::*;

#[function]
#[shape(x = [n], y = [n], result = [n])]
#[tile(result = [65_536])]
#[footprint(x = tile, y = tile)]
fn distance(x: In<i32, 1>, y: In<i32, 1>, mut result: Out<u32, 1>) -> Status {
    result.fill(|i| x[i].abs_diff(y[i]));
    Ok(())
}
