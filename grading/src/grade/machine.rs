//! Describes the grading host, for each mark's record.

use std::process::Command;

use anyhow::Result;
use thalweg_harness::build::Toolchain;
use thalweg_harness::course::Course;

use crate::parallel;
use crate::record::Machine;
use crate::sandbox::Wall;

pub fn describe(course: &Course, wall: Wall) -> Result<Machine> {
    let toolchain = Toolchain::prepare(course, || eprintln!("Building the framework, once."))?;
    let compiler = Command::new(toolchain.sysroot.join("bin/rustc")).arg("--version").output()?;
    let (system, processors) = (rustix::system::uname(), std::fs::read_to_string("/proc/cpuinfo")?);
    let model =
        processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    Ok(Machine {
        host: system.nodename().to_string_lossy().into(),
        processor: model.map_or(std::env::consts::ARCH, |(_, model)| model).into(),
        cores: parallel::cores(),
        software: format!(
            "thalweg {}, {}",
            env!("CARGO_PKG_VERSION"),
            String::from_utf8_lossy(&compiler.stdout).trim()
        ),
        sandbox: wall.name(),
    })
}
