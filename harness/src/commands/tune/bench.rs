//! The tuner's calls, made in a worker and checked and timed here.

use std::time::{Duration, Instant};

use thalweg::tune::{self, Setting, Verdict};

use crate::check::compare::check_sample;
use crate::diagnosis::{Diagnosis, Judged, Stop, verdict};
use crate::fault::Fault;
use crate::knobs;
use crate::protocol::{Call, Mode};
use crate::supervisor::{Launcher, Worker, limits};
use crate::task::Task;

/// A setting is given up once its call has taken this many times the default's, and a second more.
const HOPELESS: u32 = 3;

pub struct Bench<'a, 't> {
    launcher: &'a Launcher,
    task: &'a mut Task<'t>,
    cores: usize,
    seed: u64,
    progress: &'a mut dyn FnMut(&str),
    /// It is frozen between calls, and there is none after a failure.
    worker: Option<Worker>,
    /// The time of the default's first call.
    usual: Option<Duration>,
    started: Instant,
    /// The first wrong answer.
    pub fault: Option<Box<Diagnosis>>,
}

impl<'a, 't> Bench<'a, 't> {
    pub fn new(
        launcher: &'a Launcher,
        task: &'a mut Task<'t>,
        cores: usize,
        seed: u64,
        progress: &'a mut dyn FnMut(&str),
    ) -> Self {
        let (worker, usual, fault, started) = (None, None, None, Instant::now());
        Self { launcher, task, cores, seed, progress, worker, usual, started, fault }
    }

    fn call(&mut self, setting: &Setting, limit: Duration) -> Judged<Duration> {
        (self.progress)(&format!("trying {setting}"));
        knobs::turn(self.task, setting)?;
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => {
                let mut worker = Worker::start(self.launcher, self.cores)?;
                worker.bind(self.task)?;
                worker.freeze();
                worker
            }
        };
        let mode = if self.cores == 1 { Mode::Serial } else { Mode::Parallel };
        let time = worker.timed_call(Call { mode, ..Call::PLAIN }, limit)?;
        self.worker = Some(worker);
        Ok(time)
    }
}

impl tune::Bench for Bench<'_, '_> {
    type Error = Stop;

    fn check(&mut self, setting: &Setting) -> Judged<Option<Verdict>> {
        // A new worker holds no memory that an earlier setting took.
        self.worker = None;
        self.task.spoil_outputs();
        let hopeless = |usual| HOPELESS * usual + Duration::from_secs(1);
        let called = self.call(setting, self.usual.map_or(limits::run_time(self.task), hopeless));
        let checked = called.and_then(|time| check_sample(self.task, self.seed).map(|()| time));
        Ok(match verdict(checked)? {
            Ok(time) => {
                self.usual.get_or_insert(time);
                None
            }
            Err(diagnosis) if self.usual.is_none() => return Err(diagnosis.into()),
            Err(diagnosis) if matches!(diagnosis.fault, Fault::Hang | Fault::OutOfMemory) => {
                Some(Verdict::PassedOver(diagnosis.message))
            }
            Err(mut diagnosis) => {
                let wrong = Verdict::Wrong(diagnosis.fault.title().into());
                diagnosis.message += &format!(", with the knobs at {setting}");
                self.fault.get_or_insert(diagnosis);
                Some(wrong)
            }
        })
    }

    fn time(&mut self, setting: &Setting) -> Judged<Duration> {
        self.call(setting, limits::run_time(self.task))
    }

    fn spent(&self) -> Duration {
        self.started.elapsed()
    }
}
