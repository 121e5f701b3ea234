//! What a search has found.

use std::fmt;
use std::time::Duration;

use super::Setting;

/// The least by which a setting must beat the default to replace it.
const LEAST_SPEEDUP: f64 = 1.03;

/// The result of a search.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// The setting to use. It is the default, unless another has won the duel.
    pub chosen: Setting,
    /// The settings in the order in which they were tried, the default first.
    pub tried: Vec<(Setting, Verdict)>,
    /// The fastest of them against the default, unless it is the default or the budget ran out.
    pub duel: Option<Duel>,
    /// Whether every setting was tried.
    pub is_complete: bool,
    /// How long it all took.
    pub spent: Duration,
}

/// What became of one setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is right, and its quickest call took this long.
    Timed(Duration),
    /// It is wrong, in this way. That is a fault in the function.
    Wrong(String),
    /// It needs too much memory or time.
    PassedOver(String),
}

/// A setting and the default, timed in turn.
#[derive(Clone, Debug)]
pub struct Duel {
    /// The setting.
    pub challenger: Setting,
    /// The default's time and the challenger's, for each pair of calls.
    pub pairs: Vec<[Duration; 2]>,
}

impl Verdict {
    /// The time, if there is one.
    pub fn time(&self) -> Option<Duration> {
        if let Self::Timed(time) = self { Some(*time) } else { None }
    }
}

impl Duel {
    /// The median of the default's time over the challenger's.
    pub fn speedup(&self) -> f64 {
        self.median(|usual, new| usual / new)
    }

    /// The median of the seconds that the challenger saves in a call.
    pub fn saving(&self) -> f64 {
        self.median(|usual, new| usual - new)
    }

    /// In how many pairs the challenger was the faster.
    pub fn wins(&self) -> usize {
        self.pairs.iter().filter(|[usual, new]| new < usual).count()
    }

    /// Whether the challenger is 3% faster or more, and wins six pairs in seven.
    pub fn is_won(&self) -> bool {
        self.speedup() >= LEAST_SPEEDUP && 7 * self.wins() >= 6 * self.pairs.len()
    }

    fn median(&self, of: fn(f64, f64) -> f64) -> f64 {
        let values =
            self.pairs.iter().map(|[usual, new]| of(usual.as_secs_f64(), new.as_secs_f64()));
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        values[(values.len() - 1) / 2]
    }
}

impl Tuning {
    /// After how many calls the chosen setting has saved as much time as the search took.
    pub fn pays_after(&self) -> Option<usize> {
        let duel = self.duel.as_ref().filter(|duel| duel.is_won())?;
        Some((self.spent.as_secs_f64() / duel.saving()).ceil() as usize)
    }

    /// Whether the search got far enough to say anything: it has held a duel, or found that the
    /// default is the fastest of several.
    pub fn is_conclusive(&self) -> bool {
        let Some(usual) = self.tried[0].1.time() else { return false };
        let is_beaten = self.tried.iter().any(|(_, v)| v.time().is_some_and(|time| time < usual));
        self.duel.is_some() || (!is_beaten && (self.is_complete || self.tried.len() > 1))
    }
}

/// A line for each setting, and then the conclusion.
impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.tried.iter().map(|(s, _)| s.to_string().len()).max().unwrap_or(0);
        for (setting, verdict) in &self.tried {
            write!(f, "{} {setting:width$}  ", if *setting == self.chosen { "->" } else { "  " })?;
            match verdict {
                Verdict::Timed(time) => writeln!(f, "{:9.3} ms", time.as_secs_f64() * 1e3),
                Verdict::Wrong(why) => writeln!(f, "wrong: {why}"),
                Verdict::PassedOver(why) => writeln!(f, "passed over: {why}"),
            }?;
        }
        if self.tried[0].1.time().is_none() {
            return write!(f, "The default fails, so nothing else was tried.");
        }
        if let Some(duel @ Duel { challenger, pairs }) = &self.duel {
            let (speedup, wins, all) = (duel.speedup(), duel.wins(), pairs.len());
            write!(f, "In turn with the default, {challenger} is {speedup:.2} times as fast, ")?;
            writeln!(f, "and wins {wins} of {all} pairs.")?;
        }
        write!(f, "The search took {:.1} s", self.spent.as_secs_f64())?;
        match self.pays_after() {
            Some(calls) => write!(f, ", and pays for itself after {calls} calls.")?,
            None => write!(f, ". The default stays.")?,
        }
        if !self.is_complete || !self.is_conclusive() {
            write!(f, " A larger budget would let it go on.")?;
        }
        Ok(())
    }
}
