//! Finding the newest checkpoint that is whole.

use std::io;

use thalweg_archive::{self as archive, Reader};

use super::format::{Checkpoint, MARK, Part};
use super::{Recovery, recipe};
use crate::Result;

/// Why a file will not do, after its name.
enum Flaw {
    /// An older checkpoint may serve instead.
    Damaged(String),
    /// The same, but it may never have been an archive.
    Foreign(String),
    /// It is whole, and not this run's.
    Other(String),
}

const CURE: &str = "It is left as it is. Name another file, or delete this one to start afresh.";

impl Recovery {
    /// The checkpoint from which all of the team go on. Nothing is changed if it is refused.
    pub(super) fn newest(&mut self, recipe: &str) -> Result<Option<Checkpoint>> {
        let team = self.team.clone();
        let (mut found, mut foreign) = (None, None);
        let candidates = self.store.candidates();
        if team.gather(candidates.len() as u64).iter().any(|&n| n != candidates.len() as u64) {
            return Err(self.store.error("only some ranks see it. Use a folder that all share."));
        }
        for (position, (name, first)) in candidates.into_iter().enumerate() {
            let opened = self.open(&name, first, recipe);
            team.agree(match &opened {
                Err(Flaw::Other(why)) => Err(self.store.error(format!("{why}. {CURE}"))),
                _ => Ok(()),
            })?;
            let objector = team.gather(opened.is_err().into()).iter().position(|&no| no == 1);
            let damage = match (opened, objector) {
                (Ok(checkpoint), None) => {
                    found = Some((position, checkpoint));
                    break;
                }
                (Ok(_), Some(rank)) => format!("{name}: rank {rank} finds a part of it damaged"),
                (Err(Flaw::Foreign(why)), _) => format!("{name}: {}", foreign.insert(why)),
                (Err(Flaw::Damaged(why) | Flaw::Other(why)), _) => why,
            };
            if !self.history.damaged.contains(&damage) {
                self.history.damaged.push(damage);
            }
        }
        // With nothing to show that the file was ever this run's, it may be anything of the user's.
        let unknown = self.history.damaged.last().filter(|_| !self.store.is_used());
        team.agree(match (&found, foreign, unknown) {
            _ if self.history.checkpoints > 0 => Ok(()),
            (None, Some(why), _) => Err(self.store.error(format!("{why}. {CURE}"))),
            (None, _, Some(why)) => Err(self.store.error(format!("no older one is there. {why}"))),
            _ => Ok(()),
        })?;
        self.store.claim(found.as_ref().map(|(position, c)| (*position, c.calls)), &*team)?;
        Ok(found.map(|(_, checkpoint)| checkpoint))
    }

    /// Opens all parts, and checks every byte of those that fall to this rank.
    fn open(&self, name: &str, first: io::Result<Part>, recipe: &str) -> Result<Checkpoint, Flaw> {
        let ranks = self.team.gather(0).len();
        let read = |part: io::Result<Part>| Reader::new(part?);
        let flaw = |error| match error {
            archive::Error::Foreign => Flaw::Foreign(error.to_string()),
            archive::Error::Io(_) => Flaw::Other(format!("it cannot be read: {error}")),
            archive::Error::Version(version) => {
                Flaw::Foreign(format!("it has the format version {version}, which is unknown here"))
            }
            _ => Flaw::Damaged(format!("{name}: {error}")),
        };
        let first = read(first).map_err(flaw)?;
        if first.entry(MARK).is_err() {
            return Err(Flaw::Other("it is an archive, but no checkpoint".into()));
        }
        let mut checkpoint = Checkpoint::open(first).map_err(flaw)?;
        if let Some(what) = recipe::difference(recipe, &checkpoint.recipe) {
            return Err(Flaw::Other(format!("it is the checkpoint of a run with another {what}")));
        }
        for rank in 0..checkpoint.part_count {
            let mut name = name.to_owned();
            let mut outcome = Ok(());
            if rank > 0 {
                let part;
                (name, part) = self.store.part(checkpoint.calls, rank, checkpoint.part_count);
                outcome = read(part).and_then(|part| checkpoint.add(part));
            }
            if rank % ranks == self.team.rank() {
                outcome = outcome.and_then(|()| checkpoint.parts[rank].verify());
            }
            outcome.map_err(|error| Flaw::Damaged(format!("{name}: {error}")))?;
        }
        Ok(checkpoint)
    }
}
