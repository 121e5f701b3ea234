//! Taking a checkpoint.

use std::io::Write;
use std::time::Instant;

use thalweg_archive::{Entry, Writer};

use super::format::{box_name, write_head};
use super::session::Written;
use super::{Piece, Recovery, Session};
use crate::faults::{Fault, Protection};
use crate::{Array, Error, Result};

/// How often a checkpoint is written that comes back damaged.
const TRIES: usize = 4;

impl Session<'_> {
    /// Called between two calls.
    pub fn pause_if_wanted(&mut self) -> Result<()> {
        if self.timer.wants_pause() { self.pause() } else { Ok(()) }
    }

    /// Runs all pending calls, and takes a checkpoint if one is due.
    pub(super) fn pause(&mut self) -> Result<()> {
        self.engine.run_pending();
        self.alive().try_for_each(|(_, array)| self.trust(&array))?;
        if self.timer.is_due(&*self.recovery.team) && self.progress.calls > self.saved_calls {
            let started = Instant::now();
            self.check()?;
            self.save_whole()?;
            self.timer.note_save();
            self.recovery.history.seconds += started.elapsed().as_secs_f64();
        }
        Ok(())
    }

    /// With no call pending, these are the arrays that the graph can still read.
    fn alive(&self) -> impl Iterator<Item = (&Written, Array)> + use<'_> {
        let engine = self.engine;
        self.written.iter().filter_map(|w| Some((w, engine.array(w.storage.upgrade()?))))
    }

    fn check(&self) -> Result<()> {
        let Recovery { team, checks, .. } = &*self.recovery;
        team.agree(self.alive().try_for_each(|(Written { label, function, .. }, array)| {
            let output = &function.outputs().nth(label.1).expect("it was counted").name;
            let (function, element, shape) = (function.name(), array.element(), array.shape());
            team.lend(&array, &mut |block, bytes| {
                let piece = Piece { function, output, element, shape, block, bytes };
                checks.iter().try_for_each(|check| check(&piece)).map_err(|why| {
                    let call = label.0;
                    Error::Insane(format!("in `{output}` of `{function}` (call {call}), {why}"))
                })
            })
        }))
    }

    /// Saves until reading it back shows no damage, if that protection is on.
    fn save_whole(&mut self) -> Result<()> {
        self.save()?;
        let Some(faults) = self.recovery.faults.clone().filter(|f| f.has(Protection::Verify))
        else {
            return Ok(());
        };
        for _ in 0..TRIES {
            if self.recovery.newest(self.recipe)?.is_some_and(|c| c.calls == self.progress.calls) {
                return Ok(());
            }
            faults.caught(Fault::Checkpoint);
            faults.spend(|costs| costs.resends += 1);
            self.save()?;
        }
        Err(self
            .recovery
            .store
            .error(format!("it is damaged each of {TRIES} times that it is written")))
    }

    fn save(&mut self) -> Result<()> {
        let arrays = Vec::from_iter(self.alive().map(|(written, array)| (written.label, array)));
        let bytes = arrays.iter().map(|(_, a)| a.shape().bytes(a.element()) as u64).sum();
        let Recovery { team, store, witness, history, faults, .. } = &mut *self.recovery;
        witness.as_ref().map_or(Ok(()), |witness| witness.saving(bytes))?;

        let ranks = team.gather(0).len();
        let failed = |error: thalweg_archive::Error| Error::Device(error.to_string());
        let write = |out: &mut dyn Write| {
            let mut writer = Writer::new(out).map_err(failed)?;
            write_head(&mut writer, self.recipe, &self.progress, ranks, bytes).map_err(failed)?;
            for (label, array) in &arrays {
                let mut boxes = 0;
                team.lend(array, &mut |block, values| {
                    let whole =
                        Entry::new(&box_name(*label, boxes), array.element(), &array.shape());
                    boxes += 1;
                    match block.is_empty() {
                        true => Ok(()),
                        false => {
                            writer.entry(&Entry { block, ..whole }, block, values).map_err(failed)
                        }
                    }
                })?;
            }
            writer.finish().map(drop).map_err(failed)
        };
        let strike = faults.as_ref().and_then(|f| Some((f, f.chance(Fault::Checkpoint)?)));
        store.save(self.progress.calls, &**team, &mut |out| {
            let Some((faults, strike)) = strike else { return write(out) };
            let mut part = Vec::new();
            write(&mut part)?;
            strike.flip(&mut part);
            faults.injected(Fault::Checkpoint);
            out.write_all(&part).map_err(|error| failed(error.into()))
        })?;
        faults.iter().for_each(|faults| faults.spend(|costs| costs.checkpoints += 1));
        self.saved_calls = self.progress.calls;
        history.checkpoints += 1;
        history.bytes += bytes;
        Ok(())
    }
}
