//! What a self-test is: inputs, and a way to tell a right answer from a wrong one.

use std::sync::Arc;

use crate::{Argument, Context, Data, Result, Values};

/// The self-test of one function.
///
/// The context sees to the rest: that outputs have the reference's shapes, that every cell is
/// written, that a second run gives the same bits, and that what the reference refuses is refused.
pub trait SelfTest: Send + Sync {
    /// The calls to try. They should be of many sizes, and quick.
    fn cases(&self) -> Result<Vec<Case>>;

    /// Says what is wrong with a version's outputs, given the reference's. The inputs are those of
    /// a case, or of a real call.
    fn judge(
        &self,
        inputs: &[Input],
        outputs: &[Arc<Data>],
        expected: &[Arc<Data>],
    ) -> Result<(), String>;
}

/// One call of a self-test.
pub struct Case {
    /// What messages call it, such as `size 7`.
    pub name: String,
    /// One for each parameter that is not an output.
    pub inputs: Vec<Input>,
}

/// An argument that belongs to no context.
#[derive(Clone, Debug)]
pub enum Input {
    /// A scalar or a list.
    Values(Values),
    /// An input array.
    Array(Arc<Data>),
}

impl Input {
    pub(super) fn save(argument: &Argument) -> Result<Self> {
        Ok(match argument {
            Argument::Values(values) => Self::Values(values.clone()),
            Argument::Array(array) => Self::Array(array.clone().save()?.into()),
        })
    }

    pub(super) fn share(&self, context: &Context) -> Argument {
        match self {
            Self::Values(values) => values.clone().into(),
            Self::Array(data) => context.share(data.clone()).into(),
        }
    }
}

/// The judge of exact results: it names the first cell whose bits are not the expected ones.
pub fn same_bits(outputs: &[Arc<Data>], expected: &[Arc<Data>]) -> Result<(), String> {
    first_difference(outputs, expected)
        .map_or(Ok(()), |cell| Err(format!("{cell} differs from the reference's")))
}

pub(super) fn first_difference(these: &[Arc<Data>], those: &[Arc<Data>]) -> Option<String> {
    let (output, (this, that)) = these.iter().zip(those).enumerate().find(|(_, (a, b))| a != b)?;
    let byte = this.bytes().iter().zip(that.bytes()).take_while(|(a, b)| a == b).count();
    Some(format!("cell {} of output {output}", byte / this.element().size()))
}
