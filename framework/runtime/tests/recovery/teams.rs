//! Several ranks, played by threads. Each computes everything, but saves only its own cells.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Barrier, Mutex};

use thalweg::abi::Block;
use thalweg::recovery::{Alone, Fill, History, Pace, Recovery, Team};
use thalweg::{Array, Context, Result, Shape, Type};

use crate::jobs::{Job, paced};

struct Rank {
    rank: usize,
    table: Arc<(Mutex<Vec<u64>>, Barrier)>,
}

impl Team for Rank {
    fn rank(&self) -> usize {
        self.rank
    }

    fn gather(&self, value: u64) -> Vec<u64> {
        let (values, barrier) = &*self.table;
        values.lock().unwrap()[self.rank] = value;
        barrier.wait();
        let all = values.lock().unwrap().clone();
        barrier.wait();
        all
    }

    fn lend(&self, array: &Array, take: &mut dyn FnMut(Block, &[u8]) -> Result<()>) -> Result<()> {
        let (cells, ranks) = (array.shape().cells(), self.table.0.lock().unwrap().len());
        let [start, end] = [self.rank, self.rank + 1].map(|rank| cells * rank / ranks);
        let block = Block { start: [start, 0, 0, 0], end: [end, 1, 1, 1] };
        let size = array.element().size();
        take(block, &array.clone().save()?.bytes()[start * size..end * size])
    }

    fn load(&self, context: &Context, element: Type, shape: Shape, fill: Fill) -> Result<Array> {
        Alone.load(context, element, shape, fill)
    }
}

fn on_ranks<T: Send>(ranks: usize, path: &Path, job: impl Fn(Recovery) -> T + Sync) -> Vec<T> {
    let (table, job) = (Arc::new((Mutex::new(vec![0; ranks]), Barrier::new(ranks))), &job);
    std::thread::scope(|scope| {
        let start = |rank| {
            let mut recovery = paced(Recovery::in_file(path), Pace::Calls(4));
            recovery.team = Arc::new(Rank { rank, table: table.clone() });
            scope.spawn(move || job(recovery))
        };
        Vec::from_iter((0..ranks).map(start)).into_iter().map(|t| t.join().unwrap()).collect()
    })
}

fn resume(job: &Job, ranks: usize, path: &Path) -> Vec<History> {
    on_ranks(ranks, path, |mut recovery| {
        assert_eq!(job.run(&mut recovery).unwrap(), job.unbroken().unwrap());
        recovery.history
    })
}

#[test]
fn a_run_resumes_on_another_number_of_ranks() {
    for (before, after) in [(3, 1), (3, 4), (1, 2)] {
        let (job, folder) = (Job::new("wander"), tempfile::tempdir().unwrap());
        let path = folder.path().join("run");
        on_ranks(before, &path, |recovery| job.interrupt(recovery, 13));
        assert!(resume(&job, after, &path).iter().all(|h| h.resumed_after == Some(12)));
        // The older checkpoint, and the other ranks' parts of both.
        assert_eq!(fs::read_dir(folder.path().join("run.parts")).unwrap().count(), 2 * after - 1);
    }
}

#[test]
fn if_one_part_is_damaged_all_ranks_take_the_older() {
    let (job, folder) = (Job::new("wander"), tempfile::tempdir().unwrap());
    let (path, part) = (folder.path().join("run"), folder.path().join("run.parts/12.2-of-3"));
    on_ranks(3, &path, |recovery| job.interrupt(recovery, 13));
    fs::write(&part, "").unwrap();
    for history in resume(&job, 2, &path) {
        assert_eq!(history.resumed_after, Some(8));
        assert!(history.damaged[0].contains("12.2-of-3"));
    }
}
