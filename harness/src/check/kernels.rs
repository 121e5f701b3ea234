//! Runs one case of a function's GPU version.
//!
//! A small case runs under Oclgrind first, which names a fault's line. Every case then runs on the
//! OpenCL device, between guard zones.

use super::Examiner;
use super::examine::Trial;
use crate::case::Case;
use crate::diagnosis::{Judged, verdict};
use crate::fault::Fault;
use crate::lab::Subject;
use crate::protocol::{Call, Done, Mode};
use crate::supervisor::{Launcher, Worker, limits};

impl Examiner<'_> {
    pub(super) fn examine_kernels(&mut self, subject: Subject, case: &Case) -> Judged<Done> {
        let mut trial = Trial::new(subject, case, true)?;
        let mut veteran = resume(self.veteran.take(), self.launcher)?;
        // Without a device the step is skipped, whatever Oclgrind would say.
        veteran.bind(&trial.task)?;
        let (limit, mut endless) = (trial.limit.max(limits::KERNEL_TIME), None);
        if let Some(watched) = self.launcher.watched().ok().filter(|_| is_small(&trial)) {
            let mut watcher = resume(self.watcher.take(), &watched)?;
            watcher.bind(&trial.task)?;
            trial.limit = limits::WATCHED_TIME;
            match verdict(trial.run(&mut watcher, trial.call))? {
                Ok(_) => self.watcher = Some(watcher),
                // It may only be slow. If the device does not finish either, this gives the line.
                Err(diagnosis) if diagnosis.fault == Fault::Hang => endless = Some(diagnosis),
                Err(diagnosis) => return Err(diagnosis.into()),
            }
        }
        trial.limit = limit;
        let done = verdict(trial.run_and_compare(&mut veteran, trial.call, None))?
            .map_err(|found| endless.filter(|_| found.fault == Fault::Hang).unwrap_or(found))?;
        self.veteran = Some(veteran);
        Ok(done)
    }

    /// Runs a case under Oclgrind, checks the answer, and counts what it would cost a GPU. Returns
    /// that, with the call's operations and the size of its arrays.
    pub fn count(&mut self, subject: Subject, case: &Case) -> Judged<(Done, [usize; 2])> {
        let watched = self.launcher.watched().map_err(anyhow::Error::from)?;
        let (mut watcher, mut trial) =
            (resume(self.watcher.take(), &watched)?, Trial::new(subject, case, true)?);
        watcher.bind(&trial.task)?;
        trial.limit = limits::WATCHED_TIME;
        let done = trial.run_and_compare(
            &mut watcher,
            Call { mode: Mode::Counted, ..trial.call },
            None,
        )?;
        self.watcher = Some(watcher);
        Ok((done, [trial.task.cost().amount(), trial.task.bytes()]))
    }
}

fn resume(worker: Option<Worker>, launcher: &Launcher) -> anyhow::Result<Worker> {
    worker.map_or_else(|| Worker::start(launcher, 1), Ok)
}

fn is_small(Trial { task, .. }: &Trial) -> bool {
    let cells: usize = task.arrays().map(|data| data.shape().cells()).sum();
    task.cost().amount() <= limits::WATCHED_OPERATIONS && cells <= limits::WATCHED_CELLS
}
