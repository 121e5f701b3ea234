//! The worker's OpenCL device.
//!
//! A driver needs more freedom than a student's code may have: PoCL writes files, and runs a linker.
//! So the kernels, which an earlier worker has read from the library, are compiled first. Only then
//! does this worker shut itself in, and load the library.

mod findings;
mod guarded;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
pub(super) use guarded::Guarded;
use thalweg::{Context, Program};
use thalweg_opencl::oclgrind::{self, Watch};
use thalweg_opencl::{Gpu, Missing};

use super::{reply, scene, trap};
use crate::protocol::{Call, GpuCost, Reply, Source};
use crate::supervisor::limits;
use crate::supervisor::opencl::SOURCES;

pub(super) struct Device {
    pub gpu: Arc<Gpu>,
    /// Present if the device is Oclgrind.
    watch: Option<&'static Watch>,
}

impl Device {
    /// Opens the device, and compiles the programs that `dir` lists.
    pub fn open(dir: &Path, watched: bool) -> Result<Result<Self, Missing>> {
        let gpu = match Gpu::find_timed() {
            Ok(gpu) => Arc::new(gpu),
            Err(missing) => return Ok(Err(missing)),
        };
        let watch = watched.then(|| oclgrind::watch(&gpu, report)).transpose()?;
        for source in serde_json::from_slice::<Vec<Source>>(&std::fs::read(dir.join(SOURCES))?)? {
            // An error comes up again when one of its kernels is called.
            let _ = gpu.prepare(&Program::from(source));
        }
        Ok(Ok(Self { gpu, watch }))
    }

    /// Gets ready for a call. In a test, returns the accelerator that checks it.
    pub fn begin(&self, call: Call) -> Option<Arc<Guarded>> {
        self.watch.map(|watch| watch.restart(limits::instructions(call.mode)));
        call.testing.then(|| Arc::new(Guarded::new(self.gpu.clone(), self.watch.is_none())))
    }

    /// What the call that has just ended cost.
    pub fn cost(&self, context: &Context) -> Result<GpuCost> {
        let thalweg::Transfers { uploads, downloads, bytes, time } = context.transfers();
        Ok(GpuCost {
            device: self.gpu.facts().to_string(),
            uploads,
            downloads,
            bytes,
            transfer_seconds: time.as_secs_f64(),
            kernel_seconds: self.gpu.kernel_time()?.as_secs_f64(),
            counts: self.watch.map(|watch| watch.restart(u64::MAX)),
        })
    }
}

/// Ends the worker at Oclgrind's first objection, as the rest would follow from it.
fn report(finding: oclgrind::Finding) {
    let scene = scene::SCENE.lock();
    let mut diagnosis = findings::diagnose(&finding, &scene.kernel_file);
    diagnosis.function = scene.function.clone();
    reply(&Reply::Failed(diagnosis));
    trap::quit();
}
