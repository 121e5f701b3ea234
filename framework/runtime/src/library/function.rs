//! A function's signature, read from its descriptor.

use std::fmt;

use super::{Knob, Program, text};
use crate::abi::{self, MAX_RANK, Role, Type};
use crate::error::require;
use crate::{Argument, Result};

/// A function, graph or kernel of a [`Library`](crate::Library).
pub struct Function {
    name: String,
    parameters: Vec<Parameter>,
    knobs: Vec<Knob>,
    program: Option<Program>,
    pub(crate) entries: abi::Function,
}

/// One parameter of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// What it is for.
    pub role: Role,
    /// The type of its values.
    pub element: Type,
    /// For an array, what the function calls each axis: a name, a formula or `_`.
    pub axes: Vec<String>,
}

impl Function {
    pub(super) fn read(descriptor: &abi::Function) -> Result<Self, String> {
        // SAFETY: the ABI promises text or null, and this many parameters.
        let (name, parameters) = unsafe {
            (text(descriptor.name), abi::slice(descriptor.parameters, descriptor.parameter_count))
        };
        let name = name.ok_or("one of its functions has no name.")?;
        let read = |(index, parameter)| {
            Parameter::read(parameter).ok_or_else(|| {
                format!("parameter {index} of `{name}` has an invalid name, role, type or rank.")
            })
        };
        let knobs = Knob::read_all(parameters).ok_or_else(|| {
            format!(
                "each knob of `{name}` must be a u64 after the other inputs, with 1 to {} choices.",
                abi::MAX_CHOICES
            )
        })?;
        let parameters = parameters.iter().enumerate().map(read).collect::<Result<_, _>>()?;
        // SAFETY: the ABI promises a program or null.
        let program = unsafe { descriptor.program.as_ref() }.and_then(Program::read);
        let function = Self { name, parameters, knobs, program, entries: *descriptor };
        let abi::Function { layout, run, plan, launch, .. } = descriptor;
        let bodies = [run.is_some(), plan.is_some(), launch.is_some()];
        let is_whole = bodies.iter().filter(|&&body| body).count() == 1
            && layout.is_none() == function.is_graph()
            && launch.is_some() == function.is_kernel();
        if !is_whole || function.outputs().next().is_none() {
            return Err(format!(
                "`{}` needs an output, and either `layout` and `run`, or `plan`, or `layout`, \
                 `program` and `launch`.",
                function.name
            ));
        }
        Ok(function)
    }

    /// The name by which it is called.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it plans other calls, and has no tiles of its own.
    pub fn is_graph(&self) -> bool {
        self.entries.plan.is_some()
    }

    /// Whether it runs on an [`Accelerator`](crate::Accelerator).
    pub fn is_kernel(&self) -> bool {
        self.program.is_some()
    }

    /// A kernel's source.
    pub fn program(&self) -> Option<&Program> {
        self.program.as_ref()
    }

    /// All parameters, in order.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The parameters for which a caller gives arguments: all but the outputs.
    pub fn inputs(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.role != Role::OUTPUT)
    }

    /// The inputs that a caller cannot leave out: all but the knobs.
    pub fn required(&self) -> impl Iterator<Item = &Parameter> {
        self.inputs().take(self.inputs().count() - self.knobs.len())
    }

    /// The knobs. They are the last of the inputs, among which they count as scalars.
    pub fn knobs(&self) -> &[Knob] {
        &self.knobs
    }

    /// Adds the default of each knob that the arguments leave out.
    pub(crate) fn complete(&self, arguments: &mut Vec<Argument>) {
        let missing = self.inputs().count().saturating_sub(arguments.len());
        if let Some(given) = self.knobs.len().checked_sub(missing) {
            arguments.extend(self.knobs[given..].iter().map(|knob| knob.choices()[0].into()));
        }
    }

    /// The outputs.
    pub fn outputs(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.role == Role::OUTPUT)
    }

    /// Checks the number and types of the arguments.
    pub(crate) fn accepts(&self, arguments: &[Argument]) -> Result<()> {
        let (wanted, given) = (self.inputs().count(), arguments.len());
        require!(wanted == given, "{self} takes {wanted} arguments, but was given {given}");
        for (parameter, argument) in self.inputs().zip(arguments) {
            let (role, element, rank) = match argument {
                Argument::Array(array) => (Role::INPUT, array.element(), array.shape().rank()),
                Argument::Values(list) if list.len() == 1 && parameter.role != Role::LIST => {
                    (Role::SCALAR, list.element(), 0)
                }
                Argument::Values(list) => (Role::LIST, list.element(), 0),
            };
            require!(
                (role, element, rank) == parameter.kind(),
                "`{}` takes {parameter}, but was given {}",
                self.name,
                match argument {
                    Argument::Array(array) => format!("an array {array:?}"),
                    _ if role == Role::LIST => format!("a list of {element}"),
                    _ => format!("a scalar {element}"),
                }
            );
        }
        Ok(())
    }

    /// The arguments for an entry point, with a blank for each output.
    pub(crate) fn lend(&self, arguments: &[Argument]) -> Vec<abi::Argument> {
        let mut given = arguments.iter().map(Argument::lend);
        let lend = |parameter: &Parameter| match parameter.role {
            Role::OUTPUT => abi::Argument::shaped([0; MAX_RANK]),
            _ => given.next().expect("`accepts` counted the arguments"),
        };
        self.parameters.iter().map(lend).collect()
    }
}

impl Parameter {
    fn read(descriptor: &abi::Parameter) -> Option<Self> {
        let &abi::Parameter { name, axes, role, element, rank } = descriptor;
        let role = if role == Role::KNOB { Role::SCALAR } else { role };
        let ranks = match role {
            Role::SCALAR | Role::LIST => 0..=0,
            Role::INPUT | Role::OUTPUT => 1..=MAX_RANK,
            _ => return None,
        };
        let rank = Some(rank as usize).filter(|rank| ranks.contains(rank) && element.is_valid())?;
        // SAFETY: the ABI promises text or null.
        let (name, axes) = unsafe { (text(name)?, text(axes).unwrap_or_default()) };
        let mut axes = Vec::from_iter(axes.split_terminator(',').map(|axis| axis.trim().into()));
        if axes.len() != rank {
            axes = vec!["_".into(); rank];
        }
        Some(Self { name, role, element, axes })
    }

    /// The number of axes. It is 0 for a scalar or a list.
    pub fn rank(&self) -> usize {
        self.axes.len()
    }

    /// All that matters to a caller: the role, the element type and the rank.
    pub fn kind(&self) -> (Role, Type, usize) {
        (self.role, self.element, self.rank())
    }
}

/// Written as `a: f32`, `bounds: &[u64]` or `x: f32[m, n]`.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, element, .. } = self;
        match self.role {
            Role::SCALAR => write!(f, "{name}: {element}"),
            Role::LIST => write!(f, "{name}: &[{element}]"),
            _ => write!(f, "{name}: {element}[{}]", self.axes.join(", ")),
        }
    }
}

/// Written as `scale(a: f32, x: f32[n]) -> result: f32[n]`.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inputs = Vec::from_iter(self.inputs().map(Parameter::to_string)).join(", ");
        let outputs = Vec::from_iter(self.outputs().map(Parameter::to_string)).join(", ");
        write!(f, "{}({inputs}) -> {outputs}", self.name)
    }
}
