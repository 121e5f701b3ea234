//! Counters that fire at zero, after the synchronization slots of EARTH.
//!
//! A slot *fires* when all that it waits for has signalled. It *signals* in its turn when what it
//! stands for is over. It begins with one count more, the *hold*, so that it cannot fire while its
//! waits are still being added.

use crate::Result;
use crate::budget::{MAX_LINKS, at_most};

const END: u32 = u32::MAX;

pub(super) struct Slots {
    slots: Vec<Slot>,
    /// Linked lists of waiters: a slot, and the position of the next entry.
    waiters: Vec<(u32, u32)>,
    fired: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Slot {
    missing: u32,
    first_waiter: u32,
    has_signalled: bool,
}

const HELD: Slot = Slot { missing: 1, first_waiter: END, has_signalled: false };

impl Slots {
    pub fn new(count: usize) -> Self {
        Self { slots: vec![HELD; count], waiters: Vec::new(), fired: Vec::new() }
    }

    pub fn add(&mut self) -> usize {
        self.slots.push(HELD);
        self.slots.len() - 1
    }

    /// Holds a slot that has fired, so that it can wait and fire again.
    pub fn hold(&mut self, slot: usize) {
        self.slots[slot].missing = 1;
    }

    /// Holds every slot, and forgets who waits. Those that have signalled stay so.
    pub fn unlink(&mut self) {
        self.slots.iter_mut().for_each(|slot| (slot.missing, slot.first_waiter) = (1, END));
        self.waiters.clear();
        self.fired.clear();
    }

    /// Makes a held slot wait for `source`, unless that has signalled.
    pub fn link(&mut self, source: usize, waiter: usize) -> Result<()> {
        let Slot { first_waiter, has_signalled, .. } = self.slots[source];
        let newest = self.waiters.get(first_waiter as usize).map(|&(newest, _)| newest as usize);
        if !has_signalled && newest != Some(waiter) {
            self.slots[source].first_waiter = self.waiters.len() as u32;
            self.waiters.push((waiter as u32, first_waiter));
            self.slots[waiter].missing += 1;
        }
        at_most(self.waiters.len(), MAX_LINKS, "links between tiles")
    }

    /// Takes one from a slot's count.
    pub fn release(&mut self, slot: usize) {
        self.slots[slot].missing -= 1;
        if self.slots[slot].missing == 0 {
            self.fired.push(slot as u32);
        }
    }

    pub fn signal(&mut self, slot: usize) {
        self.slots[slot].has_signalled = true;
        let mut next = std::mem::replace(&mut self.slots[slot].first_waiter, END);
        while let Some(&(waiter, after)) = self.waiters.get(next as usize) {
            self.release(waiter as usize);
            next = after;
        }
    }

    pub fn next_fired(&mut self) -> Option<usize> {
        self.fired.pop().map(|slot| slot as usize)
    }
}
