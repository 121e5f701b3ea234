//! Knobs: scalars that callers may leave to the host.

use super::text;
use crate::Element;
use crate::abi::{self, MAX_CHOICES, Role};

/// A scalar that changes how a function computes its outputs, but not what they mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Knob {
    name: String,
    choices: Vec<usize>,
}

impl Knob {
    /// A knob, unless it has no choice or more than [`MAX_CHOICES`].
    pub fn new(name: impl Into<String>, choices: Vec<usize>) -> Option<Self> {
        (1..=MAX_CHOICES).contains(&choices.len()).then(|| Self { name: name.into(), choices })
    }

    /// The knobs among a function's parameters, unless one is invalid or out of place.
    pub(super) fn read_all(parameters: &[abi::Parameter]) -> Option<Vec<Self>> {
        let inputs = parameters.iter().filter(|parameter| parameter.role != Role::OUTPUT);
        inputs.skip_while(|parameter| parameter.role != Role::KNOB).map(Self::read).collect()
    }

    fn read(parameter: &abi::Parameter) -> Option<Self> {
        // SAFETY: the ABI promises text or null.
        let (name, choices) = unsafe { (text(parameter.name)?, text(parameter.axes)?) };
        let choices = choices.split(',').map(|choice| choice.trim().parse().ok());
        let is_knob = (parameter.role, parameter.element) == (Role::KNOB, usize::TYPE);
        Self::new(name, choices.collect::<Option<_>>()?).filter(|_| is_knob)
    }

    /// The name of its parameter.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values that it may have. The first is the default.
    pub fn choices(&self) -> &[usize] {
        &self.choices
    }
}
