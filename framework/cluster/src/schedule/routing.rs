//! Plans the messages that bring the footprints of some placed tasks to their nodes.
//!
//! The pieces on other nodes are *wants*. Each want becomes one or more *hops*, in rounds. The hops
//! of one round between one pair of nodes become a message. A message waits only for tiles of
//! earlier calls and for messages of earlier rounds, so nothing can wait in a circle.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::graph::FEW_TILES;
use super::trees::{self, Hop, Want};
use super::{Piece, Scheduler, Status};
use crate::Result;
use crate::budget::{MAX_PIECES, at_most};

/// A one-sided transfer: its receiver does nothing for it.
#[derive(Clone, Debug)]
pub struct Message {
    /// The node that sends it.
    pub from: usize,
    /// The node that receives it.
    pub to: usize,
    /// The size of its pieces. If it has none, it stands for a request for tasks, and the answer.
    pub bytes: u64,
    pub(super) pieces: Range<usize>,
    pub(super) is_sent: bool,
}

impl Message {
    pub(super) fn request(from: usize, to: usize) -> Self {
        Self { from, to, bytes: 0, pieces: 0..0, is_sent: false }
    }
}

impl Scheduler<'_> {
    /// Makes some held tasks of one call wait for their footprints on their hosts. A message to a
    /// node also waits for that node's slot in `requests`.
    pub(super) fn route(
        &mut self,
        call: usize,
        tasks: &[usize],
        requests: &BTreeMap<usize, usize>,
    ) -> Result<()> {
        let (mut wants, mut gates) = (Vec::new(), HashMap::default());
        let (first, call, first_gate) =
            (self.graph.first(call), &self.job.calls()[call], self.messages.len());
        for &id in tasks {
            let (tile, node) = (id - first, self.hosts[id] as usize);
            self.statuses[id] = Status::Placed;
            for output in &call.outputs {
                let resident = self.world.residency.get_mut(output.array);
                resident.expect("it stays until its writer ends").homes[tile] = node as u32;
            }
            for input in &call.inputs {
                for block in input.footprint(tile) {
                    self.world.budget.spend(input.view.parts.len())?;
                    for (array, cells) in input.view.under(block) {
                        let (count, mut waiter) =
                            (self.world.residency.count_under(array, cells), id);
                        if count > FEW_TILES {
                            let known = gates.len();
                            let entry = gates.entry((array, cells, node));
                            waiter = *entry.or_insert_with(|| self.add_message(None));
                            self.slots.link(waiter, id)?;
                            if gates.len() == known {
                                continue;
                            }
                        }
                        self.world.budget.spend(count)?;
                        let writer = self.graph.first_writer(self.job, array);
                        for (piece, home) in self.world.residency.pieces(array, cells) {
                            if home != node {
                                wants.push(self.want(piece, home, node, waiter));
                            } else if let Some(first) = writer {
                                self.slots.link(first + piece.tile, waiter)?;
                            }
                        }
                        at_most(self.pieces.len() + wants.len(), MAX_PIECES, "pieces to send")?;
                    }
                }
            }
        }

        self.deliver(&mut wants, requests)?;
        for want in &wants {
            self.await_piece(&want.piece, want.node, want.waiter)?;
        }
        let gates = first_gate..first_gate + gates.len();
        gates.for_each(|gate| self.slots.release(self.first_message() + gate));
        tasks.iter().rev().for_each(|&id| self.slots.release(id));
        Ok(())
    }

    fn want(&self, piece: Piece, home: usize, node: usize, waiter: usize) -> Want {
        let stored = &self.job.arrays()[piece.array];
        let writer = self.world.writer(self.job, piece.array).map_or(0, |call| call + 1);
        let batch = if self.settings.merge { (writer, 0) } else { (piece.array, piece.tile) };
        Want { piece, bytes: stored.bytes(piece.cells.len()), batch, home, node, waiter }
    }

    /// Plans messages for the wants that are not yet met.
    fn deliver(&mut self, wants: &mut [Want], requests: &BTreeMap<usize, usize>) -> Result<()> {
        self.world.budget.spend(16 * wants.len())?;
        wants.sort_unstable_by_key(Want::order);
        let (mut unmet, mut boxes) = (Vec::new(), Vec::new());
        for alike in wants.chunk_by(|a, b| (a.node, a.piece) == (b.node, b.piece)) {
            let (want, world) = (&alike[0], &mut *self.world);
            world.residency.lacking(&want.piece, want.node, &mut boxes, &mut world.budget)?;
            unmet.extend((!boxes.is_empty()).then_some(want));
        }

        let hops = trees::plan(&unmet, &self.world.topology)?;
        self.world.budget.spend(16 * hops.len())?;
        for together in hops.chunk_by(Hop::goes_with) {
            let (Hop { from, to, .. }, start) = (together[0], self.pieces.len());
            let (mut slot, mut bytes) = (None, 0_u64);
            for hop in together {
                let (piece, world) = (unmet[hop.want].piece, &mut *self.world);
                world.residency.lacking(&piece, to, &mut boxes, &mut world.budget)?;
                for &cells in &boxes {
                    let slot = *slot.get_or_insert_with(|| self.add_message(None));
                    let piece = Piece { cells, ..piece };
                    self.await_piece(&piece, from, slot)?;
                    let carrier = self.world.residency.carriers - 1;
                    let resident = self.world.residency.get_mut(piece.array).expect("it is read");
                    let copies = resident.copies.entry((piece.tile, to));
                    copies.or_insert_with(|| Vec::with_capacity(1)).push((cells, carrier));
                    bytes = bytes.saturating_add(self.job.arrays()[piece.array].bytes(cells.len()));
                    self.pieces.push(piece);
                }
                at_most(self.pieces.len(), MAX_PIECES, "pieces to send")?;
            }
            let Some(slot) = slot else { continue };
            let (pieces, number) = (start..self.pieces.len(), slot - self.first_message());
            self.messages[number] = Some(Message { from, to, bytes, pieces, is_sent: false });
            requests.get(&to).map_or(Ok(()), |&request| self.slots.link(request, slot))?;
            self.slots.release(slot);
        }
        Ok(())
    }

    /// Makes a slot wait until a piece, which is at home on a node or planned for it, is there.
    fn await_piece(&mut self, piece: &Piece, node: usize, waiter: usize) -> Result<()> {
        let (first_message, residency) = (self.first_message(), &self.world.residency);
        if residency.get(piece.array).homes[piece.tile] as usize == node {
            let writer = self.graph.first_writer(self.job, piece.array);
            return writer.map_or(Ok(()), |first| self.slots.link(first + piece.tile, waiter));
        }
        // The carriers of earlier phases have all arrived.
        let earlier = residency.carriers - self.messages.len() as u64;
        let copies = residency.copies(piece, node);
        for (cells, carrier) in copies {
            if *carrier >= earlier && cells.overlap(&piece.cells).is_some() {
                self.slots.link(first_message + (carrier - earlier) as usize, waiter)?;
            }
        }
        self.world.budget.spend(copies.len())
    }

    /// Adds a message or a gate, and returns its slot, which is held.
    pub(super) fn add_message(&mut self, message: Option<Message>) -> usize {
        self.messages.push(message);
        self.world.residency.carriers += 1;
        self.slots.add()
    }
}
