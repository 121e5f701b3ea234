//! `thalweg run`: a lab's function on the user's own files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use serde_json::json;
use thalweg::{Data, Parameter, Role};

use super::options::Common;
use super::{print, print_json};
use crate::bench::{KernelTiming, quartiles};
use crate::build::Profile;
use crate::course::Course;
use crate::diagnosis::{Judged, verdict};
use crate::events::{Event, Verdict};
use crate::fault::Fault;
use crate::lab::{Lab, Subject, Target, list};
use crate::numbers;
use crate::protocol::{Call, Mode};
use crate::report::{Terminal, Text, kernel_lines, plain};
use crate::runner::{Scope, Settings};
use crate::supervisor::{Launcher, Worker, limits};
use crate::task::Task;

#[derive(Args)]
pub struct Arguments {
    /// A lab's number or name
    lab: String,
    /// One for each input: a .npy file for an array, or a number
    #[arg(value_name = "NAME=FILE|NUMBER")]
    inputs: Vec<String>,
    /// The function, if the lab has several
    #[arg(long)]
    function: Option<String>,
    /// The folder for the outputs, each written as NAME.npy
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    common: Common,
}

pub fn run(course: &Course, arguments: &Arguments, json: bool) -> Result<Verdict> {
    let Arguments { lab, inputs, function, out, common } = arguments;
    let lab = course.lab(lab)?;
    let subject = choose(&lab, function.as_deref())?;
    let unfit =
        |objection| anyhow!("`{}` cannot take {}: {objection}", subject.name(), inputs.join(" "));
    let task = Task::of_data(subject, read_inputs(subject, inputs)?)?.map_err(unfit)?;
    let (submission, settings) = (common.submission(&lab)?, common.settings(course, Scope::Bench));
    std::fs::create_dir_all(out).with_context(|| format!("the folder {}", out.display()))?;

    let mut terminal = Terminal::new((!json).then(|| Text::new(Scope::Bench, None)));
    terminal.show(Event::Started(&lab));
    let launcher =
        submission.prepare(course, &settings, Profile::Fast, &mut |event| terminal.show(event));
    terminal.show(Event::Working("running"));
    let timed = launcher.and_then(|launcher| time(&launcher, &task, &settings));
    let (seconds, kernels) = match verdict(timed)? {
        Ok(timed) => timed,
        Err(diagnosis) if diagnosis.fault == Fault::DeviceRefuses => bail!("{}", diagnosis.message),
        Err(diagnosis) => {
            // If the reference refuses it too, the fault is the input's.
            if diagnosis.fault == Fault::RefusesValid {
                task.answer()?.map_err(unfit)?;
            }
            let diagnosis = submission.annotate(diagnosis);
            terminal.show(Event::Rejected(&diagnosis));
            if json {
                print_json(&json!({ "verdict": Verdict::Failed, "diagnosis": diagnosis }));
            }
            return Ok(Verdict::Failed);
        }
    };
    drop(terminal);

    let (mut files, name) = (serde_json::Map::new(), subject.name());
    for (parameter, data) in subject.reference.outputs().zip(&task.outputs) {
        let file = out.join(format!("{}.npy", parameter.name));
        thalweg_npy::write(&file, data)?;
        files.insert(parameter.name.clone(), file.display().to_string().into());
        if !json {
            print(&format!("  wrote {}: {data:?}", file.display()));
        }
    }
    if json {
        print_json(
            &json!({ "verdict": Verdict::Passed, "function": name, "seconds": seconds, "gpu": kernels, "outputs": files }),
        );
    } else {
        print(&format!("`{name}` took {:.3} ms.", seconds * 1e3));
        kernels.iter().flat_map(kernel_lines).for_each(|line| print(&format!("  {line}")));
    }
    Ok(Verdict::Passed)
}

fn choose<'a>(lab: &'a Lab, function: Option<&str>) -> Result<Subject<'a>> {
    let names = Vec::from_iter(lab.manifest.functions.keys());
    match (function, &names[..]) {
        (Some(name), _) => lab.subject(name),
        (None, [only]) => lab.subject(only),
        (None, _) => bail!(
            "lab {} has several functions. Choose one with --function: {}",
            lab.id,
            list(names)
        ),
    }
}

/// Reads one value for each input, in the order of the parameters.
fn read_inputs(subject: Subject, given: &[String]) -> Result<Vec<Data>> {
    let function = subject.reference;
    let example = |input: &Parameter| {
        format!("{}={}", input.name, if input.role == Role::INPUT { "FILE.npy" } else { "NUMBER" })
    };
    let usage = format!(
        "For {function}, give {}",
        Vec::from_iter(function.inputs().map(example)).join(" ")
    );
    let mut pairs = Vec::new();
    for word in given {
        let (name, value) =
            word.split_once('=').with_context(|| format!("`{word}` has no name. {usage}"))?;
        ensure!(
            function.inputs().any(|input| input.name == name),
            "there is no input `{name}`. {usage}"
        );
        ensure!(pairs.iter().all(|&(earlier, _)| earlier != name), "`{name}` is given twice");
        pairs.push((name, value));
    }
    let value = |input: &Parameter| {
        pairs.iter().find(|(name, _)| *name == input.name).map(|&(_, value)| value)
    };
    let values = function
        .inputs()
        .map(|input| value(input).with_context(|| format!("`{}` is missing. {usage}", input.name)));
    let values = values.collect::<Result<Vec<_>>>()?;
    function.inputs().zip(values).map(|(input, value)| read_input(input, value)).collect()
}

fn read_input(input: &Parameter, value: &str) -> Result<Data> {
    if input.role == Role::INPUT {
        return thalweg_npy::read(Path::new(value), input.element, input.rank())
            .with_context(|| format!("for {input}"));
    }
    let kind =
        if input.element.is_float() { "a number such as 2.5" } else { "a whole number that fits" };
    let bytes = numbers::parse(input.element, value.trim())
        .with_context(|| format!("for {input}, give {kind}, not `{value}`"))?;
    let mut data = Data::zeros(input.element, [1])?;
    data.bytes_mut().copy_from_slice(&bytes);
    Ok(data)
}

/// The median time of the call and, on the GPU, where that went.
fn time(
    launcher: &Launcher,
    task: &Task,
    settings: &Settings,
) -> Judged<(f64, Option<KernelTiming>)> {
    if settings.target == Some(Target::Gpu) {
        let timing = KernelTiming::measure(
            &launcher.on_gpu(&settings.builds)?,
            task,
            settings.repeat.unwrap_or(1),
        )?;
        return Ok((timing.seconds, Some(timing)));
    }
    let (mode, threads) = if settings.serial {
        (Mode::Serial, 1)
    } else {
        (Mode::Parallel, rayon::current_num_threads())
    };
    let limit = limits::run_time(task);
    let mut worker = Worker::start(launcher, threads)?;
    worker.bind(task)?;
    worker.freeze();
    let call = Call { mode, seed: 0, recut: false, testing: false, locate: true };
    let times = (0..settings.repeat.unwrap_or(1))
        .map(|_| Ok(worker.timed_call(call, limit)?.as_secs_f64()));
    let [_, median, _] = quartiles(times.collect::<Judged<Vec<_>>>()?);
    eprint!("{}", plain(&worker.take_output()?));
    Ok((median, None))
}
