//! An accelerator that flips bits in transfers, and is sometimes lost.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Fault, Faults, spoil};
use crate::accelerator::{Buffer, Launch, Operand, Rows};
use crate::{Accelerator, Error, Result, Shape, Type};

#[derive(Debug)]
pub(super) struct Unreliable {
    device: Arc<dyn Accelerator>,
    faults: Arc<Faults>,
    buffers: Mutex<Vec<Weak<Memory>>>,
    /// Whether it may come back broken from a loss, which it does only if there is a spare.
    may_break: bool,
    /// A broken device has a bad bit in all that it gives back.
    is_broken: AtomicBool,
}

struct Memory {
    buffer: Buffer,
    bytes: usize,
}

fn inner(buffer: &Buffer) -> &Buffer {
    &buffer.downcast_ref::<Arc<Memory>>().expect("this device made the buffer").buffer
}

impl Unreliable {
    pub fn new(device: Arc<dyn Accelerator>, faults: Arc<Faults>, may_break: bool) -> Self {
        Self { device, faults, buffers: Mutex::default(), may_break, is_broken: false.into() }
    }

    fn garble(&self, bytes: &mut [u8]) {
        if let Some(strike) = self.faults.chance(Fault::Transfer).filter(|_| !bytes.is_empty()) {
            strike.flip(bytes);
            self.faults.injected(Fault::Transfer);
        }
    }

    fn spoil_memory(&self) -> Result<()> {
        self.buffers.lock().iter().filter_map(Weak::upgrade).try_for_each(|memory| {
            let mut bytes = vec![0; memory.bytes];
            self.device.download(&memory.buffer, &mut bytes)?;
            spoil(&mut bytes);
            self.device.upload(&bytes, &memory.buffer)
        })
    }
}

impl Accelerator for Unreliable {
    fn name(&self) -> String {
        self.device.name()
    }

    fn allocate(&self, element: Type, shape: Shape) -> Result<Buffer> {
        let buffer = self.device.allocate(element, shape)?;
        let memory = Arc::new(Memory { buffer, bytes: shape.bytes(element) });
        let mut buffers = self.buffers.lock();
        buffers.retain(|memory| memory.strong_count() > 0);
        buffers.push(Arc::downgrade(&memory));
        Ok(Box::new(memory))
    }

    fn upload(&self, from: &[u8], to: &Buffer) -> Result<()> {
        let mut bytes = from.to_vec();
        self.garble(&mut bytes);
        self.device.upload(&bytes, inner(to))
    }

    fn download(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        self.device.download(inner(from), to)?;
        self.garble(to);
        if self.is_broken.load(Ordering::Relaxed) {
            self.faults.strike(Fault::Device, 0).flip(to);
        }
        Ok(())
    }

    fn copy(&self, from: Rows<'_>, to: Rows<'_>, count: usize, bytes: usize) -> Result<()> {
        let (source, target) = (inner(from.buffer), inner(to.buffer));
        self.device.copy(
            Rows { buffer: source, ..from },
            Rows { buffer: target, ..to },
            count,
            bytes,
        )
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        if let Some(strike) = self.faults.chance(Fault::Device) {
            self.faults.injected(Fault::Device);
            self.spoil_memory()?;
            self.is_broken.fetch_or(self.may_break && strike.pick(1, 2) == 0, Ordering::Relaxed);
            return Err(Error::Lost(format!("the device {} is lost", self.name())));
        }
        let operands = launch.operands.iter().map(|&operand| match operand {
            Operand::Array(buffer, shape) => Operand::Array(inner(buffer), shape),
            values => values,
        });
        self.device.launch(&Launch { operands: operands.collect(), ..*launch })
    }

    fn finish(&self) -> Result<()> {
        self.device.finish()
    }
}
