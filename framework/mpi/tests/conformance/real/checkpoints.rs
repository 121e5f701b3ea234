//! A rank is killed with signal 9, and the job is started again, often on another number of ranks.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustix::process::{Signal, getpid, kill_process};
use serde::{Deserialize, Serialize};
use thalweg::device::Serial;
use thalweg::recovery::{Pace, Recovery, Witness};
use thalweg::{Argument, Arguments, Array, Element};
use thalweg_cluster::Strategy;
use thalweg_mpi::Ranks;

use super::{as_rank, cluster, isolated, mpirun, passes};
use crate::programs::{cells, on};

/// Who is killed in one run, and when.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Kill {
    rank: usize,
    /// The clock starts when this checkpoint of the run begins or, for 0, when the run does.
    checkpoint: u64,
    delay: Duration,
}

struct Killer(Kill, AtomicU64);

impl Killer {
    fn count(&self) {
        let Kill { checkpoint, delay, .. } = self.0;
        if self.1.fetch_add(1, Ordering::Relaxed) == checkpoint {
            std::thread::spawn(move || {
                std::thread::sleep(delay);
                kill_process(getpid(), Signal::KILL)
            });
        }
    }
}

impl Witness for Killer {
    fn saving(&self, _: u64) -> thalweg::Result<()> {
        self.count();
        Ok(())
    }
}

fn arguments(x: Array) -> Vec<Argument> {
    (40_usize, 1_usize, 128_usize, x).into_vec()
}

/// The same command each time.
fn job(ranks: &Ranks, folder: &Path) {
    let (policy, kill): (Strategy, Option<Kill>) =
        serde_json::from_slice(&fs::read(folder.join("orders")).unwrap()).unwrap();
    let mpi = cluster(ranks, policy);
    let mut recovery = Recovery::in_file(folder.join("state"));
    (recovery.team, recovery.pace) = (mpi.clone(), Pace::Calls(4));
    if let Some(kill) = kill.filter(|kill| kill.rank == ranks.own()) {
        let killer = Arc::new(Killer(kill, 0.into()));
        killer.count();
        recovery.witness = Some(killer);
    }
    let c = on(mpi.clone(), false);
    let x = mpi.load_npy(&c, &folder.join("x.npy"), u32::TYPE, 2).unwrap();
    let outputs = c.call_recovering("stir_often", arguments(x), &mut recovery).unwrap();
    assert_eq!(recovery.history.damaged, [""; 0], "a kill damages no checkpoint");
    if ranks.own() == 0 && recovery.history.resumed_after.is_some() {
        fs::write(folder.join("resumed"), "").unwrap();
    }
    mpi.save_npy(&outputs[0], &folder.join("y.npy")).unwrap();
}

/// Kills a rank so many times, and lets the job finish after every `streak` of them. Returns how
/// many kills left a checkpoint half made.
fn survive(kills: usize, streak: usize) -> usize {
    let serial = on(Arc::new(Serial::default()), false);
    let x = cells(&serial, [384, 512]);
    let expected = serial.call_dynamic("stir_often", arguments(x.clone())).unwrap().remove(0);
    let mut draws = (0..).map(|turn: u64| {
        let mut hasher = DefaultHasher::new();
        turn.hash(&mut hasher);
        hasher.finish() as usize
    });
    let mut draw = |below: usize| draws.next().unwrap() % below;

    let (mut killed, mut half_made, mut resumed) = (0, 0, 0);
    while killed < kills {
        let folder = tempfile::tempdir().unwrap();
        let (folder, policy) = (folder.path(), Strategy::ALL[draw(5)]);
        let order = |kill: Option<Kill>| {
            fs::write(folder.join("orders"), serde_json::to_vec(&(policy, kill)).unwrap()).unwrap();
        };
        thalweg_npy::write(&folder.join("x.npy"), &x.clone().save().unwrap()).unwrap();
        for _ in 0..streak.min(kills - killed) {
            let ranks = 2 + draw(3);
            // Every other kill is aimed at a checkpoint, and comes after a whole one.
            let (checkpoint, most) = if killed % 2 == 0 { (2 + draw(3), 4) } else { (0, 50) };
            let delay = Duration::from_micros(draw(1000 * most) as u64);
            order(Some(Kill { rank: draw(ranks), checkpoint: checkpoint as u64, delay }));
            let output = mpirun(isolated(folder), ranks).output().unwrap();
            if output.status.success() {
                break;
            }
            assert_eq!(output.status.code(), Some(128 + 9), "{output:?}");
            killed += 1;
            half_made += usize::from(is_half_made(&folder.join("state.parts")));
        }
        let ranks = 1 + draw(4);
        order(None);
        passes(isolated(folder), ranks);
        let found = thalweg_npy::read(&folder.join("y.npy"), u32::TYPE, 2).unwrap();
        assert_eq!(found, expected.clone().save().unwrap());
        resumed += usize::from(folder.join("resumed").exists());
    }
    assert!(resumed > 0);
    println!(
        "{killed} kills, {half_made} inside a checkpoint; {resumed} jobs ended after resuming"
    );
    half_made
}

/// Whether a part is being written, or the first rank's has yet to take the checkpoint's name.
fn is_half_made(parts: &Path) -> bool {
    let mut names = fs::read_dir(parts).into_iter().flatten().map(|file| file.unwrap().file_name());
    names.any(|name| [".unfinished", ".0-of-"].iter().any(|s| name.to_string_lossy().contains(s)))
}

#[test]
fn a_few_kills_change_no_bit() {
    if !as_rank(job) {
        survive(4, 4);
    }
}

#[test]
#[ignore = "it takes minutes"]
fn a_hundred_kills_change_no_bit() {
    if !as_rank(job) {
        assert!(survive(100, 4) >= 10);
    }
}
