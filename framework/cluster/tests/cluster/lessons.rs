//! What the labs teach, as numbers. `-- --nocapture` prints them.

use std::sync::Arc;

use thalweg::{Context, Values};
use thalweg_cluster::{Cluster, Price, Priced, Report, Settings, Strategy};

use crate::setups::{cells, compute, report, toml, under};

fn ratio(lesson: &str, slow: &Report, fast: &Report) -> f64 {
    let ratio = slow.virtual_seconds / fast.virtual_seconds;
    println!(
        "{lesson}: {ratio:.2} times as fast, {} messages for {}",
        fast.messages, slow.messages
    );
    ratio
}

fn priced(policy: Strategy, price: Price) -> Settings {
    Settings { price, ..under(policy) }
}

#[test]
fn k_steps_in_a_call_cut_the_messages_k_times_and_win_at_high_latency() {
    // A call of k steps needs a halo k cells wide, and works on it k times.
    let price =
        |tile: Priced| tile.call.scalar::<usize>("reach").unwrap() as u64 * tile.cells_read();
    let steps = |cluster: &Cluster, k: usize| {
        let settings = priced(Strategy::BLOCK, Arc::new(price));
        report(cluster, settings, |c| {
            c.call("stir_often", (32 / k, k, 32_usize, cells(c, [256, 256])))
        })
    };
    let ethernet = Cluster::preset("ethernet").unwrap();
    let (single, eight) = (steps(&ethernet, 1), steps(&ethernet, 8));
    assert_eq!((single.messages, eight.messages), (32 * 64 * 8, 4 * 64 * 8));
    assert!(ratio("8 steps a call", &single, &eight) > 3.0);
    let instant = toml(
        "network = { latency_us = 0, gigabytes_per_second = 100 }
         nodes = [{ count = 64, cores = 1, tile_overhead_us = 0 }]",
    );
    assert!(ratio("the same with no latency", &steps(&instant, 1), &steps(&instant, 8)) < 1.0);
}

#[test]
fn a_whole_array_footprint_moves_far_more_than_a_halo() {
    let cluster = Cluster::new(16, 4).unwrap();
    let run = |name| match name {
        "stir" => report(&cluster, Settings::default(), |c| {
            c.call(name, (1_usize, 4_usize, 64_usize, cells(c, [256, 64])))
        }),
        _ => report(&cluster, Settings::default(), |c| {
            c.call(name, (4_usize, 64_usize, cells(c, [256, 64])))
        }),
    };
    assert_eq!(run("stir").bytes_moved, 16 * 2 * 64 * 4);
    assert_eq!(run("survey").bytes_moved, 15 * 256 * 64 * 4);
}

fn search(c: &Context) -> thalweg::Result<[thalweg::Array; 1]> {
    c.call("stir", (0_usize, 1_usize, 1_usize, cells(c, [64, 128])))
}

/// Irregular work, of 1 to 10 million operations.
fn irregular(tile: Priced) -> u64 {
    (1 + tile.number as u64 * 7919 % 10) * 1_000_000
}

#[test]
fn dynamic_balance_beats_static_on_uneven_nodes() {
    let uneven = Cluster::preset("uneven").unwrap();
    let run = |policy| report(&uneven, priced(policy, Arc::new(irregular)), search);
    let fixed = run(Strategy::BLOCK);
    for policy in [Strategy::STEAL, Strategy::COST] {
        let dynamic = run(policy);
        assert!(ratio(policy.name, &fixed, &dynamic) > 5.0);
        assert!(dynamic.imbalance < 1.4 && fixed.imbalance > 5.0, "{dynamic}\n{fixed}");
    }
}

#[test]
fn nodes_that_join_help_and_nodes_that_leave_are_missed() {
    for policy in Strategy::ALL {
        let run = |change: &str| {
            let nodes =
                format!("nodes = [{{count = 4, cores = 8}}, {{count = 4, cores = 8{change}}}]");
            report(&toml(&nodes), priced(policy, Arc::new(irregular)), search).virtual_seconds
        };
        // Half the cluster is there for only one half of the time that all would take.
        let whole = run("");
        let [joining, leaving] = ["joins", "leaves"]
            .map(|change| run(&format!(", {change}_at_seconds = {}", whole / 2.0)));
        // Without the late nodes it takes twice as long. Only a dynamic policy evens out what is left.
        let most = if ["steal", "cost"].contains(&policy.name) { 1.3 } else { 1.6 };
        assert!((1.15..most).contains(&(joining / whole)), "{policy:?}: {joining} for {whole}");
        assert!((1.3..1.7).contains(&(leaving / whole)), "{policy:?}: {leaving} for {whole}");
    }
}

#[test]
fn a_shared_array_crosses_the_slow_link_once() {
    for (remote, policy) in [1, 8, 100].into_iter().flat_map(|n| Strategy::ALL.map(|p| (n, p))) {
        let cluster = toml(&format!(
            "nodes = [{{count = 4, cores = 1}}, {{count = {remote}, cores = 1, site = 'far'}}]"
        ));
        let rows = 4 + remote;
        let (from, to) = (Values::new(&vec![0_usize; rows]), Values::new(&vec![4_usize; rows]));
        let report = report(&cluster, priced(policy, Arc::new(|_| 1 << 30)), |c| {
            c.call("relay", (from.clone(), to.clone(), cells(c, [rows, 1000])))
        });
        assert!(report.nodes[4..].iter().all(|node| node.bytes_received >= 16_000), "{policy:?}");
        assert_eq!(report.slow_link_bytes, 16_000, "{policy:?} with {remote} remote nodes");
    }
}

#[test]
fn stealing_stays_in_its_site_while_there_is_work() {
    // Both sites have the same work, but in each the first node has all the heavy tiles.
    let price = |tile: Priced| if tile.number % 4096 < 128 { 100_000_000 } else { 100_000 };
    let two = toml("nodes = [{count = 32, cores = 1}, {count = 32, cores = 1, site = 'far'}]");
    let report = report(&two, priced(Strategy::STEAL, Arc::new(price)), search);
    assert!(report.messages > 200 && report.slow_link_messages * 20 < report.messages, "{report}");
}

#[test]
fn dataflow_beats_barriers_where_a_slow_tile_wanders() {
    let price = |tile: Priced| {
        let rows = tile.call.grid().shape[0];
        if tile.number == rows * 27 % 64 { 4_000_000 } else { 400_000 }
    };
    let run = |barrier| {
        let settings = priced(Strategy::BLOCK, Arc::new(price));
        let calls = |c: &Context| {
            (0..12).try_fold([cells(c, [128, 128])], |[x], _| c.call("shrink", (16_usize, x)))
        };
        compute(&Cluster::new(64, 1).unwrap(), settings, barrier, calls).unwrap().1
    };
    let (barriers, dataflow) = (run(true), run(false));
    assert_eq!((barriers.barriers, dataflow.barriers), (11, 0));
    assert!(ratio("dataflow", &barriers, &dataflow) > 1.3);
}

#[test]
fn small_messages_overlap_with_work_and_large_ones_spare_overhead() {
    let run = |overhead_us: u32, merge| {
        let cluster = toml(&format!(
            "network = {{ latency_us = 1, overhead_us = {overhead_us}, gigabytes_per_second = 0.1 }}
             nodes = [{{ count = 8, cores = 1, gigaops_per_core = 0.05 }}]"
        ));
        report(&cluster, Settings { merge, ..Settings::default() }, |c| {
            let [x] = c.call("stir", (0_usize, 2_usize, 256_usize, cells(c, [256, 256])))?;
            c.call("flip", (32_usize, 256_usize, x))
        })
    };
    assert!(ratio("small messages", &run(0, true), &run(0, false)) > 1.2);
    assert!(ratio("large, costly messages", &run(20, false), &run(20, true)) > 2.0);
}
