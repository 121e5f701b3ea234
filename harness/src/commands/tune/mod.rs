//! `thalweg tune`: finds the fastest setting of a function's knobs, and remembers it for `run`.

mod bench;

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use bench::Bench;
use clap::Args;
use serde_json::{Value, json};
use thalweg::Knob;
use thalweg::tune::{self, InputClass, Setting, Tuning, search};

use super::options::Common;
use super::run::inputs::{choose, read_task, unfit};
use super::{print, print_json};
use crate::build::Profile;
use crate::case::Case;
use crate::course::Course;
use crate::diagnosis::{Judged, verdict};
use crate::events::{Event, Verdict};
use crate::knobs;
use crate::lab::{Lab, Subject, Target};
use crate::report::{Terminal, Text, plain};
use crate::runner::{Scope, Settings};
use crate::supervisor::{Launcher, Worker};
use crate::task::Task;

#[derive(Args)]
pub struct Arguments {
    /// A lab's number or name
    lab: String,
    /// The inputs, as for `run`. Without them, the lab's timed case is tuned with each kind of data
    #[arg(value_name = "NAME=FILE|NUMBER")]
    inputs: Vec<String>,
    /// Tune only this function
    #[arg(long)]
    function: Option<String>,
    /// Tune on this generated case, written as in a failure's replay command
    #[arg(long, conflicts_with_all = ["inputs", "function"])]
    case: Option<String>,
    /// The time for each search
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    budget: Duration,
    #[command(flatten)]
    common: Common,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| 0.0 < seconds && seconds <= 86_400.0);
    seconds.map(Duration::from_secs_f64).ok_or("give a number above 0, and up to 86400")
}

pub fn tune(course: &Course, arguments: &Arguments, json: bool) -> Result<Verdict> {
    let Arguments { lab, common, .. } = arguments;
    let lab = course.lab(lab)?;
    let (submission, settings) = (common.submission(&lab)?, common.settings(course, Scope::Test)?);
    ensure!(settings.target.is_none_or(|on| on == Target::Cpu), "`tune` runs on `cpu` or `serial`");
    ensure!(settings.repeat.is_none(), "`tune` decides how many calls to time. Give it a --budget");
    let given = given_task(&lab, arguments)?;

    let mut terminal = Terminal::new((!json).then(|| Text::new(Scope::Bench, None)));
    terminal.show(Event::Started(&lab));
    let launcher =
        submission.prepare(course, &settings, Profile::Fast, &mut |event| terminal.show(event));
    drop(terminal);
    let mut tuner = Tuner { arguments, settings: &settings, json, tunings: vec![] };
    let outcome = launcher.and_then(|launcher| match given {
        Some((about, task)) => tuner.one(&launcher, &about, task),
        None => tuner.timed_cases(&launcher, &lab),
    });

    let diagnosis = verdict(outcome)?.err().map(|diagnosis| submission.annotate(diagnosis));
    let verdict = if diagnosis.is_some() { Verdict::Failed } else { Verdict::Passed };
    if json {
        print_json(
            &json!({ "verdict": verdict, "tunings": tuner.tunings, "diagnosis": diagnosis }),
        );
    } else if let Some(diagnosis) = &diagnosis {
        Terminal::new(Some(Text::new(Scope::Bench, None))).show(Event::Rejected(diagnosis));
    }
    Ok(verdict)
}

/// The call that the command line gives, if it gives one, and what to call it.
fn given_task<'a>(lab: &'a Lab, arguments: &Arguments) -> Result<Option<(String, Task<'a>)>> {
    let Arguments { inputs, function, case, .. } = arguments;
    let (about, task) = match case {
        Some(case) => {
            let case = Case::parse(lab, case)?;
            (case.summary(), Task::of_case(lab.subject(&case.function)?, &case)?)
        }
        None if inputs.is_empty() => return Ok(None),
        None => (inputs.join(" "), read_task(choose(lab, function.as_deref(), inputs)?, inputs)?),
    };
    task.answer()?.map_err(|why| unfit(task.subject, std::slice::from_ref(&about), why))?;
    Ok(Some((about, task)))
}

struct Tuner<'a> {
    arguments: &'a Arguments,
    settings: &'a Settings,
    json: bool,
    tunings: Vec<Value>,
}

impl Tuner<'_> {
    /// Tunes each function that has knobs, on each kind of data that makes a new class of input.
    fn timed_cases(&mut self, launcher: &Launcher, lab: &Lab) -> Judged<()> {
        let only = self.arguments.function.as_ref();
        for name in only.map_or_else(|| lab.manifest.functions.keys().collect(), |name| vec![name])
        {
            let (subject, mut classes) = (lab.subject(name)?, Vec::new());
            if declared(launcher, subject)?.is_empty() {
                continue;
            }
            for data in &subject.family.data {
                let case = Case { data: data.clone(), ..lab.timed_case(name, self.settings.seed)? };
                let task = Task::of_case(subject, &case)?;
                let class = InputClass::of(&task.arguments()).map_err(anyhow::Error::from)?;
                if !classes.contains(&class) {
                    classes.push(class);
                    self.one(launcher, &case.summary(), task)?;
                }
            }
        }
        if self.tunings.is_empty() {
            return Err(no_knobs(
                &only.map_or(format!("lab {}", lab.id), |name| format!("`{name}`")),
            )
            .into());
        }
        Ok(())
    }

    fn one(&mut self, launcher: &Launcher, about: &str, mut task: Task) -> Judged<()> {
        let (subject, cores) = (task.subject, knobs::cores(self.settings));
        let knobs = declared(launcher, subject)?;
        if knobs.is_empty() {
            return Err(no_knobs(&format!("`{}`", subject.name())).into());
        }
        let notebook = knobs::notebook(launcher, &task, cores)?;
        let mut spinner = Terminal::new(None);
        let mut progress = |news: &str| spinner.show(Event::Working(&plain(news)));
        let mut bench = Bench::new(launcher, &mut task, cores, self.settings.seed, &mut progress);
        let tuning = search(&knobs, self.arguments.budget, &mut bench)?;
        let fault = bench.fault.take();
        drop(spinner);
        notebook.remember(&tuning).context("the setting cannot be remembered")?;
        self.tunings.push(described(subject, about, &tuning));
        if !self.json {
            print(&plain(&format!("`{}` on {about}\n{tuning}\n", subject.name())));
        }
        fault.map_or(Ok(()), |fault| Err(fault.into()))
    }
}

fn declared(launcher: &Launcher, subject: Subject) -> Judged<Vec<Knob>> {
    knobs::declared(&mut Worker::start(launcher, 1)?, subject.name())
}

fn no_knobs(what: &str) -> anyhow::Error {
    anyhow!("{what} has no knob to tune. See book/src/tuning.md for how to declare one")
}

fn described(subject: Subject, about: &str, tuning: &Tuning) -> Value {
    let tried = |(setting, verdict): &(Setting, tune::Verdict)| {
        let (key, value) = match verdict {
            tune::Verdict::Timed(time) => ("seconds", json!(time.as_secs_f64())),
            tune::Verdict::Wrong(why) => ("wrong", json!(why)),
            tune::Verdict::PassedOver(why) => ("passed_over", json!(why)),
        };
        json!({ "knobs": setting.to_string(), key: value })
    };
    let won = tuning.duel.as_ref().filter(|duel| duel.is_won());
    json!({
        "function": subject.name(),
        "input": about,
        "knobs": tuning.chosen.to_string(),
        "speedup": won.map_or(1.0, |duel| duel.speedup()),
        "pays_after_calls": tuning.pays_after(),
        "seconds": tuning.spent.as_secs_f64(),
        "complete": tuning.is_complete,
        "remembered": tuning.is_conclusive(),
        "tried": Vec::from_iter(tuning.tried.iter().map(tried)),
    })
}
