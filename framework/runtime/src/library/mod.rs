//! Libraries of functions, opened from a file or linked into the host.

mod entry;
mod function;
mod hash;
mod knob;
mod program;

use std::ffi::{CStr, c_char};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};

pub(crate) use entry::{Host, Plain, state};
pub use function::{Function, Parameter};
pub use hash::ContentHash;
use hash::Origin;
pub use knob::Knob;
pub use program::Program;

use crate::{Error, Result, abi};

/// A set of functions. A graph calls only functions of its own library.
#[derive(Clone)]
pub struct Library(Arc<Contents>);

struct Contents {
    path: PathBuf,
    platform: String,
    origin: Origin,
    functions: Vec<Arc<Function>>,
}

impl Library {
    /// Opens a dynamic library. It is never unloaded, as its threads' destructors may yet run.
    ///
    /// This runs the library's code with the rights of this process, so open only what you trust.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (descriptor, platform, origin) =
            load(path).map_err(|problem| unusable(path, problem))?;
        // SAFETY: the ABI promises this many descriptors, which live for ever.
        let functions = unsafe { abi::slice(descriptor.functions, descriptor.function_count) };
        Self::new(path, platform, origin, functions)
    }

    /// Gathers functions that are linked into this program. For a `#[function]` or `#[graph]`
    /// called `f`, pass `f::FUNCTION`. The name stands for a path in messages.
    pub fn linked(name: impl AsRef<Path>, descriptors: &[abi::Function]) -> Result<Self> {
        Self::new(name.as_ref(), "cpu".into(), Origin::Program, descriptors)
    }

    fn new(
        path: &Path,
        platform: String,
        origin: Origin,
        descriptors: &[abi::Function],
    ) -> Result<Self> {
        let read = |descriptor| Function::read(descriptor).map(Arc::new);
        let functions: Result<Vec<_>, _> = descriptors.iter().map(read).collect();
        let mut functions = functions.map_err(|problem| unusable(path, problem))?;
        functions.sort_by(|a, b| a.name().cmp(b.name()));
        if let Some([twice, _]) = functions.array_windows().find(|[a, b]| a.name() == b.name()) {
            let problem = format!("it has two functions named `{}`. Rename one.", twice.name());
            return Err(unusable(path, problem));
        }
        Ok(Self(Arc::new(Contents { path: path.into(), platform, origin, functions })))
    }

    /// The path that it was opened by, or its name.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// What its descriptor says it runs on, such as `cpu` or `opencl`. A linked library says `cpu`.
    pub fn platform(&self) -> &str {
        &self.0.platform
    }

    /// The hash of the file that was loaded, even if another has taken its path since. For a linked
    /// library, it covers the running program's file and the library's name.
    pub fn content_hash(&self) -> Result<ContentHash> {
        let unreadable = |error| unusable(self.path(), format!("it cannot be hashed: {error}"));
        self.0.origin.hash(self.path()).map_err(unreadable)
    }

    /// Its functions, in the order of their names.
    pub fn functions(&self) -> &[Arc<Function>] {
        &self.0.functions
    }

    /// The function with this name.
    pub fn function(&self, name: &str) -> Option<&Arc<Function>> {
        self.functions().iter().find(|function| function.name() == name)
    }
}

fn unusable(path: &Path, problem: String) -> Error {
    Error::Library { path: path.into(), problem }
}

/// Whether a 64-bit ELF file ends before its table of sections, which linkers put last. The system
/// would map the missing pages, and kill the process that touches them.
fn is_cut_short(file: &File) -> bool {
    let mut header = [0; 64];
    if file.read_exact_at(&mut header, 0).is_err() || !header.starts_with(b"\x7fELF\x02") {
        return false;
    }
    let table: u64 = bytemuck::pod_read_unaligned(&header[0x28..0x30]);
    file.metadata().is_ok_and(|metadata| metadata.len() < table)
}

/// A file's descriptor and platform.
fn load(path: &Path) -> Result<(&'static abi::Library, String, Origin), String> {
    const CURE: &str = "Build a crate that uses `#[function]` with `crate-type = [\"cdylib\"]`.";
    // Given a bare name, the system would search its own folders and not this one.
    let absolute = path.canonicalize().map_err(|error| error.to_string())?;
    if !absolute.is_file() {
        return Err(format!("it is not a file. {CURE}"));
    }
    let file = File::open(&absolute).map_err(|error| error.to_string())?;
    if is_cut_short(&file) {
        return Err("the file is cut short. Copy or build it again.".into());
    }
    // SAFETY: the caller of `open` trusts the library.
    let library = unsafe { unix::Library::open(Some(&absolute), RTLD_NOW | RTLD_LOCAL) };
    let library = std::mem::ManuallyDrop::new(library.map_err(|error| {
        let reason = std::error::Error::source(&error).unwrap_or(&error).to_string();
        let reason = reason.replace(&format!("{}: ", absolute.display()), "");
        format!("this machine cannot load it as a dynamic library ({reason}). {CURE}")
    })?);
    let origin = Origin::loaded(absolute, file);

    // SAFETY: the symbol has this type in every version, and a descriptor begins with its version.
    let descriptor = unsafe {
        let entry = library.get::<unsafe extern "C" fn() -> *const abi::Library>(abi::ENTRY);
        let descriptor = entry.map_or(std::ptr::null(), |entry| entry());
        if descriptor.is_null() {
            return Err(format!("it is not a Thalweg library: it has no {:?}. {CURE}", abi::ENTRY));
        }
        match descriptor.cast::<u32>().read() {
            abi::VERSION => &*descriptor,
            other => {
                return Err(format!(
                    "it was built for version {other} of Thalweg's ABI, but this program speaks \
                     version {}. Build it again with this release of Thalweg.",
                    abi::VERSION
                ));
            }
        }
    };
    // SAFETY: the ABI gives the hook no arguments, and the platform is text or null.
    let (devices, platform) =
        unsafe { (descriptor.detect.map(|f| f()), text(descriptor.platform)) };
    match (devices, platform) {
        (Some(1..), Some(platform)) => Ok((descriptor, platform, origin)),
        (Some(0), Some(platform)) => {
            Err(format!("it finds no `{platform}` device on this machine."))
        }
        _ => Err("its descriptor lacks a platform or a `detect` hook. Fill in both.".into()),
    }
}

/// # Safety
/// `text` must be null, or end in a NUL.
pub(crate) unsafe fn text(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
