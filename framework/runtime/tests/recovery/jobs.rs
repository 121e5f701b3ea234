//! The graphs that the tests interrupt.

use std::cell::Cell;
use std::sync::Arc;

use thalweg::device::Serial;
use thalweg::recovery::{Pace, Recovery};
use thalweg::{Argument, Context, Data, Library, Options, abi};
use thalweg_function::prelude::*;

thread_local! {
    /// How many tiles of `spread` the serial device has run, and the one at which it refuses.
    pub static TILES: Cell<usize> = const { Cell::new(0) };
    pub static LAST_TILE: Cell<usize> = const { Cell::new(usize::MAX) };
    /// The length of a tile of `spread`.
    pub static CUT: Cell<usize> = const { Cell::new(16) };
}

#[function]
#[tile(next = [CUT.get()])]
#[footprint(x = tile.grow([1]).wrap())]
fn spread(gain: f32, x: In<f32, 1>, mut next: Out<f32, 1>) -> Status {
    ensure!(TILES.replace(TILES.get() + 1) != LAST_TILE.get(), "the power is off");
    let at = |i: usize, by: isize| x.at([i as isize + by]);
    next.fill(|i| gain * (0.25 * at(i, -1) + 0.5 * at(i, 0) + 0.25 * at(i, 1)));
    Ok(())
}

#[function]
#[tile(verdicts = [16])]
#[footprint(x = tile)]
fn small(x: In<f32, 1>, mut verdicts: Out<u8, 1>) -> Status {
    verdicts.fill(|i| u8::from(x[i] < 1000.0));
    Ok(())
}

/// Its plan depends on what it reads, and it keeps a slice of an early array to its end.
#[graph]
fn wander(graph: &Graph, gain: f32, steps: usize, x: Array<f32, 1>) -> Result<Array<f32, 1>> {
    let mut x = spread::call(graph, gain, &x)?;
    let early = graph.slice(&x, 3..9)?;
    for step in 1..steps {
        let first = if step % 3 == 0 { graph.read(&graph.slice(&x, 0..1)?)?[0] } else { 0.0 };
        x = spread::call(graph, gain + first * 1e-4, &x)?;
    }
    graph.concat(0, &[early, graph.slice(&x, 6..CELLS)?])
}

/// It offers a checkpoint after every fifth step.
#[graph]
fn careful(graph: &Graph, gain: f32, steps: usize, x: Array<f32, 1>) -> Result<Array<f32, 1>> {
    let mut x = x;
    for step in 1..=steps {
        x = spread::call(graph, gain, &x)?;
        if step % 5 == 0 {
            graph.checkpoint(&small::call(graph, &x)?)?;
        }
    }
    Ok(x)
}

pub const FUNCTIONS: &[abi::Function] =
    &[spread::FUNCTION, small::FUNCTION, wander::FUNCTION, careful::FUNCTION];

pub const CELLS: usize = 64;
pub const STEPS: usize = 20;
/// The tiles of one step.
pub const WIDTH: usize = CELLS / 16;

/// One call of a graph.
#[derive(Clone)]
pub struct Job {
    pub library: &'static str,
    pub graph: &'static str,
    pub gain: f32,
    pub x: Vec<f32>,
}

impl Job {
    pub fn new(graph: &'static str) -> Self {
        let x = (0..CELLS).map(|i| (i * i % 17) as f32).collect();
        Self { library: "tests", graph, gain: 1.0, x }
    }

    pub fn arguments(&self, context: &mut Context) -> Vec<Argument> {
        context.add(Library::linked(self.library, FUNCTIONS).unwrap());
        vec![self.gain.into(), STEPS.into(), context.load([CELLS], &self.x).unwrap().into()]
    }

    pub fn unbroken(&self) -> thalweg::Result<Data> {
        let mut context = serial();
        let arguments = self.arguments(&mut context);
        context.call_dynamic(self.graph, arguments)?.remove(0).save()
    }

    pub fn run_in(&self, mut context: Context, recovery: &mut Recovery) -> thalweg::Result<Data> {
        let arguments = self.arguments(&mut context);
        TILES.set(0);
        context.call_recovering(self.graph, arguments, recovery)?.remove(0).save()
    }

    pub fn run(&self, recovery: &mut Recovery) -> thalweg::Result<Data> {
        self.run_in(serial(), recovery)
    }

    /// Runs until the power fails, in the given step.
    pub fn interrupt(&self, mut recovery: Recovery, step: usize) {
        LAST_TILE.set(step * WIDTH + 1);
        let error = self.run(&mut recovery).unwrap_err();
        LAST_TILE.set(usize::MAX);
        assert!(error.to_string().contains("the power is off"), "{error}");
    }
}

pub fn serial() -> Context {
    Context::on(Arc::new(Serial::default()), Options::default())
}

pub fn paced(mut recovery: Recovery, pace: Pace) -> Recovery {
    recovery.pace = pace;
    recovery
}
