//! Functions that fail, and jobs that do not fit.

use std::sync::Arc;

use thalweg::Context;
use thalweg::device::Serial;
use thalweg_cluster::{Cluster, Settings, Simulator, Strategy};

use crate::setups::{Calls, cells, compute, on, toml, under};

fn error(cluster: &Cluster, settings: Settings, calls: impl Calls) -> String {
    compute(cluster, settings, false, calls).unwrap_err().to_string()
}

#[test]
fn a_failure_is_the_cpus_under_every_policy() {
    for (name, words) in [("short_sighted", "footprint"), ("picky", "computing result[3..4")] {
        let calls = |c: &Context| {
            let [x] = c.call(name, (cells(c, [16, 4]),))?;
            c.call("flip", (2_usize, 2_usize, x))
        };
        let [result] = calls(&on(Arc::new(Serial::default()), false)).unwrap();
        let expected = result.wait().unwrap_err().to_string();
        assert!(expected.contains(name) && expected.contains(words), "{expected}");
        for policy in Strategy::ALL {
            assert_eq!(error(&Cluster::new(3, 1).unwrap(), under(policy), calls), expected);
        }
    }
}

#[test]
fn a_job_that_does_not_fit_is_refused() {
    let small = toml("nodes = [{ count = 8, cores = 1, memory_gigabytes = 0.00001 }]");
    let survey =
        |rows| move |c: &Context| c.call("survey", (8_usize, 64_usize, cells(c, [rows, 64])));
    let in_all = error(&small, Settings::default(), survey(256));
    assert!(in_all.contains("`survey` take 131072 bytes, but the nodes have 80000"), "{in_all}");
    let on_one = error(&small, Settings::default(), survey(64));
    assert!(
        on_one.contains("has 10000 bytes of memory") && on_one.contains("u32[64, 64]"),
        "{on_one}"
    );
    // With halos, and with each array freed after its last reader, a long chain fits.
    let chain =
        |c: &Context| c.call("stir_often", (50_usize, 1_usize, 8_usize, cells(c, [64, 64])));
    assert!(compute(&small, Settings::default(), false, chain).is_ok());
}

#[test]
fn a_job_past_a_limit_is_refused_and_so_is_all_that_follows() {
    let settings = Settings { max_steps: 10_000, ..Settings::default() };
    let simulator = Arc::new(Simulator::new(Cluster::new(4, 1).unwrap(), settings));
    let c = on(simulator.clone(), false);
    for side in [64, 2] {
        let [x] = c.call("flip", (1_usize, 1_usize, cells(&c, [side, side]))).unwrap();
        assert!(x.wait().unwrap_err().to_string().contains("limit of 10000 steps"));
    }
    assert!(simulator.report().is_err());
}
