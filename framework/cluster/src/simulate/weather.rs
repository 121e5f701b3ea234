//! The faults of nodes and messages: when they strike, and what the protections do about them.

use std::ops::Range;
use std::sync::Arc;

use thalweg::faults::{Fault, Faults, Protection};

use super::{FaultModel, Observer};
use crate::error::require;
use crate::schedule::{Message, Piece, Task};
use crate::{Job, Result, Time, Topology};

/// How many times its usual time a straggler takes, and one that is overtaken by its backup. That
/// starts when the tile has had twice its time.
const STRAGGLING: usize = 50;
const BACKED_UP: usize = 3;

/// How many timeouts a partition lasts.
const PARTITION: usize = 10;

/// What becomes of a message that is due.
#[derive(Clone, Copy)]
pub(super) enum Fate {
    Arrives,
    /// It comes at this time.
    Late(Time),
    /// It leaves its sender again at this time.
    Resent(Time),
}

pub(super) struct Weather {
    pub faults: Arc<Faults>,
    pub model: FaultModel,
    /// How many stretches of the clock have had their loss.
    stretches: u64,
    /// The calls and tiles in which a node is to be lost, if losses do not go by the clock.
    doomed: Vec<(usize, usize)>,
    /// When the first of those is half done, and its node.
    dying: Option<(Time, usize)>,
    /// The node that was lost since the last rollback.
    lost: Option<usize>,
    /// The nodes below this one are cut off from the others, until this time.
    partition: (usize, Time),
}

impl Weather {
    pub fn new(faults: Arc<Faults>, model: FaultModel) -> Result<Self> {
        model.check()?;
        let (stretches, doomed, dying, lost, partition) = Default::default();
        Ok(Self { faults, model, stretches, doomed, dying, lost, partition })
    }

    pub fn rolls_back(&self) -> bool {
        self.faults.has(Protection::Rollback)
    }

    /// Hears that a phase begins.
    pub fn begin(&mut self, job: &Job, calls: Range<usize>) {
        let aim = |call: usize| {
            Some((call, self.faults.chance(Fault::Node)?.pick(1, job.calls()[call].tile_count())))
        };
        let calls = calls.filter(|_| self.model.seconds_between_losses.is_none());
        (self.doomed, self.dying) = (calls.filter_map(aim).collect(), None);
    }

    /// How long a task takes that starts now.
    pub fn run(&mut self, task: Task, node: usize, now: Time, usual: Time) -> Time {
        if self.doomed.contains(&(task.call, task.tile)) {
            self.dying.get_or_insert((now + Time(usual.0 / 2), node));
        }
        let usual = usual * (1 + usize::from(self.faults.has(Protection::Vote)));
        if self.faults.chance(Fault::Straggler).is_none() {
            return usual;
        }
        if !self.meets(Fault::Straggler) {
            return usual * STRAGGLING;
        }
        self.faults.spend(|costs| costs.tiles_repeated += 1);
        usual * BACKED_UP
    }

    /// Counts a fault, and says whether the protection that catches it is on.
    fn meets(&self, fault: Fault) -> bool {
        self.faults.injected(fault);
        self.faults.has(fault.protections()[0]).then(|| self.faults.caught(fault)).is_some()
    }

    /// When the next node is lost, as far as that is known.
    pub fn next_loss(&self) -> Time {
        let Some(seconds) = self.model.seconds_between_losses else {
            return self.dying.map_or(Time::MAX, |(time, _)| time);
        };
        let share = self.faults.strike(Fault::Node, self.stretches).pick(1, 1 << 20) as f64;
        Time::from_seconds(seconds * (self.stretches as f64 + share / f64::from(1 << 20)))
    }

    /// The node that is lost by this time, if the cluster can go on without it.
    pub fn take_loss(&mut self, now: Time, topology: &Topology) -> Option<usize> {
        if self.next_loss() > now || now == Time::MAX {
            return None;
        }
        let (strike, nodes) = (self.faults.strike(Fault::Node, self.stretches), topology.present());
        let node = self.dying.take().map_or(nodes[strike.pick(2, nodes.len())], |(_, node)| node);
        // The clock has no more losses for a node that is alone.
        self.stretches = if nodes.len() > 1 { self.stretches + 1 } else { u64::MAX };
        topology.can_lose(node).then_some(node)
    }

    /// Ends the attempt, if the run is one that rolls back.
    pub fn lose(&mut self, node: usize) -> Result<()> {
        self.faults.spend(|costs| costs.retired += 1);
        if !self.meets(Fault::Node) {
            return Ok(());
        }
        let limit = FaultModel::MAX_LOSSES;
        require!(
            self.faults.report().costs.retired <= limit,
            TooLarge,
            "the run has lost {limit} nodes, and is still not done. It must finish the work from \
             one checkpoint to the next between two losses, and have time left to make progress."
        );
        self.lost = Some(node);
        Err(self.faults.lose(format!("node {node} is lost")).into())
    }

    pub fn take_lost(&mut self) -> Option<usize> {
        self.lost.take()
    }

    /// Decides on a message whose last byte is due at its receiver.
    pub fn fate(
        &mut self,
        message: &Message,
        pieces: &[Piece],
        now: Time,
        observer: &mut impl Observer,
    ) -> Fate {
        if pieces.is_empty() {
            return Fate::Arrives;
        }
        let (faults, timeout) =
            (self.faults.clone(), Time::from_seconds(self.model.timeout_seconds));
        let strikes = |fault| faults.chance(fault).is_some();
        if now >= self.partition.1 && strikes(Fault::Partition) {
            self.partition = (message.from.max(message.to), now + timeout * PARTITION);
            self.meets(Fault::Partition);
        }
        let (border, until) = self.partition;
        let is_cut_off = now < until && (message.from < border) != (message.to < border);
        let resent = || {
            faults.spend(|costs| costs.resends += 1);
            Fate::Resent(now + timeout)
        };
        let fate = if is_cut_off {
            faults.has(Protection::Resend).then(resent)
        } else if strikes(Fault::Message) {
            self.meets(Fault::Message).then(resent)
        } else if strikes(Fault::Late) {
            self.meets(Fault::Late).then_some(Fate::Late(now + Time(timeout.0 / 2)))
        } else if let Some(strike) = faults.chance(Fault::Transfer) {
            faults.injected(Fault::Transfer);
            let piece = &pieces[strike.pick(1, pieces.len())];
            let is_noticed = observer.garbled(piece, strike, faults.has(Protection::Verify));
            let noticed = is_noticed.then(|| faults.caught(Fault::Transfer));
            Some(noticed.map_or(Fate::Arrives, |()| resent()))
        } else {
            Some(Fate::Arrives)
        };
        // With no protection, the receiver goes on with whatever is in its buffer.
        fate.unwrap_or_else(|| {
            observer.spoiled(pieces);
            Fate::Arrives
        })
    }
}
