//! The protections round an accelerator. They know nothing of what is injected.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Fault, Faults, Protection};
use crate::accelerator::{Buffer, Launch, Rows};
use crate::{Accelerator, Element, Error, Result, Shape, Type};

/// How often a transfer or a self-test is tried.
const TRIES: usize = 6;

/// Says whether a device works. One may make a context on it, and run
/// [`Context::self_test`](crate::Context::self_test) there.
pub type DeviceTest = fn(&Arc<dyn Accelerator>) -> bool;

/// Whether a device gives back two patterns that set each bit both ways.
pub fn memory_test(device: &Arc<dyn Accelerator>) -> bool {
    let echoes = |mask: u8| -> Result<bool> {
        let pattern = Vec::from_iter((0..4096_u32).map(|i| (i * 7 + i / 256) as u8 ^ mask));
        let (buffer, mut echo) = (device.allocate(u8::TYPE, Shape::new(&[4096])?)?, vec![0; 4096]);
        device.upload(&pattern, &buffer)?;
        device.download(&buffer, &mut echo).map(|()| echo == pattern)
    };
    [0, 0xff].into_iter().all(|mask| echoes(mask).unwrap_or(false))
}

#[derive(Debug)]
pub(super) struct Guarded {
    devices: Vec<Arc<dyn Accelerator>>,
    /// How many of them are retired.
    retired: AtomicUsize,
    faults: Arc<Faults>,
    test: DeviceTest,
}

impl Guarded {
    pub fn new(devices: Vec<Arc<dyn Accelerator>>, faults: Arc<Faults>, test: DeviceTest) -> Self {
        Self { devices, retired: AtomicUsize::new(0), faults, test }
    }

    /// The device in use. From a loss until the rollback there is none, as the buffers are stale.
    fn device(&self) -> Result<&Arc<dyn Accelerator>> {
        let device = self.devices.get(self.retired.load(Ordering::Acquire)).ok_or_else(|| {
            let name = self.name();
            Error::Device(format!("the device {name} has failed its self-test, and is retired"))
        });
        self.faults.check().and(device)
    }

    /// Gives up all that is on a device, and retires it unless it passes its self-test.
    fn suspect(&self, device: &Arc<dyn Accelerator>, why: String) -> Error {
        if let Err(earlier) = self.faults.check() {
            return earlier;
        }
        let lost = self.faults.lose(why);
        let passes = |_| {
            self.faults.spend(|costs| costs.self_tests += 1);
            (self.test)(device)
        };
        // One failure may be a passing fault.
        if self.faults.has(Protection::SelfTest) && !(0..TRIES).any(passes) {
            self.faults.spend(|costs| costs.retired += 1);
            self.retired.fetch_add(1, Ordering::Release);
        }
        lost
    }

    /// Repeats a transfer until a second look at the device's buffer shows the same bytes.
    fn verified<B: AsRef<[u8]>>(
        &self,
        mut bytes: B,
        buffer: &Buffer,
        transfer: impl Fn(&dyn Accelerator, &mut B) -> Result<()>,
    ) -> Result<()> {
        let device = self.device()?;
        for _ in 0..TRIES {
            transfer(&**device, &mut bytes)?;
            if !self.faults.has(Protection::Verify) {
                return Ok(());
            }
            let mut echo = vec![0; bytes.as_ref().len()];
            device.download(buffer, &mut echo)?;
            self.faults.spend(|costs| costs.bytes_checked += echo.len() as u64);
            if echo == bytes.as_ref() {
                return Ok(());
            }
            self.faults.caught(Fault::Transfer);
            self.faults.spend(|costs| costs.resends += 1);
        }
        Err(self.suspect(device, format!("a transfer of {} went wrong {TRIES} times", self.name())))
    }
}

impl Accelerator for Guarded {
    fn name(&self) -> String {
        self.devices.first().map(|device| device.name()).unwrap_or_default()
    }

    fn allocate(&self, element: Type, shape: Shape) -> Result<Buffer> {
        self.device()?.allocate(element, shape)
    }

    fn upload(&self, from: &[u8], to: &Buffer) -> Result<()> {
        self.verified(from, to, |device, bytes| device.upload(bytes, to))
    }

    fn download(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        self.verified(to, from, |device, bytes| device.download(from, bytes))
    }

    fn copy(&self, from: Rows<'_>, to: Rows<'_>, count: usize, bytes: usize) -> Result<()> {
        self.device()?.copy(from, to, count, bytes)
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let device = self.device()?;
        match device.launch(launch) {
            Err(Error::Lost(why)) if self.faults.has(Protection::Rollback) => {
                self.faults.caught(Fault::Device);
                Err(self.suspect(device, why))
            }
            Err(Error::Lost(_)) => self.launch(launch),
            outcome => outcome,
        }
    }

    fn finish(&self) -> Result<()> {
        self.device()?.finish()
    }
}
