//! Timing a function's GPU version. No mark rests on it, as not every student has a GPU.

use std::time::Instant;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::quartiles;
use crate::diagnosis::Judged;
use crate::protocol::{Call, Mode};
use crate::supervisor::{Launcher, Worker, limits};
use crate::task::Task;

/// Where the time of a call on an OpenCL device went. Each time is the median of the calls.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelTiming {
    /// The device. It says so if it is no GPU.
    pub device: String,
    /// The whole call.
    pub seconds: f64,
    /// Its kernels, by the device's clock.
    pub kernel_seconds: f64,
    /// Its transfers.
    pub transfer_seconds: f64,
    /// The arrays that went to the device.
    pub uploads: u64,
    /// The arrays that came back.
    pub downloads: u64,
    /// The size of all of those.
    pub bytes_moved: u64,
    /// The work of the call over the time of its kernels, in billions of `unit`.
    pub rate: f64,
    /// Such as `GFLOP/s`.
    pub unit: String,
}

impl KernelTiming {
    /// Times some calls, after one that lets the driver finish compiling.
    pub(crate) fn measure(launcher: &Launcher, task: &Task, repeat: usize) -> Judged<Self> {
        let mut worker = Worker::start(&Launcher { tuned: true, ..launcher.clone() }, 1)?;
        worker.bind(task)?;
        let call = Call { mode: Mode::Serial, ..Call::PLAIN };
        let limit = limits::run_time(task) + limits::COMPILE_TIME;
        worker.call(call, limit)?;
        let mut calls = Vec::new();
        for _ in 0..repeat {
            let started = Instant::now();
            let cost = worker.call(call, limit)?.gpu.context("the worker has no device")?;
            calls.push((started.elapsed().as_secs_f64(), cost));
        }
        let kernel_seconds = quartiles(calls.iter().map(|(_, cost)| cost.kernel_seconds))[1];
        let cost = &calls[0].1;
        Ok(Self {
            device: cost.device.clone(),
            seconds: quartiles(calls.iter().map(|call| call.0))[1],
            kernel_seconds,
            transfer_seconds: quartiles(calls.iter().map(|(_, cost)| cost.transfer_seconds))[1],
            uploads: cost.uploads,
            downloads: cost.downloads,
            bytes_moved: cost.bytes,
            rate: task.cost().amount() as f64 / kernel_seconds.max(1e-9) / 1e9,
            unit: task.cost().unit(),
        })
    }
}
