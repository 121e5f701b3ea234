//! Cluster files. Each value is checked as it is read, so that a message can point at its line.

use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::{Cluster, Group, Link};
use crate::error::require;
use crate::{Error, Result};

const MAX_BYTES: usize = 1 << 20;
const MAX_GROUPS: usize = 1000;

impl Cluster {
    /// The cluster that the text of a cluster file describes.
    pub fn from_toml(text: &str) -> Result<Self> {
        require!(text.len() <= MAX_BYTES, Description, "a cluster file holds at most 1 MiB");
        toml::from_str(text)
            .map_err(|error| Error::Description(error.to_string().trim_end().into()))
    }

    /// The cluster that a file describes.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut text) = (path.as_ref(), String::new());
        let named = |problem: String| Error::Description(format!("{}: {problem}", path.display()));
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_string(&mut text))
            .map_err(|error| named(error.to_string()))?;
        Self::from_toml(&text).map_err(|error| named(error.to_string()))
    }

    /// The preset with this name, or else the file at this path.
    pub fn find(name: &str) -> Result<Self> {
        let is_preset = Self::presets().any(|preset| preset == name);
        let is_path = name.contains(['.', '/']) || Path::new(name).exists();
        if is_preset || !is_path { Self::preset(name) } else { Self::open(name) }
    }
}

pub(super) fn network() -> Link {
    Link { latency_us: 1.0, overhead_us: 0.5, gigabytes_per_second: 12.5 }
}

pub(super) fn slow_link() -> Link {
    Link { latency_us: 5000.0, overhead_us: 20.0, gigabytes_per_second: 0.125 }
}

pub(super) fn gigaops() -> f64 {
    4.0
}

pub(super) fn tile_overhead() -> f64 {
    0.5
}

pub(super) fn memory() -> f64 {
    64.0
}

fn within<'de, D, N>(from: D, range: RangeInclusive<N>) -> Result<N, D::Error>
where
    D: Deserializer<'de>,
    N: Deserialize<'de> + PartialOrd + std::fmt::Display,
{
    let (value, low, high) = (N::deserialize(from)?, range.start(), range.end());
    if range.contains(&value) {
        return Ok(value);
    }
    Err(D::Error::custom(format!("this must be from {low} to {high}, not {value}")))
}

pub(super) fn count<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
    within(from, 1..=Cluster::MAX_NODES as i64).map(|count| count as usize)
}

pub(super) fn amount<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    within(from, 1e-9..=1e9)
}

pub(super) fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    within(from, 0.0..=1e7)
}

pub(super) fn moment<'de, D: Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    duration(from).map(Some)
}

pub(super) fn groups<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Group>, D::Error> {
    let groups = Vec::<Group>::deserialize(from)?;
    flaw(&groups).map_or(Ok(groups), |flaw| Err(D::Error::custom(flaw)))
}

/// What is wrong with the groups, taken together.
fn flaw(groups: &[Group]) -> Option<String> {
    let (nodes, limit) =
        (groups.iter().map(|group| group.count).sum::<usize>(), Cluster::MAX_NODES);
    if nodes == 0 {
        return Some("there are no nodes. Add a `[[nodes]]` table with `count` and `cores`".into());
    } else if nodes > limit {
        return Some(format!("there are {nodes} nodes in all, past the limit of {limit}"));
    } else if groups.len() > MAX_GROUPS {
        return Some(format!(
            "there are more than {MAX_GROUPS} `[[nodes]]` tables. Join like ones"
        ));
    }
    for (position, group) in groups.iter().enumerate() {
        let (table, mut before) = (position + 1, groups[..position].iter().rev());
        if group.leaves_at_seconds.is_some_and(|leaves| leaves <= group.joins_at_seconds) {
            return Some(format!("the nodes of table {table} must join before they leave"));
        }
        if before.next().is_some_and(|last| last.site != group.site)
            && before.any(|earlier| earlier.site == group.site)
        {
            return Some(format!("move table {table} next to the others of its site"));
        }
    }
    let none_stays = !groups.iter().any(Group::stays);
    none_stays.then(|| "some nodes must stay from start to end, and neither join nor leave".into())
}
