//! Tests on real ranks.
//!
//! A test starts `mpirun`, which starts this program again for each rank, to run the same test.
//! `mpirun` listens on every interface, so it gets a network of its own, which ends when it does.

mod checkpoints;
mod files;
mod memory;
mod sockets;
mod suite;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use thalweg_cluster::Strategy;
use thalweg_mpi::{Mpi, Ranks, Settings};

/// Set for the ranks: a folder that they share with the test that started them.
const FOLDER: &str = "THALWEG_TEST_FOLDER";

static JOINED: Mutex<Option<Ranks>> = Mutex::new(None);

/// The ranks, if this process is one.
pub fn joined() -> Option<Ranks> {
    JOINED.lock().clone()
}

pub fn cluster(ranks: &Ranks, policy: Strategy) -> Arc<Mpi> {
    Arc::new(Mpi::new(ranks, Settings { policy, workers: 2, watcher: None }).unwrap())
}

/// If this process is a rank, does its part of the test, and says so.
fn as_rank(part: impl FnOnce(&Ranks, &Path)) -> bool {
    let Some(folder) = std::env::var_os(FOLDER).map(PathBuf::from) else { return false };
    let ranks = Ranks::join().unwrap();
    *JOINED.lock() = Some(ranks.clone());
    let passed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| part(&ranks, &folder)));
    passed.unwrap_or_else(|_| ranks.abort("the test has failed"));
    JOINED.lock().take().is_some()
}

/// Namespaces in which only `folder` can be written. They end with the command that is added.
fn isolated(folder: &Path) -> Command {
    let mut command = Command::new("bwrap");
    command.args(["--unshare-all", "--die-with-parent", "--uid", "0", "--cap-add", "ALL"]);
    command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind"]);
    command.args([folder, folder]).env(FOLDER, folder).env("TMPDIR", "/dev/shm");
    command
}

/// Adds to a command the `mpirun` that runs the current test on so many ranks.
fn mpirun(mut command: Command, ranks: usize) -> Command {
    let test = std::thread::current().name().expect("a test's thread has its name").to_owned();
    command.args(["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
    command.args(["--timeout", "240", "--mca", "odls_base_sigkill_timeout", "0"]);
    command.args(["-n", &ranks.to_string()]).arg(std::env::current_exe().unwrap());
    command.args(["--exact", &test, "--include-ignored", "--nocapture"]);
    command
}

/// Sees that the test passes on each of so many ranks.
#[track_caller]
fn passes(command: Command, ranks: usize) {
    let output = mpirun(command, ranks).output().expect("these tests need bubblewrap");
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let passes = said.matches("1 passed").count();
    assert!(output.status.success() && passes == ranks, "on {ranks} ranks:\n{said}");
    print!("{said}");
}

/// Runs `part` on each rank, for each of these numbers of ranks.
#[track_caller]
fn on_ranks(counts: &[usize], part: impl FnOnce(&Ranks, &Path)) {
    if !as_rank(part) {
        for &ranks in counts {
            let folder = tempfile::tempdir().unwrap();
            passes(isolated(folder.path()), ranks);
        }
    }
}
