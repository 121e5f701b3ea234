//! Drives one rank's scheduler through one phase, in real time.
//!
//! The thread that waits for an array does all of the scheduling and all of the MPI, and the pool's
//! threads only run tiles. So messages travel while tiles run.
//!
//! The scheduler covers all ranks. What another rank does is told to it at once, unless it is a
//! message to this one. So it is never behind the truth, and whatever is sent here has been foreseen.

mod backlog;
mod log;
mod mail;

use std::collections::HashMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon::Scope;
use thalweg::device::{Cells, Queue, Stored};
use thalweg::{Error, Result};
use thalweg_cluster::schedule::{Action, Event, Scheduler, Task, World};
use thalweg_cluster::{Job, Settings, Time};

use crate::failures::Failures;
use crate::post::{Post, Topic};
use crate::ranks::pause;
use crate::{Mpi, Progress};
use backlog::Backlog;
pub(crate) use backlog::lookahead;
use log::Log;
use mail::Mail;

/// How often the watcher hears of the progress.
const REPORTS: Duration = Duration::from_millis(200);

/// The shortest sleep of this thread while the pool is at work, so that it takes little of a core.
const NAP: Duration = Duration::from_micros(100);

/// What all phases of a stage share.
pub(crate) struct Stage<'a, 'q> {
    pub mpi: &'a Mpi,
    pub queue: &'a Queue<'q>,
    pub job: &'a Job,
    /// The position in the job of the queue's first call.
    pub first_call: usize,
    /// The stored arrays, by their position in the job.
    pub arrays: HashMap<usize, Stored>,
    pub cells: Cells,
    pub failures: Mutex<Failures>,
}

struct Phase<'a, 'q> {
    stage: &'a Stage<'a, 'q>,
    scheduler: Scheduler<'a>,
    post: Post<'a>,
    mail: Mail,
    backlog: Backlog,
    /// Only a dynamic policy has one.
    log: Option<Log>,
    /// Its tiles are this rank's own.
    progress: Progress,
}

/// Runs this rank's part of some calls, and returns when no letter to or from it is left.
pub(crate) fn run(
    stage: &Stage<'_, '_>,
    calls: Range<usize>,
    settings: &Settings,
    world: &mut World,
    progress: &mut Progress,
) -> Result<()> {
    let (mpi, before) = (stage.mpi, *progress);
    let tiles: usize = stage.job.calls()[calls.clone()].iter().map(|call| call.tile_count()).sum();
    let mut phase = Phase {
        scheduler: Scheduler::new(stage.job, calls.clone(), settings, world)?,
        post: Post::new(&mpi.ranks),
        mail: Mail::new(mpi.ranks.count()),
        backlog: Backlog::new(stage, calls),
        log: (!mpi.is_static).then(Log::new),
        progress: Progress { tiles: 0, ..before },
        stage,
    };
    // The first step plans all that can be planned. If it refuses the job, it does so on all ranks.
    let first = phase.scheduler.next(Time::ZERO)?;
    let report = |own: Progress| {
        let tiles = before.tiles + (own.tiles * mpi.ranks.count() as u64).min(tiles as u64);
        mpi.settings.watcher.iter().for_each(|watcher| watcher(Progress { tiles, ..own }));
    };
    let outcome = mpi.host.pool().in_place_scope(|scope| phase.drive(first, scope, report));
    // Letters are under way, and the other ranks cannot go on without this one.
    outcome.unwrap_or_else(|error| mpi.ranks.abort(error));
    *progress = Progress { tiles: before.tiles + tiles as u64, ..phase.progress };
    report(Progress { tiles: tiles as u64, ..*progress });
    Ok(())
}

impl<'a> Phase<'a, '_> {
    fn drive(
        &mut self,
        first: Option<Action>,
        scope: &Scope<'a>,
        report: impl Fn(Progress),
    ) -> Result<()> {
        first.map_or(Ok(()), |action| self.perform(action))?;
        self.advance()?;
        let (sender, batches) = mpsc::channel();
        let (mut last_news, mut last_report) = (Instant::now(), Instant::now());
        loop {
            while let Some((topic, bytes)) = self.post.receive() {
                self.open(topic, bytes)?;
                last_news = Instant::now();
            }
            self.publish()?;
            while let Some(tasks) = self.backlog.start() {
                self.spawn(scope, tasks, sender.clone());
            }
            if self.scheduler.is_done() && self.mail.is_settled() && !self.post.is_busy() {
                return Ok(());
            }
            if last_report.elapsed() >= REPORTS {
                report(self.progress);
                last_report = Instant::now();
            }

            // MPI moves a letter along only while it is being tested.
            let least = if self.backlog.is_running() { NAP } else { Duration::ZERO };
            let most = if self.post.is_busy() { NAP } else { Duration::MAX };
            let next = batches.recv_timeout(pause(last_news.elapsed()).clamp(least, most));
            for batch in next.into_iter().chain(batches.try_iter()) {
                self.end(batch)?;
                last_news = Instant::now();
            }
        }
    }

    /// Does all that the scheduler asks for, until it waits.
    fn advance(&mut self) -> Result<()> {
        let now = self.log.as_ref().map_or(Time::ZERO, |log| log.now);
        loop {
            while let Some(action) = self.scheduler.next(now)? {
                self.perform(action)?;
            }
            let ended = self.scheduler.take_ended_calls();
            for &call in &ended {
                self.backlog.close(call);
                self.stage.queue.free(call - self.stage.first_call);
            }
            if ended.is_empty() || !self.unpack_all()? {
                return Ok(());
            }
        }
    }

    fn perform(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Send(number) => return self.carry(number),
            Action::Run(task, rank) if rank == self.stage.mpi.ranks.own() => {
                self.backlog.add(task, self.scheduler.graph().following(task.id));
            }
            Action::Run(task, _) if self.log.is_none() => {
                self.scheduler.tell(Event::Ended(task.id))
            }
            Action::Run(..) => {}
        }
        Ok(())
    }

    fn open(&mut self, topic: Topic, bytes: Vec<u8>) -> Result<()> {
        match topic {
            Topic::Cells => self.take_parcel(bytes)?,
            Topic::Failures => self.take_failures(&bytes),
            Topic::Ended => self.take_ended(&bytes),
            Topic::Log => self.take_entry(&bytes),
        }
        self.advance()
    }

    /// Has the pool run some tasks of one call.
    fn spawn(&self, scope: &Scope<'a>, tasks: Vec<Task>, sender: Sender<Vec<Task>>) {
        let Stage { mpi, queue, first_call, ref failures, .. } = *self.stage;
        let run = move || {
            let thread = rayon::current_thread_index().expect("this is the host's pool");
            let (mut workspace, call) = (mpi.workspaces[thread].lock(), tasks[0].call - first_call);
            let current = std::cell::Cell::new(0);
            let tiles = tasks.iter().map(|task| task.tile).inspect(|&tile| current.set(tile));
            // It is noted at once, ahead of the end of any tile that is skipped because of it.
            let note =
                |error: &Error| failures.lock().add(queue, [(call, current.get(), error.into())]);
            // SAFETY: the scheduler fires a task once, on one rank, when its footprint is there.
            unsafe {
                queue.run_tiles(call, tiles, |tile| tile.run(&mut workspace).inspect_err(note))
            };
            _ = sender.send(tasks);
        };
        // After a panic, nobody would tell of these tasks' end.
        scope.spawn(|_| {
            catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| std::process::abort())
        });
    }

    fn end(&mut self, tasks: Vec<Task>) -> Result<()> {
        self.backlog.finish(tasks.len());
        self.progress.tiles += tasks.len() as u64;
        let ids = tasks.iter().map(|task| task.id);
        match &mut self.log {
            Some(log) => log.unpublished.extend(ids),
            None => ids.for_each(|id| self.scheduler.tell(Event::Ended(id))),
        }
        self.advance()
    }
}
