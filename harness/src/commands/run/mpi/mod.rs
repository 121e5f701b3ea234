//! `thalweg run --on mpi`: one rank of a real cluster.
//!
//! Every rank takes the same steps, and all fail together. Only the first builds and prints, and its
//! exit status is the job's. A rank loads the library itself, as no worker stands between a user and
//! their own cluster.

mod job;
mod meter;

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;
use thalweg::{Error, Library};
use thalweg_function::prelude::fearless_simd::Level;
use thalweg_mpi::Ranks;

use super::Arguments;
use super::inputs::{choose, match_inputs};
use crate::bench::quartiles;
use crate::build::Profile;
use crate::commands::cluster::ClusterOptions;
use crate::commands::{print, print_json};
use crate::course::Course;
use crate::diagnosis::{Judged, Stop, verdict};
use crate::events::{Event, Verdict};
use crate::report::{Terminal, Text};
use crate::runner::{Scope, Settings, Submission};
use job::Job;

/// Where `mpirun` or `srun` tells each process how many it has started.
const COUNT_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

pub fn run(course: &Course, arguments: &Arguments, json: bool) -> Result<Verdict> {
    let started = COUNT_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
    if let Some(nodes) = arguments.common.cluster.nodes.filter(|_| started.is_none()) {
        ensure!(nodes > 0, "a cluster has at least one node");
        let mut mpirun = Command::new("mpirun");
        mpirun.args(["--oversubscribe", "--bind-to", "none", "-n", &nodes.to_string()]);
        let error = mpirun.arg(std::env::current_exe()?).args(std::env::args_os().skip(1)).exec();
        bail!("mpirun did not start: {error}. Run `sudo apt install openmpi-bin`");
    }
    let ranks = Ranks::join()?;
    // Each would run the whole job, and all would write the same files.
    ensure!(
        ranks.count() > 1 || started.is_none_or(|started: usize| started == 1),
        "several processes were started, but MPI has not joined them. Start them with the `mpirun` \
         of the MPI that this program was built with, or with `srun --mpi=pmix`"
    );
    let outcome = take_part(course, arguments, &ranks, json);
    // The launcher ends all ranks when one fails, perhaps before the first has said why.
    if ranks.own() == 0 { outcome } else { Ok(Verdict::Passed) }
}

fn take_part(course: &Course, arguments: &Arguments, ranks: &Ranks, json: bool) -> Result<Verdict> {
    let Arguments { lab, inputs, function, out, common, .. } = arguments;
    let ClusterOptions { cluster, nodes, cores, sweep, trace, .. } = &common.cluster;
    let is_real =
        cluster.is_none() && sweep.is_none() && trace.is_none() && common.faults.is_empty();
    ensure!(is_real, "--cluster, --sweep, --trace and --faults are for `--on sim`");
    let count = ranks.count();
    ensure!(nodes.is_none_or(|n| n == count), "{count} ranks were started, so leave out --nodes");
    let (wishes, workers) = (common.cluster.wishes()?, cores.unwrap_or(ranks.cores()));
    ensure!((1..=4096).contains(&workers), "a rank has 1 to 4096 cores, not {workers}");
    rayon::ThreadPoolBuilder::new().num_threads(workers).build_global()?;

    let lab = agree(ranks, course.lab(lab))?;
    let subject = choose(&lab, function.as_deref(), inputs)?;
    let values = match_inputs(subject, inputs)?;
    let submission = agree(ranks, common.submission(&lab))?;
    let folder = || format!("the folder {}", out.display());
    agree(ranks, std::fs::create_dir_all(out).with_context(folder))?;

    let speaks = ranks.own() == 0;
    let mut terminal = terminal(speaks && !json);
    terminal.show(Event::Started(&lab));
    let ran = library(course, &submission, ranks, json).and_then(|library| {
        let job = Job { arguments, ranks, subject, library, values, wishes, workers };
        let mut seconds = Vec::new();
        for _ in 1..common.repeat.map_or(1, usize::from) {
            seconds.push(job.call()?.seconds);
        }
        let last = job.call()?;
        seconds.push(last.seconds);
        Ok((last, quartiles(seconds)[1]))
    });
    let (ran, seconds) = match verdict(ran)? {
        Ok(ran) => ran,
        Err(diagnosis) => {
            let diagnosis = submission.annotate(diagnosis);
            terminal.show(Event::Rejected(&diagnosis));
            if speaks && json {
                print_json(&json!({ "verdict": Verdict::Failed, "diagnosis": diagnosis }));
            }
            return Ok(Verdict::Failed);
        }
    };

    let (mut files, mut lines) = (serde_json::Map::new(), Vec::new());
    for (parameter, array) in subject.reference.outputs().zip(&ran.outputs) {
        let file = out.join(format!("{}.npy", parameter.name));
        ran.mpi.save_npy(array, &file)?;
        files.insert(parameter.name.clone(), file.display().to_string().into());
        lines.push(format!("  wrote {}: {array:?}", file.display()));
    }
    let thalweg_mpi::Progress { tiles, messages, bytes_moved, .. } = ran.mpi.progress()?;
    let (name, cores) = (subject.name(), ranks.all_gather(&workers).iter().sum::<usize>());
    if speaks && json {
        let mut object = json!({
            "verdict": Verdict::Passed, "function": name, "outputs": files, "seconds": seconds,
            "nodes": count, "cores": cores,
            "tiles": tiles, "messages": messages, "bytes_moved": bytes_moved,
        });
        ran.account.checkpoints.inspect(|history| object["checkpoints"] = json!(history));
        print_json(&object);
    } else if speaks {
        lines.push(format!("`{name}` took {:.3} ms.", seconds * 1e3));
        lines.push(format!("  ranks          {count}, with {cores} workers in all"));
        lines.push(format!("  tiles          {tiles}"));
        lines.push(format!("  messages       {messages} with {bytes_moved} bytes"));
        lines.extend(ran.account.to_string().lines().map(|line| format!("  {line}")));
        print(&lines.join("\n"));
    }
    Ok(Verdict::Passed)
}

/// Has the first rank build the library, and all load it.
fn library(course: &Course, submission: &Submission, ranks: &Ranks, json: bool) -> Judged<Library> {
    let built = (ranks.own() == 0).then(|| {
        let settings = Settings::new(course, Scope::Bench);
        let mut terminal = terminal(!json);
        submission.prepare(course, &settings, Profile::Fast, &mut |event| terminal.show(event))
    });
    let own =
        built.as_ref().and_then(|built| Some(built.as_ref().ok()?.library.as_os_str().to_owned()));
    let path = ranks.all_gather(&own).swap_remove(0).map(PathBuf::from);
    built.transpose()?;
    let path = path.context("the first rank has no library")?;
    let library = Library::open(path).and_then(|library| Ok((library.content_hash()?, library)));
    let (hash, library) =
        agree(ranks, library.context("all ranks must share the course's folder"))?;
    let same = ranks.require_same("library", hash);
    let same =
        same.and_then(|()| ranks.require_same("instruction set", format!("{:?}", Level::new())));
    same.map(|()| library).map_err(|error| Stop::Error(anyhow!(error)))
}

fn terminal(prints: bool) -> Terminal {
    Terminal::new(prints.then(|| Text::new(Scope::Bench, None)))
}

/// Fails on all ranks if it failed on any.
fn agree<T>(ranks: &Ranks, outcome: Result<T>) -> Result<T> {
    Ok(ranks.agree(outcome.map_err(|error| Error::Usage(format!("{error:#}"))))?)
}
