//! Self-tests that are ordinary functions in the reference's library: `f_inputs` and `f_judge`.

use std::sync::Arc;

use super::trial::{self, is_refusal};
use super::version::Version;
use super::{Case, Input, SelfTest, same_bits};
use crate::device::Serial;
use crate::error::require;
use crate::{Context, Data, Element, Error, Function, Library, Options, Result, Role, Values};

/// Nothing, one cell, whole vectors and tiles, and primes that no vector or tile divides.
const SIZES: [usize; 9] = [0, 1, 2, 7, 64, 257, 4096, 10_007, 70_001];

pub(super) struct Conventional {
    /// The test's own functions run here, and so never on a device that is in doubt.
    context: Context,
    reference: Arc<Function>,
    maker: Version,
    judge: Option<Version>,
}

/// The self-tests of a library, each with the name of its function.
pub(super) fn self_tests(library: &Library) -> Result<Vec<(String, Conventional)>> {
    let unusable = |problem| Error::Library { path: library.path().into(), problem };
    let test = |reference: &Arc<Function>| {
        let beside = |suffix| Version::find(library, &format!("{}_{suffix}", reference.name()));
        let (maker, judge) = (beside("inputs")?, beside("judge"));
        let context = Context::on(Arc::new(Serial::default()), Options::default());
        let test = Conventional { context, reference: reference.clone(), maker, judge };
        Some(test.check_signatures().map(|()| (reference.name().into(), test)).map_err(unusable))
    };
    let tests: Vec<_> = library.functions().iter().filter_map(test).collect::<Result<_>>()?;
    if tests.is_empty() {
        let problem = "it has no self-test. Give a function `f` an `f_inputs` beside it.";
        return Err(unusable(problem.into()));
    }
    Ok(tests)
}

impl Conventional {
    fn check_signatures(&self) -> Result<(), String> {
        let (reference, maker) = (&self.reference, &self.maker.function);
        let made = reference.inputs().map(|input| (input.element, input.rank().max(1)));
        if !maker.inputs().map(|p| p.kind()).eq([(Role::SCALAR, usize::TYPE, 0)])
            || !maker.outputs().map(|p| (p.element, p.rank())).eq(made)
        {
            return Err(format!(
                "{maker} must take one `usize`, and have an output for each input of {reference}. \
                 A scalar or a list is given as an array with one axis."
            ));
        }
        let Some(Version { function: judge, .. }) = &self.judge else { return Ok(()) };
        let outputs = || reference.outputs().map(|p| (Role::INPUT, p.element, p.rank()));
        let wanted = reference.inputs().map(|p| p.kind()).chain(outputs()).chain(outputs());
        if !judge.inputs().map(|p| p.kind()).eq(wanted)
            || !judge.outputs().map(|p| p.element).eq([u8::TYPE])
        {
            return Err(format!(
                "{judge} must take the inputs of {reference}, then its outputs twice (a version's \
                 and the reference's), and have one output of `u8`."
            ));
        }
        Ok(())
    }

    /// Outputs start as zeros, so a verdict that the judge leaves unset is no pass.
    fn run(&self, version: &Version, inputs: &[Input]) -> Result<Vec<Arc<Data>>> {
        trial::run(&self.context, version, inputs, 0)
    }
}

impl SelfTest for Conventional {
    fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = vec![];
        for size in SIZES {
            let made = match self.run(&self.maker, &[Input::Values(Values::new(&[size]))]) {
                Err(error) if is_refusal(&error) => continue,
                made => made?,
            };
            let input = |(parameter, data): (&crate::Parameter, Arc<Data>)| {
                let (maker, name) = (self.maker.function.name(), &parameter.name);
                let fits = parameter.role != Role::SCALAR || data.shape().cells() == 1;
                require!(fits, "`{maker}` makes {data:?} for the scalar `{name}`. Make one cell.");
                Ok(match parameter.role {
                    Role::INPUT => Input::Array(data),
                    _ => Input::Values(Values::from_bytes(data.element(), data.bytes())),
                })
            };
            let inputs = self.reference.inputs().zip(made).map(input).collect::<Result<_>>()?;
            cases.push(Case { name: format!("size {size}"), inputs });
        }
        Ok(cases)
    }

    fn judge(
        &self,
        inputs: &[Input],
        outputs: &[Arc<Data>],
        expected: &[Arc<Data>],
    ) -> Result<(), String> {
        let Some(judge) = &self.judge else { return same_bits(outputs, expected) };
        let answers = outputs.iter().chain(expected).cloned().map(Input::Array);
        let all = Vec::from_iter(inputs.iter().cloned().chain(answers));
        let verdicts = self.run(judge, &all).map_err(|error| error.to_string())?;
        let (verdicts, name) = (verdicts[0].bytes(), judge.function.name());
        if verdicts.is_empty() {
            // A judge that says nothing excuses nothing.
            return same_bits(outputs, expected);
        }
        let wrong = verdicts.iter().position(|&is_right| is_right == 0);
        wrong.map_or(Ok(()), |cell| Err(format!("`{name}` finds cell {cell} wrong")))
    }
}
