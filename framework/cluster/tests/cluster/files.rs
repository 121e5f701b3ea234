//! Cluster files, presets and the names of policies.

use thalweg_cluster::{Cluster, Strategy};

use crate::setups::toml;

const FILE: &str = include_str!("../../presets/fast.toml");

#[test]
fn a_mistake_is_shown_with_its_line() {
    for (right, wrong, line, words) in [
        ("cores =", "coers =", 9, "unknown field `coers`, expected one of `count`, `cores`"),
        ("[network]", "[netwrok]", 2, "unknown field `netwrok`"),
        ("count = 64", "count = 0", 8, "must be from 1 to 100000, not 0"),
        ("count = 64", "count = 100001", 8, "must be from 1 to 100000"),
        ("count = 64", "count = 6.4", 8, "invalid type"),
        ("count = 64", "", 7, "missing field `count`"),
        ("second = 12.5", "second = 0", 5, "must be from 0.000000001 to 1000000000, not 0"),
        ("latency_us = 1", "latency_us = -1", 3, "not -1"),
        ("latency_us = 1", "latency_us = nan", 3, "not NaN"),
        ("cores = 16", "cores = 16\nleaves_at_seconds = 1", 7, "some nodes must stay"),
        (FILE, "\nnodes = []", 2, "there are no nodes"),
        (FILE, "", 1, "missing field `nodes`"),
    ] {
        let error = Cluster::from_toml(&FILE.replace(right, wrong)).unwrap_err().to_string();
        assert!(error.contains(&format!("line {line},")) && error.contains(words), "{error}");
    }
}

#[test]
fn a_file_from_windows_gives_the_same_cluster() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    let error = Cluster::find(path.to_str().unwrap()).unwrap_err().to_string();
    assert!(error.contains("mine.toml: No such file"), "{error}");
    std::fs::write(&path, format!("\u{feff}{}", FILE.replace('\n', "\r\n"))).unwrap();
    assert_eq!(Cluster::find(path.to_str().unwrap()).unwrap(), Cluster::new(64, 16).unwrap());
}

#[test]
fn the_defaults_are_those_of_the_presets() {
    assert_eq!(toml("nodes = [{ count = 64, cores = 16 }]"), toml(FILE));
    assert_eq!(toml(FILE).slow_link(), Cluster::preset("two-sites").unwrap().slow_link());
}

#[test]
fn presets_survive_serialization() {
    for cluster in Cluster::presets().map(|name| Cluster::find(name).unwrap()) {
        assert_eq!(toml(&::toml::to_string(&cluster).unwrap()), cluster);
        let json = serde_json::to_string(&cluster).unwrap();
        assert_eq!(serde_json::from_str::<Cluster>(&json).unwrap(), cluster);
    }
}

#[test]
fn wrong_names_and_sizes_are_refused_with_the_right_ones() {
    assert!(Cluster::find("fats").unwrap_err().to_string().contains("only fast, ethernet"));
    assert!(Cluster::new(0, 1).unwrap_err().to_string().contains("1 to 100000 nodes, not 0"));
    assert!("stael".parse::<Strategy>().unwrap_err().to_string().contains("placed, steal"));
    assert_eq!(serde_json::from_str::<Strategy>("\"cost\"").unwrap().name, "cost");
}
