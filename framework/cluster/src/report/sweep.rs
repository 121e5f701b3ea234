//! One job on more and more nodes.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Report;

/// What stays the same as nodes are added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    /// The whole job.
    Strong,
    /// Each node's share of it.
    Weak,
}

/// The runs of a scaling study.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// Its kind.
    pub scaling: Scaling,
    /// One for each run. The others are compared with the first.
    pub points: Vec<Point>,
}

/// One run of a [`Sweep`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// How many nodes it had.
    pub nodes: usize,
    /// Its time.
    pub virtual_seconds: f64,
    /// The bytes of its messages.
    pub bytes_moved: u64,
    /// How many times as fast as the first run it gets work done.
    pub speedup: f64,
    /// The speedup, over the growth in nodes. 1 is ideal.
    pub efficiency: f64,
}

impl Sweep {
    /// 1, 2, 4 and so on, and lastly `most`.
    pub fn doublings(most: usize) -> Vec<usize> {
        let powers = (0..usize::BITS).map(|power| 1 << power);
        powers.take_while(|&nodes| nodes < most).chain([most]).collect()
    }

    /// Calls `run` with each count of nodes. For weak scaling, it must grow the job in proportion.
    pub fn run<E>(
        scaling: Scaling,
        nodes: impl IntoIterator<Item = usize>,
        mut run: impl FnMut(usize) -> Result<Report, E>,
    ) -> Result<Self, E> {
        let (mut points, mut first) = (Vec::new(), None);
        for nodes in nodes {
            let Report { virtual_seconds, bytes_moved, .. } = run(nodes)?;
            let (first_nodes, first_seconds) = *first.get_or_insert((nodes, virtual_seconds));
            let growth = nodes as f64 / first_nodes as f64;
            let gain = if virtual_seconds > 0.0 { first_seconds / virtual_seconds } else { 1.0 };
            let speedup = if scaling == Scaling::Strong { gain } else { gain * growth };
            let efficiency = speedup / growth;
            points.push(Point { nodes, virtual_seconds, bytes_moved, speedup, efficiency });
        }
        Ok(Self { scaling, points })
    }
}

/// A table.
impl fmt::Display for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, " nodes    virtual ms   speedup  efficiency   bytes moved")?;
        for Point { nodes, virtual_seconds, bytes_moved, speedup, efficiency } in &self.points {
            let (time, percent) = (virtual_seconds * 1e3, efficiency * 100.0);
            write!(f, "\n{nodes:6}{time:14.3}{speedup:10.1}{percent:11.0}%{bytes_moved:14}")?;
        }
        Ok(())
    }
}
