//! The worker's side of a simulated cluster.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use thalweg::device::Cpu;
use thalweg::faults::Faults;
use thalweg::{Array, Context, Device};
use thalweg_cluster::{FaultModel, Recorder, Settings, Simulator};
use thalweg_reference::Inputs;

use super::recovery::Caller;
use crate::diagnosis::Diagnosis;
use crate::fault::Fault;
use crate::protocol::{Clustered, Reply};

/// A device that stands for a cluster during one call.
pub(super) enum Stand {
    /// It only writes the job down, for the supervisor to simulate.
    Recording(Arc<Recorder>),
    Simulating(Arc<Simulator>),
}

impl Stand {
    /// `device` computes a recorded job's tiles, and `cpu` a simulated one's.
    pub fn new(
        request: &Clustered,
        inputs: &Inputs,
        device: Arc<dyn Device>,
        cpu: &Arc<Cpu>,
        faults: Option<Arc<Faults>>,
    ) -> Result<Self> {
        let Clustered { machine, simulate } = request;
        let Some(simulation) = simulate else {
            return Ok(Self::Recording(Arc::new(Recorder::new(device, machine.cluster.nodes()))));
        };
        let problems = thalweg_reference::problems(&simulation.module).context("no such lab")?;
        let settings = machine.settings(&problems[simulation.problem], inputs)?;
        let settings = Settings { timeline: simulation.timeline, ..settings };
        let simulator = Simulator::on(cpu.clone(), machine.cluster.clone(), settings);
        Ok(Self::Simulating(Arc::new(match faults {
            Some(faults) => simulator.with_faults(faults, FaultModel::default()),
            None => simulator,
        })))
    }

    pub fn device(&self) -> Arc<dyn Device> {
        match self {
            Self::Recording(recorder) => recorder.clone(),
            Self::Simulating(simulator) => simulator.clone(),
        }
    }

    /// Calls a function, and returns its outputs with the reply that describes the call.
    pub fn call(
        &self,
        caller: &mut Caller,
        context: &Context,
        inputs: &Inputs,
    ) -> thalweg::Result<(Vec<Array>, Reply)> {
        let arguments = inputs.arguments(context);
        if let Self::Recording(recorder) = self {
            for argument in &arguments {
                if let thalweg::Argument::Array(array) = argument {
                    recorder.note_input(array);
                }
            }
        }
        caller.set_witness(match self {
            Self::Recording(recorder) => recorder.clone(),
            Self::Simulating(simulator) => simulator.clone(),
        });
        let outputs = caller.call(context, arguments)?;
        outputs.iter().try_for_each(Array::wait)?;
        let reply = match self {
            Self::Recording(recorder) => recorder.job(&outputs).map(Reply::Recorded),
            Self::Simulating(simulator) => simulator.report().map(Reply::Simulated),
        };
        let refused = |error: thalweg_cluster::Error| {
            Reply::Failed(Diagnosis::new(Fault::DeviceRefuses, error.to_string()))
        };
        Ok((outputs, reply.unwrap_or_else(refused)))
    }
}
