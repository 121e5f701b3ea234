//! Decides when a benchmark has had enough turns.

use std::time::Duration;

use super::quartiles;
use crate::lab::Speed;

/// How many clean turns are wanted, and how many will do once the time is spent.
const WANTED: usize = 11;
const FEWEST: usize = 3;
pub const BUDGET: Duration = Duration::from_secs(5);

/// The share of a step's points by which the turns' quartiles may differ in a steady result.
const STEADY: f64 = 0.02;

/// One timed call, and the yardstick after it.
#[derive(Clone, Copy)]
pub struct Turn {
    pub seconds: f64,
    pub speed: f64,
    /// Whether some thread had to wait for a core.
    pub disturbed: bool,
}

/// How a benchmark is to be run.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many clean turns to take, if the user has said.
    pub repeat: Option<usize>,
    /// How long to go on while the turns disagree about the points.
    pub patience: Duration,
    /// The longest that one call may take.
    pub limit: Duration,
    /// Whether to add the roofline and the times on one core.
    pub analyse: bool,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Another,
    Enough,
    MachineBusy,
}

pub fn next(turns: &[Turn], elapsed: Duration, goal: &Speed, effort: Effort) -> Next {
    let clean = Vec::from_iter(turns.iter().filter(|turn| !turn.disturbed).map(|turn| turn.speed));
    let is_late = elapsed > BUDGET;
    let needed = match effort.repeat {
        Some(repeat) => repeat,
        None if !is_late => WANTED,
        None if turns.iter().all(|turn| turn.speed < 0.8 * goal.from) => 1,
        None => FEWEST,
    };
    if clean.len() < needed {
        let is_busy = is_late && turns.len() - clean.len() > needed.max(FEWEST);
        return if is_busy { Next::MachineBusy } else { Next::Another };
    }
    // A virtual machine has slow spells that no waiting thread betrays. They last for seconds.
    let [low, _, high] = quartiles(clean).map(|speed| goal.credit(speed));
    if high - low > STEADY && elapsed < effort.patience { Next::Another } else { Next::Enough }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::Yardstick;

    /// Takes turns of half a second, and returns how it ended, their number and the median's credit.
    fn run(turn: impl Fn(usize) -> (f64, bool)) -> (Next, usize, f64) {
        let goal = Speed { yardstick: Yardstick::Peak, ladder: vec![], from: 0.1, full: 0.4 };
        let (patience, mut turns) = (Duration::from_secs(20), Vec::new());
        let effort = Effort { repeat: None, patience, limit: BUDGET, analyse: false };
        loop {
            let (speed, disturbed) = turn(turns.len());
            turns.push(Turn { seconds: 0.5, speed, disturbed });
            let end = next(&turns, Duration::from_millis(500) * turns.len() as u32, &goal, effort);
            if end != Next::Another {
                return (
                    end,
                    turns.len(),
                    goal.credit(quartiles(turns.iter().map(|t| t.speed))[1]),
                );
            }
        }
    }

    #[test]
    fn steady_turns_end_soon() {
        assert_eq!(run(|_| (0.2, false)), (Next::Enough, 11, 0.5));
    }

    #[test]
    fn a_slow_spell_is_outlasted() {
        assert_eq!(run(|turn| (if turn < 7 { 0.12 } else { 0.2 }, false)), (Next::Enough, 29, 0.5));
    }

    #[test]
    fn noise_that_changes_no_point_costs_no_time() {
        assert_eq!(run(|turn| (0.5 + (turn % 2) as f64, false)), (Next::Enough, 11, 1.0));
    }

    #[test]
    fn a_busy_machine_gives_no_figure() {
        assert_eq!(run(|_| (0.1, true)).0, Next::MachineBusy);
    }
}
