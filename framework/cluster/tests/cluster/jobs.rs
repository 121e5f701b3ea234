//! Jobs as data, honest and not.

use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};
use thalweg::device::Serial;
use thalweg_cluster::{Cluster, Job, Recorder, Settings, simulate};

use crate::setups::{cells, on, programs, record, seeded, settings, under};

fn sample() -> Job {
    let recorder = Arc::new(Recorder::new(Arc::new(Serial::default()), 3));
    let c = on(recorder.clone(), false);
    let x = cells(&c, [6, 4]);
    recorder.note_input(&x);
    let [x] = c.call("turn", (2_usize, x)).unwrap();
    let [sums, _] = c.call("pinned", (x,)).unwrap();
    sums.wait().unwrap();
    let [x] = c.call("flip", (2_usize, 3_usize, sums)).unwrap();
    recorder.job(&[x.slice(&[1..3, 0..6]).unwrap()]).unwrap()
}

#[test]
fn a_job_reads_call_by_call() {
    let job = Job::from_json(&sample().to_json()).unwrap();
    let [pinned, flip] = job.calls() else { panic!("there are two calls") };
    assert_eq!((&pinned.function[..], &pinned.places[..]), ("pinned", &[2, 1, 0, 2, 1, 0][..]));
    let parts = pinned.inputs[0].view.parts.iter();
    let parts = Vec::from_iter(parts.map(|part| (part.array, part.source.describe(1))));
    let loaded = job.inputs()[0].parts[0].array;
    assert_eq!(parts, [(loaded, "[2..6]".into()), (loaded, "[0..2]".into())]);
    assert_eq!((flip.scalar::<usize>("columns"), flip.scalar::<f64>("columns")), (Some(3), None));
    assert_eq!(flip.input("x").unwrap().footprint(1).next().unwrap().describe(2), "[3..6, 0..2]");
    let result = &job.results()[0].parts[0];
    assert_eq!((result.array, result.source.describe(1)), (flip.outputs[0].array, "[1..3]".into()));
    let released = Vec::from_iter(job.stages().iter().map(|stage| &stage.released[..]));
    assert_eq!(released, [&[loaded, pinned.outputs[1].array][..], &[pinned.outputs[0].array]]);
}

#[test]
fn each_kind_of_lie_is_named() {
    let honest = serde_json::to_value(sample()).unwrap();
    let part = "/calls/0/inputs/0/view/parts";
    for (path, lie, words) in [
        ("/nodes", json!(0), "no cluster"),
        ("/calls/0/places/0", json!(3), "a node that does not exist"),
        ("/calls/1/outputs", json!([]), "has no output"),
        ("/calls/1/inputs/0/view/parts/0/array", json!(3), "reads an array that is not there"),
        ("/stages/0/released/0", json!(1), "reads an array that is not there"),
        ("/calls/1/inputs/0/bounds/2", json!(7), "outside its array"),
        ("/calls/1/inputs/0/ends", json!([]), "one footprint for each tile"),
        (&format!("{part}/0/source/end/0"), json!(7), "does not fit"),
        (&format!("{part}/1"), honest.pointer(&format!("{part}/0")).unwrap().clone(), "overlap"),
        ("/stages/1/calls/end", json!(1), "in no stage"),
    ] {
        let mut job = honest.clone();
        *job.pointer_mut(path).unwrap() = lie;
        let error = Job::from_json(job.to_string().as_bytes()).err().expect(path).to_string();
        assert!(error.contains(words), "{path}: {error}");
    }
    let error = simulate(&sample(), &Cluster::new(4, 1).unwrap(), &Settings::default());
    assert!(error.unwrap_err().to_string().contains("recorded for 3 nodes, not 4"));
}

#[test]
fn a_few_bytes_that_claim_a_vast_call_are_refused() {
    let shape = json!([1_u64 << 40]);
    let output = json!({"name": "y", "array": 0, "grid": [shape, [{"every": 1}]]});
    let job = json!({
        "nodes": 1, "inputs": [], "results": [],
        "arrays": [{"element": ["u", 8, 1], "shape": shape, "writer": 0}],
        "calls": [{"function": "f", "scalars": [], "inputs": [], "outputs": [output], "places": []}],
        "stages": [{"calls": {"start": 0, "end": 1}, "barriers": false, "released": []}],
    });
    let job = Job::from_json(job.to_string().as_bytes()).unwrap();
    let error = simulate(&job, &Cluster::new(1, 1).unwrap(), &Settings::default()).unwrap_err();
    assert!(error.to_string().contains("limit of 16777216 tiles"), "{error}");
}

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
        Value::Number(_) | Value::Null => vec![value],
        _ => vec![],
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_job_with_any_number_changed_is_refused_or_runs_every_tile(
        program in programs(),
        (policy, merge, barrier) in settings(),
        changes in prop::collection::vec((any::<prop::sample::Index>(), 0..12_u64), 60),
    ) {
        let honest = serde_json::to_value(record(5, barrier, |c| program.run(c)).1).unwrap();
        for (position, number) in changes {
            let mut job = honest.clone();
            let number = [u64::MAX, 1 << 47, 1 << 32].get(number as usize).map_or_else(|| number - 3, |n| *n);
            **position.get_mut(&mut numbers(&mut job)) = number.into();
            let Ok(job) = Job::from_json(job.to_string().as_bytes()) else { continue };
            let settings = Settings { merge, ..under(policy) };
            let Ok(report) = simulate(&job, &Cluster::new(5, 2).unwrap(), &settings) else { continue };
            assert_eq!(report.tiles as usize, job.calls().iter().map(|c| c.tile_count()).sum::<usize>());
        }
    }
}
