//! Each wrong signature gives one error, which says what to write instead.

use crate::{Generate, planned, tiled, try_expand};

#[track_caller]
fn assert_refused(generate: Generate, signature: &str, advice: &str) {
    let item = format!("{signature} {{}}").parse().unwrap();
    let errors =
        Vec::from_iter(try_expand(Default::default(), item, generate).expect_err(signature));
    assert!(matches!(&errors[..], [only] if only.to_string().contains(advice)), "{errors:?}");
}

#[test]
fn wrong_signatures_of_functions() {
    for (signature, advice) in [
        ("fn f(x: In<f32, 1>, y: Out<f32, 1>)", "write `-> Status`"),
        ("fn f(x: In<f32, 1>) -> Status", "needs an output"),
        ("fn f(y: Out<f32, 2>) -> Status", "as in `#[shape(y = [m, n])]`"),
        ("fn f<T>(y: Out<T, 1>) -> Status", "cannot be generic"),
        ("async fn f(y: Out<f32, 1>) -> Status", "cannot be `async`"),
    ] {
        assert_refused(tiled::expand, signature, advice);
    }
}

#[test]
fn wrong_parameters() {
    for (parameter, advice) in [
        ("x: &mut [f32]", "writes one as `Out<f32, 1>`"),
        ("x: Vec<f32>", "reads an array as `In<f32, 1>`"),
        ("x: bool", "`bool` cannot be passed"),
        ("x: In<bool, 1>", "`bool` cannot be passed"),
        ("x: &str", "`str` cannot be passed"),
        ("x: &In<f32, 1>", "without `&`"),
        ("x: In<f32, 5>", "a rank from 1 to 4"),
        ("x: In<f32>", "a rank from 1 to 4"),
        ("x: In<'static, f32, 1>", "remove `'static`"),
        ("(a, b): (f32, f32)", "a plain name"),
    ] {
        let signature = format!("fn f({parameter}, y: Out<f32, 1>) -> Status");
        assert_refused(tiled::expand, &signature, advice);
    }
}

#[test]
fn wrong_attributes() {
    for (attribute, advice) in [
        ("shape(z = [n])", "`z` is not an array"),
        ("shape(x = [m, n])", "`x` has rank 1"),
        ("shape(x = [n])", "the shape of `y` is unknown"),
        ("shape(y = [_])", "say how large this output is"),
        ("tile(x = [4])", "`x` is not an output"),
        ("tile(y = [4, 4])", "`y` has rank 1"),
        ("tile(y = 4)", "in brackets"),
        ("tile([4])", "name the array first"),
        ("grain(y = [4], y = [8])", "two entries"),
        ("footprint(y = tile)", "`y` is not an input"),
        ("footprint(x = [.., ..])", "`x` has rank 1"),
    ] {
        let signature = format!("#[{attribute}] fn f(x: In<f32, 1>, y: Out<f32, 1>) -> Status");
        assert_refused(tiled::expand, &signature, advice);
    }
}

#[test]
fn wrong_knobs() {
    for (choices, parameters, advice) in [
        ("[1, 2]", "x: In<f32, 1>", "`k` is not a scalar"),
        ("[1, 2]", "x: In<f32, 1>, k: f32", "`k: usize`"),
        ("[1, 2]", "k: usize, x: In<f32, 1>", "after `x`"),
        ("[]", "x: In<f32, 1>, k: usize", "1 to 16 different whole numbers"),
        ("[2, 2]", "x: In<f32, 1>, k: usize", "1 to 16 different whole numbers"),
        ("1..4", "x: In<f32, 1>, k: usize", "1 to 16 different whole numbers"),
    ] {
        let signature =
            format!("#[knob(k = {choices})] fn f({parameters}, y: Out<f32, 1>) -> Status");
        assert_refused(tiled::expand, &signature, advice);
    }
}

#[test]
fn wrong_signatures_of_graphs() {
    for (signature, advice) in [
        ("fn g(x: Array<u8, 1>) -> Result<Array<u8, 1>>", "first parameter is `graph: &Graph`"),
        ("fn g(g: &Graph, x: In<u8, 1>) -> Result<Array<u8, 1>>", "an array as `Array<f32, 1>`"),
        ("fn g(g: &Graph) -> Status", "returns its outputs"),
        ("fn g(g: &Graph) -> Result<(Array<u8, 1>, Array<u8, 1>)>", "must name each array"),
        ("#[tile(result = [4])] fn g(g: &Graph) -> Result<Array<u8, 1>>", "no tiles of its own"),
    ] {
        assert_refused(planned::expand, signature, advice);
    }
}

#[test]
fn wrong_declarations_of_kernels() {
    let signature = "fn f(x: In<f32, 1>, y: Out<f32, 1>)";
    for (attributes, end, advice) in [
        ("#[launch(items = [4], group = [4])]", "{}", "end this with `;`"),
        ("", ";", "say how it is launched"),
        ("#[launch(items = [4])]", ";", "say how it is launched"),
        ("#[launch(items = [4, 4], group = [4])]", ";", "equally many axes"),
        ("#[launch(items = [4], group = [4])] #[tile(y = [4])]", ";", "in one launch"),
    ] {
        let item = format!("{attributes} {signature} {end}").parse().unwrap();
        let error = crate::kernel::expand("KERNELS".parse().unwrap(), item).unwrap_err();
        assert!(error.to_string().contains(advice), "{error}");
    }
}
