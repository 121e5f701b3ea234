//! Tests a recorded job, by making its calls again with the lab's own functions.
//!
//! A job's virtual time follows from what it claims: these calls, on these arrays, with these
//! footprints. If the reference's functions, called in just that way, give the right answer, then no
//! work was hidden in a cheaper call. And if a tile's cells stay the same when all outside its
//! footprint is zero, then it needed no more than was sent.

use std::sync::Arc;

use anyhow::Result;
use thalweg::abi::{Block, Window};
use thalweg::device::{Serial, copy};
use thalweg::{Argument, Context, Data, Function, Library, Options, Role};
use thalweg_cluster::Job;
use thalweg_cluster::job::{Call, View};
use thalweg_reference::Random;

use super::compare::{Extent, compare};
use crate::diagnosis::{Diagnosis, Judged};
use crate::fault::Fault;
use crate::numbers::Numbers;
use crate::task::Task;

/// How many tiles have their footprints tested. Each costs a whole call.
const PROBES: usize = 3;

/// The lab's functions for one problem's graph.
pub struct Callees(Library);

struct Replay<'a> {
    library: &'a Library,
    /// The job's stored arrays, while they are needed.
    arrays: Vec<Option<Data>>,
}

impl Callees {
    pub fn of(task: &Task) -> Result<Self> {
        let functions =
            Vec::from_iter(task.subject.problem.callees.iter().map(|callee| callee.reference));
        Ok(Self(Library::linked("the reference", &functions)?))
    }

    /// What is wrong with the first call that is not of one of these functions.
    pub fn stranger(&self, job: &Job) -> Option<String> {
        let is_known =
            |call: &&Call| self.0.function(&call.function).is_some_and(|f| fits(job, call, f));
        let name = &job.calls().iter().find(|call| !is_known(call))?.function;
        let all = Vec::from_iter(self.0.functions().iter().map(ToString::to_string)).join(", and ");
        Some(format!(
            "it calls `{name:.40}`, but on the cluster it may call only {all}, with just these names"
        ))
    }

    /// Replays a job that has no [`stranger`](Self::stranger), into the task's outputs.
    pub fn replay(
        &self,
        job: &Job,
        task: &mut Task,
        answer: &[Data],
        random: Random,
    ) -> Judged<()> {
        let hidden = |why: String| {
            Diagnosis::new(Fault::HiddenWork, format!("with the lab's own functions, {why}"))
        };
        let mut replay =
            Replay { library: &self.0, arrays: job.arrays().iter().map(|_| None).collect() };
        let arrays = task
            .subject
            .reference
            .inputs()
            .zip(task.inputs.iter())
            .filter(|(p, _)| p.role == Role::INPUT);
        for (view, (_, (_, data))) in job.inputs().iter().zip(arrays) {
            let is_same = |array: usize| {
                let stored = &job.arrays()[array];
                (stored.writer, stored.element, stored.shape)
                    == (None, data.element(), data.shape())
            };
            for part in view.parts.iter().filter(|part| is_same(part.array)).take(1) {
                let own = replay.arrays[part.array].insert(
                    Data::zeros(data.element(), data.shape()).map_err(anyhow::Error::from)?,
                );
                own.bytes_mut().copy_from_slice(data.bytes());
            }
        }

        let mut last_use = vec![0; job.arrays().len()];
        for (number, call) in job.calls().iter().enumerate() {
            call.arrays().into_iter().for_each(|array| last_use[array] = number);
        }
        job.results()
            .iter()
            .flat_map(|view| &view.parts)
            .for_each(|part| last_use[part.array] = usize::MAX);
        let probed = Vec::from_iter((0..PROBES).map(|draw| random.below(draw, job.calls().len())));
        for (number, call) in job.calls().iter().enumerate() {
            let outputs = replay
                .call(job, call, None)
                .map_err(|why| hidden(format!("call {number} fails: {why}")))?;
            for draw in (0..PROBES).filter(|&draw| probed[draw] == number) {
                replay.probe(
                    job,
                    call,
                    random.below(PROBES + draw, call.tile_count()),
                    &outputs,
                )?;
            }
            call.outputs
                .iter()
                .zip(outputs)
                .for_each(|(output, data)| replay.arrays[output.array] = Some(data));
            for array in call.arrays().into_iter().filter(|&array| last_use[array] == number) {
                replay.arrays[array] = None;
            }
        }

        task.spoil_outputs();
        for (view, output) in job.results().iter().zip(&mut task.outputs) {
            let result =
                replay.gather(view, [view.shape.block()]).map_err(|why| hidden(why.to_string()))?;
            if (result.element(), result.shape()) == (output.element(), output.shape()) {
                output.bytes_mut().copy_from_slice(result.bytes());
            }
        }
        Ok(compare(task, answer, Extent::Sample(random.bits(2 * PROBES)), &[])
            .map_err(|wrong| hidden(wrong.message))?)
    }
}

/// Whether a call has a function's parameters, by name and type.
fn fits(job: &Job, call: &Call, function: &Function) -> bool {
    let scalars = call.scalars.iter().map(|scalar| (&scalar.name, scalar.values.element(), 0));
    let inputs =
        call.inputs.iter().map(|input| (&input.name, input.view.element, input.view.shape.rank()));
    let outputs =
        call.outputs.iter().map(|o| (&o.name, job.arrays()[o.array].element, o.grid.shape.rank()));
    let wanted = |roles: &'static [Role]| {
        let parameters = function.parameters().iter().filter(move |p| roles.contains(&p.role));
        parameters.map(|p| (&p.name, p.element, p.rank()))
    };
    scalars.eq(wanted(&[Role::SCALAR, Role::LIST]))
        && inputs.eq(wanted(&[Role::INPUT]))
        && outputs.eq(wanted(&[Role::OUTPUT]))
}

impl Replay<'_> {
    /// Makes a call on whole inputs or, given a tile, on inputs that are zero outside its footprint.
    fn call(&self, job: &Job, call: &Call, tile: Option<usize>) -> thalweg::Result<Vec<Data>> {
        let mut context = Context::on(Arc::new(Serial::default()), Options::default());
        context.add(self.library.clone());
        let function = self.library.function(&call.function).expect("there is no stranger");
        let (mut scalars, mut inputs) = (call.scalars.iter(), call.inputs.iter());
        let argument = |parameter: &thalweg::Parameter| -> thalweg::Result<Argument> {
            if parameter.role != Role::INPUT {
                return Ok(scalars.next().expect("the call fits").values.clone().into());
            }
            let input = inputs.next().expect("the call fits");
            // Wider whole numbers may be indices. Zeros there could lead to cells that are not needed.
            let is_data = parameter.element.is_float() || parameter.element.bits == 8;
            let data = match tile.filter(|_| is_data) {
                Some(tile) => self.gather(&input.view, input.footprint(tile)),
                None => self.gather(&input.view, [input.view.shape.block()]),
            };
            Ok(context.share(data?).into())
        };
        let arguments = function.inputs().map(argument).collect::<Result<Vec<_>, _>>()?;
        let claimed = call.outputs.iter().map(|output| job.arrays()[output.array].shape);
        let shapes = context.output_shapes(&call.function, &arguments)?;
        if !claimed.eq(shapes.iter().copied()) {
            return Err(thalweg::Error::Usage(format!(
                "`{}` gives the shapes {shapes:?}",
                call.function
            )));
        }
        context
            .call_dynamic(&call.function, arguments)?
            .into_iter()
            .map(thalweg::Array::save)
            .collect()
    }

    /// Checks that a tile of a call's `outputs` follows from its footprint alone.
    fn probe(&self, job: &Job, call: &Call, tile: usize, outputs: &[Data]) -> Judged<()> {
        // The function may refuse so many zeros, and then nothing is learnt.
        let Ok(starved) = self.call(job, call, Some(tile)) else { return Ok(()) };
        for ((output, fed), starved) in call.outputs.iter().zip(outputs).zip(&starved) {
            let (block, shape, width) =
                (output.grid.tile(tile), fed.shape(), usize::from(fed.element().width));
            let [fed, starved] = [fed, starved].map(Numbers::of);
            let mut numbers = block
                .cells()
                .map(|cell| shape.block().position(cell) * width)
                .flat_map(|at| at..at + width);
            if numbers
                .any(|at| fed.bits(at) != starved.bits(at) && fed.value(at) != starved.value(at))
            {
                let mut diagnosis = Diagnosis::new(
                    Fault::ReadsOutsideFootprint,
                    "the right values depend on cells outside the footprint",
                );
                diagnosis.function = Some(call.function.clone());
                diagnosis.tile = Some(format!("{}{}", output.name, block.describe(shape.rank())));
                return Err(diagnosis.into());
            }
        }
        Ok(())
    }

    /// An array with some boxes of a view, and zeros elsewhere.
    fn gather(&self, view: &View, boxes: impl IntoIterator<Item = Block>) -> thalweg::Result<Data> {
        let mut data = Data::zeros(view.element, view.shape)?;
        let (to, size) = (
            Window::packed(view.shape.block(), data.bytes_mut().as_mut_ptr()),
            view.element.size(),
        );
        for block in boxes {
            for (part, cells) in
                view.parts.iter().filter_map(|part| Some((part, part.block.overlap(&block)?)))
            {
                let unknown = || thalweg::Error::Usage("it reads an array that is no input".into());
                let stored = self.arrays[part.array].as_ref().ok_or_else(unknown)?;
                let whole =
                    Window::packed(stored.shape().block(), stored.bytes().as_ptr().cast_mut());
                let from = Window { block: part.block, ..whole.narrowed(part.source, size) };
                // SAFETY: a job's parts fit their arrays, whose types and shapes are the job's.
                unsafe { copy(&from, &to, cells, view.shape.rank(), size) };
            }
        }
        Ok(data)
    }
}
