//! The wall that keeps panics inside the library.

use std::cell::Cell;
use std::ffi::CString;
use std::panic::{self, AssertUnwindSafe, Location, PanicHookInfo};
use std::sync::Once;

use super::Frame;
use crate::Status;
use crate::abi::{Call, Code, Report};
use crate::view::stray;

thread_local! {
    /// The call that this thread is serving, or null.
    static SERVING: Cell<*const Call> = const { Cell::new(std::ptr::null()) };
    /// What this thread's latest panic stands for.
    static PANIC: Cell<Code> = const { Cell::new(Code::PANICKED) };
}

/// Runs the body of an entry point, and reports its error or panic to the host.
///
/// # Safety
/// `call` must be what the host passed to that entry point.
pub unsafe fn enter(call: *const Call, body: &mut dyn FnMut(Frame<'_>) -> Status) -> Code {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let outside_calls = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            // SAFETY: `SERVING` is set only while `enter` is on this thread's stack.
            match unsafe { SERVING.get().as_ref() } {
                Some(call) => report_panic(call, info),
                None => outside_calls(info),
            }
        }));
    });

    let outer = SERVING.replace(call);
    // SAFETY: the caller's promise.
    let call = unsafe { &*call };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| body(Frame(call))));
    SERVING.set(outer);
    match outcome {
        Ok(Ok(())) => Code::OK,
        Ok(Err(error)) => {
            report(call, &error.message, Some(error.location));
            error.code
        }
        Err(_) => PANIC.replace(Code::PANICKED),
    }
}

/// Reports a panic before it unwinds, while a host can still see the stack that led to it.
fn report_panic(call: &Call, info: &PanicHookInfo<'_>) {
    let message = info.payload_as_str().unwrap_or("a panic without a message");
    let unwritten = message.starts_with("not yet implemented").then_some(Code::NOT_WRITTEN);
    PANIC.set(stray::take_cause().or(unwritten).unwrap_or(Code::PANICKED));
    report(call, message, info.location());
}

fn report(call: &Call, message: &str, location: Option<&Location<'_>>) {
    let text = |text: &str| CString::new(text.replace('\0', "")).unwrap_or_default();
    let (message, file) = (text(message), location.map(|place| text(place.file())));
    let report = Report {
        message: message.as_ptr(),
        file: file.as_ref().map_or(std::ptr::null(), |file| file.as_ptr()),
        line: location.map_or(0, Location::line),
    };
    // SAFETY: the callback and its state came from the host together.
    unsafe { (call.report)(call.host, &report) };
}
