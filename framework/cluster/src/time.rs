//! Virtual time, in whole picoseconds, so that it adds up alike on every host.

use std::ops::{Add, AddAssign, Mul, Sub};

/// A moment or a length of virtual time. Sums stop at [`Time::MAX`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub u64);

impl Time {
    /// The start of a run.
    pub const ZERO: Self = Self(0);
    /// About 213 days.
    pub const MAX: Self = Self(u64::MAX);

    /// The time nearest to so many seconds.
    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * 1e12 + 0.5) as u64)
    }

    /// The time in seconds.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e12
    }
}

impl Add for Time {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Time {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<usize> for Time {
    type Output = Self;

    fn mul(self, times: usize) -> Self {
        Self(self.0.saturating_mul(times as u64))
    }
}
