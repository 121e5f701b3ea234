//! A plugin for Oclgrind, made while the program runs, so that no C++ has to be compiled.
//!
//! To C++, a plugin is an object that begins with a pointer to a table of methods. This copies the
//! table of Oclgrind's base class, whose methods do nothing, and replaces some of them. Each is found
//! by its linker name, which spells out its parameters. So a release that has changed a method is
//! refused, and not misread.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use libloading::os::unix::Library;
use parking_lot::Mutex;
use thalweg::{Error, Result};

use super::counts::{Counter, Counts};
use super::finding::{ENDLESS, Finding};
use crate::Gpu;

/// An object of Oclgrind's, which only Oclgrind looks into.
type Object = usize;

/// Oclgrind's number for global memory and for constant memory, and for an error among messages.
const GLOBAL: [u32; 2] = [1, 2];
const ERROR: u32 = 3;

/// The watcher of this process's Oclgrind.
pub struct Watch {
    context: Object,
    address_space: unsafe extern "C" fn(memory: Object) -> u32,
    log_error: unsafe extern "C" fn(context: Object, *const c_char),
    on_finding: fn(Finding),
    counter: Mutex<(Counter, u64)>,
}

static WATCH: OnceLock<Watch> = OnceLock::new();

impl Watch {
    /// Returns the counts so far, and starts anew. After `limit` more instructions, the kernel that
    /// is running is found to be endless.
    pub fn restart(&self, limit: u64) -> Counts {
        std::mem::replace(&mut *self.counter.lock(), (Counter::default(), limit)).0.counts
    }
}

/// Watches all kernels that run on `gpu`, which must be Oclgrind. A process can do this once.
///
/// A kernel goes on after `on_finding` returns, so an endless one is stopped only by ending the
/// process.
pub fn watch(gpu: &Gpu, on_finding: fn(Finding)) -> Result<&'static Watch> {
    if !gpu.facts().name.starts_with("Oclgrind") || WATCH.get().is_some() {
        return Err(Error::Usage("only Oclgrind can be watched, and only once".into()));
    }
    let program = Library::this();
    macro_rules! symbol {
        ($name:expr) => {
            // SAFETY: the name spells out the type that each use gives it.
            *unsafe { program.get($name) }.map_err(|_| {
                Error::Device(format!("this Oclgrind lacks {}. Install release 21.10", $name))
            })?
        };
    }
    let base: *const [usize; 2] = symbol!("_ZTVN8oclgrind6PluginE");
    let last: *const c_void = symbol!("_ZNK8oclgrind6Plugin12isThreadSafeEv");
    // SAFETY: the methods follow a header of two words, and the search stops at the last of them.
    let methods =
        (0..64).map(|slot| unsafe { base.add(1).cast::<*const c_void>().add(slot).read() });
    let mut table = Vec::from_iter(methods.take_while(|&method| method != last));
    table.push(is_thread_safe as _);
    for (name, own) in METHODS {
        let name = format!("_ZN8oclgrind6Plugin{name}");
        let inherited: *const c_void = symbol!(name.as_str());
        let slot = table.iter_mut().find(|method| **method == inherited);
        *slot.ok_or_else(|| Error::Device(format!("Oclgrind's plugins have no {name}")))? = own;
    }

    // SAFETY: Oclgrind's `cl_context` is a table of functions, and then its own context.
    let context = unsafe { gpu.context.as_ptr().cast::<Object>().add(1).read() };
    let address_space = symbol!("_ZNK8oclgrind6Memory15getAddressSpaceEv");
    let log_error = symbol!("_ZNK8oclgrind7Context8logErrorEPKc");
    let register: unsafe extern "C" fn(Object, *const [usize; 2]) =
        symbol!("_ZN8oclgrind7Context14registerPluginEPNS_6PluginE");
    let counter = Mutex::new((Counter::default(), u64::MAX));
    let watch =
        WATCH.get_or_init(|| Watch { context, address_space, log_error, on_finding, counter });
    // SAFETY: a plugin is its table and its context. Both live for ever, and Oclgrind frees neither.
    unsafe { register(context, Box::leak(Box::new([table.leak().as_ptr() as usize, context]))) };
    Ok(watch)
}

/// Where a method has more parameters than its replacement, the rest are ignored.
const METHODS: [(&str, *const c_void); 10] = [
    ("3logENS_11MessageTypeEPKc", log as _),
    ("13workItemBeginEPKNS_8WorkItemE", begin_item as _),
    (
        "19instructionExecutedEPKNS_8WorkItemEPKN4llvm11InstructionERKNS_10TypedValueE",
        executed as _,
    ),
    ("10memoryLoadEPKNS_6MemoryEPKNS_8WorkItemEmm", access as _),
    ("11memoryStoreEPKNS_6MemoryEPKNS_8WorkItemEmmPKh", access as _),
    ("10memoryLoadEPKNS_6MemoryEPKNS_9WorkGroupEmm", copy as _),
    ("11memoryStoreEPKNS_6MemoryEPKNS_9WorkGroupEmmPKh", copy as _),
    ("16memoryAtomicLoadEPKNS_6MemoryEPKNS_8WorkItemENS_8AtomicOpEmm", atomic as _),
    ("17workGroupCompleteEPKNS_9WorkGroupE", end_group as _),
    ("9kernelEndEPKNS_16KernelInvocationE", end_launch as _),
];

fn watcher() -> &'static Watch {
    WATCH.get().expect("it is set before the plugin is registered")
}

fn count(job: impl FnOnce(&mut Counter)) {
    job(&mut watcher().counter.lock().0);
}

fn count_if_global(memory: Object, job: impl FnOnce(&mut Counter)) {
    // SAFETY: Oclgrind passed this memory to one of the methods below.
    if GLOBAL.contains(&unsafe { (watcher().address_space)(memory) }) {
        count(job);
    }
}

/// Oclgrind then runs one work-group at a time, which the counter relies on.
extern "C" fn is_thread_safe(_: Object) -> bool {
    false
}

extern "C" fn log(_: Object, kind: u32, message: *const c_char) {
    if kind == ERROR {
        // SAFETY: Oclgrind lends the text.
        (watcher().on_finding)(Finding::read(
            &unsafe { CStr::from_ptr(message) }.to_string_lossy(),
        ));
    }
}

extern "C" fn begin_item(_: Object, item: Object) {
    count(|counter| counter.begin_item(item));
}

extern "C" fn executed(_: Object, item: Object, instruction: Object) {
    let (watch, mut state) = (watcher(), watcher().counter.lock());
    state.0.end_instruction(item, instruction);
    if state.0.counts.instructions == state.1 {
        drop(state);
        // SAFETY: this is Oclgrind's own context. It adds the line, and passes the message to `log`.
        unsafe { (watch.log_error)(watch.context, ENDLESS.as_ptr()) };
    }
}

extern "C" fn access(_: Object, memory: Object, _item: Object, address: usize, size: usize) {
    count_if_global(memory, |counter| counter.access(address, size));
}

extern "C" fn atomic(
    this: Object,
    memory: Object,
    item: Object,
    _: u32,
    address: usize,
    size: usize,
) {
    access(this, memory, item, address, size);
}

extern "C" fn copy(_: Object, memory: Object, _group: Object, _address: usize, size: usize) {
    count_if_global(memory, |counter| counter.copy(size));
}

extern "C" fn end_group(_: Object) {
    count(Counter::end_group);
}

extern "C" fn end_launch(_: Object) {
    count(Counter::end_launch);
}
