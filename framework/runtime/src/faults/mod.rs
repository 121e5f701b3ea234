//! Seeded faults, and the protections that meet them.
//!
//! A fault really flips bits or spoils cells. So a run [without](Faults::without) the protection
//! that meets it gives a wrong answer, and a run with it gives the fault-free bits or an error.
//!
//! Give the [`Faults`] to a [`Recovery`](crate::recovery::Recovery) for those in tiles, arrays and
//! checkpoints, [`expose`](Faults::expose) an accelerator to them, or give them to a simulator.
//!
//! # When a fault strikes
//!
//! Each kind counts its *chances*: the calls, messages, transfers or checkpoints that it could
//! strike. It takes the first, one of the next two, one of the next four, and so on, as the seed
//! decides. So a short run meets every kind, and a long one gets ever longer stretches to finish in.

mod cells;
mod guarded;
mod kinds;
mod report;
mod seal;
mod unreliable;
mod watch;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

pub use cells::checksum;
pub use guarded::{DeviceTest, memory_test};
pub use kinds::{Fault, Protection};
pub use report::{Costs, Report, Tally};
pub(crate) use seal::{Seal, verify};
pub(crate) use watch::Watch;

use crate::recovery::mix;
use crate::{Accelerator, Error, Result};

/// The faults of one run, its protections, and what has come of them.
#[derive(Debug)]
pub struct Faults {
    seed: u64,
    protections: Vec<Protection>,
    /// For each kind that is injected, how many chances it has had.
    chances: [Option<AtomicU64>; Fault::ALL.len()],
    report: Mutex<Report>,
    /// Why nothing that has been computed can be trusted, until the run has rolled back.
    loss: Mutex<Option<Error>>,
}

/// The random number behind one fault, which decides its details.
#[derive(Clone, Copy, Debug)]
pub struct Strike(u64);

impl Faults {
    /// Injects these kinds, and turns on the protections that meet them.
    pub fn new(seed: u64, kinds: &[Fault]) -> Self {
        let tally = |&fault: &Fault| Tally { fault, injected: 0, caught: 0 };
        let tallies = Fault::ALL.iter().filter(|fault| kinds.contains(fault)).map(tally).collect();
        Self {
            seed,
            protections: kinds.iter().flat_map(|fault| fault.protections()).copied().collect(),
            chances: Fault::ALL.map(|fault| kinds.contains(&fault).then(AtomicU64::default)),
            report: Mutex::new(Report { tallies, costs: Costs::default() }),
            loss: Mutex::new(None),
        }
    }

    /// Turns a protection on, whether or not its fault is injected.
    pub fn with(mut self, protection: Protection) -> Self {
        self.protections.push(protection);
        self
    }

    /// Turns a protection off, to see what it is for.
    pub fn without(mut self, protection: Protection) -> Self {
        self.protections.retain(|&kept| kept != protection);
        self
    }

    /// An accelerator that suffers these faults, behind these protections. It uses the first of
    /// `devices`, and the next whenever one is suspect and fails `test`, such as [`memory_test`].
    pub fn expose(
        self: &Arc<Self>,
        devices: Vec<Arc<dyn Accelerator>>,
        test: DeviceTest,
    ) -> Arc<dyn Accelerator> {
        let last = devices.len().saturating_sub(1);
        let unreliable = |(position, device)| -> Arc<dyn Accelerator> {
            Arc::new(unreliable::Unreliable::new(device, self.clone(), position < last))
        };
        let devices = devices.into_iter().enumerate().map(unreliable).collect();
        Arc::new(guarded::Guarded::new(devices, self.clone(), test))
    }

    /// What was injected, what caught it, and what that cost.
    pub fn report(&self) -> Report {
        self.report.lock().clone()
    }
}

/// For a device that has faults of its own.
impl Faults {
    /// Whether a protection is on.
    pub fn has(&self, protection: Protection) -> bool {
        self.protections.contains(&protection)
    }

    /// Counts one chance for a kind of fault, and says whether it takes it.
    pub fn chance(&self, fault: Fault) -> Option<Strike> {
        let chance = self.chances[fault as usize].as_ref()?.fetch_add(1, Ordering::Relaxed) + 1;
        let octave = chance.ilog2();
        let strike = self.strike(fault, octave.into());
        (chance == (1 << octave) + strike.pick(0, 1 << octave) as u64).then_some(strike)
    }

    /// The details of a kind's fault with this number.
    pub fn strike(&self, fault: Fault, number: u64) -> Strike {
        // Two faults in a row flip different bits, so the second cannot hide the first.
        Strike(mix(mix(mix(self.seed) ^ fault as u64) ^ number) << 3 | number & 7)
    }

    /// Counts a fault that has struck.
    pub fn injected(&self, fault: Fault) {
        self.report.lock().tally(fault).injected += 1;
    }

    /// Counts a fault that a protection has noticed.
    pub fn caught(&self, fault: Fault) {
        self.report.lock().tally(fault).caught += 1;
    }

    /// Adds to the costs.
    pub fn spend(&self, add: impl FnOnce(&mut Costs)) {
        add(&mut self.report.lock().costs);
    }

    /// Declares all arrays lost, and returns the error that makes the run roll back.
    pub fn lose(&self, why: String) -> Error {
        self.loss.lock().get_or_insert(Error::Lost(why)).clone()
    }

    /// Fails if the arrays are lost, and the run has yet to roll back.
    pub fn check(&self) -> Result<()> {
        self.loss.lock().clone().map_or(Ok(()), Err)
    }

    /// Hears that the run has given up its arrays, and will make so many calls again.
    pub fn rolled_back(&self, calls: u64) {
        *self.loss.lock() = None;
        self.spend(|costs| {
            costs.rollbacks += 1;
            costs.calls_repeated += calls;
        });
    }
}

impl Strike {
    /// A number below `count`. Each `purpose` has one of its own.
    pub fn pick(self, purpose: u64, count: usize) -> usize {
        (mix(mix(self.0) ^ purpose) % count.max(1) as u64) as usize
    }

    /// Flips one bit.
    pub fn flip(self, bytes: &mut [u8]) {
        if let Some(byte) = bytes.get_mut(self.pick(u64::MAX, bytes.len())) {
            *byte ^= 1 << (self.0 & 7);
        }
    }
}

/// Changes every byte, as if nothing had been written there.
pub fn spoil(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = byte.wrapping_add(0x35));
}
