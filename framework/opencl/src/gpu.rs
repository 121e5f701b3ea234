//! An OpenCL device as a context's accelerator.

use std::sync::Arc;
use std::time::Duration;

use ocl::core::{self, CommandQueueProperties, ContextProperties, Event, ProfilingInfo};
use parking_lot::Mutex;
use thalweg::accelerator::{Buffer, Launch, Rows};
use thalweg::{Accelerator, Error, Failure, Program, Result, Shape, Type};

use crate::compile::compile;
use crate::kernel::Kernel;
use crate::memory::{Allocation, Stock};
use crate::{Facts, Missing, devices, refused};

/// No event is waited for, and none is wanted back. The queue keeps the order.
const NO_WAIT: Option<&Event> = None;
const NO_EVENT: Option<&mut Event> = None;

/// An OpenCL device that is ready for work. Contexts may share one.
pub struct Gpu {
    facts: Facts,
    pub(crate) context: core::Context,
    queue: core::CommandQueue,
    /// Found by all of their text and constants, so that no edit is missed.
    programs: Mutex<Vec<(Program, Result<Compiled>)>>,
    stock: Arc<Mutex<Stock>>,
    /// The launches whose time has yet to be asked for, if they are timed.
    launches: Option<Mutex<Vec<Event>>>,
}

struct Compiled {
    program: core::Program,
    kernels: Vec<Kernel>,
}

impl Gpu {
    /// The first real GPU or, without one, any OpenCL device. The variable `THALWEG_OPENCL_DEVICE`
    /// picks another, by part of its name.
    pub fn find() -> Result<Self, Missing> {
        Self::open(devices::chosen()?, false)
    }

    /// As [`find`](Self::find), but it keeps the [`kernel_time`](Self::kernel_time).
    pub fn find_timed() -> Result<Self, Missing> {
        Self::open(devices::chosen()?, true)
    }

    /// One of the [`devices`](crate::devices()). It is held to the limits in `facts`, so lowering
    /// those shows what a smaller device would refuse.
    pub fn open(facts: Facts, timed: bool) -> Result<Self, Missing> {
        let ((platform, id), broken) = (facts.ids, |e| Missing::Broken(refused(e).to_string()));
        let properties = ContextProperties::new().platform(platform);
        let context = core::create_context(Some(&properties), &[id], None, None).map_err(broken)?;
        let profiling = timed.then_some(CommandQueueProperties::PROFILING_ENABLE);
        let queue = core::create_command_queue(&context, id, profiling).map_err(broken)?;
        let (programs, stock) = Default::default();
        Ok(Self { facts, context, queue, programs, stock, launches: timed.then(Mutex::default) })
    }

    /// The device, and its limits.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// The queue, for code that works beside Thalweg on this device.
    pub fn queue(&self) -> &core::CommandQueue {
        &self.queue
    }

    /// Compiles a program to machine code now, and not at its first launch.
    pub fn prepare(&self, program: &Program) -> Result<()> {
        self.with_program(program, &program.file, |compiled| {
            // PoCL puts off its last stage until a launch, or until it is asked for the result.
            let binaries = core::get_program_info(&compiled.program, core::ProgramInfo::Binaries);
            binaries.map(drop).map_err(refused)
        })
    }

    /// Some bytes of a buffer, as a buffer that must not outlive it. `offset` is a multiple of 4,096.
    pub fn part(&self, buffer: &Buffer, offset: usize, bytes: usize) -> Result<Buffer> {
        Ok(Box::new(Allocation::inside(buffer, offset, bytes)?))
    }

    /// Waits for all kernels, and returns the time for which they ran since this was last asked.
    pub fn kernel_time(&self) -> Result<Duration> {
        self.finish()?;
        let launches = self.launches.as_ref().map(|all| std::mem::take(&mut *all.lock()));
        let time = |event: &Event| {
            let at = |moment| core::get_event_profiling_info(event, moment)?.time();
            Ok(Duration::from_nanos(
                at(ProfilingInfo::End)?.saturating_sub(at(ProfilingInfo::Start)?),
            ))
        };
        launches.iter().flatten().map(time).sum::<Result<_, _>>().map_err(refused)
    }

    /// Does a job on the compiled program. A compiler's error is put down to `function`.
    fn with_program(
        &self,
        source: &Program,
        function: &str,
        job: impl FnOnce(&mut Compiled) -> Result<()>,
    ) -> Result<()> {
        let mut programs = self.programs.lock();
        let known = programs.iter().position(|(known, _)| known == source);
        let (_, compiled) = match known {
            Some(position) => &mut programs[position],
            None => {
                let program = compile(&self.context, &self.facts, source);
                let compiled = program.map(|program| Compiled { program, kernels: Vec::new() });
                programs.push_mut((source.clone(), compiled))
            }
        };
        job(compiled.as_mut().map_err(|error| match error.clone() {
            Error::Function(failure) => Failure { function: function.into(), ..*failure }.into(),
            other => other,
        })?)
    }

    fn start(&self, kernel: &Kernel, launch: &Launch) -> Result<()> {
        let items = kernel.items(&self.facts, launch)?;
        if items.contains(&0) {
            return Ok(());
        }
        kernel.set_arguments(launch)?;
        let (mut event, group) = (Event::null(), Some(launch.shape.group));
        let wanted = self.launches.as_ref().map(|_| &mut event);
        // SAFETY: a kernel is trusted as the rest of its library is.
        unsafe {
            core::enqueue_kernel(
                &self.queue,
                &kernel.handle,
                3,
                None,
                &items,
                group,
                NO_WAIT,
                wanted,
            )
        }
        .map_err(refused)?;
        self.launches.iter().zip([event]).for_each(|(all, event)| all.lock().push(event));
        Ok(())
    }
}

impl Accelerator for Gpu {
    fn name(&self) -> String {
        self.facts.name.clone()
    }

    fn allocate(&self, element: Type, shape: Shape) -> Result<Buffer> {
        Ok(Box::new(Allocation::new(&self.stock, (&self.context, &self.facts), element, shape)?))
    }

    fn upload(&self, from: &[u8], to: &Buffer) -> Result<()> {
        if from.is_empty() {
            return Ok(());
        }
        // SAFETY: the call blocks, so `from` outlives the copy.
        unsafe {
            core::enqueue_write_buffer(
                &self.queue,
                Allocation::of(to),
                true,
                0,
                from,
                NO_WAIT,
                NO_EVENT,
            )
        }
        .map_err(refused)
    }

    fn download(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        if to.is_empty() {
            return Ok(());
        }
        // SAFETY: the call blocks, so `to` outlives the copy.
        unsafe {
            core::enqueue_read_buffer(
                &self.queue,
                Allocation::of(from),
                true,
                0,
                to,
                NO_WAIT,
                NO_EVENT,
            )
        }
        .map_err(refused)
    }

    fn copy(&self, from: Rows, to: Rows, count: usize, bytes: usize) -> Result<()> {
        let origin = |rows: Rows| [rows.offset % rows.pitch, rows.offset / rows.pitch, 0];
        let [source, target] = [from, to].map(|rows| Allocation::of(rows.buffer));
        #[rustfmt::skip]
        let started = core::enqueue_copy_buffer_rect::<u8, _, _, _>(
            &self.queue, source, target, origin(from), origin(to), [bytes, count, 1],
            from.pitch, 0, to.pitch, 0, NO_WAIT, NO_EVENT,
        );
        started.map_err(refused)
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        let function = launch.function;
        let is_f64 = |p: &&thalweg::Parameter| p.element.is_float() && p.element.bits == 64;
        if let Some(wide) =
            function.parameters().iter().find(is_f64).filter(|_| !self.facts.has_f64)
        {
            return Err(self.facts.lacks_f64(&format!("`{}` of `{}`", wide.name, function.name())));
        }
        let source = function.program().expect("only kernels are launched");
        self.with_program(
            source,
            function.name(),
            |Compiled { program, kernels, .. }| match kernels
                .iter()
                .find(|kernel| kernel.is_for(function))
            {
                Some(kernel) => self.start(kernel, launch),
                None => self
                    .start(kernels.push_mut(Kernel::new(program, &self.facts, function)?), launch),
            },
        )
    }

    fn finish(&self) -> Result<()> {
        core::finish(&self.queue).map_err(refused)
    }
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.facts.name)
    }
}
