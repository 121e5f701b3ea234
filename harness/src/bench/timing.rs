//! The figures that a benchmark yields.

use serde::{Deserialize, Serialize};

use crate::lab::Yardstick;

/// How fast a function ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    /// The sizes and data that were timed.
    pub case: String,
    /// The cores that were used.
    pub cores: usize,
    /// How many timed calls the figures rest on.
    pub calls: usize,
    /// The median time of a call.
    pub seconds: f64,
    /// The work of a call over that time, in billions of `unit`.
    pub rate: f64,
    /// Such as `GFLOP/s` or `G keys/s`.
    pub unit: String,
    /// The size of the call's arrays over that time.
    pub gigabytes_per_second: f64,
    /// What it was timed in turn with.
    pub yardstick: Yardstick,
    /// The yardstick's time over the function's: the median of the turns.
    pub speed: f64,
    /// Half the distance between the quartiles of `speed`, as a share of it.
    pub spread: f64,
    /// Whether other programs took the cores too often for the figures to be trusted.
    pub machine_busy: bool,
    /// What `thalweg bench` measures besides.
    pub analysis: Option<Analysis>,
}

/// Where a function's speed stands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Analysis {
    /// This machine's measured peak, in GFLOP/s.
    pub peak_gflops: f64,
    /// Its measured memory bandwidth, in GB/s.
    pub peak_gigabytes_per_second: f64,
    /// The least time that those two allow, over the function's time.
    pub roofline_share: f64,
    /// Whether it is memory, and not arithmetic, that sets that least time.
    pub memory_bound: bool,
    /// The function's time on one core over its time on all.
    pub speedup: f64,
    /// The plain sequential version's time over the function's time on one core.
    pub efficiency: f64,
}

/// The lower quartile, the median and the upper quartile of some values.
pub fn quartiles(values: impl IntoIterator<Item = f64>) -> [f64; 3] {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    [0.25, 0.5, 0.75].map(|share| {
        let place = share * (values.len() - 1) as f64;
        let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
        below + (above - below) * place.fract()
    })
}
