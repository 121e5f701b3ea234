//! The search. It has no clock and makes no call of its own, so a host may run the calls anywhere.
//!
//! It starts at the default, and always goes on to an untried neighbour of the fastest setting that
//! has one. So it first turns one knob at a time, and tries every setting if the budget allows.
//! The fastest of many noisy times flatters its setting, so that one must then beat the default
//! again, in pairs of calls.

use std::time::Duration;

use super::{Duel, Setting, Tuning, Verdict};
use crate::Knob;

/// A setting's time is the least of this many calls, or of fewer if it is half as slow again as the
/// best so far.
const CALLS: usize = 3;

/// The fewest pairs of calls that can confirm a winner, and the most that are made.
const FEWEST_PAIRS: usize = 7;
const MOST_PAIRS: usize = 21;

/// The most settings that are tried.
const MOST_SETTINGS: usize = 1000;

/// Makes one call of a function, on one set of inputs, with any setting.
pub trait Bench {
    /// What ends the whole search.
    type Error;

    /// Says why a setting cannot be used, if it cannot.
    fn check(&mut self, setting: &Setting) -> Result<Option<Verdict>, Self::Error>;

    /// Times one call with a setting that has passed its check.
    fn time(&mut self, setting: &Setting) -> Result<Duration, Self::Error>;

    /// How much of the budget is spent.
    fn spent(&self) -> Duration;
}

/// Finds the fastest setting that is right. The default is always checked and timed. No other
/// setting, and no pair of calls, is begun unless the times so far say that it fits in the budget.
pub fn search<B: Bench>(
    knobs: &[Knob],
    budget: Duration,
    bench: &mut B,
) -> Result<Tuning, B::Error> {
    let default = Setting::default_of(knobs);
    let mut tried = vec![(default.clone(), try_one(bench, &default, Duration::MAX)?)];
    let (mut duel, mut is_complete) = (None, false);
    if let Some(usual) = tried[0].1.time() {
        let one_try = bench.spent();
        is_complete = loop {
            let (ranked, is_new) = (ranked(&tried), |new: &_| tried.iter().all(|(s, _)| s != new));
            let Some(next) = ranked.iter().find_map(|(s, _)| s.neighbours(knobs).find(is_new))
            else {
                break true;
            };
            let best = ranked[0].1;
            let reserve = (usual + best) * (FEWEST_PAIRS as u32 + 2);
            if bench.spent() + one_try + reserve > budget || tried.len() == MOST_SETTINGS {
                break false;
            }
            let verdict = try_one(bench, &next, best)?;
            tried.push((next, verdict));
        };
        let best = ranked(&tried)[0].1;
        let reserve = (usual + best) * (FEWEST_PAIRS as u32 + 2);
        time_rivals(bench, &mut tried, best, budget.saturating_sub(reserve))?;
        let (fastest, best) = ranked(&tried)[0];
        if *fastest != default {
            duel = confirm(bench, &default, fastest, budget.saturating_sub(usual + best))?;
        }
    }
    let winner = duel.as_ref().filter(|duel| duel.is_won()).map(|duel| duel.challenger.clone());
    Ok(Tuning { chosen: winner.unwrap_or(default), tried, duel, is_complete, spent: bench.spent() })
}

fn try_one<B: Bench>(
    bench: &mut B,
    setting: &Setting,
    best: Duration,
) -> Result<Verdict, B::Error> {
    if let Some(setback) = bench.check(setting)? {
        return Ok(setback);
    }
    let mut least = Duration::MAX;
    for _ in 0..CALLS {
        least = least.min(bench.time(setting)?);
        if least.mul_f64(2.0 / 3.0) > best {
            break;
        }
    }
    Ok(Verdict::Timed(least))
}

/// Times in turn the settings that come near the `best`, as a slow spell of the machine may have
/// fallen on the first calls of any. It ends by `end`.
fn time_rivals<B: Bench>(
    bench: &mut B,
    tried: &mut [(Setting, Verdict)],
    best: Duration,
    end: Duration,
) -> Result<(), B::Error> {
    for _ in 0..CALLS {
        for (setting, verdict) in &mut *tried {
            if let Verdict::Timed(least) = verdict
                && *least <= best.mul_f64(1.5)
                && bench.spent() + *least <= end
            {
                *least = bench.time(setting)?.min(*least);
            }
        }
    }
    Ok(())
}

/// The settings that were tried, the fastest first and those without a time last.
fn ranked(tried: &[(Setting, Verdict)]) -> Vec<(&Setting, Duration)> {
    let times = tried.iter().map(|(s, verdict)| (s, verdict.time().unwrap_or(Duration::MAX)));
    let mut ranked = Vec::from_iter(times);
    ranked.sort_by_key(|&(_, time)| time);
    ranked
}

/// Times two settings in turn. It begins no pair after `last_start`, and ends early once the
/// challenger has won clearly.
fn confirm<B: Bench>(
    bench: &mut B,
    default: &Setting,
    challenger: &Setting,
    last_start: Duration,
) -> Result<Option<Duel>, B::Error> {
    let mut pairs: Vec<[Duration; 2]> = Vec::new();
    while pairs.len() < MOST_PAIRS && bench.spent() <= last_start {
        // Each goes first as often as the other, so that neither gains by the caches or by a drift.
        let mut pair = [Duration::ZERO; 2];
        for side in [pairs.len() % 2, 1 - pairs.len() % 2] {
            pair[side] = bench.time([default, challenger][side])?;
        }
        pairs.push(pair);
        if pairs.len() >= FEWEST_PAIRS && pairs.iter().all(|[usual, new]| new.mul_f64(1.1) < *usual)
        {
            break;
        }
    }
    Ok((pairs.len() >= FEWEST_PAIRS).then(|| Duel { challenger: challenger.clone(), pairs }))
}
