//! Accelerators: devices with memory of their own, which run kernels.
//!
//! An array goes to the accelerator when a kernel first reads it, and comes back when a CPU function
//! or the caller first does. Arrays are written once, so neither copy can go stale, and both are kept
//! as long as the array is. A chain of kernels therefore moves only its two ends.

mod launch;
mod movement;

use std::any::Any;
use std::fmt::Debug;

pub(crate) use movement::Mover;
pub use movement::Transfers;

use crate::{Function, Result, Shape, Type, abi};

/// Memory on an accelerator, which only that accelerator understands. Dropping it frees it.
pub type Buffer = Box<dyn Any + Send + Sync>;

/// Something that runs kernels. It carries out requests in the order in which they are made.
pub trait Accelerator: Debug + Send + Sync {
    /// What its maker calls it.
    fn name(&self) -> String;

    /// Memory for an array. It holds any bytes.
    fn allocate(&self, element: Type, shape: Shape) -> Result<Buffer>;

    /// Fills a buffer from the host, and waits for that.
    fn upload(&self, from: &[u8], to: &Buffer) -> Result<()>;

    /// Copies a buffer to the host, and waits for that.
    fn download(&self, from: &Buffer, to: &mut [u8]) -> Result<()>;

    /// Starts to copy `count` rows of `bytes` bytes each.
    fn copy(&self, from: Rows<'_>, to: Rows<'_>, count: usize, bytes: usize) -> Result<()>;

    /// Starts a kernel.
    fn launch(&self, launch: &Launch<'_>) -> Result<()>;

    /// Waits for all that has been started.
    fn finish(&self) -> Result<()>;
}

/// Evenly spaced rows of a buffer.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    /// The buffer.
    pub buffer: &'a Buffer,
    /// The first row's first byte.
    pub offset: usize,
    /// The bytes from one row to the next.
    pub pitch: usize,
}

/// One call of a kernel.
pub struct Launch<'a> {
    /// The function, which has a [`Program`](crate::Program).
    pub function: &'a Function,
    /// One for each of its parameters.
    pub operands: Vec<Operand<'a>>,
    /// The work-items and the work-group that it asks for.
    pub shape: abi::Launch,
}

/// The value of one of a kernel's parameters.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// The bytes of a scalar or a list.
    Values(&'a [u8]),
    /// An input or an output, in row-major order.
    Array(&'a Buffer, Shape),
}
