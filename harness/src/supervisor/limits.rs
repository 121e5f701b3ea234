//! How much a student's code may use.

use std::time::Duration;

use crate::protocol::Mode;
use crate::task::Task;

/// The most tiles of one call, and the most calls of one graph, in a test.
pub const MAX_TEST_TILES: usize = 1 << 18;
pub const MAX_TEST_CALLS: usize = 10_000;

/// The most that one call may print, in bytes.
pub const MAX_OUTPUT: usize = 32 << 20;

/// The time that any call, and the loading of a library, may take.
pub const BASE_TIME: Duration = Duration::from_secs(2);

/// The most time that a call may be excused for the checks' own work.
pub const MAX_EXCUSED: Duration = Duration::from_secs(60);

/// The time for a call in a test. It follows the reference's, so it fits slow machines too.
pub fn time(reference: Duration) -> Duration {
    BASE_TIME + 100 * reference
}

/// The memory that a worker may allocate, given the size of a call's arrays. Of each thread's share,
/// 8 MB is its stack.
pub fn memory(array_bytes: usize, threads: usize) -> usize {
    (80 << 20) + threads * (24 << 20) + 12 * array_bytes
}

/// How many times that memory a call may take that keeps checkpoints.
pub const RECOVERY_FACTOR: usize = 3;

/// The time for a call on the user's own arrays. Even very slow code does ten million operations in
/// a second.
pub fn run_time(task: &Task) -> Duration {
    Duration::from_secs(5 + (task.cost().amount() + task.bytes()) as u64 / 10_000_000)
}

/// The most OpenCL C in one library, in bytes, and the time that it may take to compile.
pub const MAX_KERNEL_SOURCE: usize = 128 << 10;
pub const COMPILE_TIME: Duration = Duration::from_secs(60);

/// The memory that an OpenCL driver may take for itself.
pub const DRIVER_MEMORY: usize = 2 << 30;

/// The most threads in a worker that has such a driver.
pub fn driver_threads() -> usize {
    // SAFETY: it only reads a number. A driver counts all cores, even those that we may not use.
    64 + 2 * unsafe { libc::sysconf(libc::_SC_NPROCESSORS_CONF) }.max(1) as usize
}

/// The least time for a call of kernels in a test. Each launch runs twice, between guard zones.
pub const KERNEL_TIME: Duration = Duration::from_secs(10);

/// The largest case of right answers that also runs under Oclgrind.
pub const WATCHED_OPERATIONS: usize = 20_000;
pub const WATCHED_CELLS: usize = 5_000;

/// The instructions that Oclgrind runs for one call. They end a kernel long before the time does,
/// and at the same point on every machine.
pub fn instructions(mode: Mode) -> u64 {
    if mode == Mode::Counted { 100_000_000 } else { 10_000_000 }
}
pub const WATCHED_TIME: Duration = Duration::from_secs(300);

/// What the simulator may take for itself in a worker, and in the supervisor for one job.
pub const SIMULATOR_MEMORY: usize = 4 << 30;
pub const RECORDER_MEMORY: usize = 256 << 20;
pub const SIMULATOR_TIME: Duration = Duration::from_secs(120);
pub const MAX_PLANNING_STEPS: u64 = 1 << 27;
