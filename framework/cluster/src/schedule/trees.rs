//! Chooses the way that each piece takes.
//!
//! A piece for another site goes to that site's gateway, in round 0. Inside a site it goes straight
//! to its nodes, or along a binomial tree if the model says that this ends sooner:
//!
//! ```text
//! a broadcast from 0 to 7 nodes   round 1: 0>1   round 2: 0>2 1>3   round 3: 0>4 1>5 2>6 3>7
//! a gather at 0 from 7 nodes      round 1: 1>0 3>2 5>4 7>6   round 2: 2>0 6>4   round 3: 4>0
//! ```

use std::cmp::Reverse;

use foldhash::HashMap;

use super::Piece;
use crate::budget::{MAX_PIECES, at_most};
use crate::{Link, Result, Topology};

/// Only pieces of one batch may share a message.
type Batch = (usize, usize);

/// A piece that a slot needs on another node than its home.
#[derive(Clone, Copy)]
pub(super) struct Want {
    pub piece: Piece,
    pub bytes: u64,
    pub batch: Batch,
    pub home: usize,
    pub node: usize,
    pub waiter: usize,
}

/// One step on the way of a want's piece. Hops are sorted by their fields, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Hop {
    round: u32,
    /// Each node serves the one after it first, so that not all send to the same node at once.
    distance: u32,
    pub from: usize,
    pub to: usize,
    batch: Batch,
    pub want: usize,
}

impl Want {
    /// Puts the wants of one piece together, and a large piece before the small ones inside it.
    pub fn order(&self) -> impl Ord + use<> {
        let Piece { array, tile, cells } = self.piece;
        (array, tile, Reverse(self.bytes), cells.start, cells.end, self.node, self.waiter)
    }
}

impl Hop {
    pub fn goes_with(&self, other: &Self) -> bool {
        Self { want: other.want, ..*self } == *other
    }
}

/// The rounds of a tree with so many nodes beside its root.
fn rounds(others: usize) -> usize {
    (others + 1).next_power_of_two().ilog2() as usize
}

fn broadcast_is_faster_as_tree(link: &Link, receivers: usize, bytes: u64) -> bool {
    link.transfer(bytes) * rounds(receivers) < link.latency() + link.occupancy(bytes) * receivers
}

/// All bytes pass the root's link in either form, so only the messages count.
fn gather_is_faster_as_tree(link: &Link, senders: usize) -> bool {
    link.transfer(0) * rounds(senders) < link.latency() + link.occupancy(0) * senders
}

/// The hops for some distinct wants, which are in [order](Want::order).
pub(super) fn plan(wants: &[&Want], topology: &Topology) -> Result<Vec<Hop>> {
    let (link, count) = (topology.cluster().network(), topology.nodes());
    let site = |want: &Want| topology.site(want.node);
    let spreads = || wants.chunk_by(|a, b| a.piece == b.piece && site(a) == site(b));
    let root = |want: &Want| match site(want) {
        site if site == topology.site(want.home) => want.home,
        site => topology.gateway(site),
    };
    // The pieces that go from one root to the same nodes travel together.
    let bundle = |spread: &[&Want]| {
        (root(spread[0]), spread[0].batch, Vec::from_iter(spread.iter().map(|want| want.node)))
    };
    let mut bundles = HashMap::<_, u64>::default();
    for spread in spreads().filter(|spread| spread.len() > 2) {
        let bytes = bundles.entry(bundle(spread)).or_default();
        *bytes = bytes.saturating_add(spread[0].bytes);
    }
    let gathers = gathers(wants, topology);

    let (mut hops, mut next) = (Vec::new(), 0);
    for spread in spreads() {
        let (Want { home, node, batch, .. }, root, want) = (*spread[0], root(spread[0]), next);
        next += spread.len();
        let mut hop = |round, from: usize, to: usize| {
            let distance = ((to + count - from) % count) as u32;
            hops.push(Hop { round, distance, from, to, batch, want });
        };
        if root != home {
            hop(0, home, root);
        }
        let others = spread.iter().map(|want| want.node).filter(|&node| node != root);
        let senders = gathers.get(&(node, batch)).map_or(&[][..], |senders| senders);
        if let Ok(position) = senders.binary_search(&home) {
            let member = |rank: usize| if rank == 0 { node } else { senders[rank - 1] };
            let mut rank = position + 1;
            while rank > 0 {
                let parent = rank & (rank - 1);
                hop(1 + rank.trailing_zeros(), member(rank), member(parent));
                rank = parent;
            }
        } else if spread.len() > 2
            && broadcast_is_faster_as_tree(link, others.clone().count(), bundles[&bundle(spread)])
        {
            let mut members = Vec::from_iter(others.chain([root]));
            members.sort_unstable_by_key(|node| (node + count - root) % count);
            for rank in 1..members.len() {
                hop(1 + rank.ilog2(), members[rank - (1 << rank.ilog2())], members[rank]);
            }
        } else {
            others.for_each(|node| hop(1, root, node));
        }
        at_most(hops.len(), MAX_PIECES, "pieces to send")?;
    }
    hops.sort_unstable();
    Ok(hops)
}

/// For each node and batch that is best gathered along a tree, the senders in order. Only those of
/// its site take part, and only if they send to no other node: a busy node makes a poor relay.
fn gathers(wants: &[&Want], topology: &Topology) -> HashMap<(usize, Batch), Vec<usize>> {
    let mut only_receivers = HashMap::default();
    for want in wants {
        only_receivers
            .entry(want.home)
            .or_insert(Some(want.node))
            .take_if(|node| *node != want.node);
    }
    let mut gathers = HashMap::<_, Vec<usize>>::default();
    for &&Want { home, node, batch, .. } in wants {
        if only_receivers[&home].is_some() && topology.site(home) == topology.site(node) {
            gathers.entry((node, batch)).or_default().push(home);
        }
    }
    gathers.retain(|_, senders| {
        senders.sort_unstable();
        senders.dedup();
        gather_is_faster_as_tree(topology.cluster().network(), senders.len())
    });
    gathers
}
