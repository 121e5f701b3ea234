//! The wall for machines that forbid namespaces.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError,
    RulesetStatus, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use super::SYSTEM;

/// The rights that are controlled, as far as the kernel knows them.
const RIGHTS: ABI = ABI::V5;

pub(super) fn command(program: &Path, readable: &[&Path], writable: Option<&Path>) -> Command {
    let mut rules = rules(readable, writable).ok();
    let mut command = Command::new(program);
    // SAFETY: the rules are made already, so the closure makes only system calls.
    unsafe {
        command.pre_exec(move || {
            let status = rules.take().and_then(|rules| rules.restrict_self().ok());
            if status.is_none_or(|status| status.ruleset == RulesetStatus::NotEnforced) {
                return Err(io::Error::from_raw_os_error(rustix::io::Errno::NOSYS.raw_os_error()));
            }
            // Landlock has set "no new privileges", so not even root gets these back.
            let none = CapabilitySet::empty();
            Ok(set_capabilities(
                None,
                CapabilitySets { effective: none, permitted: none, inheritable: none },
            )?)
        })
    };
    command
}

fn rules(readable: &[&Path], writable: Option<&Path>) -> Result<RulesetCreated, RulesetError> {
    let readable = SYSTEM.iter().map(Path::new).chain(readable.iter().copied());
    let writable = writable.into_iter().chain([Path::new("/dev/null")]);
    Ruleset::default()
        .handle_access(AccessFs::from_all(RIGHTS))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(RIGHTS)))?
        .add_rules(path_beneath_rules(writable, AccessFs::from_all(RIGHTS)))
}
