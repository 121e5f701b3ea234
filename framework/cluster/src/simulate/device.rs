//! The simulated cluster as a device, which really computes.
//!
//! There is one real copy of each array. What lies on which node is only recorded, and a tile is
//! computed only once the scheduler has fired it. A tile's views hold its footprint and no more.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use thalweg::Device;
use thalweg::device::{Cpu, Queue, Workspace};
use thalweg::faults::{Faults, Strike, checksum, spoil};
use thalweg::recovery::Witness;

use super::faults::is_loss;
use super::{FaultModel, Observer, Simulation, Weather};
use crate::job::Recording;
use crate::schedule::{Piece, Task};
use crate::{Cluster, Job, Report, Result, Settings, Time};

/// A cluster that computes its tiles on this machine's cores, and counts their virtual time.
///
/// It serves one context. Once it has refused a job, it refuses all that follows.
pub struct Simulator {
    host: Arc<Cpu>,
    /// One for each thread of the host.
    workspaces: Vec<Mutex<Workspace>>,
    run: Mutex<Result<(Recording, Simulation)>>,
}

impl Simulator {
    /// A cluster that holds nothing, at the time 0.
    pub fn new(cluster: Cluster, settings: Settings) -> Self {
        Self::on(Arc::default(), cluster, settings)
    }

    /// As [`new`](Self::new), computing on the threads of `host`.
    pub fn on(host: Arc<Cpu>, cluster: Cluster, settings: Settings) -> Self {
        let workspaces = (0..host.workers()).map(|_| Mutex::default()).collect();
        let run = (Recording::new(cluster.nodes()), Simulation::new(cluster, settings));
        Self { host, workspaces, run: Mutex::new(Ok(run)) }
    }

    /// Gives it the faults of a cluster. Call through a [`Recovery`](thalweg::recovery::Recovery) that
    /// has the same faults, and this simulator as its witness.
    pub fn with_faults(mut self, faults: Arc<Faults>, model: FaultModel) -> Self {
        let run = self.run.get_mut();
        match (Weather::new(faults, model), &mut *run) {
            (Ok(weather), Ok((_, simulation))) => simulation.weather = Some(weather),
            (Err(error), _) => *run = Err(error),
            _ => {}
        }
        self
    }

    /// What the calls that have run so far have taken.
    pub fn report(&self) -> Result<Report> {
        self.run.lock().as_ref().map(|(_, simulation)| simulation.report()).map_err(Clone::clone)
    }

    /// The calls that have run so far, with no inputs or results noted.
    pub fn job(&self) -> Result<Job> {
        self.run.lock().as_ref().map(|(recording, _)| recording.job.clone()).map_err(Clone::clone)
    }
}

impl Device for Simulator {
    fn workers(&self) -> usize {
        self.host.workers()
    }

    fn run(&self, queue: &Queue<'_>) {
        let run = &mut *self.run.lock();
        let outcome = self.host.pool().install(|| {
            let (recording, simulation) = run.as_mut().map_err(|error| error.clone())?;
            simulation.check()?;
            recording.add_stage(queue)?;
            let stage = recording.job.stages().last().expect("one was just added");
            let (workspaces, first_call) = (&self.workspaces[..], stage.calls.start);
            let mut computer =
                Computer { queue, workspaces, recording, first_call, wave: Vec::new() };
            simulation.run_stage(&recording.job, stage, &mut computer)
        });
        if let Err(error) = outcome {
            queue.refuse(&crate::Error::clone(&error).into());
            if !is_loss(&error) {
                *run = Err(error);
            }
        }
    }
}

impl Witness for Simulator {
    fn saving(&self, bytes: u64) -> thalweg::Result<()> {
        let run = &mut *self.run.lock();
        let (recording, simulation) = run.as_mut().map_err(|error| error.clone())?;
        recording.add_checkpoint();
        let stage = recording.job.stages().last().expect("one was just added");
        simulation.run_stage(&recording.job, stage, &mut ())?;
        Ok(simulation.save(bytes)?)
    }

    fn rolled_back(&self, bytes: Option<u64>) {
        if let Ok((recording, simulation)) = &mut *self.run.lock() {
            simulation.roll_back(recording.job.calls().len(), bytes);
        }
    }
}

/// Computes each wave of tiles.
struct Computer<'a, 'q> {
    queue: &'a Queue<'q>,
    workspaces: &'a [Mutex<Workspace>],
    recording: &'a Recording,
    /// The position in the job of the queue's first call.
    first_call: usize,
    /// The call in the queue, and the tile.
    wave: Vec<(u32, u32)>,
}

impl Observer for Computer<'_, '_> {
    fn started(&mut self, task: Task, _: usize, _: Time) {
        self.wave.push(((task.call - self.first_call) as u32, task.tile as u32));
    }

    fn wave(&mut self) {
        let share = self.wave.len().div_ceil(16 * self.workspaces.len());
        self.wave.par_chunks(share).for_each(|tiles| {
            let thread =
                rayon::current_thread_index().expect("a simulation runs on the host's pool");
            let mut workspace = self.workspaces[thread].lock();
            for of_call in tiles.chunk_by(|a, b| a.0 == b.0) {
                let (call, tiles) = (of_call[0].0, of_call.iter().map(|&(_, tile)| tile as usize));
                // SAFETY: the scheduler starts a task once, and only when all under its footprint
                // has ended. A task ends only after its wave.
                unsafe { self.queue.run_tiles(call as usize, tiles, |t| t.run(&mut workspace)) };
            }
        });
        self.wave.clear();
    }

    fn call_ended(&mut self, call: usize) {
        // SAFETY: each of its tasks has ended, and so has been in a wave.
        unsafe { self.queue.end(call - self.first_call) };
    }

    fn spoiled(&mut self, pieces: &[Piece]) {
        for piece in pieces {
            self.change(piece, |bytes| {
                spoil(bytes);
                true
            });
        }
    }

    fn garbled(&mut self, piece: &Piece, strike: Strike, checks: bool) -> bool {
        let is_taken = self.change(piece, |bytes| {
            let sent = checksum(bytes);
            strike.flip(bytes);
            !checks || checksum(bytes) == sent
        });
        !is_taken
    }
}

impl Computer<'_, '_> {
    /// Lets a fault change a copy of a piece, and say whether that is taken for the piece. It then
    /// goes over the one real copy, unless that is an input, which is never written.
    fn change(&self, piece: &Piece, fault: impl FnOnce(&mut [u8]) -> bool) -> bool {
        let (cells, stored) = (self.queue.cells(), self.recording.stored(piece.array));
        let mut bytes = vec![0; piece.cells.len() * stored.element.size()];
        // SAFETY: tiles run only inside `wave`, so nobody else has any cell just now.
        unsafe {
            !bytes.is_empty()
                && cells.read(stored, piece.cells, &mut bytes).is_ok()
                && fault(&mut bytes)
                && cells.write(stored, piece.cells, &bytes).is_ok()
        }
    }
}
