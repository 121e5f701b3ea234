//! `thalweg-staff grade`: a download in, marks out.
//!
//! It makes three passes: taking in the download, marking what is counted in parallel, and timing
//! alone. Each pass files a record as soon as it has one, and skips what the records show as done.
//! So the command can be stopped at any moment and run again.

mod appeal;
mod calibrate;
mod grader;
mod machine;
mod passes;
mod secrets;
mod shard;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
pub use appeal::{AppealArguments, appeal};
use grader::Grader;
use passes::Passes;
pub(crate) use secrets::Secrets;
use shard::Shard;
pub use shard::{MergeArguments, merge};
use thalweg_harness::course::Course;
use thalweg_harness::events::Verdict;

use crate::gradebook::{self, Class};
use crate::parallel;
use crate::record::{Results, replace};
use crate::sandbox::Wall;

/// The arguments of `grade`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A folder for each student, or a download from Canvas, Moodle or Gradescope, zipped or not
    submissions: PathBuf,
    /// The lab's number or name
    #[arg(long)]
    lab: String,
    /// The folder for the results. Run again with the same one to go on
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A file with the secret seed and hidden cases, or a folder of LAB.toml [default: a new seed]
    #[arg(long, value_name = "PATH")]
    secrets: Option<PathBuf>,
    #[command(flatten)]
    class: ClassFile,
    /// Fit the speed bands to this machine, unless this folder has bands already
    #[arg(long, conflicts_with = "hold_speed")]
    calibrate: bool,
    /// Time nothing, and hold the steps of speed for a later run
    #[arg(long)]
    hold_speed: bool,
    /// Grade this student anew, though nothing has changed. May be repeated
    #[arg(long, value_name = "STUDENT")]
    again: Vec<String>,
    /// Grade only one part of the class, such as 2/8
    #[arg(long, value_name = "I/N", requires = "secrets")]
    shard: Option<Shard>,
    /// How many submissions to mark at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    sandbox: SandboxChoice,
}

#[derive(clap::Args)]
struct ClassFile {
    /// The file of the roster, pairs, lateness and written marks [default: the last one given]
    #[arg(long, value_name = "FILE")]
    class: Option<PathBuf>,
}

#[derive(clap::Args)]
struct SandboxChoice {
    /// The sandboxes to try, in order [default: bubblewrap,landlock]
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    sandbox: Vec<Wall>,
}

impl ClassFile {
    /// Reads the class. Its path is kept, so that a later run without it drops no penalty.
    fn settle(&self, results: &Results) -> Result<Class> {
        let kept = results.dir.join("class-file.txt");
        if let Some(path) = &self.class {
            let class = Class::read(path)?;
            replace(&kept, std::path::absolute(path)?.as_os_str().as_encoded_bytes())?;
            return Ok(class);
        }
        let Ok(path) = std::fs::read_to_string(&kept) else { return Ok(Class::default()) };
        Class::read(path.as_ref())
            .with_context(|| format!("give --class, or delete {} to do without", kept.display()))
    }
}

impl SandboxChoice {
    fn wall(&self) -> Result<Wall> {
        Wall::find(if self.sandbox.is_empty() { &Wall::SAFE } else { &self.sandbox })
    }
}

/// Grades a class.
pub fn grade(course: &Course, arguments: &Arguments) -> Result<Verdict> {
    let Arguments { submissions, out, secrets, calibrate, hold_speed, again, shard, jobs, .. } =
        arguments;
    let (mut lab, wall) = (course.lab(&arguments.lab)?, arguments.sandbox.wall()?);
    ensure!(submissions.exists(), "there is no {}", submissions.display());
    let (results, _lock) = Results::claim(out)?;
    ensure_one_lab(&results, &lab.id)?;
    let class = arguments.class.settle(&results)?;
    let seed = Secrets::settle(secrets.as_deref(), out, &mut lab)?.seed;
    let mut grader = Grader::new(course, lab, seed, wall)?;

    // One folder of builds for each folder of results, so that a killed run leaves no stray ones.
    let builds = course
        .cache()
        .join("grading")
        .join(&thalweg_harness::digest([out.canonicalize()?.as_os_str().as_encoded_bytes()])[..16]);
    let bands = out.join("speed-bands.toml");
    if *calibrate && !bands.exists() {
        calibrate::measure(&grader, &builds.join(".solution"), &bands)?;
    }
    if bands.exists() {
        calibrate::apply(&bands, &mut grader.lab)?;
    }

    let passes = Passes { grader: &grader, results: &results, builds: &builds };
    let again =
        again.iter().map(|name| Ok(results.find(name)?.id().into())).collect::<Result<Vec<_>>>()?;
    let ids = passes.take_in(submissions, *shard, &again)?;
    gradebook::publish(&results, &class)?;
    passes.mark(&ids, jobs.map_or_else(parallel::cores, usize::from), !hold_speed)?;
    if !hold_speed {
        passes.time(&ids)?;
    }
    let _ = std::fs::remove_dir_all(&builds);
    finish(&results, &class)
}

fn ensure_one_lab(results: &Results, lab: &str) -> Result<()> {
    let other = results.records()?.next().transpose()?.map_or(lab.into(), |record| record.lab);
    ensure!(
        other == lab,
        "{} holds the marks of lab {other}. Give each lab a folder of its own",
        results.dir.display()
    );
    Ok(())
}

/// Writes and shows the results. The students' failures are no failure of the command's.
fn finish(results: &Results, class: &Class) -> Result<Verdict> {
    let summary = gradebook::publish(results, class)?;
    println!("{summary}");
    ensure!(
        summary.errors == 0,
        "the grader failed on {} of them. Run this again to retry those",
        summary.errors
    );
    Ok(Verdict::Passed)
}
