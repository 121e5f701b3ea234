//! Judges one step of each kind.

use std::time::Duration;

use anyhow::Result;

use super::{Scope, Settings, Submission};
use crate::bench::{Bench, Effort};
use crate::case::{self, Case};
use crate::check::{Examiner, Finding, investigate};
use crate::diagnosis::{Diagnosis, Sighting, verdict};
use crate::digest::derive;
use crate::events::{Event, PlanSize, Sink, Status, StepResult, Tally, round};
use crate::fault::Fault;
use crate::lab::{Correct, Goal, Lab, Parallel, Speed, Step, Target};
use crate::protocol::Done;
use crate::supervisor::{Launcher, Unavailable};
use crate::task::TooLarge;

/// How long `bench` waits for one call, to give even slow code a figure.
const BENCH_PATIENCE: Duration = Duration::from_secs(60);

/// Judges the steps that run on one target.
pub(super) struct Judge<'a> {
    pub(super) lab: &'a Lab,
    submission: &'a Submission,
    pub(super) settings: &'a Settings,
    pub(super) launcher: &'a Launcher,
    pub(super) examiner: Examiner<'a>,
    /// Each symptom so far, with the step and the function that showed it.
    seen: Vec<(&'a Step, Box<Diagnosis>)>,
    /// The cases that Oclgrind has counted.
    pub(super) tallies: Vec<(Case, Tally)>,
}

impl<'a> Judge<'a> {
    pub fn new(
        lab: &'a Lab,
        submission: &'a Submission,
        settings: &'a Settings,
        launcher: &'a Launcher,
    ) -> Self {
        let mut examiner = Examiner::new(launcher, !settings.serial);
        examiner.faults = settings.faults.clone();
        Self { lab, submission, settings, launcher, examiner, seen: vec![], tallies: vec![] }
    }

    /// Judges a step, or the one case that the settings give. What this machine cannot run is skipped.
    pub fn step(&mut self, step: &'a Step, sink: Sink) -> Result<StepResult> {
        let Settings { scope, case, seed, .. } = self.settings;
        let result = match (step.goal(), case) {
            _ if *scope == Scope::Bench && step.on == Target::Gpu => {
                let case =
                    case.clone().map_or_else(|| self.lab.timed_case(&step.function, *seed), Ok)?;
                self.time_kernels(step, case, sink)
            }
            _ if *scope == Scope::Bench && self.settings.target == Some(Target::Sim) => {
                self.study(step, sink)
            }
            (_, Some(case)) => self.replay(step, case, sink),
            (Goal::Correct(goal), _) => self.correct(step, goal, sink),
            (Goal::Parallel(goal), _) => self.parallel(step, goal, sink),
            (Goal::Speed(goal), _) => self.speed(step, goal, sink),
            (Goal::Counts(goal), _) => self.counts(step, goal, sink),
            (Goal::Cluster(goal), _) => self.cluster(step, goal, sink),
            (Goal::Faults(goal), _) => self.faults(step, goal, sink),
        };
        let injected =
            Some(std::mem::take(&mut self.examiner.injected)).filter(|all| !all.tallies.is_empty());
        let result =
            result.map(|result| StepResult { faults: result.faults.or(injected), ..result });
        match result {
            Err(error) if error.is::<Unavailable>() && self.settings.may_skip => {
                Ok(StepResult::new(step, Status::Skipped, error.to_string()))
            }
            other => other,
        }
    }

    /// Runs one case, as a step that is worth nothing.
    fn replay(&mut self, step: &'a Step, case: &Case, sink: Sink) -> Result<StepResult> {
        let result =
            self.cases(step, self.settings.seed, &[("replay".into(), case.clone())], sink)?;
        Ok(StepResult {
            name: "replay".into(),
            title: case.summary(),
            score: 0.0,
            max_score: 0.0,
            ..result
        })
    }

    fn correct(&mut self, step: &'a Step, goal: &Correct, sink: Sink) -> Result<StepResult> {
        let seeds =
            self.settings.repeat.filter(|_| self.settings.scope == Scope::Test).unwrap_or(1);
        let mut result = None;
        for seed in (0..seeds as u64).map(|more| self.settings.seed.wrapping_add(more)) {
            let cases =
                case::of_step(self.lab.subject(&step.function)?, goal, derive(seed, &step.name))?;
            if result.insert(self.cases(step, seed, &cases, sink)?).status != Status::Passed {
                break;
            }
        }
        let mut result = result.expect("there is at least one seed");
        if seeds > 1 && result.status == Status::Passed {
            result.note += &format!(", on each of {seeds} seeds");
        }
        Ok(result)
    }

    fn cases(
        &mut self,
        step: &'a Step,
        seed: u64,
        cases: &[(String, Case)],
        sink: Sink,
    ) -> Result<StepResult> {
        let count =
            if cases.len() == 1 { "1 case".into() } else { format!("{} cases", cases.len()) };
        let mut passed = StepResult::new(step, Status::Passed, count);
        for (name, case) in cases {
            sink(Event::Working(&format!("{}: case {name}", step.name)));
            let subject = self.lab.subject(&case.function)?;
            let symptom =
                match verdict(self.examiner.examine(subject, case, self.settings.investigate))? {
                    Ok(done) => {
                        passed.plan = Some(plan_size(case, &done))
                            .filter(|plan| plan.tiles > 0)
                            .or(passed.plan);
                        continue;
                    }
                    Err(symptom) => symptom,
                };
            let is_same = |(earlier, seen): &&(&Step, Box<Diagnosis>)| {
                earlier.function == step.function
                    && seen.is_like(&symptom)
                    && seen.location == symptom.location
            };
            if let Some((earlier, _)) = self.seen.iter().find(is_same) {
                return Ok(StepResult::new(
                    step,
                    Status::Failed,
                    format!("the same fault as in `{}`", earlier.name),
                ));
            }
            self.seen.push((step, symptom.clone()));
            sink(Event::Working(&format!("{}: looking for the cause", step.name)));
            let finding = match self.settings.investigate {
                true => investigate(
                    &self.examiner,
                    subject,
                    [case, &cases[cases.len() - 1].1],
                    symptom,
                )?,
                false => Finding {
                    diagnosis: symptom,
                    case: case.clone(),
                    smallest: false,
                    alone: false,
                },
            };
            return Ok(self.failed(step, seed, name, finding));
        }
        Ok(passed)
    }

    fn parallel(&mut self, step: &'a Step, goal: &Parallel, sink: Sink) -> Result<StepResult> {
        let (subject, mut results) = (self.lab.subject(&step.function)?, Vec::new());
        for (name, case) in
            case::named(subject, &goal.cases, derive(self.settings.seed, &step.name))?
        {
            sink(Event::Working(&format!("{}: case {name}", step.name)));
            let (done, cells) = match verdict(self.examiner.measure(subject, &case))? {
                Ok(measured) => measured,
                Err(diagnosis) => return Ok(self.failed_at_size(step, &name, case, diagnosis)),
            };
            let plan = plan_size(&case, &done);
            let (parallelism, work) = (plan.parallelism(), plan.work as f64 / cells as f64);
            let is_met = parallelism >= goal.parallelism && work <= goal.work;
            let note = format!(
                "work / span is {parallelism:.1} (needs {} or more); work is {work:.1} times the arrays (at most {})",
                goal.parallelism, goal.work
            );
            let result =
                StepResult::new(step, if is_met { Status::Passed } else { Status::Short }, note);
            results.push((is_met, parallelism, StepResult { plan: Some(plan), ..result }));
        }
        let worst = results.into_iter().min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Ok(worst.expect("a step has a case").2)
    }

    fn speed(&mut self, step: &'a Step, goal: &Speed, sink: Sink) -> Result<StepResult> {
        let Settings { scope, seed, serial, repeat, patience, hold, .. } = self.settings;
        let (cores, is_marked) =
            (if *serial { 1 } else { rayon::current_num_threads() }, *scope == Scope::Score);
        let alone =
            (cores == 1 && is_marked).then(|| "speed is judged on two cores or more".to_string());
        if let Some(reason) = hold.clone().or(alone) {
            return Ok(StepResult::new(step, Status::Held, reason));
        }
        let mut progress = |news: String| sink(Event::Working(&format!("{}: {news}", step.name)));
        progress("making inputs".into());
        let mut bench = match Bench::prepare(
            self.lab.subject(&step.function)?,
            goal,
            cores,
            derive(*seed, &step.name),
        ) {
            Err(error) if error.is::<TooLarge>() => {
                return Ok(StepResult::new(step, Status::Held, error.to_string()));
            }
            other => other?,
        };
        let limit = if is_marked { bench.hopeless() } else { bench.hopeless().max(BENCH_PATIENCE) };
        let effort = Effort { repeat: *repeat, patience: *patience, limit, analyse: !is_marked };
        let timing = match verdict(bench.run(self.launcher, effort, &mut progress))? {
            Ok(timing) => timing,
            Err(diagnosis) if diagnosis.fault == Fault::Hang && is_marked => {
                let note =
                    format!("too slow for a point: a call takes more than {} s", limit.as_secs());
                return Ok(StepResult::new(step, Status::Short, note));
            }
            Err(diagnosis) => {
                return Ok(self.failed_at_size(step, "timed", bench.case, diagnosis));
            }
        };
        let score = round(goal.credit(timing.speed) * f64::from(step.points));
        let note = format!(
            "speed {:.3} (points begin at {}, and are full at {})",
            timing.speed, goal.from, goal.full
        );
        let result = match () {
            _ if timing.machine_busy => {
                StepResult::new(step, Status::Held, "machine busy: other programs took the cores")
            }
            _ if score == f64::from(step.points) => StepResult::new(step, Status::Passed, note),
            _ => StepResult { score, ..StepResult::new(step, Status::Short, note) },
        };
        Ok(StepResult { timing: Some(timing), ..result })
    }

    /// The result of a fault on a case that is too large to be checked tile by tile.
    pub(super) fn failed_at_size(
        &self,
        step: &Step,
        name: &str,
        case: Case,
        diagnosis: Box<Diagnosis>,
    ) -> StepResult {
        self.failed(
            step,
            self.settings.seed,
            name,
            Finding { diagnosis, case, smallest: false, alone: false },
        )
    }

    fn failed(&self, step: &Step, seed: u64, name: &str, finding: Finding) -> StepResult {
        let Finding { diagnosis, case, smallest, alone } = finding;
        let (program, options) = &self.settings.replay;
        let verb = if name == "timed" { "bench" } else { "test" };
        let options = format!("{options}{}", if step.on == Target::Gpu { " --on gpu" } else { "" });
        let choice = if alone { format!("--case {case}") } else { format!("--seed {seed}") };
        let replay = format!("{program} {verb} {}{options} {choice}", self.lab.short_name());
        let spec = alone.then(|| case.to_string());
        let mut diagnosis = self.submission.annotate(diagnosis);
        diagnosis.case =
            Some(Sighting { name: name.into(), summary: case.summary(), smallest, spec, replay });
        let failed = StepResult::new(step, Status::Failed, diagnosis.fault.title());
        StepResult { diagnosis: Some(diagnosis), ..failed }
    }
}

fn plan_size(case: &Case, &Done { calls, tiles, work, span, .. }: &Done) -> PlanSize {
    PlanSize { case: case.summary(), calls, tiles, work, span }
}
