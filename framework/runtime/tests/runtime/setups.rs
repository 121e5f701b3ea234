//! The contexts, inputs and assertions that the tests share.

use std::fmt::Debug;
use std::sync::{Arc, LazyLock};

use proptest::test_runner::{Config, RngSeed};
use thalweg::device::{Cpu, Serial};
use thalweg::{
    Array, Cause, Context, Data, Device, Element, Error, Failure, Library, Options, abi,
};

pub static DEVICES: LazyLock<[Arc<dyn Device>; 4]> = LazyLock::new(|| {
    let cpu = |workers| Arc::new(Cpu::new(workers));
    [Arc::new(Serial::default()), cpu(1), cpu(2), cpu(7)]
});

pub fn on(device: &Arc<dyn Device>, options: Options, functions: &[abi::Function]) -> Context {
    let mut context = Context::on(device.clone(), options);
    context.add(Library::linked("tests", functions).unwrap());
    context
}

pub fn serial_with(options: Options, functions: &[abi::Function]) -> Context {
    on(&DEVICES[0], options, functions)
}

pub fn serial(functions: &[abi::Function]) -> Context {
    serial_with(Options::default(), functions)
}

/// A context for each device, with and without barriers.
pub fn contexts(functions: &[abi::Function], recut: Option<u64>) -> Vec<Context> {
    let both = |device| {
        [false, true]
            .map(|barrier| on(device, Options { barrier, recut, ..Options::default() }, functions))
    };
    DEVICES.iter().flat_map(both).collect()
}

/// Runs a job in every context and on several grids. All must give the same bits.
#[track_caller]
pub fn everywhere<T: Element>(
    functions: &[abi::Function],
    job: impl Fn(&Context) -> thalweg::Result<[Array; 1]>,
) -> Vec<T> {
    let mut first: Option<Data> = None;
    for recut in [None, Some(1), Some(2), Some(3)] {
        for (number, context) in contexts(functions, recut).iter().enumerate() {
            let [result] = job(context).unwrap();
            let result = result.save().unwrap();
            let Some(first) = &first else {
                first = Some(result);
                continue;
            };
            assert_eq!(result, *first, "context {number} with the recut {recut:?} has other bits");
        }
    }
    first.unwrap().values().to_vec()
}

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Asserts that a function failed for this cause, and with these words in its message.
#[track_caller]
pub fn assert_fails(result: thalweg::Result<impl Debug>, cause: Cause, words: &str) -> Failure {
    let Err(Error::Function(failure)) = result else { panic!("no function failed: {result:?}") };
    assert!(failure.cause == cause && failure.to_string().contains(words), "{failure:?}");
    *failure
}

/// Asserts that the caller's request was refused, with these words in the message.
#[track_caller]
pub fn assert_misuse(result: thalweg::Result<impl Debug>, words: &str) {
    assert!(matches!(&result, Err(Error::Usage(why)) if why.contains(words)), "{result:?}");
}
