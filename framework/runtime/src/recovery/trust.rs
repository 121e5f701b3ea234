//! A session among faults: it sets a watch on each call, and verifies what leaves the tiles' hands.

use std::sync::Arc;

use super::Session;
use crate::call::Call;
use crate::faults::{self, Seal, Watch};
use crate::parts::Parts;
use crate::{Array, Result};

impl Session<'_> {
    /// The watch for a call that is about to be added to the plan, if there are faults.
    pub(super) fn watch(&self, call: &Call) -> Option<Watch> {
        let faults = self.recovery.faults.clone()?;
        let seals = call.inputs().flat_map(|(_, array)| self.seals(array));
        Some(Watch::new(call, faults, seals.collect()))
    }

    fn seals(&self, array: &Parts) -> Vec<Arc<Seal>> {
        let seals = || self.written.iter().rev().filter_map(|written| written.seal.as_ref());
        let of = |id| seals().find(|seal| seal.storage == id).cloned();
        array.list.iter().filter_map(|part| of(part.storage.id)).collect()
    }

    /// Waits for an array, and fails if it is lost or damaged.
    pub(super) fn trust(&self, array: &Array) -> Result<()> {
        let outcome = array.wait();
        let Some(faults) = &self.recovery.faults else { return outcome };
        faults.check().and(outcome)?;
        let (all, seals) = (array.shape().block(), self.seals(&array.parts));
        // SAFETY: the array is ready.
        unsafe { faults::verify(&array.parts, all, &seals, &self.engine.pool, faults) }
    }
}
