//! Judges a step by the virtual time that it loses to lost nodes and to checkpoints.

use anyhow::Result;
use thalweg::faults::{self, Fault, Faults};
use thalweg_cluster::{Job, Report, Settings, simulate, simulate_faults};

use super::steps::Judge;
use crate::case::Case;
use crate::diagnosis::verdict;
use crate::digest::derive;
use crate::events::{Event, Sink, Status, StepResult, round};
use crate::lab::{Resilient, Step};
use crate::recovery::Orders;

/// A job in good times and in bad.
struct Ordeal {
    /// With no faults, and checkpoints for free.
    calm: Report,
    /// The mean virtual time among faults.
    seconds: f64,
    /// The faults of all schedules.
    faults: faults::Report,
}

impl Ordeal {
    fn of(
        job: &Job,
        goal: &Resilient,
        settings: &Settings,
        seed: u64,
    ) -> thalweg_cluster::Result<Self> {
        let cluster = &goal.machine.cluster;
        let calm = simulate(job, cluster, settings)?;
        let mut ordeal = Self { calm, seconds: 0.0, faults: faults::Report::default() };
        // Each rollback plans some of the job again.
        let settings = Settings { max_steps: 8 * settings.max_steps, ..settings.clone() };
        for schedule in 0..goal.schedules {
            let faults =
                std::sync::Arc::new(Faults::new(seed.wrapping_add(schedule), &[Fault::Node]));
            let report = simulate_faults(job, cluster, &settings, faults.clone(), goal.model())?;
            ordeal.seconds += report.virtual_seconds / goal.schedules as f64;
            ordeal.faults.add(&faults.report());
        }
        Ok(ordeal)
    }

    fn slowdown(&self) -> f64 {
        self.seconds / self.calm.virtual_seconds.max(f64::MIN_POSITIVE)
    }
}

impl<'a> Judge<'a> {
    pub(super) fn faults(
        &mut self,
        step: &'a Step,
        goal: &Resilient,
        sink: Sink,
    ) -> Result<StepResult> {
        // The lab's seed, so that everyone meets the same faults.
        let (subject, seed) =
            (self.lab.subject(&step.function)?, derive(super::Settings::SEED, &step.name));
        let case = Case::new(subject, &goal.case, seed)?;
        sink(Event::Working(&format!("{}: simulating faults", step.name)));
        let rate = |job: &Job, settings: &Settings| Ordeal::of(job, goal, settings, seed);
        let earns = |ordeal: &Ordeal| goal.credit(ordeal.slowdown()) > 0.0;
        let orders = Some(Orders::new(subject));
        let appraisal = self.examiner.appraise(subject, &case, &goal.machine, orders, rate, earns);
        let ordeal = match verdict(appraisal)? {
            Ok(Ok(ordeal)) => ordeal,
            Ok(Err(why)) => return Ok(StepResult::new(step, Status::Short, why)),
            Err(diagnosis) => return Ok(self.failed_at_size(step, "simulated", case, diagnosis)),
        };
        let note = format!(
            "{:.3} virtual ms among faults, {:.2} times the {:.3} without (points begin at {}, and are full at {})",
            ordeal.seconds * 1e3,
            ordeal.slowdown(),
            ordeal.calm.virtual_seconds * 1e3,
            goal.from,
            goal.full
        );
        let score = round(goal.credit(ordeal.slowdown()) * f64::from(step.points));
        let status = if score == f64::from(step.points) { Status::Passed } else { Status::Short };
        Ok(StepResult { score, faults: Some(ordeal.faults), ..StepResult::new(step, status, note) })
    }
}
