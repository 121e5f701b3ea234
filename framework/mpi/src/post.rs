//! Letters between two ranks. Sending one never waits, and those of one sender arrive in order.

use std::collections::VecDeque;

use mpi::environment::Universe;
use mpi::request::{Request, StaticScope};
use mpi::traits::{Communicator, Destination, Source};
use parking_lot::MutexGuard;

use crate::Ranks;

/// The most letters that are being received at once, each into a buffer of its own.
const MAX_INCOMING: usize = 8;

/// What a letter is about. It is MPI's tag.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Topic {
    /// A parcel of one of the scheduler's messages.
    Cells,
    /// The tiles that the sender knows to have failed.
    Failures,
    /// To the coordinator: tasks that have ended.
    Ended,
    /// From the coordinator: the next tasks to count as ended, and the time.
    Log,
}

const TOPICS: [Topic; 4] = [Topic::Cells, Topic::Failures, Topic::Ended, Topic::Log];

/// The letters that are under way to and from this rank.
pub(crate) struct Post<'a> {
    universe: MutexGuard<'a, Universe>,
    outgoing: Vec<Transfer>,
    incoming: VecDeque<(Topic, Transfer)>,
}

/// Bytes that MPI is reading or writing, and that are leaked until it has ended.
struct Transfer {
    request: Option<Request<'static, [u8]>>,
    bytes: *mut [u8],
}

impl Transfer {
    fn start(
        bytes: Vec<u8>,
        start: impl FnOnce(&'static mut [u8]) -> Request<'static, [u8]>,
    ) -> Self {
        let bytes = Box::into_raw(bytes.into_boxed_slice());
        // SAFETY: only the request has the bytes, and they are not freed until it is gone.
        Self { request: Some(start(unsafe { &mut *bytes })), bytes }
    }

    /// Gives the bytes back, once, when the transfer has ended.
    fn test(&mut self) -> Option<Vec<u8>> {
        self.request = self.request.take()?.test().err();
        // SAFETY: they came from a box, and the request that borrowed them has just gone.
        self.request.is_none().then(|| unsafe { Box::from_raw(self.bytes) }.into_vec())
    }
}

impl<'a> Post<'a> {
    pub fn new(ranks: &'a Ranks) -> Self {
        Self { universe: ranks.lock(), outgoing: Vec::new(), incoming: VecDeque::new() }
    }

    pub fn send(&mut self, to: usize, topic: Topic, bytes: Vec<u8>) {
        let world = self.universe.world();
        let receiver = world.process_at_rank(to as i32);
        self.outgoing.push(Transfer::start(bytes, |bytes| {
            receiver.immediate_send_with_tag(StaticScope, &*bytes, topic as i32)
        }));
    }

    /// Moves all letters along, and returns the next that has arrived.
    pub fn receive(&mut self) -> Option<(Topic, Vec<u8>)> {
        self.outgoing.retain_mut(|transfer| transfer.test().is_none());
        let world = self.universe.world();
        while self.incoming.len() < MAX_INCOMING
            && let Some((letter, status)) = world.any_process().immediate_matched_probe()
        {
            let len = status.count(<u8 as mpi::traits::Equivalence>::equivalent_datatype());
            let transfer = Transfer::start(vec![0; len as usize], |bytes| {
                letter.immediate_matched_receive_into(StaticScope, bytes)
            });
            self.incoming.push_back((TOPICS[status.tag() as usize], transfer));
        }
        let bytes = self.incoming.front_mut()?.1.test()?;
        self.incoming.pop_front().map(|(topic, _)| (topic, bytes))
    }

    /// Whether any letter is under way.
    pub fn is_busy(&self) -> bool {
        !(self.outgoing.is_empty() && self.incoming.is_empty())
    }
}
