//! Jobs: all that a cluster needs to know of some calls, as data.
//!
//! A job holds no array's values and no code. It comes from a [`Recorder`], or from JSON that may
//! be hostile. Reading one checks it, so every [`Job`] is valid.

mod call;
mod check;
mod record;
mod view;
mod wire;

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use thalweg::{Shape, Type};

pub use call::{Call, Input, Output, Scalars};
pub use record::{Recorder, Recording};
pub use view::{Part, View};

use crate::budget::at_most;
use crate::{Error, Result};

/// The calls that a context has run, for a cluster with a given number of nodes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Job {
    nodes: usize,
    arrays: Vec<Stored>,
    calls: Vec<Call>,
    stages: Vec<Stage>,
    inputs: Vec<View>,
    results: Vec<View>,
}

/// An array that was loaded, or that one call writes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stored {
    /// The type of each cell.
    #[serde(with = "wire::element")]
    pub element: Type,
    /// The extent of each axis.
    #[serde(with = "wire::shape")]
    pub shape: Shape,
    /// The call that writes it, unless it was loaded.
    pub writer: Option<usize>,
}

/// The calls that a context ran together. A stage starts when the one before it has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    /// Its calls.
    pub calls: Range<usize>,
    /// Whether each call waits until all before it have ended.
    pub barriers: bool,
    /// The stored arrays that no later stage reads.
    pub released: Vec<usize>,
    /// Whether a checkpoint is taken when it has ended, of all arrays that are not released.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub checkpoint: bool,
}

impl Job {
    /// The longest JSON that is read.
    pub const MAX_JSON_BYTES: usize = 256 << 20;

    /// The most tiles that may run with no barrier between them.
    pub const MAX_TILES: usize = 1 << 24;

    /// Reads and checks a job.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        at_most(json.len(), Self::MAX_JSON_BYTES, "bytes of JSON")?;
        serde_json::from_slice(json).map_err(|error| Error::Invalid(error.to_string()))
    }

    /// The job as JSON.
    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a job holds only names, numbers and lists")
    }

    /// The number of nodes for which its tiles were placed.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// The stored arrays. Parts and outputs name them by their position here.
    pub fn arrays(&self) -> &[Stored] {
        &self.arrays
    }

    /// The calls. Each reads only what was loaded, or what earlier ones write.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// The stages, which share out the calls in order.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// The arrays that were given to [`Recorder::note_input`], in order.
    pub fn inputs(&self) -> &[View] {
        &self.inputs
    }

    /// The arrays that were given to [`Recorder::job`], in order.
    pub fn results(&self) -> &[View] {
        &self.results
    }
}

impl Stored {
    /// The size of so many of its cells.
    pub fn bytes(&self, cells: usize) -> u64 {
        (cells * self.element.size()) as u64
    }
}

impl Stage {
    /// Its *phases*: the runs of calls with no barrier between them.
    pub fn phases(&self) -> impl Iterator<Item = Range<usize>> {
        let step = if self.barriers { 1 } else { self.calls.len().max(1) };
        self.calls.clone().step_by(step).map(move |first| first..first + step)
    }
}

impl Serialize for Job {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

impl<'de> Deserialize<'de> for Job {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let job = Self::deserialize(from)?;
        job.check().map_err(serde::de::Error::custom)?;
        Ok(job)
    }
}
