//! Runs the code of book/src/functions.md, on a grid that is cut finer than it asks for.

#[path = "../../framework/function/examples/tour.rs"]
mod tour;

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use thalweg::device::Serial;
use thalweg::{Arguments, Context, Element, Library, Options, Result, abi};

fn context(functions: &[abi::Function]) -> Result<Context> {
    let options = Options { recut: Some(1), ..Options::default() };
    let mut context = Context::on(Arc::new(Serial::default()), options);
    context.add(Library::linked("tour", functions)?);
    Ok(context)
}

fn values<T: Element>(context: &Context, name: &str, arguments: impl Arguments) -> Result<Vec<T>> {
    let [result] = context.call(name, arguments)?;
    result.to_vec()
}

#[test]
fn the_unit_test_passes() {
    tour::main();
}

#[test]
fn outer_multiplies_all_pairs() -> Result<()> {
    let context = context(&[tour::outer::FUNCTION])?;
    let (x, y) = (context.load([2], &[1_f32, 2.0])?, context.load([3], &[3_f32, 4.0, 5.0])?);
    assert_eq!(values::<f32>(&context, "outer", (x, y))?, [3.0, 4.0, 5.0, 6.0, 8.0, 10.0]);
    Ok(())
}

#[test]
fn symmetric_reads_two_boxes() -> Result<()> {
    let context = context(&[tour::symmetric::FUNCTION])?;
    let a = context.load([2, 2], &[1, 2, 3, 4])?;
    assert_eq!(values::<i32>(&context, "symmetric", &a)?, [2, 5, 5, 8]);
    Ok(())
}

#[test]
fn centre_gets_whole_rows() -> Result<()> {
    let context = context(&[tour::centre::FUNCTION])?;
    let a = context.load([2, 3], &[9, 1, 2, 5, 7, 4])?;
    assert_eq!(values::<i32>(&context, "centre", &a)?, [7, -1, 0, 0, 2, -1]);
    Ok(())
}

#[test]
fn polar_has_two_outputs() -> Result<()> {
    let context = context(&[tour::polar::FUNCTION])?;
    let points = context.load([2], &[[2_f32, 0.0], [0.0, 3.0]])?;
    let [length, angle] = context.call("polar", &points)?;
    assert_eq!(length.to_vec::<f32>()?, [2.0, 3.0]);
    assert_eq!(angle.to_vec::<f32>()?, [0.0, FRAC_PI_2]);
    Ok(())
}

#[test]
fn square_covers_the_cells_left_over() -> Result<()> {
    let context = context(&[tour::square::FUNCTION])?;
    let x = Vec::from_iter((0..101_u8).map(f32::from));
    let squares = Vec::from_iter(x.iter().map(|x| x * x));
    assert_eq!(values::<f32>(&context, "square", &context.load([101], &x)?)?, squares);
    Ok(())
}

#[test]
fn look_up_refuses_a_place_past_the_end() -> Result<()> {
    let context = context(&[tour::look_up::FUNCTION])?;
    let table = context.load([2], &[5_f32, 7.0])?;
    let look_up = |places: [usize; 3]| {
        values::<f32>(&context, "look_up", (&table, context.load([3], &places)?))
    };
    assert_eq!(look_up([1, 0, 1])?, [7.0, 5.0, 7.0]);
    assert!(look_up([1, 0, 2]).is_err_and(|error| error.to_string().contains("places[2] is 2")));
    Ok(())
}

#[test]
fn smooth_blurs_again_and_again() -> Result<()> {
    let context = context(&[tour::smooth::FUNCTION, tour::blur::FUNCTION])?;
    let x = context.load([4], &[9_f32, 0.0, 0.0, 0.0])?;
    assert_eq!(values::<f32>(&context, "smooth", (2_u32, x))?, [5.0, 3.0, 1.0, 0.0]);
    Ok(())
}

#[test]
fn halves_are_swapped() -> Result<()> {
    let context = context(&[tour::swap_halves::FUNCTION])?;
    let x = context.load([3], &[1_f32, 2.0, 3.0])?;
    assert_eq!(values::<f32>(&context, "swap_halves", &x)?, [2.0, 3.0, 1.0]);
    Ok(())
}

#[test]
fn decode_takes_its_grid_from_the_data() -> Result<()> {
    let context = context(&[tour::decode::FUNCTION, tour::runs::FUNCTION])?;
    let (ends, letters) = (context.load([3], &[2_usize, 2, 5])?, context.load([3], b"abc")?);
    assert_eq!(values::<u8>(&context, "decode", (ends, letters))?, b"aaccc");
    Ok(())
}
