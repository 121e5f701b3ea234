//! `thalweg debug`: one failing case, in one serial process, under a debugger.
//!
//! That process is this program again, as the debugger's *inferior*. It makes the case's inputs and
//! calls an unoptimized build of the library, with no worker and no deadline.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, ValueEnum};
use thalweg::device::Serial;
use thalweg::{Context, Device, Library, Options};

use super::options::{Choice, Common, On, lab_or_current};
use super::{judge, print};
use crate::build::Profile;
use crate::case::Case;
use crate::check::compare::{Extent, compare};
use crate::course::Course;
use crate::diagnosis::verdict;
use crate::events::Verdict;
use crate::fault::Fault;
use crate::report::plain;
use crate::runner::{Scope, Submission};
use crate::task::Task;
use crate::worker::Checked;

/// The hidden subcommand that the debugger runs.
pub const INFERIOR: &str = "inferior";

#[derive(Args)]
pub struct Arguments {
    /// A lab's number or name. Without one, the lab that you are on
    lab: Option<String>,
    /// The case, as a failure's replay command gives it. Without one, the first that fails
    #[arg(long)]
    case: Option<String>,
    /// The debugger
    #[arg(long, default_value = if cfg!(target_os = "macos") { "lldb" } else { "gdb" })]
    debugger: Debugger,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum Debugger {
    Gdb,
    Lldb,
}

#[derive(Args)]
pub struct Inferior {
    lab: String,
    library: PathBuf,
    case: String,
    /// Cut the tiles smaller, as the run that failed did.
    #[arg(long)]
    recut: bool,
    /// Put guard pages round every row.
    #[arg(long)]
    fenced: bool,
}

pub fn debug(
    course: &Course,
    Arguments { lab, case, debugger, common }: &Arguments,
) -> Result<Verdict> {
    let lab = lab_or_current(course, lab.as_deref())?;
    ensure!(
        common.on != Some(On::Gpu),
        "a debugger cannot step through a kernel. Call `printf` in it, and install Oclgrind for the lines of its faults"
    );
    let common = &Common { on: common.on().or(Some(On::Cpu)), ..common.clone() };
    let sheet = judge::sheet(
        course,
        &lab,
        Scope::Test,
        &Choice { step: None, case: case.clone() },
        common,
        false,
    )?;
    let diagnosis = sheet.diagnoses().next();
    let Some(case) =
        case.as_ref().or(diagnosis.and_then(|found| found.case.as_ref()?.spec.as_ref()))
    else {
        print(
            "No single case fails on its own, so there is none to debug. To step through one, give --case.",
        );
        return Ok(sheet.verdict);
    };
    let (submission, settings) = (common.submission(&lab)?, common.settings(course, Scope::Test)?);
    let Ok(launcher) = verdict(submission.prepare(course, &settings, Profile::Debug, &mut |_| {}))?
    else {
        return Ok(Verdict::Failed);
    };

    let function = diagnosis
        .and_then(|found| found.function.clone())
        .unwrap_or(Case::parse(&lab, case)?.function);
    let stray = [
        Fault::WritesInput,
        Fault::WritesOutsideTile,
        Fault::ReadsOutsideArray,
        Fault::ReadsOutsideFootprint,
    ];
    let mut inferior =
        vec![std::env::current_exe()?.into_os_string(), INFERIOR.into(), lab.id.clone().into()];
    inferior.extend([launcher.library.into(), case.into()]);
    inferior.extend(diagnosis.filter(|found| found.recut).map(|_| "--recut".into()));
    inferior
        .extend(diagnosis.filter(|found| stray.contains(&found.fault)).map(|_| "--fenced".into()));

    let (program, option, start) = match debugger {
        Debugger::Gdb => ("gdb", "-ex", ["-q", "-ex", "set breakpoint pending on"].as_slice()),
        Debugger::Lldb => ("lldb", "-o", [].as_slice()),
    };
    let symbol = if matches!(submission, Submission::Sources(_)) {
        format!("lab::{function}")
    } else {
        function.clone()
    };
    let mut command = Command::new(program);
    command.args(start).args([
        option,
        &format!("b {symbol}"),
        option,
        "b rust_panic",
        option,
        "run",
    ]);
    command.arg(if program == "gdb" { "--args" } else { "--" }).args(inferior);
    print(&format!(
        "\nStopping at `{}`. Type `next` to step, `continue` to run on, `bt` for the stack.\n",
        plain(&function)
    ));
    let error = command.exec();
    Err(error).with_context(|| {
        format!("{program} did not start. Install it, or name the other with --debugger")
    })
}

pub fn inferior(
    course: &Course,
    Inferior { lab, library, case, recut, fenced }: &Inferior,
) -> Result<Verdict> {
    let lab = course.lab(lab)?;
    let case = Case::parse(&lab, case)?;
    let mut task = Task::of_case(lab.subject(&case.function)?, &case)?;
    let Ok(answer) = task.answer()?.or_else(|_| task.blank_outputs()) else {
        bail!("there is no memory for the case")
    };

    let checked = Arc::new(Checked::new(library)?);
    checked.prepare(true);
    let device: Arc<dyn Device> = if *fenced { checked } else { Arc::new(Serial::default()) };
    let mut context =
        Context::on(device, Options { recut: recut.then_some(case.seed), ..Options::default() });
    context.add(Library::open(library)?);
    task.spoil_outputs();
    let arrays = context.call_dynamic(&case.function, task.inputs.arguments(&context));
    let saved = arrays.and_then(|all| {
        all.into_iter().zip(&mut task.outputs).try_for_each(|(a, to)| a.save_to(to))
    });
    let outcome = saved.map_err(|error| error.to_string());
    match outcome
        .and_then(|()| compare(&task, &answer, Extent::All, &[]).map_err(|wrong| wrong.message))
    {
        Ok(()) => print("The call ended with the right answer."),
        Err(message) => print(&format!("The call failed: {}", plain(&message))),
    }
    Ok(Verdict::Passed)
}
