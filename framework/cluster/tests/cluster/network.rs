//! The network model, against closed forms and against SimGrid.

use std::io::Write;
use std::sync::Arc;

use thalweg::Values;
use thalweg_cluster::{Report, Settings};

use crate::peer;
use crate::setups::{cells, report, toml};

const LATENCY: f64 = 50e-6;
const BANDWIDTH: f64 = 1e8;
const ROUNDS: usize = 3;
const PATTERNS: [(&str, usize); 4] =
    [("ping-pong", 2), ("many-to-one", 16), ("ring", 9), ("broadcast", 16)];

/// Runs a pattern in which tiles cost nothing, and each node has one row of so many bytes.
fn run(pattern: &str, nodes: usize, bytes: usize, overhead_us: f64) -> Report {
    let cluster = toml(&format!(
        "network = {{ latency_us = 50, overhead_us = {overhead_us}, gigabytes_per_second = 0.1 }}
         nodes = [{{ count = {nodes}, cores = 1, tile_overhead_us = 0 }}]"
    ));
    let calls = match pattern {
        "ping-pong" => 2 * ROUNDS,
        "ring" => ROUNDS,
        _ => 1,
    };
    let rows = |call: usize, node: usize| match pattern {
        "ping-pong" if call % 2 != node => 1 - node..2 - node,
        "many-to-one" if node == 0 => 1..nodes,
        "ring" => (node + 1) % nodes..(node + 1) % nodes + 1,
        "broadcast" => 0..1,
        _ => 0..0,
    };
    report(&cluster, Settings { price: Arc::new(|_| 0), ..Settings::default() }, |c| {
        (0..calls).try_fold([cells(c, [nodes, bytes / 4])], |[x], call| {
            let reads = (0..nodes).map(|node| rows(call, node));
            let (from, to): (Vec<_>, Vec<_>) = reads.map(|rows| (rows.start, rows.end)).unzip();
            c.call("relay", (Values::new(&from), Values::new(&to), x))
        })
    })
}

#[track_caller]
fn assert_close(report: &Report, expected: f64, pattern: &str) {
    let found = report.virtual_seconds;
    assert!((found / expected - 1.0).abs() < 1e-3, "{pattern}: {found} s, and not {expected} s");
}

#[test]
fn four_patterns_take_their_closed_forms() {
    for (bytes, overhead_us) in [(4000, 0.0), (40_000, 0.0), (40_000, 5.0)] {
        let hold = overhead_us * 1e-6 + bytes as f64 / BANDWIDTH;
        let one = LATENCY + hold;
        let forms = [(6.0 * one, 6), (LATENCY + 15.0 * hold, 15), (3.0 * one, 27), (4.0 * one, 15)];
        for ((pattern, nodes), (seconds, messages)) in PATTERNS.into_iter().zip(forms) {
            let report = run(pattern, nodes, bytes, overhead_us);
            assert_close(&report, seconds, pattern);
            assert_eq!((report.messages, report.bytes_moved), (messages, messages * bytes as u64));
        }
    }
}

#[test]
fn a_small_broadcast_is_flat_where_latency_rules() {
    let report = run("broadcast", 16, 40, 1.0);
    assert_close(&report, LATENCY + 15.0 * (1e-6 + 40.0 / BANDWIDTH), "broadcast");
    assert_eq!(report.nodes[0].bytes_sent, 15 * 40);
}

#[test]
fn a_gather_is_a_tree_where_each_message_is_costly() {
    let report = run("many-to-one", 64, 40, 30.0);
    assert_close(&report, 6.0 * (LATENCY + 30e-6) + 63.0 * 40.0 / BANDWIDTH, "gather");
    assert_eq!((report.messages, report.nodes[0].bytes_received), (63, 63 * 40));
}

#[test]
fn four_patterns_agree_with_simgrid() {
    let folder = tempfile::tempdir().unwrap();
    let Some(simgrid) = peer::build(folder.path()) else {
        assert!(std::env::var_os("THALWEG_NO_SKIPS").is_none(), "SimGrid is not installed");
        // Unlike `eprintln!`, this is shown though the test passes.
        return std::io::stderr().write_all(b"SKIPPED: SimGrid is not installed\n").unwrap();
    };
    for (pattern, nodes) in PATTERNS {
        for bytes in [4000, 400_000] {
            let arguments = format!("{pattern} {nodes} 1 {ROUNDS} {bytes} {LATENCY} {BANDWIDTH}");
            assert_close(
                &run(pattern, nodes, bytes, 0.0),
                peer::run(&simgrid, &arguments)[0],
                pattern,
            );
        }
    }
}

#[test]
fn when_all_need_all_each_node_sends_once_in_each_round() {
    let cluster = thalweg_cluster::Cluster::new(256, 1).unwrap();
    let report = report(&cluster, Settings::default(), |c| {
        c.call("survey", (1_usize, 4_usize, cells(c, [256, 4])))
    });
    assert_eq!((report.messages, report.bytes_moved), (256 * 8, 256 * 255 * 16));
}
