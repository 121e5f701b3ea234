//! Calling an entry point, and turning its code and report into an error.

use std::ffi::c_void;

use super::{Function, text};
use crate::abi::{self, Code};
use crate::{Cause, Failure, Location};

/// The state behind the callbacks of one entry.
pub(crate) trait Host {
    /// Hears that the function is reporting a failure, while its stack is still there to be seen.
    fn failing(&mut self) {}
}

/// For an entry point that makes no request.
pub(crate) struct Plain;

impl Host for Plain {}

struct Entry<'a, H> {
    host: &'a mut H,
    report: Option<(String, Option<Location>)>,
}

/// The state for a callback's `host` argument.
///
/// # Safety
/// It must come from an entry that [`Function::enter`] made with the same `H`.
pub(crate) unsafe fn state<'a, H: 'a>(host: *mut c_void) -> &'a mut H {
    // SAFETY: the caller's promise.
    unsafe { (*host.cast::<Entry<H>>()).host }
}

unsafe extern "C" fn report<H: Host>(host: *mut c_void, report: *const abi::Report) {
    // SAFETY: `enter` paired this callback with an `Entry<H>`, and the ABI lends a valid report.
    unsafe {
        let (entry, report) = (&mut *host.cast::<Entry<H>>(), &*report);
        let location = text(report.file).map(|file| Location { file, line: report.line });
        entry.report = Some((text(report.message).unwrap_or_default(), location));
        entry.host.failing();
    }
}

impl Function {
    /// Gives `entry_point` the [`abi::Call`] for these arguments and this host.
    pub(crate) fn enter<H: Host>(
        &self,
        arguments: &[abi::Argument],
        host: &mut H,
        entry_point: impl FnOnce(&abi::Call) -> Code,
    ) -> Result<(), Box<Failure>> {
        let mut entry = Entry { host, report: None };
        let host = (&raw mut entry).cast();
        match entry_point(&abi::Call { arguments: arguments.as_ptr(), host, report: report::<H> }) {
            Code::OK => Ok(()),
            code => {
                let silent = || (format!("returned the code {} without a report", code.0), None);
                let (message, location) = entry.report.unwrap_or_else(silent);
                let failure = Failure::new(self.name(), Cause::Returned(code), message);
                Err(Box::new(Failure { location, ..failure }))
            }
        }
    }
}
