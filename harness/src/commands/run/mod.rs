//! `thalweg run`: a lab's function on the user's own files.

pub(super) mod inputs;
mod knobs;
#[cfg(feature = "mpi")]
mod mpi;
mod timed;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use inputs::{choose, read_task, unfit};
use serde_json::json;

use super::options::{Common, On};
use super::recovery::CheckpointOptions;
use super::{print, print_json};
use crate::build::Profile;
use crate::course::Course;
use crate::diagnosis::verdict;
use crate::events::{Event, Verdict};
use crate::fault::Fault;
use crate::report::{Terminal, Text, kernel_lines, plain};
use crate::runner::Scope;

#[derive(Args)]
pub struct Arguments {
    /// A lab's number or name
    lab: String,
    /// One for each input: a .npy file for an array, a .mtx file for a sparse matrix, or a number
    #[arg(value_name = "NAME=FILE|NUMBER")]
    inputs: Vec<String>,
    /// The function, if the inputs fit several
    #[arg(long)]
    function: Option<String>,
    /// The folder for the outputs, each written as NAME.npy
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    knobs: knobs::KnobOptions,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    checkpoints: CheckpointOptions,
}

pub fn run(course: &Course, arguments: &Arguments, json: bool) -> Result<Verdict> {
    let Arguments { lab, inputs, function, out, knobs, common, checkpoints } = arguments;
    if common.on == Some(On::Mpi) {
        ensure!(
            !knobs.is_set(),
            "`--on mpi` runs with the knobs at their defaults, so leave out --knobs"
        );
        #[cfg(feature = "mpi")]
        return mpi::run(course, arguments, json);
        #[cfg(not(feature = "mpi"))]
        bail!("this build has no MPI. {}", super::doctor::MPI_CURE);
    }
    let lab = course.lab(lab)?;
    let subject = choose(&lab, function.as_deref(), inputs)?;
    let mut task = read_task(subject, inputs)?;
    let (submission, settings) = (common.submission(&lab)?, common.settings(course, Scope::Bench)?);
    ensure!(settings.wishes.sweep.is_none(), "--sweep is for `bench`");
    std::fs::create_dir_all(out).with_context(|| format!("the folder {}", out.display()))?;

    let mut terminal = Terminal::new((!json).then(|| Text::new(Scope::Bench, None)));
    terminal.show(Event::Started(&lab));
    let launcher =
        submission.prepare(course, &settings, Profile::Fast, &mut |event| terminal.show(event));
    terminal.show(Event::Working("running"));
    let orders = checkpoints.orders(subject, &settings.faults, settings.seed);
    let mut turned = None;
    let timed = launcher.and_then(|launcher| {
        turned = knobs.apply(&launcher, &mut task, &settings)?;
        timed::call(&launcher, &task, &settings, orders)
    });
    let timed = match verdict(timed)? {
        Ok(timed) => timed,
        Err(diagnosis) if diagnosis.fault == Fault::DeviceRefuses => bail!("{}", diagnosis.message),
        Err(diagnosis) => {
            // If the reference refuses it too, the fault is the input's.
            if diagnosis.fault == Fault::RefusesValid {
                task.answer()?.map_err(|objection| unfit(subject, inputs, objection))?;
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
    if let Some(line) = turned.as_ref().map(|turned| turned.record(out)).transpose()?
        && !json
    {
        print(&plain(&line));
    }
    common.cluster.write_trace(timed.cluster.as_ref())?;
    if json {
        let mut object = serde_json::to_value(&timed)?;
        (object["verdict"], object["function"]) = (json!(Verdict::Passed), name.into());
        object["outputs"] = files.into();
        object["knobs"] = turned.map(|turned| turned.setting.to_string()).into();
        print_json(&object);
    } else {
        let clock = if timed.cluster.is_some() { " on this machine" } else { "" };
        print(&format!("`{name}` took {:.3} ms{clock}.", timed.seconds * 1e3));
        let cluster =
            timed.cluster.as_ref().map(|report| plain(&report.to_string())).unwrap_or_default();
        let details =
            timed.gpu.iter().flat_map(kernel_lines).chain(cluster.lines().map(String::from));
        let account = plain(&timed.account.to_string());
        details
            .chain(account.lines().map(String::from))
            .for_each(|line| print(&format!("  {line}")));
    }
    Ok(Verdict::Passed)
}
