//! Run Thalweg kernels on an OpenCL device.
//!
//! A [`Gpu`] is a context's accelerator. It does the whole host side of OpenCL: it compiles each
//! program once, binds a kernel's parameters by their names, and checks the device's limits.
//!
//! ```no_run
//! use std::sync::Arc;
//! use thalweg::{Context, Options, device::Cpu};
//!
//! let gpu = Arc::new(thalweg_opencl::Gpu::find()?);
//! let options = Options { accelerator: Some(gpu), ..Options::default() };
//! let context = Context::on(Arc::new(Cpu::default()), options);
//! # Ok::<(), thalweg_opencl::Missing>(())
//! ```
//!
//! Nothing of OpenCL is needed to build this crate. Without it, [`Gpu::find`] says what to install.

mod binding;
mod compile;
mod devices;
mod gpu;
mod kernel;
mod loader;
mod memory;
pub mod oclgrind;

pub use devices::{Facts, Missing, devices};
pub use gpu::Gpu;
pub use ocl;

/// An error of OpenCL's own, of which the first lines say enough.
fn refused(error: ocl::core::Error) -> thalweg::Error {
    thalweg::Error::Device(match error.api_status() {
        Some(status) => format!("the OpenCL device reports {status:?}"),
        None => error.to_string(),
    })
}
