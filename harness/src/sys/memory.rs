//! Shared memory, and how much memory there is.

use std::os::fd::OwnedFd;
use std::sync::LazyLock;
use std::{fs, io};

use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, ftruncate, memfd_create};

/// Writable memory of zeros, and a descriptor for it. Whoever is given the descriptor cannot resize
/// the memory and, unless `others_write`, cannot change it by any means.
pub fn shared_memory(bytes: usize, others_write: bool) -> io::Result<(MmapRaw, OwnedFd)> {
    let file = memfd_create("thalweg", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    ftruncate(&file, bytes as u64)?;
    let map = memmap2::MmapOptions::new().populate().map_raw(&file)?;
    let seals = SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL;
    fcntl_add_seals(&file, if others_write { seals } else { seals | SealFlags::FUTURE_WRITE })?;
    Ok((map, file))
}

/// The machine's memory, or the container's share of it.
pub fn memory_bytes() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        let info = rustix::system::sysinfo();
        let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
        let limits =
            limits.iter().filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok());
        limits.fold(info.totalram as usize * info.mem_unit as usize, usize::min)
    });
    *BYTES
}
