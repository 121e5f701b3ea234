//! Lab $NUMBER. Read book/src/labs/$ID.md, then run `cargo run -- test $NUMBER`.

use thalweg_function::prelude::*;

/// Sets each `result[i]` to how far `x[i]` is from `y[i]`.
#[function]
#[shape(x = [n], y = [n], result = [n])]
fn distance(x: In<i32, 1>, y: In<i32, 1>, mut result: Out<u32, 1>) -> Status {
    todo!("set each cell of `result`")
}
