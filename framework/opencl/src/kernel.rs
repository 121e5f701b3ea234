//! One compiled kernel: its arguments, and the limits on its launch.

use ocl::core::{self, ArgVal, KernelInfo, KernelInfoResult};
use ocl::core::{KernelWorkGroupInfo as Info, KernelWorkGroupInfoResult as Answer};
use thalweg::accelerator::{Launch, Operand};
use thalweg::{Cause, Error, Failure, Function, Location, Parameter, Result};

use crate::binding::{Binding, Declared, type_name};
use crate::memory::Allocation;
use crate::{Facts, refused};

pub(crate) struct Kernel {
    pub handle: core::Kernel,
    /// The function that it was bound for.
    signature: (String, Vec<Parameter>),
    bindings: Vec<Binding>,
    /// The most work-items in a group. Needing many registers makes it lower than the device's.
    max_group: usize,
    /// The work-group that the source insists on, or zeros.
    required_group: [usize; 3],
}

impl Kernel {
    pub fn new(program: &core::Program, device: &Facts, function: &Function) -> Result<Self> {
        let (name, invalid) = (function.name(), |why| failure(function, Cause::InvalidKernel, why));
        let handle = core::create_kernel(program, name)
            .map_err(|_| invalid(format!("the OpenCL C has no `kernel void {name}(...)`")))?;
        let info = |request| core::get_kernel_work_group_info(&handle, device.ids.1, request);
        let (
            KernelInfoResult::NumArgs(count),
            Answer::WorkGroupSize(max_group),
            Answer::CompileWorkGroupSize(required_group),
            Answer::LocalMemSize(local),
        ) = (
            core::get_kernel_info(&handle, KernelInfo::NumArgs).map_err(refused)?,
            info(Info::WorkGroupSize).map_err(refused)?,
            info(Info::CompileWorkGroupSize).map_err(refused)?,
            info(Info::LocalMemSize).map_err(refused)?,
        )
        else {
            return Err(Error::Device(format!("{} does not describe its kernels", device.name)));
        };
        if local as usize > device.max_local {
            let (device, limit) = (&device.name, device.max_local);
            let why = format!("it needs {local} bytes of local memory, but {device} has {limit}");
            return Err(failure(function, Cause::InvalidLaunch, why));
        }
        let bind = |i| Declared::read(&handle, i).map_err(refused)?.bind(function).map_err(invalid);
        let bindings = (0..count).map(bind).collect::<Result<_>>()?;
        let signature = (name.into(), function.parameters().into());
        Ok(Self { handle, signature, bindings, max_group, required_group })
    }

    pub fn is_for(&self, function: &Function) -> bool {
        self.signature.0 == function.name() && self.signature.1 == function.parameters()
    }

    /// Checks the work-group, and returns the work-items in whole groups.
    pub fn items(
        &self,
        device: &Facts,
        Launch { function, shape, .. }: &Launch,
    ) -> Result<[usize; 3]> {
        let (group, name) = (shape.group, &device.name);
        let size = group.iter().fold(1_usize, |size, &axis| size.saturating_mul(axis));
        let limit = self.max_group.min(device.max_group);
        let problem = match () {
            _ if size == 0 => "is empty".into(),
            _ if size > limit => {
                format!("has {size} work-items, but {name} allows this kernel {limit}")
            }
            _ if group.iter().zip(&device.max_axes).any(|(axis, limit)| axis > limit) => {
                format!("is too long on one axis: {name} allows {:?}", device.max_axes)
            }
            _ if ![[0; 3], group].contains(&self.required_group) => {
                format!("is not the {:?} that the kernel requires", self.required_group)
            }
            _ if shape.items.iter().any(|&items| items > u32::MAX as usize - size) => {
                format!("cannot cover {:?} work-items, as an axis has at most 2^32", shape.items)
            }
            _ => return Ok(std::array::from_fn(|a| shape.items[a].next_multiple_of(group[a]))),
        };
        Err(failure(function, Cause::InvalidLaunch, format!("the work-group {group:?} {problem}")))
    }

    pub fn set_arguments(&self, Launch { function, operands, .. }: &Launch) -> Result<()> {
        for (index, binding) in (0..).zip(&self.bindings) {
            let set = |value| core::set_kernel_arg(&self.handle, index, value).map_err(refused);
            // SAFETY: OpenCL copies the bytes at once, and checks their number.
            let raw = |bytes: &[u8]| unsafe {
                ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false)
            };
            match *binding {
                Binding::Parameter(parameter) => match operands[parameter] {
                    Operand::Values(bytes) => set(raw(bytes))?,
                    Operand::Array(buffer, _) => set(ArgVal::mem(Allocation::of(buffer)))?,
                },
                Binding::Axis { parameter, axis, kind } => {
                    let Operand::Array(_, shape) = operands[parameter] else {
                        unreachable!("it has axes")
                    };
                    let limit = u64::MAX >> (64 - kind.bits + u8::from(kind.kind == b'i'));
                    if shape[axis] as u64 > limit {
                        let (name, kind) =
                            (&function.parameters()[parameter].axes[axis], type_name(kind));
                        let why =
                            format!("`{name}` is {}, but `{kind}` ends at {limit}", shape[axis]);
                        return Err(failure(function, Cause::InvalidKernel, why));
                    }
                    set(raw(&(shape[axis] as u64).to_le_bytes()[..kind.size()]))?;
                }
            }
        }
        Ok(())
    }
}

/// A failure that points at the head of the function's kernel, if the source has one.
fn failure(function: &Function, cause: Cause, message: String) -> Error {
    let location = function.program().and_then(|program| {
        let head = format!("void {}(", function.name());
        let line = program.source.lines().position(|line| line.contains(&head))?;
        Some(Location { file: program.file.clone(), line: line as u32 + 1 })
    });
    Failure { location, ..Failure::new(function.name(), cause, message) }.into()
}
