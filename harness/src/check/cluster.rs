//! Runs one case for a simulated cluster.

use std::time::Duration;

use thalweg_cluster::{Error, Job, Settings};
use thalweg_reference::Random;

use super::Examiner;
use super::compare::{Extent, compare};
use super::examine::{Bits, Trial};
use super::replay::Callees;
use crate::case::Case;
use crate::diagnosis::{Diagnosis, Judged};
use crate::digest::{derive, digest};
use crate::fault::Fault;
use crate::lab::Subject;
use crate::machine::Machine;
use crate::protocol::{Call, Mode};
use crate::recovery::Orders;
use crate::supervisor::{Worker, limits};

/// What a job takes, or why it can earn nothing though its answer is right.
pub type Appraisal<T> = Result<T, String>;

impl Examiner<'_> {
    /// Records a case's job, and has `rate` work out its virtual time here, where no student's code
    /// runs. If `earns` says that this is worth a point, the job's claims are tested.
    pub(crate) fn appraise<T>(
        &self,
        subject: Subject,
        case: &Case,
        machine: &Machine,
        orders: Option<Orders>,
        rate: impl FnOnce(&Job, &Settings) -> thalweg_cluster::Result<T>,
        earns: impl FnOnce(&T) -> bool,
    ) -> Judged<Appraisal<T>> {
        let mut trial = Trial::new(subject, case, true)?;
        let mut worker = Worker::start(self.launcher, 2)?;
        worker.bind(&trial.task)?;
        orders.map_or(Ok(()), |orders| worker.give(orders))?;
        trial.task.spoil_outputs();
        let call = Call { mode: self.usual_mode(), ..trial.call };
        let job = worker.record(call, machine, trial.limit + Duration::from_secs(10))?;
        let answer = trial.answer.as_deref().unwrap_or_default();
        compare(&trial.task, answer, Extent::Sample(case.seed), &[])?;
        drop(worker);

        let callees = Callees::of(&trial.task)?;
        if let Some(stranger) = callees.stranger(&job) {
            return Ok(Err(stranger));
        }
        let mut stages = job.stages().iter().filter(|stage| !stage.calls.is_empty());
        if stages.any(|stage| stage.barriers != machine.barrier) {
            return Err(Diagnosis::new(Fault::Tampering, "changes the job that is recorded").into());
        }
        let settings = machine.settings(subject.problem, &trial.task.inputs)?;
        let settings = Settings { max_steps: limits::MAX_PLANNING_STEPS, ..settings };
        let report = match rate(&job, &settings) {
            Ok(report) => report,
            Err(Error::TooLarge(why)) => return Ok(Err(why)),
            Err(error) => return Err(Diagnosis::new(Fault::Tampering, error.to_string()).into()),
        };
        if earns(&report) {
            let bytes = job.arrays().iter().map(|array| array.shape.bytes(array.element));
            if bytes.max().unwrap_or(0) > limits::memory(trial.task.bytes(), 1) {
                return Ok(Err("one of its arrays is far larger than the problem's".into()));
            }
            // The job picks the tiles that are probed, so it cannot be made to suit them.
            let random = Random::new(derive(case.seed, &digest([job.to_json()])));
            callees.replay(&job, &mut trial.task, answer, random)?;
        }
        Ok(Ok(report))
    }

    /// Checks that a case gives the `expected` bits on a simulated cluster too.
    pub(super) fn compare_with_cluster(
        &self,
        trial: &mut Trial,
        machine: &Machine,
        expected: &Bits,
    ) -> Judged<()> {
        let mut worker = Worker::start(self.launcher, 2)?;
        worker.bind(&trial.task)?;
        trial.task.spoil_outputs();
        worker.simulate(
            Call { mode: Mode::Parallel, ..trial.call },
            &trial.task,
            machine,
            false,
        )?;
        if trial.bits() == *expected {
            return Ok(());
        }
        let mut diagnosis = trial.difference(expected, &trial.bits());
        diagnosis.message += ", on the cluster";
        Err(diagnosis.into())
    }
}
