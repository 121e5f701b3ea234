//! The labs' problems as references with self-tests, so that any context can select among versions.

use std::sync::Arc;

use rayon::prelude::*;
use thalweg::select::{Case, Input, SelfTest, same_bits};
use thalweg::{Context, Data, Element, Error, Function, Library, Parameter, Result, Role, Values};

use crate::{Cost, Inputs, Problem, Random};

/// About how many cells the largest array of a case has.
const SIZES: [usize; 6] = [0, 1, 7, 256, 4099, 70_001];

/// A case that costs more than this is left out, so that a self-test stays quick.
const MAX_COST: usize = 1 << 26;

/// The value of a whole-number scalar that stands beside arrays, such as a count of steps.
const STEPS: usize = 3;

/// The most numbers of one output that the oracle is asked about, as each may cost a long sum.
const MAX_ESTIMATES: usize = 1 << 17;

/// Makes each problem's sequential version the reference for its name, with a self-test from the
/// problem's generator and oracle.
///
/// ```
/// let mut context = thalweg::Context::new();
/// thalweg_reference::register(&mut context, thalweg_reference::problems("saxpy").unwrap())?;
/// let x = context.load([2], &[1.0_f32, 2.0])?;
/// let [result] = context.call("saxpy", (2.0_f32, &x, &x))?;
/// assert_eq!(result.to_vec::<f32>()?, [3.0, 6.0]);
/// # Ok::<(), thalweg::Error>(())
/// ```
pub fn register(context: &mut Context, problems: &'static [Problem]) -> Result<()> {
    problems.iter().try_for_each(|problem| {
        let library = Library::linked("the reference", &[problem.reference])?;
        let function = library.functions()[0].clone();
        let name = function.name().to_owned();
        context.add_reference(&library, &name, Test { problem, function })
    })
}

struct Test {
    problem: &'static Problem,
    function: Arc<Function>,
}

impl Test {
    /// Inputs that have their shapes and their whole-number scalars. No two axes are equally long.
    fn blank(&self, size: usize) -> Result<Inputs> {
        let names = Vec::from_iter(self.function.inputs().flat_map(|input| &input.axes));
        let rank = self.function.inputs().map(Parameter::rank).max().unwrap_or(0);
        let side = (size as f64).powf(1.0 / rank.max(1) as f64).round() as usize;
        let extent = |axis: &String| {
            let position = names.iter().take_while(|name| **name != axis).count();
            axis.parse().unwrap_or(side + position)
        };
        let mut inputs = Inputs::default();
        for Parameter { name, role, element, axes } in self.function.inputs() {
            let is_array = *role == Role::INPUT;
            let shape = if is_array { axes.iter().map(extent).collect() } else { vec![1] };
            let mut data = Data::zeros(*element, shape)?;
            if !is_array && !element.is_float() {
                let count = if rank == 0 { size } else { STEPS };
                data.bytes_mut().iter_mut().zip(count.to_le_bytes()).for_each(|(to, b)| *to = b);
            }
            inputs.push(name, is_array, data);
        }
        Ok(inputs)
    }

    /// A copy in the form that an oracle takes.
    fn named(&self, given: &[Input]) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        for (parameter, input) in self.function.inputs().zip(given) {
            let (shape, bytes) = match input {
                Input::Array(data) => (data.shape().to_vec(), data.bytes()),
                Input::Values(values) => (vec![1], values.bytes()),
            };
            inputs.push(&parameter.name, parameter.rank() > 0, copy(parameter, &shape, bytes)?);
        }
        Ok(inputs)
    }
}

impl SelfTest for Test {
    fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = vec![];
        for (size, data) in
            SIZES.iter().flat_map(|&s| self.problem.data.iter().map(move |d| (s, d)))
        {
            let mut inputs = self.blank(size)?;
            (self.problem.generate)(&mut inputs, data, Random::new(size as u64).fork(data));
            let (Cost::Flops(cost) | Cost::Items(cost, _)) = (self.problem.cost)(&inputs);
            if cost > MAX_COST {
                break;
            }
            // A self-test trusts the reference, which may miss what is planted.
            if !inputs.planted().is_empty() {
                continue;
            }
            let input = |(parameter, (_, data)): (&Parameter, (_, &Data))| match parameter.role {
                Role::INPUT => {
                    Ok(Input::Array(copy(parameter, &data.shape(), data.bytes())?.into()))
                }
                _ => {
                    Ok::<_, Error>(Input::Values(Values::from_bytes(data.element(), data.bytes())))
                }
            };
            let inputs = self.function.inputs().zip(inputs.iter()).map(input);
            let name = format!("size {size}, data `{data}`");
            cases.push(Case { name, inputs: inputs.collect::<Result<_>>()? });
        }
        Ok(cases)
    }

    /// A number with the reference's bits is right. The oracle is asked about the others or, if
    /// they are too many, about those that are farthest from the reference's.
    fn judge(
        &self,
        inputs: &[Input],
        outputs: &[Arc<Data>],
        expected: &[Arc<Data>],
    ) -> Result<(), String> {
        let inputs = self.named(inputs).map_err(|error| error.to_string())?;
        let Some(oracle) =
            self.problem.judge(&inputs, &Vec::from_iter(outputs.iter().map(|data| &**data)))
        else {
            return same_bits(outputs, expected);
        };
        for (output, parameter) in self.function.outputs().enumerate() {
            let (Some(got), Some(wanted)) = (numbers(&outputs[output]), numbers(&expected[output]))
            else {
                same_bits(&outputs[output..=output], &expected[output..=output])?;
                continue;
            };
            // Where the reference gives NaN, no bound means anything.
            let differs = |&at: &usize| got[at] != wanted[at] && !wanted[at].is_nan();
            let mut doubtful = Vec::from_iter((0..got.len()).filter(differs));
            if doubtful.len() > MAX_ESTIMATES {
                let distance = |&at: &usize| (got[at] - wanted[at]).abs();
                doubtful.select_nth_unstable_by(MAX_ESTIMATES, |a, b| {
                    distance(b).total_cmp(&distance(a))
                });
                doubtful.truncate(MAX_ESTIMATES);
            }
            // Nor does it where even the reference is outside, as when a product underflows.
            let is_residual = self.problem.residual.is_some();
            let is_wrong = |&&at: &&usize| {
                let estimate = oracle(output, at);
                !estimate.admits(got[at]) && (is_residual || estimate.admits(wanted[at]))
            };
            if let Some(&at) = doubtful.par_iter().find_first(is_wrong) {
                let (name, got, right) = (&parameter.name, got[at], oracle(output, at));
                let (value, bound) = (right.value, right.bound);
                return Err(format!("number {at} of `{name}` is {got}, not {value} ± {bound:.1e}"));
            }
        }
        Ok(())
    }
}

/// An array's numbers, if they are of a kind that an oracle may judge.
fn numbers(data: &Data) -> Option<Vec<f64>> {
    match data.element().lane() {
        f32::TYPE => Some(data.values::<f32>().iter().map(|&value| value.into()).collect()),
        f64::TYPE => Some(data.values().to_vec()),
        u32::TYPE => Some(data.values::<u32>().iter().map(|&value| value.into()).collect()),
        _ => None,
    }
}

fn copy(parameter: &Parameter, shape: &[usize], bytes: &[u8]) -> Result<Data> {
    let mut data = Data::zeros(parameter.element, shape)?;
    data.bytes_mut().copy_from_slice(bytes);
    Ok(data)
}

#[cfg(test)]
mod tests {
    use thalweg::select::Verdict;
    use thalweg_function::prelude::*;

    use super::register;
    use crate::problems;

    #[test]
    fn every_reference_passes_its_own_self_test() {
        for lab in ["example", "saxpy", "rules", "reduce", "gemm", "sort", "nbody", "lu"] {
            let (mut context, problems) = (thalweg::Context::new(), problems(lab).unwrap());
            register(&mut context, problems).unwrap();
            for problem in problems {
                let library = thalweg::Library::linked(lab, &[problem.reference]).unwrap();
                let candidates = context.self_test(library.functions()[0].name()).unwrap();
                assert_eq!(candidates[0].verdict, Verdict::Passed);
            }
        }
    }

    #[function]
    #[shape(a = [m, k], b = [k, n], result = [m, n])]
    fn backwards(a: In<f32, 2>, b: In<f32, 2>, mut result: Out<f32, 2>) -> Status {
        result.fill(|[i, j]| (0..b.shape()[0]).rev().map(|p| a[[i, p]] * b[[p, j]]).sum());
        Ok(())
    }

    #[function]
    #[shape(a = [m, k], b = [k, n], result = [m, n])]
    fn shallow(a: In<f32, 2>, b: In<f32, 2>, mut result: Out<f32, 2>) -> Status {
        result.fill(|[i, j]| (0..b.shape()[0].min(256)).map(|p| a[[i, p]] * b[[p, j]]).sum());
        Ok(())
    }

    #[test]
    fn another_order_of_summation_passes_and_a_dropped_term_does_not() {
        let mut context = thalweg::Context::new();
        register(&mut context, problems("gemm").unwrap()).unwrap();
        for function in [backwards::FUNCTION, shallow::FUNCTION] {
            let gemm = thalweg::abi::Function { name: c"gemm".as_ptr(), ..function };
            context.add(thalweg::Library::linked("version", &[gemm]).unwrap());
        }
        let candidates = context.self_test("gemm").unwrap();
        assert_eq!(candidates[1].verdict, Verdict::Passed);
        assert!(candidates[2].to_string().contains("size 70001"), "{}", candidates[2]);
    }
}
