//! The processes of one job, and what they do all together.
//!
//! MPI's own waits spin, and so take the core from a rank that has work, if the two share one.
//! Hence nothing here blocks in MPI: each operation is started, and then tested between pauses.

use std::fmt::Display;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mpi::Threading;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::request::{Request, Scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use serde::de::DeserializeOwned;
use thalweg::{Error, Result};

use crate::failures::Portable;

/// This process's place in an MPI job. It leaves the job when the last clone is dropped.
///
/// A *collective* method must be called by all ranks, in the same order.
#[derive(Clone)]
pub struct Ranks {
    session: Arc<Session>,
    own: usize,
    count: usize,
    cores: usize,
}

/// The lock lets one thread at a time call MPI.
struct Session(Mutex<Universe>);

impl Ranks {
    /// Joins the job that started this process. Without a launcher, it is the only rank.
    pub fn join() -> Result<Self> {
        let Some((universe, threading)) = mpi::initialize_with_threading(Threading::Serialized)
        else {
            return Err(Error::Usage("a process can join its MPI job only once".into()));
        };
        if threading < Threading::Serialized {
            let problem = "this MPI serves only one thread. Use one with MPI_THREAD_SERIALIZED";
            return Err(Error::Device(problem.into()));
        }
        let (own, count) = (universe.world().rank() as usize, universe.world().size() as usize);
        let session = Arc::new(Session(Mutex::new(universe)));
        let ranks = Self { session, own, count, cores: 1 };

        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let allowed = status.lines().find(|line| line.starts_with("Cpus_allowed"));
        let seat = (mpi::environment::processor_name().ok(), allowed.map(String::from));
        let sharers = ranks.all_gather(&seat).into_iter().filter(|other| *other == seat).count();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self { cores: (cores / sharers).max(1), ..ranks })
    }

    /// The number of this rank, from 0.
    pub fn own(&self) -> usize {
        self.own
    }

    /// How many ranks there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The cores that this rank may use, over the number of ranks that may use the same ones.
    pub fn cores(&self) -> usize {
        self.cores
    }

    /// Each rank's value, in order. It is collective.
    pub fn all_gather<T: Serialize + DeserializeOwned>(&self, value: &T) -> Vec<T> {
        let all = self.all_gather_bytes(&serde_json::to_vec(value).expect("it is plain data"));
        let read = |json: &Vec<u8>| serde_json::from_slice(json).ok();
        let out_of_step = || self.abort("the ranks are out of step. Each must make the same calls");
        all.iter().map(|json| read(json).unwrap_or_else(out_of_step)).collect()
    }

    /// Fails on all ranks if it failed on any, with the lowest one's error. It is collective.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        let errors = self.all_gather(&outcome.as_ref().err().map(Portable::from));
        errors.into_iter().flatten().next().map_or(outcome, |error| Err(error.into()))
    }

    /// Fails on all ranks unless they have the same description of something. It is collective.
    pub fn require_same(&self, what: &str, description: impl Display) -> Result<()> {
        let all = self.all_gather(&description.to_string());
        let Some(rank) = all.iter().position(|other| *other != all[0]) else { return Ok(()) };
        Err(Error::Usage(format!(
            "all ranks must have the same {what}, but rank 0 has {}, and rank {rank} has {}",
            all[0], all[rank]
        )))
    }

    /// Says why, and ends every rank at once with the status 2.
    pub fn abort<T>(&self, why: impl Display) -> T {
        eprintln!("error: on rank {}, {why}", self.own);
        SimpleCommunicator::world().abort(2)
    }

    /// Each rank's bytes, in order.
    pub(crate) fn all_gather_bytes(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let universe = self.lock();
        let world = universe.world();
        let count = |len: usize| i32::try_from(len).expect("ranks exchange under 2 GiB at once");
        let (own, mut counts) = (count(bytes.len()), vec![0; self.count]);
        mpi::request::scope(|s| finish(world.immediate_all_gather_into(s, &own, &mut counts[..])));

        let mut total = 0;
        let starts = Vec::from_iter(counts.iter().map(|&len: &i32| {
            total += len as usize;
            count(total) - len
        }));
        let mut all = vec![0_u8; total];
        let mut parts = PartitionMut::new(&mut all[..], &counts[..], &starts[..]);
        mpi::request::scope(|s| {
            finish(world.immediate_all_gather_varcount_into(s, bytes, &mut parts))
        });
        let part = |(&start, &len)| all[start as usize..][..len as usize].to_vec();
        starts.iter().zip(&counts).map(part).collect()
    }

    /// The right to call MPI.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Universe> {
        self.session.0.lock()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Leaving waits for all other ranks, which may be waiting for this one.
        if std::thread::panicking() {
            self.0.get_mut().world().abort(2);
        }
    }
}

/// How long to sleep before the next test, after so long a wait. A wait is thus drawn out by about
/// an eighth, and a long one costs next to no time on a core.
pub(crate) fn pause(waited: Duration) -> Duration {
    let spins = waited < Duration::from_micros(50);
    if spins { Duration::ZERO } else { (waited / 8).min(Duration::from_millis(1)) }
}

fn finish<'a, D: ?Sized>(mut request: Request<'a, D, impl Scope<'a>>) {
    let started = Instant::now();
    while let Err(pending) = request.test() {
        request = pending;
        std::thread::sleep(pause(started.elapsed()));
    }
}
