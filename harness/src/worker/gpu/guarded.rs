//! The checked accelerator: it tests the rules on each launch, as the checked device does on a tile.
//!
//! Its buffers lie on the host. A launch runs twice, on copies that stand between guard zones, with
//! other fills in the outputs and the guards. The guards and the inputs must come back unchanged, and
//! both runs must give the same bits.

use std::sync::Arc;

use parking_lot::Mutex;
use thalweg::accelerator::{Buffer, Launch, Operand, Rows};
use thalweg::{Accelerator, Error, Parameter, Result, Role, Shape, Type};
use thalweg_opencl::Gpu;

use crate::diagnosis::{Cell, Diagnosis};
use crate::fault::Fault;
use crate::numbers::Numbers;
use crate::pattern;
use crate::worker::checked::{Fill, describe_difference};
use crate::worker::scene::SCENE;

/// The guard at each end, in bytes. The spare work-items of a launch may be many rows past the end.
const GUARD: usize = 1 << 20;

#[derive(Debug)]
pub(crate) struct Guarded {
    gpu: Arc<Gpu>,
    /// False under Oclgrind, which sees a stray access itself, and must count each launch once.
    guards: bool,
    finding: Mutex<Option<Box<Diagnosis>>>,
}

/// The bytes of each output.
type Results = Vec<Vec<u8>>;

fn bytes(buffer: &Buffer) -> parking_lot::MutexGuard<'_, Vec<u8>> {
    buffer.downcast_ref::<Mutex<Vec<u8>>>().expect("a buffer stays with its accelerator").lock()
}

/// The arrays of a launch.
fn arrays<'a>(
    launch: &'a Launch,
) -> impl Iterator<Item = (usize, &'a Parameter, &'a Buffer, Shape)> {
    let all = launch.function.parameters().iter().zip(&launch.operands).enumerate();
    all.filter_map(|(index, (parameter, operand))| match *operand {
        Operand::Array(buffer, shape) => Some((index, parameter, buffer, shape)),
        Operand::Values(_) => None,
    })
}

impl Guarded {
    pub fn new(gpu: Arc<Gpu>, guards: bool) -> Self {
        Self { gpu, guards, finding: Mutex::default() }
    }

    pub fn take_finding(&self) -> Option<Box<Diagnosis>> {
        self.finding.lock().take()
    }

    fn convict(&self, launch: &Launch, mut diagnosis: Box<Diagnosis>) -> Error {
        diagnosis.function = Some(launch.function.name().into());
        Error::Device(self.finding.lock().get_or_insert(diagnosis).message.clone())
    }

    /// Runs a launch with these fills in the outputs, and round the inputs.
    fn run(&self, launch: &Launch, output: Fill, padding: Fill) -> Result<Results> {
        let guard = if self.guards { GUARD } else { 0 };
        let mut pens = Vec::new();
        for (_, parameter, buffer, shape) in arrays(launch) {
            let (is_input, len) = (parameter.role == Role::INPUT, shape.bytes(parameter.element));
            let word =
                if is_input { padding } else { output }.word(parameter.element).to_ne_bytes();
            let mut before = word.repeat((len + 2 * guard).div_ceil(8));
            before.truncate(len + 2 * guard);
            if is_input {
                before[guard..][..len].copy_from_slice(&bytes(buffer));
            }
            let whole =
                self.gpu.allocate(<u8 as thalweg::Element>::TYPE, Shape::new(&[before.len()])?)?;
            self.gpu.upload(&before, &whole)?;
            pens.push((
                self.guards.then(|| self.gpu.part(&whole, guard, len)).transpose()?,
                whole,
                before,
            ));
        }
        let mut operands = launch.operands.clone();
        for ((index, .., shape), (inner, whole, _)) in arrays(launch).zip(&pens) {
            operands[index] = Operand::Array(inner.as_ref().unwrap_or(whole), shape);
        }
        self.gpu.launch(&Launch { operands, ..*launch })?;

        let mut results = Results::new();
        for ((_, parameter, _, shape), (_, whole, before)) in arrays(launch).zip(&pens) {
            let (mut after, cells) = (before.clone(), guard..before.len() - guard);
            self.gpu.download(whole, &mut after)?;
            if parameter.role == Role::OUTPUT {
                results.push(after[cells.clone()].to_vec());
                after[cells.clone()].copy_from_slice(&before[cells]);
            }
            if after != *before {
                let at = after.iter().zip(before).position(|(a, b)| a != b).expect("they differ");
                return Err(
                    self.convict(launch, trespass(parameter, shape, at as isize - guard as isize))
                );
            }
        }
        Ok(results)
    }

    /// Changes one thing at a time, to find why the `first` results and the `second` differ.
    fn explain(&self, launch: &Launch, first: &Results, second: Results) -> Result<Box<Diagnosis>> {
        let mut culprit = (Fault::StrayRead, second);
        for (output, fault) in
            [(Fill::Loud, Fault::KernelRace), (Fill::Quiet, Fault::ReadsBeforeSet)]
        {
            let other = self.run(launch, output, Fill::Loud)?;
            if other != *first {
                culprit = (fault, other);
                break;
            }
        }
        let outputs = arrays(launch).filter(|(_, parameter, ..)| parameter.role == Role::OUTPUT);
        let mut pairs = outputs.zip(first.iter().zip(&culprit.1));
        let ((_, output, _, shape), (one, other)) =
            pairs.find(|(_, (a, b))| a != b).expect("they differ");
        let numbers = [one, other].map(|bytes| Numbers::new(output.element, bytes));
        Ok(describe_difference(culprit.0, output, shape.block(), numbers))
    }
}

/// What it means that a byte at this offset from an array's start has changed.
fn trespass(
    Parameter { name, element, .. }: &Parameter,
    shape: Shape,
    offset: isize,
) -> Box<Diagnosis> {
    let (cell, cells) = (offset.div_euclid(element.size() as isize), shape.cells() as isize);
    if (0..cells).contains(&cell) {
        let cell = Cell::new(name, &pattern::index(&shape, cell as usize));
        return Diagnosis::new(Fault::WritesInput, format!("writes {cell}"));
    }
    Diagnosis::new(
        Fault::StrayWrite,
        format!("writes {name}[{cell}], but `{name}` has {cells} cells"),
    )
}

impl Accelerator for Guarded {
    fn name(&self) -> String {
        self.gpu.name()
    }

    fn allocate(&self, element: Type, shape: Shape) -> Result<Buffer> {
        // The device is asked too, so that its limits hold.
        self.gpu.allocate(element, shape)?;
        Ok(Box::new(Mutex::new(vec![0_u8; shape.bytes(element)])))
    }

    fn upload(&self, from: &[u8], to: &Buffer) -> Result<()> {
        bytes(to).copy_from_slice(from);
        Ok(())
    }

    fn download(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        to.copy_from_slice(&bytes(from));
        Ok(())
    }

    fn copy(&self, from: Rows, to: Rows, count: usize, len: usize) -> Result<()> {
        let (source, mut target) = (bytes(from.buffer), bytes(to.buffer));
        for row in 0..count {
            let [from, to] = [from, to].map(|rows| rows.offset + row * rows.pitch);
            target[to..][..len].copy_from_slice(&source[from..][..len]);
        }
        Ok(())
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        let mut scene = SCENE.lock();
        let graph = scene.function.replace(launch.function.name().into());
        scene.kernel_file = launch.function.program().map(|p| p.file.clone()).unwrap_or_default();
        drop(scene);

        let first = self.run(launch, Fill::Loud, Fill::Loud)?;
        if self.guards {
            let second = self.run(launch, Fill::Quiet, Fill::Quiet)?;
            if second != first {
                return Err(self.convict(launch, self.explain(launch, &first, second)?));
            }
        }
        let outputs = arrays(launch).filter(|(_, parameter, ..)| parameter.role == Role::OUTPUT);
        outputs.zip(first).for_each(|((_, _, buffer, _), result)| *bytes(buffer) = result);
        SCENE.lock().function = graph;
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

/// As a device, it refuses every tile that is not a kernel's.
impl thalweg::Device for Guarded {
    fn workers(&self) -> usize {
        1
    }

    fn run(&self, queue: &thalweg::device::Queue<'_>) {
        let mut workspace = Default::default();
        queue.work(
            || unreachable!("one worker has no helper"),
            |tile| {
                let function = tile.function();
                if function.is_kernel() {
                    return tile.run(&mut workspace);
                }
                let message =
                    format!("`{}` is a `#[function]`, and not a `#[kernel]`", function.name());
                self.finding.lock().get_or_insert(Diagnosis::new(Fault::RunsOnCpu, &message));
                Err(Error::Device(message))
            },
        );
    }
}
