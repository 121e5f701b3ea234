//! Knobs, the search on a clock of its own, classes of input, and what is remembered.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use thalweg::device::Serial;
use thalweg::recovery::{Pace, Recovery};
use thalweg::select::{Cache, same_bits};
use thalweg::tune::{Bench, InputClass, Notebook, Setting, Tuning, Verdict, search};
use thalweg::{Arguments, ContentHash, Context, Knob, Library, Options};
use thalweg_function::prelude::*;

/// Right with `way` at 0 or 1. At 2 it is wrong, at 3 it writes nothing, and at 4 it refuses.
#[function]
#[knob(way = [1, 0, 2, 3, 4], len = [8, 3])]
#[shape(bounds = [n + 1], result = [n])]
#[tile(result = [len])]
fn gaps(bounds: In<u32, 1>, way: usize, len: usize, mut result: Out<u32, 1>) -> Status {
    ensure!(way != 4, "no such way");
    if way != 3 {
        result.fill(|i| bounds[i + 1] - bounds[i] + u32::from(way == 2));
    }
    Ok(())
}

#[graph]
#[knob(len = [8, 3])]
#[shape(bounds = [n + 2], result = [n])]
fn twice(graph: &Graph, bounds: Array<u32, 1>, len: usize) -> Result<Array<u32, 1>> {
    gaps::call(graph, &gaps::call(graph, &bounds, 0, len)?, 0, len)
}

fn context(cache: Cache) -> Context {
    let options = Options { cache, measure: true, ..Options::default() };
    let mut context = Context::on(Arc::new(Serial::default()), options);
    context.add(Library::linked("test", &[gaps::FUNCTION, twice::FUNCTION]).unwrap());
    context
}

fn knobs() -> Vec<Knob> {
    ["a", "b"].map(|name| Knob::new(name, vec![0, 1, 2, 3]).unwrap()).into()
}

/// A bench whose calls take the milliseconds that `cost` gives for the knobs and the call's number.
struct Model<F> {
    cost: F,
    calls: usize,
    clock: Duration,
}

impl<F: Fn([usize; 2], usize) -> f64> Bench for Model<F> {
    type Error = Infallible;

    fn check(&mut self, setting: &Setting) -> Result<Option<Verdict>, Infallible> {
        Ok(self.time(setting)?.is_zero().then(|| Verdict::Wrong("it does nothing".into())))
    }

    fn time(&mut self, setting: &Setting) -> Result<Duration, Infallible> {
        let choices = Vec::from_iter(setting.choices().map(|(_, choice)| choice));
        let time = Duration::from_secs_f64((self.cost)([choices[0], choices[1]], self.calls) / 1e3);
        (self.calls, self.clock) = (self.calls + 1, self.clock + time);
        Ok(time)
    }

    fn spent(&self) -> Duration {
        self.clock
    }
}

fn tune(budget_ms: u64, cost: impl Fn([usize; 2], usize) -> f64) -> Tuning {
    let mut model = Model { cost, calls: 0, clock: Duration::ZERO };
    search(&knobs(), Duration::from_millis(budget_ms), &mut model).unwrap()
}

fn bowl([a, b]: [usize; 2], _: usize) -> f64 {
    (5 + a.abs_diff(2) + b.abs_diff(3)) as f64
}

#[test]
fn a_knob_that_is_left_out_has_its_first_choice() {
    let context = context(Cache::Off);
    let bounds = context.load([7], &[0_u32, 1, 3, 6, 10, 15, 21]).unwrap();
    let tiles = |arguments| {
        let before = context.work().tiles;
        let result = &context.call_dynamic("gaps", arguments).unwrap()[0];
        assert_eq!(result.to_vec::<u32>().unwrap(), [1, 2, 3, 4, 5, 6]);
        context.work().tiles - before
    };
    assert_eq!(tiles((&bounds).into_vec()), 1);
    assert_eq!(tiles((&bounds, 0_usize).into_vec()), 1);
    assert_eq!(tiles((&bounds, 0_usize, 3_usize).into_vec()), 2);
    let none = context.load::<u32>([0], &[]).unwrap();
    assert!(context.call::<1>("gaps", &none).unwrap_err().to_string().contains("the extent 1"));
}

#[test]
fn wrong_settings_are_found_and_never_chosen() {
    let context = context(Cache::Off);
    let bounds = context.load([3], &[4_u32, 6, 9]).unwrap();
    let tuning = context.tune("gaps", &bounds, Duration::from_secs(600), &same_bits).unwrap();
    assert_eq!(tuning.tried.len(), 10);
    for (setting, verdict) in &tuning.tried {
        let words = ["Timed", "Timed", "differs", "unwritten", "no such way"];
        let way = setting.choices().next().unwrap().1;
        assert!(format!("{verdict:?}").contains(words[way]), "{setting}: {verdict:?}");
    }
    assert!(tuning.chosen.choices().next().unwrap().1 < 2);
}

#[test]
fn the_search_finds_the_best_and_keeps_to_its_budget() {
    let tuning = tune(10_000, bowl);
    assert_eq!((tuning.chosen.to_string(), tuning.tried.len()), ("a=2,b=3".into(), 16));
    assert_eq!(tuning.pays_after(), Some((tuning.spent.as_millis() as usize).div_ceil(5)));
    for budget in (40..800).step_by(7) {
        let tuning = tune(budget, bowl);
        assert!(tuning.spent <= Duration::from_millis(budget), "{budget}: {tuning}");
    }
    assert!(!tune(50, bowl).is_conclusive());
    assert_eq!(
        tune(10_000, |[a, _], _| if a == 1 { 0.0 } else { 9.0 }).chosen.to_string(),
        "a=0,b=0"
    );
}

#[test]
fn noise_does_not_put_a_slower_setting_in_the_place_of_the_default() {
    for seed in 0..300_u64 {
        let noise = |call: usize| f64::from(ContentHash::of(format!("{seed} {call}")).0[0]) / 255.0;
        let cost = |choices, call| if choices == [0, 0] { 10.0 } else { 10.4 } + 2.0 * noise(call);
        assert_eq!(tune(100_000, cost).chosen.to_string(), "a=0,b=0", "seed {seed}");
    }
}

#[test]
fn a_setting_is_read_as_it_is_written() {
    let parse =
        |text| Setting::parse(&knobs(), text).map(|s| s.to_string()).map_err(|e| e.to_string());
    assert_eq!(parse("b = 2\n").unwrap(), "a=0,b=2");
    for (text, words) in [("c=1", "no knob `c`"), ("a=9", "one of [0, 1"), ("a=1,a=1", "twice")] {
        assert!(parse(text).unwrap_err().contains(words));
    }
}

#[test]
fn indices_of_one_size_but_other_patterns_are_of_other_classes() {
    let context = context(Cache::Off);
    // Runs of `len` numbers, which begin at random multiples of `alignment`.
    let class = |len: u32, alignment: u32, seed: u32| {
        let first = |run| {
            let [a, b, ..] = ContentHash::of(format!("{seed} {run}")).0;
            u32::from(u16::from_le_bytes([a, b])) / alignment * alignment
        };
        let columns = Vec::from_iter((0..30_000).map(|at| first(at / len) + at % len));
        InputClass::of(&[context.load([30_000], &columns).unwrap().into()]).unwrap()
    };
    let kinds = [(1, 1), (2, 2), (3, 3), (3, 1), (4, 4)];
    for (one, other) in kinds.iter().flat_map(|one| kinds.iter().map(move |other| (one, other))) {
        assert_eq!(class(one.0, one.1, 1) == class(other.0, other.1, 2), one == other);
    }
}

#[test]
fn a_setting_is_remembered_by_library_workers_and_class() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options { cache: Cache::Folder(folder.path().into()), ..Options::default() };
    let notebook = |workers, library, steps: usize| {
        let class = InputClass::of(&[steps.into()]).unwrap();
        Notebook::new(&options, workers, ContentHash::of(library), "f", &class)
    };
    let tuning = tune(10_000, bowl);
    notebook(2, "old", 100).remember(&tuning).unwrap();
    notebook(2, "old", 100).remember(&tune(50, bowl)).unwrap();
    assert_eq!(notebook(2, "old", 120).recall(&knobs()), Some(tuning.chosen));
    for other in [notebook(3, "old", 100), notebook(2, "new", 100), notebook(2, "old", 10)] {
        assert_eq!(other.recall(&knobs()), None);
    }
}

#[test]
fn a_checkpoint_belongs_to_its_setting() {
    let (folder, context) = (tempfile::tempdir().unwrap(), context(Cache::Off));
    let bounds = context.load([3], &[1_u32, 2, 4]).unwrap();
    let call = |arguments| {
        let mut recovery = Recovery::in_file(folder.path().join("run.thw"));
        recovery.pace = Pace::Calls(1);
        context.call_recovering("twice", arguments, &mut recovery)
    };
    call((&bounds).into_vec()).unwrap();
    call((&bounds, 8_usize).into_vec()).unwrap();
    let refusal = call((&bounds, 3_usize).into_vec()).unwrap_err().to_string();
    assert!(refusal.contains("`len`"), "{refusal}");
}
