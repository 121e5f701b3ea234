//! Writes down a context's plans as a job.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use thalweg::device::{self, Operand, Patch, Planned, Queue};
use thalweg::recovery::Witness;
use thalweg::{Array, Device, Role, Shape, Type};

use super::{Call, Input, Job, Output, Part, Scalars, Stage, Stored, View};
use crate::Result;
use crate::budget::at_most;

/// The most numbers that the footprints in one input of one call may take.
const MAX_BOUNDS: usize = 1 << 26;

/// A device that records a [`Job`], and leaves the tiles to another device.
pub struct Recorder {
    device: Arc<dyn Device>,
    recording: Mutex<Result<Recording>>,
}

/// A job that grows by one stage at a time.
pub struct Recording {
    /// The stages so far.
    pub job: Job,
    /// The stored arrays that are not released, by their id.
    live: BTreeMap<u64, Live>,
    /// One for each stored array of the job.
    handles: Vec<device::Stored>,
}

struct Live {
    array: usize,
    stored: device::Stored,
    /// How many of its owners are in the calls of this stage.
    uses: usize,
}

impl Recorder {
    /// A recorder that places tiles for a cluster with so many nodes.
    pub fn new(device: Arc<dyn Device>, nodes: usize) -> Self {
        Self { device, recording: Mutex::new(Ok(Recording::new(nodes))) }
    }

    /// Adds a loaded array to [`Job::inputs`]. Do so before the calls that read it have run.
    pub fn note_input(&self, array: &Array) {
        if let Ok(recording) = &mut *self.recording.lock() {
            let view = recording.view_of(array);
            recording.job.inputs.push(view);
        }
    }

    /// Waits for the results, and returns all that was recorded so far.
    pub fn job(&self, results: &[Array]) -> Result<Job> {
        results.iter().try_for_each(Array::wait)?;
        let mut recording = self.recording.lock();
        let recording = recording.as_mut().map_err(|error| error.clone())?;
        let results = results.iter().map(|array| recording.view_of(array)).collect();
        Ok(Job { results, ..recording.job.clone() })
    }
}

impl Device for Recorder {
    fn workers(&self) -> usize {
        self.device.workers()
    }

    fn run(&self, queue: &Queue<'_>) {
        let mut recording = self.recording.lock();
        match recording.as_mut().map_err(|error| error.clone()).and_then(|r| r.add_stage(queue)) {
            Ok(()) => self.device.run(queue),
            Err(error) => {
                queue.refuse(&error.clone().into());
                *recording = Err(error);
            }
        }
    }
}

/// Given to a [`Recovery`](thalweg::recovery::Recovery), it records the checkpoints too.
impl Witness for Recorder {
    fn saving(&self, _bytes: u64) -> thalweg::Result<()> {
        self.recording.lock().iter_mut().for_each(Recording::add_checkpoint);
        Ok(())
    }
}

impl Recording {
    /// An empty job for a cluster with so many nodes.
    pub fn new(nodes: usize) -> Self {
        let (arrays, calls, stages, inputs, results) = Default::default();
        let job = Job { nodes, arrays, calls, stages, inputs, results };
        Self { job, live: BTreeMap::new(), handles: Vec::new() }
    }

    /// Adds the plan in a queue, none of which has run.
    pub fn add_stage(&mut self, queue: &Queue<'_>) -> Result<()> {
        let (first, planned, barriers) =
            (self.job.calls.len(), queue.calls(), queue.has_barriers());
        if !barriers {
            at_most(
                planned.iter().map(Planned::tile_count).sum(),
                Job::MAX_TILES,
                "tiles at once",
            )?;
        }
        self.live.values_mut().for_each(|live| live.uses = 0);
        for planned in planned {
            let call = self.call(planned)?;
            self.job.calls.push(call);
        }
        self.end_stage(first, barriers, false);
        Ok(())
    }

    /// Adds a stage with no calls, for a checkpoint.
    pub(crate) fn add_checkpoint(&mut self) {
        self.live.values_mut().for_each(|live| live.uses = 0);
        self.end_stage(self.job.calls.len(), false, true);
    }

    fn end_stage(&mut self, first: usize, barriers: bool, checkpoint: bool) {
        // An array that only these calls refer to can never be read again.
        let released = self.live.extract_if(.., |_, live| live.stored.owners() == live.uses);
        let (released, calls) =
            (released.map(|(_, live)| live.array).collect(), first..self.job.calls.len());
        self.job.stages.push(Stage { calls, barriers, released, checkpoint });
    }

    /// The cells behind a stored array of the job.
    pub(crate) fn stored(&self, array: usize) -> &device::Stored {
        &self.handles[array]
    }

    /// Drops what the last stage's calls hold for each tile, so that a long run keeps a small job.
    /// Later stages can still be scheduled.
    pub fn forget_last_stage(&mut self) {
        let Some(stage) = self.job.stages.last() else { return };
        for call in &mut self.job.calls[stage.calls.clone()] {
            (call.scalars, call.inputs, call.outputs, call.places) = Default::default();
        }
    }

    fn call(&mut self, mut planned: Planned) -> Result<Call> {
        let (function, parameters) = (planned.function(), planned.function().parameters());
        let name = function.name().to_owned();
        if function.is_kernel() {
            let cure = "Call a Rust function, or run the kernel on a GPU.";
            let problem = format!("`{name}` is an OpenCL kernel, which no cluster runs. {cure}");
            return Err(thalweg::Error::Usage(problem).into());
        }
        let (scalars, inputs, outputs, places) = Default::default();
        let mut call = Call { function: name, scalars, inputs, outputs, places };
        for (parameter, operand) in parameters.iter().zip(planned.operands()) {
            let name = parameter.name.clone();
            match operand {
                Operand::Values(values) => {
                    call.scalars.push(Scalars { name, values: values.clone() })
                }
                Operand::Input(shape, patches) => {
                    let view = self.view(parameter.element, shape, patches);
                    call.inputs.push(Input { name, view, ends: vec![], bounds: vec![] });
                }
                Operand::Output(stored, grid) => {
                    let array = self.array(stored, Some(self.job.calls.len()));
                    call.outputs.push(Output { name, array, grid: grid.clone() });
                }
            }
        }

        let is_input = Vec::from_iter(parameters.iter().map(|p| p.role == Role::INPUT));
        for tile in 0..planned.tile_count() {
            if planned.is_blank(tile) {
                call.inputs.iter_mut().for_each(|input| input.push(&[]));
                continue;
            }
            let needs = planned.footprint(tile)?.zip(&is_input).filter(|(_, is_input)| **is_input);
            for (input, (boxes, _)) in call.inputs.iter_mut().zip(needs) {
                input.push(boxes);
                at_most(input.bounds.len(), MAX_BOUNDS, "bounds in the footprints of one call")?;
            }
            if let Some(node) = planned.place(tile, self.job.nodes)? {
                call.places.resize(planned.tile_count(), 0);
                call.places[tile] = node as u32;
            }
        }
        Ok(call)
    }

    fn view_of(&mut self, array: &Array) -> View {
        self.view(array.element(), array.shape(), Patch::of(array))
    }

    fn view(&mut self, element: Type, shape: Shape, patches: Vec<Patch>) -> View {
        let part = |Patch { block, stored, source }| {
            let array = self.array(stored, None);
            (!block.is_empty()).then_some(Part { block, array, source })
        };
        View { element, shape, parts: patches.into_iter().filter_map(part).collect() }
    }

    /// Counts one use of a stored array, and returns its position in the job.
    fn array(&mut self, stored: device::Stored, writer: Option<usize>) -> usize {
        let arrays = &mut self.job.arrays;
        let live = self.live.entry(stored.id).or_insert_with(|| {
            arrays.push(Stored { element: stored.element, shape: stored.shape, writer });
            self.handles.push(stored.clone());
            Live { array: arrays.len() - 1, stored, uses: 0 }
        });
        live.uses += 1;
        live.array
    }
}
