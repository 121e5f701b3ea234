//! A real cluster as a device.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use thalweg::device::{Cpu, Operand, Queue, Share, Stored, Workspace};
use thalweg::{Array, Device, Error, Result};
use thalweg_cluster::job::{Call, Recording};
use thalweg_cluster::schedule::World;
use thalweg_cluster::{Cluster, Strategy, Topology};

use crate::phase::{self, Stage};
use crate::shares::Source;
use crate::{Progress, Ranks};

/// How tiles are run.
#[derive(Clone)]
pub struct Settings {
    /// What gives each tile its rank. All ranks must have the same.
    pub policy: Strategy,
    /// How many tiles this rank runs at once. 0 means one for each of [its cores](Ranks::cores).
    pub workers: usize,
    /// Hears of the progress, a few times a second while tiles are running.
    pub watcher: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { policy: Strategy::PLACED, workers: 0, watcher: None }
    }
}

/// One rank's part of a cluster. It serves one context, and all that it does is collective: each
/// rank must make the same calls, and keep, wait for and read the same arrays, in the same order.
///
/// Once it has refused a job, it refuses all that follows.
pub struct Mpi {
    pub(crate) ranks: Ranks,
    pub(crate) settings: Settings,
    pub(crate) host: Cpu,
    /// One for each thread of the host.
    pub(crate) workspaces: Vec<Mutex<Workspace>>,
    pub(crate) is_static: bool,
    pub(crate) state: Mutex<Result<State>>,
}

/// What lasts from one plan to the next.
pub(crate) struct State {
    recording: Recording,
    scheduling: thalweg_cluster::Settings,
    pub world: World,
    /// The position in the job of each stored array that lies on the ranks, by its id.
    pub positions: HashMap<u64, (usize, Stored)>,
    /// The stored arrays that have yet to be loaded, by their id.
    pub sources: HashMap<u64, (Stored, Source)>,
    progress: Progress,
}

impl Mpi {
    /// A cluster that holds nothing.
    pub fn new(ranks: &Ranks, settings: Settings) -> Result<Self> {
        let (policy, workers) = (settings.policy, settings.workers);
        ranks.require_same("policy", policy.name)?;
        let host = Cpu::new(if workers == 0 { ranks.cores() } else { workers });
        let is_static = (policy.start)(&Topology::new(Cluster::new(1, 1)?)).is_static();

        // Each rank refuses memory for itself, so the scheduler is told of no limit.
        let table = |alike: &[usize]| {
            let (count, cores) = (alike.len(), phase::lookahead(alike[0], is_static));
            format!("[[nodes]]\ncount = {count}\ncores = {cores}\nmemory_gigabytes = 1e9\n")
        };
        let all_workers = ranks.all_gather(&host.workers());
        let tables = String::from_iter(all_workers.chunk_by(|a, b| a == b).map(table));
        let scheduling =
            thalweg_cluster::Settings { policy, max_steps: u64::MAX, ..Default::default() };
        let world = World::new(Cluster::from_toml(&tables)?, &scheduling);

        let (positions, sources, progress) = Default::default();
        let recording = Recording::new(ranks.count());
        let state = State { recording, scheduling, world, positions, sources, progress };
        let workspaces = (0..host.workers()).map(|_| Mutex::default()).collect();
        let (ranks, state) = (ranks.clone(), Mutex::new(Ok(state)));
        Ok(Self { ranks, settings, host, workspaces, is_static, state })
    }

    /// The ranks.
    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// What the calls that have run so far have taken. It is not collective.
    pub fn progress(&self) -> Result<Progress> {
        self.with_state(|state| Ok(state.progress))
    }

    pub(crate) fn with_state<T>(&self, job: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        job(self.state.lock().as_mut().map_err(|error| Error::clone(error))?)
    }

    fn run_stage(&self, state: &mut State, queue: &Queue<'_>) -> Result<()> {
        state.recording.add_stage(queue)?;
        let job = &state.recording.job;
        let stage = job.stages().last().expect("one was just added");
        let calls = &job.calls()[stage.calls.clone()];
        let plan = format_args!("plan {:016x}", digest(calls, &stage.released, stage.barriers));
        self.ranks.require_same("calls and arrays", plan)?;
        state.world.begin_stage(job, stage, &state.scheduling)?;

        let (arrays, cells) = (stored_arrays(calls, queue), queue.cells());
        state.positions.retain(|_, (_, stored)| stored.owners() > 0);
        state
            .positions
            .extend(arrays.iter().map(|(&at, stored)| (stored.id, (at, stored.clone()))));
        let started = Instant::now();
        self.load_shares(state, &cells)?;
        state.progress.loading += started.elapsed();

        let State { recording, scheduling, world, progress, .. } = state;
        let job = &recording.job;
        let stage = job.stages().last().expect("one was just added");
        let (first_call, failures) = (stage.calls.start, Mutex::default());
        let shared = Stage { mpi: self, queue, job, first_call, arrays, cells, failures };
        for calls in stage.phases() {
            phase::run(&shared, calls, scheduling, world, progress)?;
            let failures = &mut *shared.failures.lock();
            failures.add(queue, self.ranks.all_gather(&failures.list()).into_iter().flatten());
        }
        // SAFETY: every tile has been through `run_tiles`, on one rank or another.
        (0..stage.calls.len()).for_each(|call| unsafe { queue.end(call) });
        recording.forget_last_stage();
        Ok(())
    }
}

impl Device for Mpi {
    fn workers(&self) -> usize {
        self.host.workers()
    }

    fn run(&self, queue: &Queue<'_>) {
        if let Err(error) = self.with_state(|state| self.run_stage(state, queue)) {
            queue.refuse(&error);
            *self.state.lock() = Err(error);
        }
    }

    fn share(&self) -> Share {
        match self.ranks.count() {
            1 => Share::All,
            _ if self.is_static => Share::Steady,
            _ => Share::Shifting,
        }
    }

    fn gather(&self, array: &Array) -> Result<()> {
        self.with_state(|state| self.gather_shares(state, array))
    }
}

/// The stored arrays of some calls, by their position in the job.
fn stored_arrays(calls: &[Call], queue: &Queue<'_>) -> HashMap<usize, Stored> {
    let mut arrays = HashMap::new();
    for (call, planned) in calls.iter().zip(queue.calls()) {
        let mut parts = call.inputs.iter().flat_map(|input| &input.view.parts).map(|p| p.array);
        let mut outputs = call.outputs.iter().map(|output| output.array);
        for operand in planned.operands() {
            match operand {
                Operand::Values(_) => {}
                Operand::Input(_, patches) => {
                    let filled = patches.into_iter().filter(|patch| !patch.block.is_empty());
                    arrays.extend(filled.zip(&mut parts).map(|(patch, at)| (at, patch.stored)));
                }
                Operand::Output(stored, _) => arrays.extend(outputs.next().map(|at| (at, stored))),
            }
        }
    }
    arrays
}

/// Sums up a stage. Ranks whose stages differ would wait for messages that never come.
fn digest(calls: &[Call], released: &[usize], barriers: bool) -> u64 {
    let mut hasher = DefaultHasher::new();
    (released, barriers).hash(&mut hasher);
    for call in calls {
        (&call.function, call.arrays(), call.tile_count()).hash(&mut hasher);
        call.scalars.iter().for_each(|scalars| scalars.values.bytes().hash(&mut hasher));
        call.inputs.iter().for_each(|input| input.view.shape.hash(&mut hasher));
    }
    hasher.finish()
}
