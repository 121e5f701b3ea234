//! Judges a step by its virtual time, and studies a function on a cluster.

use anyhow::{Context, Result};
use thalweg_cluster::report::{Scaling, Sweep};
use thalweg_cluster::{Report, simulate};

use super::steps::Judge;
use crate::case::Case;
use crate::check::compare::check_sample;
use crate::diagnosis::{Judged, verdict};
use crate::digest::derive;
use crate::events::{Event, Sink, Status, StepResult, round};
use crate::lab::{Distributed, Step};
use crate::machine::{Machine, Wishes};
use crate::protocol::Call;
use crate::supervisor::Worker;
use crate::task::Task;

impl<'a> Judge<'a> {
    pub(super) fn cluster(
        &mut self,
        step: &'a Step,
        goal: &Distributed,
        sink: Sink,
    ) -> Result<StepResult> {
        // The lab's seed, so that prices which follow the data are the same for everyone.
        let (subject, seed) =
            (self.lab.subject(&step.function)?, derive(super::Settings::SEED, &step.name));
        let case = Case::new(subject, &goal.case, seed)?;
        sink(Event::Working(&format!("{}: simulating", step.name)));
        let earns = |report: &Report| goal.credit(report) > 0.0;
        let rate = |job: &_, settings: &_| simulate(job, &goal.machine.cluster, settings);
        let appraisal = self.examiner.appraise(subject, &case, &goal.machine, None, rate, earns);
        let report = match verdict(appraisal)? {
            Ok(Ok(report)) => report,
            Ok(Err(why)) => return Ok(StepResult::new(step, Status::Short, why)),
            Err(diagnosis) => return Ok(self.failed_at_size(step, "simulated", case, diagnosis)),
        };
        let time = format!("{:.3} virtual ms", report.virtual_seconds * 1e3);
        let notes = [
            Some(match goal.from_ms {
                Some(from) => {
                    format!("{time} (points begin at {from}, and are full at {})", goal.full_ms)
                }
                None => format!("{time} (at most {})", goal.full_ms),
            }),
            goal.bytes.map(|most| format!("{} bytes moved (at most {most})", report.bytes_moved)),
            goal.messages.map(|most| format!("{} messages (at most {most})", report.messages)),
        ];
        let note = Vec::from_iter(notes.into_iter().flatten()).join("; ");
        let score = round(goal.credit(&report) * f64::from(step.points));
        let status = if score == f64::from(step.points) { Status::Passed } else { Status::Short };
        // Each node's share would swell a mark's record, and `bench` gives it.
        let cluster = Some(Report { nodes: Vec::new(), ..report });
        Ok(StepResult { score, cluster, ..StepResult::new(step, status, note) })
    }

    /// Simulates a step's case, or the one that the settings give, as a step that is worth nothing.
    pub(super) fn study(&mut self, step: &Step, sink: Sink) -> Result<StepResult> {
        let (wishes, seed) = (&self.settings.wishes, derive(self.settings.seed, &step.name));
        let case = match (&self.settings.case, step.on_cluster()) {
            (Some(case), _) => case.clone(),
            (None, Some((case, _))) => Case::new(self.lab.subject(&step.function)?, case, seed)?,
            (None, None) => self.lab.timed_case(&step.function, seed)?,
        };
        let machine = step.on_cluster().map(|(_, machine)| machine.clone());
        let machine = machine.unwrap_or_default().with(wishes)?;
        let (nodes, mut last) = (machine.cluster.nodes(), None);
        let mut run = |count: usize| -> Judged<Report> {
            sink(Event::Working(&format!("{}: simulating {count} nodes", step.name)));
            let resized =
                Wishes { nodes: Some(count).filter(|&count| count != nodes), ..Wishes::default() };
            let case = if wishes.sweep == Some(Scaling::Weak) {
                share(&case, count, nodes)?
            } else {
                case.clone()
            };
            Ok(last.insert(self.simulate(&case, &machine.with(&resized)?)?).clone())
        };
        let studied = match wishes.sweep {
            Some(scaling) => Sweep::run(scaling, Sweep::doublings(nodes), run).map(Some),
            None => run(nodes).map(|_| None),
        };
        let result = match verdict(studied)? {
            Ok(sweep) => StepResult {
                cluster: last,
                sweep,
                ..StepResult::new(step, Status::Passed, case.summary())
            },
            Err(diagnosis) => self.failed_at_size(step, "timed", case, diagnosis),
        };
        Ok(StepResult { score: 0.0, max_score: 0.0, ..result })
    }

    fn simulate(&self, case: &Case, machine: &Machine) -> Judged<Report> {
        let mut task = Task::of_case(self.lab.subject(&case.function)?, case)?;
        task.spoil_outputs();
        let mut worker = Worker::start(self.launcher, rayon::current_num_threads())?;
        worker.bind(&task)?;
        let report = worker.simulate(Call::PLAIN, &task, machine, self.settings.wishes.timeline)?;
        check_sample(&task, case.seed)?;
        Ok(report)
    }
}

/// The case for some of a cluster's nodes in weak scaling: its first size shrinks in proportion.
fn share(case: &Case, some: usize, all: usize) -> Result<Case> {
    let mut case = case.clone();
    let (name, size) = case.sizes.first_mut().context("the function has no size to scale")?;
    anyhow::ensure!(
        *size % all == 0,
        "for weak scaling, {name} = {size} must be a multiple of the {all} nodes. Give --case"
    );
    *size = *size / all * some;
    Ok(case)
}
