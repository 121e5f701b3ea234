//! The scheduler's messages, as letters.
//!
//! Both ends know a message's pieces, so only its number and its cells travel. A large one goes in
//! several *parcels*, which both ends cut alike.

use std::collections::{HashMap, VecDeque};

use thalweg::Result;
use thalweg::abi::Block;
use thalweg_cluster::schedule::Event;

use super::Phase;
use crate::boxes::{PARCEL_BYTES, slabs};
use crate::failures::Failed;
use crate::post::Topic;

/// Some boxes, each with its stored array and its size in bytes.
type Parcel = Vec<(usize, Block, usize)>;

pub(super) struct Mail {
    /// For each message to this rank, the parcels that have yet to be unpacked.
    expected: HashMap<usize, VecDeque<Parcel>>,
    /// For each message, the letters that have come. They may be ahead of the coordinator's log.
    letters: HashMap<usize, VecDeque<Vec<u8>>>,
    /// For each rank, how many changes of the failures it has been told of.
    told: Vec<usize>,
}

impl Mail {
    pub fn new(ranks: usize) -> Self {
        Self { expected: HashMap::new(), letters: HashMap::new(), told: vec![0; ranks] }
    }

    /// Whether all messages to this rank that have left have arrived.
    pub fn is_settled(&self) -> bool {
        self.expected.is_empty()
    }
}

impl Phase<'_, '_> {
    /// Does this rank's part for a message whose sender has all of its pieces.
    pub(super) fn carry(&mut self, number: usize) -> Result<()> {
        let (message, pieces) = self.scheduler.message(number);
        let (own, from, to) = (self.stage.mpi.ranks.own(), message.from, message.to);
        // One with no pieces asks for tasks, which the log has handed over already.
        if !pieces.is_empty() {
            self.progress.messages += 1;
            self.progress.bytes_moved += message.bytes;
            if to == own {
                self.mail.expected.insert(number, self.parcels(number).into());
                return self.unpack(number);
            } else if from == own {
                self.pack(number, to)?;
            }
        }
        self.scheduler.tell(Event::Arrived(number));
        Ok(())
    }

    fn parcels(&self, number: usize) -> Vec<Parcel> {
        let (mut parcels, mut room) = (Vec::<Parcel>::new(), 0);
        for piece in self.scheduler.message(number).1 {
            let size = self.stage.arrays[&piece.array].element.size();
            for slab in slabs(piece.cells, size) {
                let len = slab.len() * size;
                if len > room {
                    parcels.push(Parcel::new());
                    room = PARCEL_BYTES;
                }
                parcels.last_mut().expect("there is one with room").push((piece.array, slab, len));
                room -= len;
            }
        }
        parcels
    }

    fn pack(&mut self, number: usize, to: usize) -> Result<()> {
        let failures = self.stage.failures.lock();
        if std::mem::replace(&mut self.mail.told[to], failures.changes) < failures.changes {
            let json = serde_json::to_vec(&failures.list()).expect("it is plain data");
            self.post.send(to, Topic::Failures, json);
        }
        drop(failures);
        for parcel in self.parcels(number) {
            let mut letter = vec![0; 8 + parcel.iter().map(|(.., len)| len).sum::<usize>()];
            let (head, mut rest) = letter.split_at_mut(8);
            head.copy_from_slice(&(number as u64).to_le_bytes());
            for (array, block, len) in parcel {
                let bytes = rest.split_off_mut(..len).expect("the letter is that long");
                // SAFETY: a message leaves only when its pieces are written, for good.
                unsafe { self.stage.cells.read(&self.stage.arrays[&array], block, bytes)? };
            }
            self.post.send(to, Topic::Cells, letter);
        }
        Ok(())
    }

    pub(super) fn take_failures(&mut self, json: &[u8]) {
        let failed: Vec<Failed> = serde_json::from_slice(json).expect("`pack` wrote it");
        self.stage.failures.lock().add(self.stage.queue, failed);
    }

    pub(super) fn take_parcel(&mut self, letter: Vec<u8>) -> Result<()> {
        let number = u64::from_le_bytes(*letter.first_chunk().expect("`pack` wrote it")) as usize;
        self.mail.letters.entry(number).or_default().push_back(letter);
        self.unpack(number)
    }

    /// Unpacks the letters that had to wait, and says whether any message has arrived.
    pub(super) fn unpack_all(&mut self) -> Result<bool> {
        let before = self.mail.expected.len();
        let numbers = Vec::from_iter(self.mail.letters.keys().copied());
        numbers.into_iter().try_for_each(|number| self.unpack(number))?;
        Ok(self.mail.expected.len() < before)
    }

    /// Unpacks what has come of a message, if the scheduler has sent it, and its array may take
    /// memory. A dynamic policy would stall if its tasks waited for that.
    fn unpack(&mut self, number: usize) -> Result<()> {
        let Some(parcels) = self.mail.expected.get_mut(&number) else { return Ok(()) };
        let writer = self.stage.job.arrays()[parcels[0][0].0].writer;
        if self.log.is_none() && writer.is_some_and(|call| !self.backlog.allows(call)) {
            return Ok(());
        }
        for letter in self.mail.letters.remove(&number).unwrap_or_default() {
            let mut rest = &letter[8..];
            for (array, block, len) in parcels.pop_front().expect("both ends cut alike") {
                let bytes = rest.split_off(..len).expect("both ends cut alike");
                // SAFETY: no cell is sent to a rank twice, nor to the one that writes it, and the
                // tiles that read it wait for this message.
                unsafe { self.stage.cells.write(&self.stage.arrays[&array], block, bytes)? };
            }
        }
        if parcels.is_empty() {
            self.mail.expected.remove(&number);
            self.scheduler.tell(Event::Arrived(number));
        }
        Ok(())
    }
}
