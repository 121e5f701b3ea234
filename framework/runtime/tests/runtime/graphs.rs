//! Graphs that go wrong.

use thalweg::abi::{Code, Function};
use thalweg::{Cause, Options};
use thalweg_function::prelude::*;

use crate::setups::{assert_fails, serial_with};

#[function]
#[shape(x = [2], result = [2])]
fn swap(x: In<u8, 1>, mut result: Out<u8, 1>) -> Status {
    result.fill(|i| x[1 - i]);
    Ok(())
}

#[graph]
fn ping(graph: &Graph, x: Array<u8, 1>) -> Result<Array<u8, 1>> {
    pong::call(graph, &x)
}

#[graph]
fn pong(graph: &Graph, x: Array<u8, 1>) -> Result<Array<u8, 1>> {
    ping::call(graph, &x)
}

#[graph]
fn endless(graph: &Graph, mut x: Array<u8, 1>) -> Result<Array<u8, 1>> {
    loop {
        x = swap::call(graph, &x)?;
    }
}

const SLICE_LINE: u32 = line!() + 3;
#[graph]
fn head(graph: &Graph, x: Array<u8, 1>) -> Result<Array<u8, 1>> {
    graph.slice(&x, 0..3)
}

const SWAP_LINE: u32 = line!() + 3;
#[graph]
fn inner(graph: &Graph, x: Array<u8, 1>) -> Result<Array<u8, 1>> {
    swap::call(graph, &x)
}

#[graph]
fn outer(graph: &Graph, x: Array<u8, 1>) -> Result<Array<u8, 1>> {
    inner::call(graph, &x)
}

#[graph]
fn peek(graph: &Graph, x: Array<u8, 1>) -> Result<Array<u8, 1>> {
    graph.read(&x).map(|_| x)
}

/// Calls the first of the functions on `n` zeros.
fn call(functions: &[Function], n: usize) -> thalweg::Result<[thalweg::Array; 1]> {
    let context = serial_with(Options { max_calls: 2000, ..Options::default() }, functions);
    let library = thalweg::Library::linked("first", &functions[..1])?;
    context.call(library.functions()[0].name(), &context.load([n], &vec![0_u8; n])?)
}

#[test]
fn endless_recursion_is_named() {
    assert_fails(call(&[ping::FUNCTION, pong::FUNCTION], 2), Cause::Cycle, "ping -> pong -> ping");
}

#[test]
fn an_endless_loop_meets_the_limit_on_calls() {
    let result = call(&[endless::FUNCTION, swap::FUNCTION], 2);
    assert_fails(result, Cause::TooLarge, "`endless`: it makes more than 2000 calls");
}

#[test]
fn an_impossible_request_is_the_graphs_failure() {
    let failure = assert_fails(call(&[head::FUNCTION], 2), Cause::InvalidGraph, "is not a box");
    assert_eq!(failure.location.unwrap().line, SLICE_LINE);
    assert_fails(call(&[inner::FUNCTION], 2), Cause::InvalidGraph, "its library does not have");
    assert_fails(call(&[peek::FUNCTION], (1 << 20) + 1), Cause::InvalidGraph, "at most 1 MiB");
}

#[test]
fn an_output_of_another_shape_is_refused() {
    let wrong_shape = Cause::Returned(Code::WRONG_SHAPE);
    assert_fails(call(&[head::FUNCTION], 4), wrong_shape, "`result` has the shape [3]");
}

#[test]
fn a_refused_call_is_shown_at_the_line_that_made_it() {
    let result = call(&[outer::FUNCTION, inner::FUNCTION, swap::FUNCTION], 3);
    let failure = assert_fails(result, Cause::Returned(Code::REFUSED), "`swap`: `x` has the shape");
    assert_eq!(failure.location.unwrap().line, SWAP_LINE);
}
