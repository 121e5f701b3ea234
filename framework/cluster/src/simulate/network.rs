//! The model of the network.
//!
//! Each node has one *port* out and one in, and so has each site. A message passes its sender's
//! port, the two sites' ports if it changes site, and its receiver's port. A port serves messages one
//! at a time, in the order in which they reach it. The head of a message goes on to the next port
//! at once, so a message that meets no other is as fast as its slowest link.

use crate::schedule::Message;
use crate::{Time, Topology};

/// For each port, when it is next free.
pub(super) struct Network {
    nodes: Vec<[Time; 2]>,
    sites: Vec<[Time; 2]>,
}

/// How far a message has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Progress {
    ports: u8,
    /// The earliest time at which its tail can have passed the next port.
    tail: Time,
}

impl Network {
    pub fn new(topology: &Topology) -> Self {
        let ports = |count| vec![[Time::ZERO; 2]; count];
        Self { nodes: ports(topology.nodes()), sites: ports(topology.sites()) }
    }

    /// Takes a message through the port that its head has now reached. Returns when its head reaches
    /// the next, or with `None` when all of it has arrived.
    pub fn advance(
        &mut self,
        message: &Message,
        progress: Progress,
        now: Time,
        topology: &Topology,
    ) -> (Time, Option<Progress>) {
        let (near, far) = (topology.cluster().network(), topology.cluster().slow_link());
        let (from, to) = (topology.site(message.from), topology.site(message.to));
        let (port, link, latency, is_last) = match progress.ports {
            0 => (&mut self.nodes[message.from][0], near, near.latency(), false),
            1 if from != to => (&mut self.sites[from][0], far, far.latency(), false),
            2 => (&mut self.sites[to][1], far, Time::ZERO, false),
            _ => (&mut self.nodes[message.to][1], near, Time::ZERO, true),
        };
        let start = now.max(*port);
        *port = start + link.occupancy(message.bytes);
        let tail = progress.tail.max(*port) + latency;
        let next = Progress { ports: progress.ports + 1, tail };
        if is_last { (tail, None) } else { (start + latency, Some(next)) }
    }
}
