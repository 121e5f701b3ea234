//! A device's buffers. Freed ones are kept for the next array, as making one can stall a GPU.
//!
//! A buffer may be handed out again while a kernel that uses it has yet to run. The queue keeps its
//! order, so the new owner's work comes after.

use std::sync::Arc;

use ocl::core::{self, Mem, MemFlags};
use parking_lot::Mutex;
use thalweg::accelerator::Buffer;
use thalweg::{Error, Result, Shape, Type};

use crate::{Facts, refused};

/// The most idle buffers that are kept.
const MAX_IDLE: usize = 32;

#[derive(Default)]
pub(crate) struct Stock {
    /// Each with its size, the oldest first.
    idle: Vec<(usize, Mem)>,
    busy_bytes: usize,
}

/// What a [`Buffer`] of this crate holds.
pub(crate) struct Allocation {
    memory: Option<Mem>,
    /// Its size and its stock, unless it is part of another buffer.
    owner: Option<(usize, Arc<Mutex<Stock>>)>,
}

impl Allocation {
    pub fn new(
        stock: &Arc<Mutex<Stock>>,
        (context, device): (&core::Context, &Facts),
        element: Type,
        shape: Shape,
    ) -> Result<Self> {
        // OpenCL has no empty buffers.
        let (bytes, mut locked) = (shape.bytes(element).max(1), stock.lock());
        let Stock { idle, busy_bytes } = &mut *locked;
        let (name, free) = (&device.name, device.memory.saturating_sub(*busy_bytes));
        if bytes > device.max_array.min(free) {
            let limit = match bytes > device.max_array {
                true => format!("takes at most {} in one array", device.max_array),
                false => format!("has only {free} of its {} left", device.memory),
            };
            let array = format!("{element}{shape:?}");
            return Err(Error::Device(format!("{array} needs {bytes} bytes, but {name} {limit}")));
        }
        let memory = match idle.iter().rposition(|&(size, _)| size == bytes) {
            Some(position) => idle.remove(position).1,
            None => {
                // Idle buffers never take more than half of the free memory.
                while idle.iter().map(|(size, _)| size).sum::<usize>() > (free - bytes) / 2 {
                    idle.remove(0);
                }
                // SAFETY: no memory of the host's is lent to it.
                unsafe { core::create_buffer::<_, u8>(context, MemFlags::READ_WRITE, bytes, None) }
                    .map_err(refused)?
            }
        };
        *busy_bytes += bytes;
        Ok(Self { memory: Some(memory), owner: Some((bytes, stock.clone())) })
    }

    pub fn inside(buffer: &Buffer, offset: usize, bytes: usize) -> Result<Self> {
        let region = core::BufferRegion::<u8>::new(offset, bytes.max(1));
        let memory = core::create_sub_buffer(Self::of(buffer), MemFlags::READ_WRITE, &region);
        Ok(Self { memory: Some(memory.map_err(refused)?), owner: None })
    }

    pub fn of(buffer: &Buffer) -> &Mem {
        let own = buffer.downcast_ref::<Self>().expect("a buffer stays with its accelerator");
        own.memory.as_ref().expect("it is held until the drop")
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let (Some(memory), Some((bytes, stock))) = (self.memory.take(), &self.owner) {
            let mut stock = stock.lock();
            stock.busy_bytes -= bytes;
            if stock.idle.len() == MAX_IDLE {
                stock.idle.remove(0);
            }
            stock.idle.push((*bytes, memory));
        }
    }
}
