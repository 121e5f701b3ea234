//! What a call does and costs: its arguments, its laziness, its memory, and its work and span.

use thalweg::{Array, Context, Data, Element, Options, Values, Work};
use thalweg_function::prelude::{In, Out, Status, function};

use crate::setups::{assert_fails, assert_misuse, contexts, serial, serial_with};

const TILE: usize = 256;

#[function]
#[tile(result = [TILE])]
#[footprint(x = tile)]
fn add(a: u32, x: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
    result.fill(|i| a + x[i]);
    Ok(())
}

#[function]
#[tile(low = [TILE])]
fn order(x: In<u32, 1>, y: In<u32, 1>, mut low: Out<u32, 1>, mut high: Out<u32, 1>) -> Status {
    low.fill(|i| x[i].min(y[i]));
    high.fill(|i| x[i].max(y[i]));
    Ok(())
}

const FUNCTIONS: [thalweg::abi::Function; 2] = [add::FUNCTION, order::FUNCTION];

fn zeros(context: &Context, n: usize) -> Array {
    context.share(Data::zeros(u32::TYPE, [n]).unwrap())
}

fn add_one(context: &Context, x: Array) -> Array {
    let [result] = context.call("add", (1_u32, x)).unwrap();
    result
}

#[test]
fn a_call_runs_only_when_it_is_waited_for() -> thalweg::Result<()> {
    let context = serial(&FUNCTIONS);
    let x = zeros(&context, 3);
    let y = add_one(&context, x.clone());
    let z = add_one(&context, y.clone());
    x.wait()?;
    assert_eq!([&x, &y, &z].map(Array::is_ready), [true, false, false]);
    assert_eq!((&z.shape()[..], context.peak_bytes()), (&[3][..], 0));
    z.wait()?;
    assert!(y.is_ready() && z.is_ready());
    assert_eq!([y.to_vec::<u32>()?, z.to_vec()?], [[1; 3], [2; 3]]);
    Ok(())
}

#[test]
fn a_call_may_have_several_outputs() -> thalweg::Result<()> {
    let (x, y) = (Vec::from_iter(0..600_u32), [300_u32; 600]);
    for context in contexts(&FUNCTIONS, Some(1)) {
        let [low, high] =
            context.call("order", (context.load([600], &x)?, context.load([600], &y)?))?;
        let high = add_one(&context, high);
        assert!(low.save()?.values::<u32>().iter().copied().eq((0..600).map(|i| i.min(300))));
        assert!(high.to_vec::<u32>()?.into_iter().eq((0..600).map(|i| i.max(300) + 1)));
    }
    Ok(())
}

#[test]
fn a_long_chain_keeps_few_arrays() {
    let n = 16 * TILE;
    for context in contexts(&FUNCTIONS, None) {
        let last = (0..3000).fold(zeros(&context, n), |x, _| add_one(&context, x));
        assert_eq!(last.to_vec::<u32>().unwrap(), vec![3000; n]);
        let arrays = context.peak_bytes() / (4 * n);
        assert!((2..=16).contains(&arrays), "{arrays} arrays were alive at once");
    }
}

#[test]
fn saving_the_only_handle_writes_in_place() -> thalweg::Result<()> {
    let (context, mut data) = (serial(&FUNCTIONS), Data::zeros(u32::TYPE, [1000])?);
    let halves = [0, 1].map(|_| add_one(&context, zeros(&context, 500)));
    let whole = Array::concat(0, &halves)?;
    drop(halves);
    whole.save_to(&mut data)?;
    assert_eq!((data.values::<u32>(), context.peak_bytes()), (&[1; 1000][..], 0));

    // Another handle must keep its values when `data` changes.
    let kept = add_one(&context, zeros(&context, 1000));
    kept.clone().save_to(&mut data)?;
    data.bytes_mut().fill(0);
    assert_eq!((kept.to_vec::<u32>()?, context.peak_bytes()), (vec![1; 1000], 4000));
    Ok(())
}

#[test]
fn work_and_span_are_counted() -> thalweg::Result<()> {
    // Two chains of two calls. Each call has a full tile, which costs 512, and one that costs 20.
    for (barrier, span) in [(false, 2 * 512), (true, 4 * 512)] {
        let context =
            serial_with(Options { barrier, measure: true, ..Options::default() }, &FUNCTIONS);
        let ends = [0, 1].map(|_| add_one(&context, add_one(&context, zeros(&context, TILE + 10))));
        ends[1].wait()?;
        assert_eq!(context.work(), Work { calls: 4, tiles: 8, work: 4 * 532, span });
    }
    Ok(())
}

#[test]
fn wrong_arguments_are_refused_at_the_call() -> thalweg::Result<()> {
    let (context, other) = (serial(&FUNCTIONS), serial(&FUNCTIONS));
    let x = zeros(&context, 2);
    let add = |a: thalweg::Argument, x: Array| context.call::<1>("add", (a, x));
    let one = || 1_u32.into();
    assert_misuse(add(1.0_f32.into(), x.clone()), "takes a: u32, but was given a scalar f32");
    assert_misuse(add(Values::new(&[1_u32, 2]).into(), x.clone()), "given a list of u32");
    assert_misuse(add(x.clone().into(), x.clone()), "given an array u32[2]");
    assert_misuse(
        add(one(), context.load([1], &[0_i32])?),
        "x: u32[n], but was given an array i32",
    );
    assert_misuse(add(one(), context.load([1, 1], &[0_u32])?), "an array u32[1, 1]");
    assert_misuse(add(one(), zeros(&other, 2)), "`x` belongs to another context");
    assert_misuse(context.call::<1>("add", &x), "takes 2 arguments, but was given 1");
    assert_misuse(context.call::<1>("order", (&x, &x)), "does not have 1 outputs");
    assert_misuse(context.call::<1>("sub", &x), r#"no function `sub`, only ["add", "order"]"#);
    let refused = thalweg::Cause::Returned(thalweg::abi::Code::REFUSED);
    let unequal = context.call::<2>("order", (&x, zeros(&context, 3)));
    assert_fails(unequal, refused, "`x` has the shape [2], so n = 2, but `y` has the shape [3]");
    Ok(())
}

#[test]
fn threads_may_share_a_context() {
    for context in &contexts(&FUNCTIONS, None) {
        let chain =
            || (0..50).fold(zeros(context, 600), |x, _| add_one(context, x)).save().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| assert_eq!(chain().values::<u32>(), [50; 600]));
            }
        });
    }
}
