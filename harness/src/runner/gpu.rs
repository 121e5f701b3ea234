//! Judges a GPU step by its counts, and times a GPU version.

use anyhow::{Context, Result};

use super::steps::Judge;
use crate::bench::KernelTiming;
use crate::case::{self, Case};
use crate::check::compare::check_sample;
use crate::diagnosis::verdict;
use crate::digest::derive;
use crate::events::{Event, Sink, Status, StepResult, Tally};
use crate::fault::Fault;
use crate::lab::{Counted, Step};
use crate::task::Task;

impl<'a> Judge<'a> {
    pub(super) fn counts(
        &mut self,
        step: &'a Step,
        goal: &Counted,
        sink: Sink,
    ) -> Result<StepResult> {
        // The steps of one function share their cases, which are then counted only once.
        let seed = derive(self.settings.seed, &step.function);
        let (subject, mut result) = (self.lab.subject(&step.function)?, None);
        for (name, case) in case::named(subject, &goal.cases, seed)? {
            sink(Event::Working(&format!("{}: counting case {name}", step.name)));
            let known = self.tallies.iter().find(|(counted, _)| *counted == case);
            let tally = match known.map(|(_, tally)| tally.clone()) {
                Some(tally) => tally,
                None => match verdict(self.examiner.count(subject, &case))? {
                    Ok((done, [operations, bytes])) => {
                        let cost = done.gpu.context("the worker has no device")?;
                        self.tallies
                            .push_mut((case.clone(), Tally::new(&case, &cost, operations, bytes)))
                            .1
                            .clone()
                    }
                    Err(diagnosis) if diagnosis.fault == Fault::Hang => {
                        return Ok(StepResult::new(
                            step,
                            Status::Short,
                            "too many instructions to count",
                        ));
                    }
                    Err(diagnosis) => return Ok(self.failed_at_size(step, &name, case, diagnosis)),
                },
            };
            let (is_met, note) = assess(goal, &tally);
            let status = if is_met { Status::Passed } else { Status::Short };
            result = Some(StepResult { tally: Some(tally), ..StepResult::new(step, status, note) });
            if !is_met {
                break;
            }
        }
        Ok(result.expect("a step has a case"))
    }

    /// Times one case, as a step that is worth nothing.
    pub(super) fn time_kernels(
        &mut self,
        step: &Step,
        case: Case,
        sink: Sink,
    ) -> Result<StepResult> {
        sink(Event::Working(&format!("{}: timing", step.name)));
        let mut task = Task::of_case(self.lab.subject(&case.function)?, &case)?;
        task.spoil_outputs();
        let timed = KernelTiming::measure(self.launcher, &task, self.settings.repeat.unwrap_or(5));
        let checked = timed.and_then(|timing| check_sample(&task, case.seed).map(|()| timing));
        let result = match verdict(checked)? {
            Ok(timing) => StepResult {
                kernels: Some(timing),
                ..StepResult::new(step, Status::Passed, case.summary())
            },
            Err(diagnosis) => self.failed_at_size(step, "timed", case, diagnosis),
        };
        Ok(StepResult { score: 0.0, max_score: 0.0, ..result })
    }
}

/// Whether a tally meets each limit that the goal sets, and a note that gives them.
fn assess(goal: &Counted, tally: &Tally) -> (bool, String) {
    // A graph could read the inputs and do the work itself.
    if tally.coalescing * tally.traffic < 0.5 {
        return (false, "the kernels read and write less than half of the arrays".into());
    }
    let percent = |share: f64| format!("{:.*}%", if share < 0.1 { 2 } else { 0 }, share * 100.0);
    let Tally { busiest, coalescing, traffic, transfers, .. } = *tally;
    let limits = [
        goal.busiest.map(|most| {
            let (share, limit) = (percent(busiest), percent(most));
            (busiest <= most, format!("the busiest work-item's share is {share} (at most {limit})"))
        }),
        goal.coalescing.map(|least| {
            let (share, limit) = (percent(coalescing), percent(least));
            (coalescing >= least, format!("coalescing is {share} (needs {limit} or more)"))
        }),
        goal.traffic.map(|most| {
            (traffic <= most, format!("traffic is {traffic:.1} times the arrays (at most {most})"))
        }),
        goal.transfers
            .map(|most| (transfers <= most, format!("{transfers} transfers (at most {most})"))),
    ];
    let (met, notes): (Vec<_>, Vec<_>) = limits.into_iter().flatten().unzip();
    (!met.contains(&false), notes.join("; "))
}
