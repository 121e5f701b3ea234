//! How large and how deep a submission may be. One that passes a limit is refused.
//!
//! Each limit is for one submission. The download as a whole may be of any size.

use anyhow::{Result, ensure};

/// The most bytes in one editable file.
pub const MAX_FILE_BYTES: u64 = 4 << 20;

/// The most bytes in a submission: each of its archives, and each of its files once unpacked.
///
/// An ignored folder such as `target/` counts only in a tar, which must be unpacked to get past it.
pub const MAX_SUBMISSION_BYTES: u64 = 512 << 20;

/// The most files and folders in a submission. Ignored ones count only in its archives.
pub const MAX_ENTRIES: u64 = 100_000;

/// The most archives that may lie one inside another. The download's own zip does not count.
pub const MAX_ARCHIVE_DEPTH: usize = 4;

/// The most folders that may lie one inside another.
pub const MAX_FOLDER_DEPTH: usize = 40;

/// What a submission has used of its limits so far.
#[derive(Default)]
pub(super) struct Usage {
    bytes: u64,
    entries: u64,
}

impl Usage {
    /// Counts bytes, and fails once there are too many.
    pub fn add_bytes(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        ensure!(
            self.bytes <= MAX_SUBMISSION_BYTES,
            "it takes the submission past {} MiB, unpacked",
            MAX_SUBMISSION_BYTES >> 20
        );
        Ok(())
    }

    /// Counts files and folders, and fails once there are too many.
    pub fn add_entries(&mut self, entries: usize) -> Result<()> {
        self.entries += entries as u64;
        ensure!(self.entries <= MAX_ENTRIES, "it takes the submission past {MAX_ENTRIES} files");
        Ok(())
    }
}
