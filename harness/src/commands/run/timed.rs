//! Makes the call in a worker, on the device that was asked for.

use std::time::Instant;

use serde::Serialize;
use thalweg_cluster::Report;

use crate::bench::{KernelTiming, quartiles};
use crate::diagnosis::Judged;
use crate::lab::Target;
use crate::machine::Machine;
use crate::protocol::{Call, Mode};
use crate::recovery::{Account, Orders};
use crate::report::plain;
use crate::runner::Settings;
use crate::supervisor::{Launcher, Worker, limits};
use crate::task::Task;

/// What a call took.
#[derive(Default, Serialize)]
pub struct Timed {
    /// The median time on this machine's clock.
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<KernelTiming>,
    #[serde(flatten)]
    pub cluster: Option<Report>,
    #[serde(flatten)]
    pub account: Account,
}

pub fn call(
    launcher: &Launcher,
    task: &Task,
    settings: &Settings,
    orders: Option<Orders>,
) -> Judged<Timed> {
    let (repeat, on_gpu) = (settings.repeat.unwrap_or(1), settings.target == Some(Target::Gpu));
    let launcher = &if on_gpu { launcher.on_gpu(&settings.builds)? } else { launcher.clone() };
    // Kernels are timed after a first call, which would leave a checkpoint for the next to find.
    if on_gpu && orders.is_none() {
        let timing = KernelTiming::measure(launcher, task, repeat)?;
        return Ok(Timed { seconds: timing.seconds, gpu: Some(timing), ..Timed::default() });
    }
    let (mode, threads) = if settings.serial {
        (Mode::Serial, 1)
    } else {
        (Mode::Parallel, rayon::current_num_threads())
    };
    let has_file = orders.as_ref().is_some_and(|orders| orders.file.is_some());
    let start = if has_file { Worker::start_trusted } else { Worker::start };
    let (mut worker, mut timed) = (start(launcher, threads)?, Timed::default());
    worker.bind(task)?;
    orders.map_or(Ok(()), |orders| worker.give(orders))?;
    let machine = (settings.target == Some(Target::Sim))
        .then(|| Machine::default().with(&settings.wishes))
        .transpose()?;
    let mut once = || -> Judged<f64> {
        let Some(machine) = &machine else {
            worker.freeze();
            return Ok(worker
                .timed_call(Call { mode, ..Call::PLAIN }, limits::run_time(task))?
                .as_secs_f64());
        };
        let started = Instant::now();
        timed.cluster =
            Some(worker.simulate(Call::PLAIN, task, machine, settings.wishes.timeline)?);
        Ok(started.elapsed().as_secs_f64())
    };
    timed.seconds = quartiles((0..repeat).map(|_| once()).collect::<Judged<Vec<_>>>()?)[1];
    timed.account = worker.account()?;
    eprint!("{}", plain(&worker.take_output()?));
    Ok(timed)
}
