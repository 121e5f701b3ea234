//! Starting workers that have an OpenCL device.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use thalweg_opencl::oclgrind;

use super::{Launcher, Worker};
use crate::diagnosis::Judged;
use crate::digest;

/// The file, in a folder of kernels, that holds their sources.
pub const SOURCES: &str = "sources.json";

/// What OpenCL's loader and PoCL read, beside the system's libraries.
const SETTINGS: [&str; 5] =
    ["/etc/OpenCL", "/usr/share/pocl", "/sys/devices/system", "/proc/cpuinfo", "/proc/meminfo"];

/// Says that a step needs something that this machine lacks, and how to get it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);

/// A worker's OpenCL device.
#[derive(Clone)]
pub struct OpenCl {
    /// The folder of the library's kernels, and of the driver's cache.
    dir: PathBuf,
    /// Oclgrind's program, if that is to be the device.
    oclgrind: Option<PathBuf>,
}

impl Launcher {
    /// A launcher of workers that run the library's kernels. They are compiled under `builds`.
    pub(crate) fn on_gpu(&self, builds: &Path) -> Judged<Self> {
        let sources = serde_json::to_vec(&Worker::start(self, 1)?.kernel_sources()?)
            .map_err(anyhow::Error::from)?;
        let dir = builds.join(&digest([&sources])[..24]);
        fs::create_dir_all(dir.join("kernels"))?;
        let lock = File::create(dir.join("lock"))?;
        lock.lock()?;
        let dir = dir.join("kernels").canonicalize()?;
        if fs::read(dir.join(SOURCES)).ok().as_ref() != Some(&sources) {
            fs::write(dir.join(SOURCES), sources)?;
        }
        Ok(Self { opencl: Some(OpenCl { dir, oclgrind: None }), ..self.clone() })
    }

    /// The same on Oclgrind, if that is installed.
    pub(crate) fn watched(&self) -> Result<Self, Unavailable> {
        let oclgrind = Some(oclgrind::find().ok_or(Unavailable(oclgrind::CURE.into()))?);
        let opencl = self.opencl.clone().map(|opencl| OpenCl { oclgrind, ..opencl });
        Ok(Self { opencl, ..self.clone() })
    }

    /// The command that starts `program` as a worker.
    pub(super) fn command(&self, program: &Path) -> Command {
        let mut readable = vec![program, &self.library];
        let Some(OpenCl { dir, oclgrind }) = &self.opencl else {
            let mut command = self.confinement.command(program, &readable, None);
            command.arg(crate::worker::COMMAND);
            return command;
        };
        readable.extend(SETTINGS.map(Path::new).into_iter().filter(|path| path.exists()));
        let mut command =
            self.confinement.command(oclgrind.as_deref().unwrap_or(program), &readable, Some(dir));
        if oclgrind.is_some() {
            command.args(oclgrind::OPTIONS).arg(program).env_remove("THALWEG_OPENCL_DEVICE");
        }
        command.args([crate::worker::COMMAND, "--kernels"]).arg(dir);
        command.args(oclgrind.is_some().then_some("--watched"));
        command.args((!self.confinement.is_sandbox()).then_some("--trusted"));
        // Otherwise PoCL would compile each kernel again at its launch, for that work-group.
        if !self.tuned {
            command.env("POCL_WORK_GROUP_SPECIALIZATION", "0");
        }
        command.env("POCL_CACHE_DIR", dir).env("TMPDIR", dir);
        command
    }
}
