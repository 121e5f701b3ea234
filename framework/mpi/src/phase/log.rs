//! The coordinator's log, which keeps the ranks' schedulers in step under a dynamic policy.
//!
//! Such a policy chooses by the order in which tasks end, and by the time. So a rank does not tell
//! its scheduler that a task has ended: it tells the coordinator. That sends all ranks the same
//! *entries*, each of some tasks and a time. Cells still go straight from rank to rank.

use std::time::Instant;

use thalweg::Result;
use thalweg_cluster::Time;
use thalweg_cluster::schedule::Event;

use super::Phase;
use crate::post::Topic;

const COORDINATOR: usize = 0;

pub(super) struct Log {
    started: Instant,
    /// The time of the latest entry.
    pub now: Time,
    /// The tasks that have ended here or, on the coordinator, anywhere, and are in no entry yet.
    pub unpublished: Vec<usize>,
}

impl Log {
    pub fn new() -> Self {
        Self { started: Instant::now(), now: Time::ZERO, unpublished: Vec::new() }
    }
}

impl Phase<'_, '_> {
    /// Passes on the news of the tasks that have ended.
    pub(super) fn publish(&mut self) -> Result<()> {
        let Some(log) = self.log.as_mut().filter(|log| !log.unpublished.is_empty()) else {
            return Ok(());
        };
        let (ranks, now) = (&self.stage.mpi.ranks, log.started.elapsed().as_secs_f64());
        let ids = log.unpublished.drain(..).flat_map(|id| (id as u64).to_le_bytes());
        if ranks.own() != COORDINATOR {
            self.post.send(COORDINATOR, Topic::Ended, ids.collect());
            return Ok(());
        }
        let entry = Vec::from_iter(Time::from_seconds(now).0.to_le_bytes().into_iter().chain(ids));
        for rank in (0..ranks.count()).filter(|&rank| rank != COORDINATOR) {
            self.post.send(rank, Topic::Log, entry.clone());
        }
        self.open(Topic::Log, entry)
    }

    pub(super) fn take_ended(&mut self, bytes: &[u8]) {
        let log = self.log.as_mut().expect("all ranks have the same policy");
        log.unpublished.extend(words(bytes).map(|id| id as usize));
    }

    pub(super) fn take_entry(&mut self, bytes: &[u8]) {
        let log = self.log.as_mut().expect("all ranks have the same policy");
        let mut words = words(bytes);
        log.now = Time(words.next().expect("an entry starts with its time"));
        words.for_each(|id| self.scheduler.tell(Event::Ended(id as usize)));
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}
