//! Runs one case under every check.
//!
//! | Run | In | On | Must |
//! |---|---|---|---|
//! | checked | a worker that has run the earlier cases | the student's grid | be right |
//! | checked | the same worker | a finer grid | be right |
//! | interleaved | a fresh worker | that finer grid | give the same bits |
//! | checked | the first worker | each choice of each knob | be right |

use std::time::{Duration, Instant};

use anyhow::Result;
use thalweg::{Data, faults};

use super::compare::{Extent, compare};
use crate::case::Case;
use crate::diagnosis::{Cell, Diagnosis, Judged, Picture, Stop, verdict};
use crate::fault::Fault;
use crate::lab::Subject;
use crate::machine::Machine;
use crate::numbers::Numbers;
use crate::pattern;
use crate::picture::number_shape;
use crate::protocol::{Call, Done, Mode};
use crate::supervisor::{Launcher, Worker, limits};
use crate::task::{Answer, Task};

/// Runs cases one after another.
pub struct Examiner<'a> {
    pub(super) launcher: &'a Launcher,
    /// Whether tiles are also run on two threads.
    parallel: bool,
    /// A cluster on which each case is run as well.
    pub machine: Option<Machine>,
    /// The faults among which each is run as well, and what has come of them.
    pub faults: Vec<faults::Fault>,
    pub injected: faults::Report,
    /// The worker that has run the cases so far.
    pub(super) veteran: Option<Worker>,
    /// The one that has run the small ones under Oclgrind.
    pub(super) watcher: Option<Worker>,
}

/// One case, ready to be run.
pub(super) struct Trial<'a> {
    pub task: Task<'a>,
    pub answer: Answer,
    pub limit: Duration,
    /// A checked call on the student's own grid.
    pub call: Call,
}

/// The bytes of each output.
pub(super) type Bits = Vec<Vec<u8>>;

impl<'a> Examiner<'a> {
    pub fn new(launcher: &'a Launcher, parallel: bool) -> Self {
        let (machine, faults, injected, veteran, watcher) = Default::default();
        Self { launcher, parallel, machine, faults, injected, veteran, watcher }
    }

    /// An examiner whose worker has run nothing.
    pub(super) fn fresh(&self) -> Self {
        let (machine, faults) = (self.machine.clone(), self.faults.clone());
        Self { machine, faults, ..Self::new(self.launcher, self.parallel) }
    }

    /// How any program would run a call.
    pub(super) fn usual_mode(&self) -> Mode {
        if self.parallel { Mode::Parallel } else { Mode::Serial }
    }

    /// Checks a case for right answers and the seven rules. `locate` asks for a crash's line.
    pub fn examine(&mut self, subject: Subject, case: &Case, locate: bool) -> Judged<Done> {
        if self.launcher.opencl.is_some() {
            let done = self.examine_kernels(subject, case)?;
            return self.compare_kernels_among_faults(subject, case).map(|()| done);
        }
        let mut veteran =
            self.veteran.take().map_or_else(|| Worker::start(self.launcher, 1), Ok)?;
        let newcomer = Worker::start(self.launcher, 2)?;
        let mut trial = Trial::new(subject, case, locate)?;
        veteran.bind(&trial.task)?;
        if trial.answer.is_err() {
            return trial.expect_refusal(&mut veteran);
        }
        let done = trial.run_and_compare(&mut veteran, trial.call, None)?;
        let (own, finer) = (trial.bits(), Call { recut: true, ..trial.call });
        trial.run_and_compare(&mut veteran, finer, Some(&own)).map_err(|mut stop| {
            if let Stop::Verdict(diagnosis) = &mut stop {
                if matches!(
                    diagnosis.fault,
                    Fault::WrongAnswer | Fault::Rounding | Fault::NotFinite
                ) {
                    diagnosis.rename(Fault::DependsOnGrid);
                }
                diagnosis.recut = true;
            }
            stop
        })?;
        self.compare_with_newcomer(&mut trial, newcomer)?;
        if let Some(machine) = &self.machine {
            self.compare_with_cluster(&mut trial, machine, &own)?;
        }
        self.compare_among_faults(&mut trial, &own)?;
        trial.try_knobs(&mut veteran)?;
        self.veteran = Some(veteran);
        Ok(done)
    }

    /// Runs a case as any program would, checks the answer, and counts the plan's work.
    pub fn measure(&self, subject: Subject, case: &Case) -> Judged<(Done, usize)> {
        let mut worker = Worker::start(self.launcher, 2)?;
        let mut trial = Trial::new(subject, case, true)?;
        worker.bind(&trial.task)?;
        let done = trial.run(&mut worker, Call { mode: self.usual_mode(), ..trial.call })?;
        compare(
            &trial.task,
            trial.answer.as_deref().unwrap_or_default(),
            Extent::Sample(case.seed),
            &[],
        )?;
        Ok((done, trial.task.arrays().map(|data| data.shape().cells()).sum()))
    }

    /// Repeats the last run in a worker with no history, and with tiles that overlap in time.
    fn compare_with_newcomer(&self, trial: &mut Trial, newcomer: Worker) -> Judged<()> {
        let (expected, finer) = (trial.bits(), Call { recut: true, ..trial.call });
        let mode = if self.parallel { Mode::Interleaved } else { Mode::Serial };
        let mut diagnosis = match verdict(trial.run_alone(newcomer, Call { mode, ..finer }))? {
            Ok(bits) if bits == expected => return Ok(()),
            Ok(bits) => trial.difference(&expected, &bits),
            Err(failure) => failure,
        };
        let serial = trial
            .run_alone(Worker::start(self.launcher, 1)?, Call { mode: Mode::Serial, ..finer })?;
        let (fault, when) = match serial == expected {
            true if self.parallel => (Fault::Race, ", when two tiles run at the same time"),
            _ => (Fault::KeepsState, ", in a process that has made no other call"),
        };
        diagnosis.rename(fault);
        diagnosis.message += when;
        Err(diagnosis.into())
    }
}

impl<'a> Trial<'a> {
    pub fn new(subject: Subject<'a>, case: &Case, locate: bool) -> Result<Self> {
        let (task, started) = (Task::of_case(subject, case)?, Instant::now());
        let answer = task.answer()?;
        let call =
            Call { mode: Mode::Checked, seed: case.seed, recut: false, testing: true, locate };
        Ok(Self { task, answer, limit: limits::time(started.elapsed()), call })
    }

    pub fn run(&mut self, worker: &mut Worker, call: Call) -> Judged<Done> {
        self.task.spoil_outputs();
        worker.call(call, self.limit)
    }

    pub fn run_alone(&mut self, mut worker: Worker, call: Call) -> Judged<Bits> {
        worker.bind(&self.task)?;
        self.run(&mut worker, call)?;
        Ok(self.bits())
    }

    /// Runs the call and checks its outputs, unless they are the same as some `known` to be right.
    pub fn run_and_compare(
        &mut self,
        worker: &mut Worker,
        call: Call,
        known: Option<&Bits>,
    ) -> Judged<Done> {
        let (done, output) = (self.run(worker, call)?, worker.take_output()?);
        if known.is_none_or(|known| !known.iter().eq(self.task.outputs.iter().map(Data::bytes))) {
            let compared = compare(
                &self.task,
                self.answer.as_deref().unwrap_or_default(),
                Extent::All,
                &done.cuts,
            );
            let function = worker.function();
            compared.map_err(|diagnosis| Box::new(Diagnosis { function, output, ..*diagnosis }))?;
        }
        Ok(done)
    }

    fn expect_refusal(&mut self, worker: &mut Worker) -> Judged<Done> {
        match verdict(self.run(worker, self.call))? {
            Err(diagnosis) if diagnosis.fault == Fault::RefusesValid => Ok(Done::default()),
            Err(mut diagnosis) => {
                diagnosis.message += ", on invalid input";
                Err(diagnosis.into())
            }
            Ok(_) => {
                let reason = self.answer.as_ref().err().map_or("", String::as_str);
                let mut diagnosis =
                    Diagnosis::new(Fault::AcceptsInvalid, format!("returns `Ok`, but {reason}"));
                diagnosis.function = Some(self.task.subject.name().into());
                diagnosis.pictures.extend(
                    self.task.inputs.iter().filter_map(|(name, data)| Picture::of(name, data)),
                );
                diagnosis.output = worker.take_output()?;
                Err(diagnosis.into())
            }
        }
    }

    pub fn bits(&self) -> Bits {
        self.task.outputs.iter().map(|output| output.bytes().to_vec()).collect()
    }

    /// Describes the first number in which two unequal results differ.
    pub fn difference(&self, one: &Bits, other: &Bits) -> Box<Diagnosis> {
        let output =
            (0..one.len()).find(|&output| one[output] != other[output]).expect("they differ");
        let (data, parameter) =
            (&self.task.outputs[output], self.task.subject.reference.outputs().nth(output));
        let [one, other] = [one, other].map(|bits| Numbers::new(data.element(), &bits[output]));
        let at = (0..one.len()).find(|&at| one.bits(at) != other.bits(at)).expect("they differ");
        let index = pattern::index(&number_shape(data.element(), &data.shape()), at);
        let cell = Cell::new(&parameter.expect("it is an output").name, &index);
        let (expected, actual) = (one.text(at), other.text(at));
        let mut diagnosis = Diagnosis::new(
            Fault::Nondeterministic,
            format!("{cell} changes from {expected} to {actual}"),
        );
        diagnosis.function = Some(self.task.subject.name().into());
        diagnosis.cell = Some(Cell { expected: Some(expected), actual: Some(actual), ..cell });
        diagnosis
    }
}
