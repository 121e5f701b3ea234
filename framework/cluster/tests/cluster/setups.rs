//! The contexts, inputs and random jobs that the tests share.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use thalweg::device::Serial;
use thalweg::{Array, Context, Device, Library, Options};
use thalweg_cluster::{Cluster, Job, Recorder, Report, Settings, Simulator};

use crate::functions;

pub fn on(device: Arc<dyn Device>, barrier: bool) -> Context {
    let mut context = Context::on(device, Options { barrier, ..Options::default() });
    context.add(Library::linked("tests", functions::ALL).unwrap());
    context
}

pub fn cells(context: &Context, shape: [usize; 2]) -> Array {
    let values = (0..(shape[0] * shape[1]) as u32).map(|i| i.wrapping_mul(2_654_435_761) ^ 77);
    context.load(shape, &Vec::from_iter(values)).unwrap()
}

pub fn toml(text: &str) -> Cluster {
    Cluster::from_toml(text).unwrap()
}

pub fn under(policy: thalweg_cluster::Strategy) -> Settings {
    Settings { policy, ..Settings::default() }
}

pub trait Calls: Fn(&Context) -> thalweg::Result<[Array; 1]> {}
impl<F: Fn(&Context) -> thalweg::Result<[Array; 1]>> Calls for F {}

/// Really computes a job on a cluster.
pub fn compute(
    cluster: &Cluster,
    settings: Settings,
    barrier: bool,
    calls: impl Calls,
) -> thalweg::Result<(Vec<u32>, Report)> {
    let simulator = Arc::new(Simulator::new(cluster.clone(), settings));
    let [result] = calls(&on(simulator.clone(), barrier))?;
    Ok((result.to_vec()?, simulator.report()?))
}

pub fn report(cluster: &Cluster, settings: Settings, calls: impl Calls) -> Report {
    compute(cluster, settings, false, calls).unwrap().1
}

/// Computes a job on one core, and records it.
pub fn record(nodes: usize, barrier: bool, calls: impl Calls) -> (Vec<u32>, Job) {
    let recorder = Arc::new(Recorder::new(Arc::new(Serial::default()), nodes));
    let results = calls(&on(recorder.clone(), barrier)).unwrap();
    (results[0].to_vec().unwrap(), recorder.job(&results).unwrap())
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A shape, and for each call its kind and three small numbers.
#[derive(Clone, Debug)]
pub struct Program([usize; 2], Vec<(u8, [usize; 3])>);

impl Program {
    pub fn run(&self, c: &Context) -> thalweg::Result<[Array; 1]> {
        let mut x = cells(c, self.0);
        for &(kind, [reach, rows, columns]) in &self.1 {
            [x] = match kind {
                0 => c.call("flip", (rows, columns, x))?,
                1 => c.call("survey", (rows, columns, x))?,
                2 => c.call("turn", (rows, x))?,
                3 => c.call("turn_by_corner", (x,))?,
                4 => c.call("shrink", (rows, x))?,
                5 => [Array::concat(1, &c.call::<2>("pinned", (x,))?)?],
                _ => c.call("stir", (reach, rows, columns, x))?,
            };
        }
        Ok([x])
    }
}

pub fn programs() -> impl Strategy<Value = Program> {
    let call = (0..8_u8, [0..4_usize, 1..7, 1..9]);
    ([7..20_usize, 7..20], prop::collection::vec(call, 1..6)).prop_map(|(s, c)| Program(s, c))
}

/// Uneven nodes in up to three sites. Some join or leave, while a random program is running.
pub fn clusters() -> impl Strategy<Value = Cluster> {
    let group = (1..9, 1..4, 1..4, any::<bool>(), 0..6, 1..60);
    (0..3, 0..3, prop::collection::vec(group, 1..4)).prop_map(|(latency, overhead, groups)| {
        let link = |scale| {
            format!(
                "latency_us = {}, overhead_us = {overhead}, gigabytes_per_second = 0.1",
                latency * scale
            )
        };
        let (mut text, mut site) =
            (format!("network = {{{}}}\nslow_link = {{{}}}\n", link(1), link(5)), 0);
        for (position, (count, cores, speed, moves, change, at)) in groups.into_iter().enumerate() {
            site += i32::from(moves);
            text += &format!("[[nodes]]\ncount = {count}\ncores = {cores}\nsite = '{site}'\n");
            text += &format!("gigaops_per_core = 0.0{speed}\n");
            text += &match change {
                0 | 1 if position > 0 => format!("joins_at_seconds = {at}e-6\n"),
                2 | 3 if position > 0 => format!("leaves_at_seconds = {at}e-6\n"),
                _ => String::new(),
            };
        }
        toml(&text)
    })
}

pub fn settings() -> impl Strategy<Value = (thalweg_cluster::Strategy, bool, bool)> {
    (prop::sample::select(&thalweg_cluster::Strategy::ALL), any::<bool>(), any::<bool>())
}
