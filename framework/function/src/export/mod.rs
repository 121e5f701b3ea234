//! What the attributes' generated code calls. Nothing here is for use by hand.
//!
//! For each function, an attribute writes a descriptor and its `extern "C"` entry points. Each
//! entry point is a call of [`enter`], which hands it a [`Frame`] of typed arguments and turns
//! errors and panics into codes.

mod frame;
mod guard;
mod shapes;

use std::ffi::CStr;
use std::sync::OnceLock;

pub use fearless_simd;
pub use frame::{Frame, array_argument, list_argument, made_array};
pub use guard::enter;
pub use inventory;
pub use shapes::{check_output, expect_axis, same_axis};

use crate::Element;
use crate::abi::{self, Function, Library, Parameter, Role};

inventory::collect!(Function);

/// Describes one parameter.
pub const fn parameter<T: Element>(
    name: &'static CStr,
    axes: &'static CStr,
    role: Role,
    rank: u32,
) -> Parameter {
    Parameter { name: name.as_ptr(), axes: axes.as_ptr(), role, element: T::TYPE, rank }
}

/// The shape of a launch with 1 to 3 axes.
pub fn launch(items: &[usize], group: &[usize]) -> abi::Launch {
    let pad = |axes: &[usize]| std::array::from_fn(|axis| axes.get(axis).copied().unwrap_or(1));
    abi::Launch { items: pad(items), group: pad(group) }
}

/// The one exported symbol: every function that was linked into this library.
#[unsafe(no_mangle)]
pub extern "C" fn thalweg_library() -> &'static Library {
    extern "C" fn detect() -> u32 {
        // This code is running, so there is a CPU. Whether there is an OpenCL device, only the host
        // can tell, as a library never calls OpenCL itself.
        1
    }
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    LIBRARY.get_or_init(|| {
        let functions = Vec::from_iter(inventory::iter::<Function>.into_iter().copied()).leak();
        let has = |entry: fn(&Function) -> bool| functions.iter().any(entry);
        let only_kernels = has(|f| f.launch.is_some()) && !has(|f| f.run.is_some());
        Library {
            version: abi::VERSION,
            platform: if only_kernels { c"opencl" } else { c"cpu" }.as_ptr(),
            detect: Some(detect),
            functions: functions.as_ptr(),
            function_count: functions.len(),
        }
    })
}
