//! Runs one case among injected faults.

use super::Examiner;
use super::examine::{Bits, Trial};
use crate::case::Case;
use crate::diagnosis::Judged;
use crate::lab::Subject;
use crate::protocol::Call;
use crate::recovery::Orders;
use crate::supervisor::{Worker, limits};

impl Examiner<'_> {
    /// Checks that a case gives the `expected` bits among faults too, if any were asked for.
    pub(super) fn compare_among_faults(
        &mut self,
        trial: &mut Trial,
        expected: &Bits,
    ) -> Judged<()> {
        if self.faults.is_empty() {
            return Ok(());
        }
        let mut worker = Worker::start(self.launcher, 2)?;
        worker.bind(&trial.task)?;
        let mut orders = Orders::new(trial.task.subject);
        (orders.faults, orders.seed) = (self.faults.clone(), trial.call.seed);
        worker.give(orders)?;
        trial.task.spoil_outputs();
        let call = Call { mode: self.usual_mode(), testing: false, ..trial.call };
        match &self.machine {
            Some(machine) => drop(worker.simulate(call, &trial.task, machine, false)?),
            None => drop(worker.call(call, trial.limit)?),
        }
        self.injected.add(&worker.account()?.faults.unwrap_or_default());
        if trial.bits() == *expected {
            return Ok(());
        }
        let mut diagnosis = trial.difference(expected, &trial.bits());
        diagnosis.message += ", among faults";
        Err(diagnosis.into())
    }

    /// The same for a function's GPU version.
    pub(super) fn compare_kernels_among_faults(
        &mut self,
        subject: Subject,
        case: &Case,
    ) -> Judged<()> {
        if self.faults.is_empty() {
            return Ok(());
        }
        let mut trial = Trial::new(subject, case, true)?;
        trial.limit = trial.limit.max(limits::KERNEL_TIME);
        let expected = trial.run_alone(Worker::start(self.launcher, 1)?, trial.call)?;
        self.compare_among_faults(&mut trial, &expected)
    }
}
