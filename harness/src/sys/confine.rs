//! The limits that a worker puts on itself before it loads a student's library.
//!
//! They contain accidents. Keeping a submission away from other people's files is the job of the
//! grader's sandbox, which stands outside these.

use std::io;
use std::sync::LazyLock;

use anyhow::Result;
use rustix::process::{
    Resource, Rlimit, Signal, getrlimit, set_parent_process_death_signal, setrlimit,
};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use super::Process;

/// Has this process killed when the thread that started it ends, however that ends.
pub fn die_with_parent() -> io::Result<()> {
    Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
}

/// Makes allocation fail once `bytes` more are in use than at the first call of this function.
pub fn limit_memory(bytes: usize) -> io::Result<()> {
    static AT_START: LazyLock<usize> = LazyLock::new(|| Process::current().data_bytes());
    let maximum = getrlimit(Resource::Data).maximum;
    let current = (AT_START.saturating_add(bytes) as u64).min(maximum.unwrap_or(u64::MAX));
    Ok(setrlimit(Resource::Data, Rlimit { current: Some(current), maximum })?)
}

/// From now on, and in every thread: starting a thread or process is fatal, by `SIGSYS`, and the calls
/// that reach other processes or hold memory out of sight fail.
pub fn forbid_system_calls() -> Result<()> {
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    setrlimit(Resource::Nofile, Rlimit { current: Some(256), maximum: Some(256) })?;
    let starting = [
        libc::SYS_clone,
        libc::SYS_clone3,
        libc::SYS_execve,
        libc::SYS_execveat,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_fork,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_vfork,
    ];
    let reaching = [
        libc::SYS_kill,
        libc::SYS_ptrace,
        libc::SYS_process_vm_readv,
        libc::SYS_process_vm_writev,
        libc::SYS_socket,
        libc::SYS_socketpair,
    ];
    let hiding = [
        libc::SYS_memfd_create,
        libc::SYS_shmget,
        libc::SYS_msgget,
        libc::SYS_semget,
        libc::SYS_io_uring_setup,
    ];
    let escaping = [libc::SYS_setsid, libc::SYS_setpgid, libc::SYS_unshare, libc::SYS_prctl];
    let refused = [&reaching[..], &hiding, &escaping].concat();
    // Installing a filter needs `prctl`, so the filter that refuses it comes last.
    for (calls, action) in [
        (&starting[..], SeccompAction::KillProcess),
        (&refused, SeccompAction::Errno(libc::EPERM as u32)),
    ] {
        let rules = calls.iter().map(|&call| (call, Vec::new())).collect();
        let filter = SeccompFilter::new(
            rules,
            SeccompAction::Allow,
            action,
            std::env::consts::ARCH.try_into()?,
        )?;
        seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)?;
    }
    Ok(())
}
