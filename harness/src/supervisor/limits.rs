//! How much a student's code may use.

use std::time::Duration;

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
