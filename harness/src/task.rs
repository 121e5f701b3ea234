//! The arrays of one call, and the reference's answer to it.

use std::os::fd::OwnedFd;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;
use thalweg::abi::Code;
use thalweg::device::Serial;
use thalweg::{Argument, Cause, Context, Data, Element, Error, Options, Role, Shape};
use thalweg_reference::{Cost, Inputs, Random};

use crate::case::{Axis, Case};
use crate::lab::Subject;
use crate::shared::{self, Writers};
use crate::{numbers, sys};

/// One call's inputs and outputs, in shared memory.
pub struct Task<'a> {
    pub subject: Subject<'a>,
    pub inputs: Inputs,
    pub outputs: Vec<Data>,
    /// The inputs' memory, then the outputs'.
    pub descriptors: Vec<OwnedFd>,
    context: Context,
}

/// The reference's outputs, or its reason for refusing the input.
pub type Answer = Result<Vec<Data>, String>;

/// Says that a call's arrays would take more than half of the machine's memory.
#[derive(Debug, thiserror::Error)]
#[error("the arrays need {} MB or more, which is over half of this machine's {} MB", needed >> 20, memory >> 20)]
pub struct TooLarge {
    needed: usize,
    memory: usize,
}

impl<'a> Task<'a> {
    /// A case's inputs.
    pub fn of_case(subject: Subject<'a>, case: &Case) -> Result<Self> {
        let mut task = Self::empty(subject);
        for (input, shape) in subject.reference.inputs().zip(input_shapes(subject, case)?) {
            let size = case.sizes.get(&input.name).filter(|_| input.role == Role::SCALAR);
            let parse = |size: &usize| numbers::parse(input.element, &size.to_string());
            let value = size
                .map(|size| parse(size).with_context(|| format!("{size} does not fit {input}")));
            task.push_input(shape, value.transpose()?.as_deref())?;
        }
        (subject.problem.generate)(&mut task.inputs, &case.data, Random::new(case.seed));
        task.share_resized()?;
        task.add_outputs()?
            .map_err(anyhow::Error::msg)
            .with_context(|| format!("the case {case} is impossible"))?;
        Ok(task)
    }

    /// A call on copies of the given inputs, or the reference's objection to their shapes.
    pub fn of_data(subject: Subject<'a>, inputs: Vec<Data>) -> Result<Result<Self, String>> {
        let mut task = Self::empty(subject);
        for input in inputs {
            task.push_input(input.shape(), Some(input.bytes()))?;
        }
        Ok(task.add_outputs()?.map(|()| task))
    }

    fn empty(subject: Subject<'a>) -> Self {
        let mut context = Context::on(Arc::new(Serial::default()), Options::default());
        context.add(subject.library.clone());
        Self { subject, inputs: Inputs::default(), outputs: vec![], descriptors: vec![], context }
    }

    fn allocate(&mut self, element: thalweg::Type, shape: Shape, writers: Writers) -> Result<Data> {
        let (needed, memory) = (self.bytes() + shape.bytes(element), sys::memory_bytes());
        ensure!(needed <= memory / 2, TooLarge { needed, memory });
        let (data, descriptor) = shared::create(element, shape, writers)?;
        self.descriptors.push(descriptor);
        Ok(data)
    }

    fn push_input(&mut self, shape: Shape, bytes: Option<&[u8]>) -> Result<()> {
        let input = self
            .subject
            .reference
            .inputs()
            .nth(self.descriptors.len())
            .context("too many inputs")?;
        let mut data = self.allocate(input.element, shape, Writers::Nobody)?;
        if let Some(bytes) = bytes {
            data.bytes_mut().copy_from_slice(bytes);
        }
        self.inputs.push(&input.name, input.role == Role::INPUT, data);
        Ok(())
    }

    /// Moves to shared memory the inputs that the generator has given their lengths.
    fn share_resized(&mut self) -> Result<()> {
        let inputs = self.subject.reference.inputs().enumerate();
        for (position, input) in inputs.filter(|(_, input)| input.axes == ["_"]) {
            let shape = Shape::new(&self.inputs.shape::<1>(&input.name))?;
            let mut shared = self.allocate(input.element, shape, Writers::Nobody)?;
            self.descriptors.swap_remove(position);
            let (_, own) = self.inputs.iter().nth(position).expect("each input was added");
            shared.bytes_mut().copy_from_slice(own.bytes());
            self.inputs.replace(&input.name, shared);
        }
        Ok(())
    }

    /// Sets a knob of the student's function. The first time, that adds an input after the others,
    /// so the task must be bound anew.
    pub fn turn(&mut self, knob: &str, choice: usize) -> Result<()> {
        let name = format!("knob {knob}");
        if self.inputs.iter().all(|(known, _)| known != name) {
            let data = self.allocate(usize::TYPE, Shape::new(&[1])?, Writers::Nobody)?;
            self.descriptors[self.inputs.iter().count()..].rotate_right(1);
            self.inputs.push(&name, false, data);
        }
        self.inputs.values_mut(&name)[0] = choice;
        Ok(())
    }

    /// The reference's arguments, which are the inputs without any knobs.
    pub fn arguments(&self) -> Vec<Argument> {
        let mut arguments = self.inputs.arguments(&self.context);
        arguments.truncate(self.subject.reference.inputs().count());
        arguments
    }

    fn add_outputs(&mut self) -> Result<Result<(), String>> {
        let shapes = self.context.output_shapes(self.subject.name(), &self.arguments());
        let shapes = match refusal(shapes)? {
            Ok(shapes) => shapes,
            Err(objection) => return Ok(Err(objection)),
        };
        for (output, shape) in self.subject.reference.outputs().zip(shapes) {
            let data = self.allocate(output.element, shape, Writers::Workers)?;
            self.outputs.push(data);
        }
        Ok(Ok(()))
    }

    /// Fills the inputs anew.
    pub fn generate(&mut self, data: &str, seed: u64) {
        let bytes = self.bytes();
        (self.subject.problem.generate)(&mut self.inputs, data, Random::new(seed));
        assert_eq!(self.bytes(), bytes, "the lab's generator lets a length follow from the seed");
    }

    /// Fills the outputs with NaN or all ones, so that nothing is left of an earlier answer.
    pub fn spoil_outputs(&mut self) {
        for output in &mut self.outputs {
            output.bytes_mut().par_chunks_mut(1 << 20).for_each(|chunk| chunk.fill(0xff));
        }
    }

    /// The inputs and the outputs.
    pub fn arrays(&self) -> impl Iterator<Item = &Data> {
        self.inputs.iter().map(|(_, data)| data).chain(&self.outputs)
    }

    /// Their size together.
    pub fn bytes(&self) -> usize {
        self.arrays().map(|data| data.bytes().len()).sum()
    }

    /// The least that the call costs.
    pub fn cost(&self) -> Cost {
        (self.subject.problem.cost)(&self.inputs)
    }

    /// Private arrays of zeros, shaped as the outputs are.
    pub fn blank_outputs(&self) -> Result<Vec<Data>> {
        Ok(self
            .outputs
            .iter()
            .map(|o| Data::zeros(o.element(), o.shape()))
            .collect::<Result<_, _>>()?)
    }

    /// Runs the reference.
    pub fn answer(&self) -> Result<Answer> {
        let mut outputs = self.blank_outputs()?;
        Ok(self.answer_into(&mut outputs)?.map(|()| outputs))
    }

    /// Runs the reference into arrays from [`blank_outputs`](Self::blank_outputs).
    pub fn answer_into(&self, outputs: &mut [Data]) -> Result<Result<(), String>> {
        let arrays = self.context.call_dynamic(self.subject.name(), self.arguments());
        refusal(
            arrays
                .and_then(|all| all.into_iter().zip(outputs).try_for_each(|(a, to)| a.save_to(to))),
        )
    }
}

/// The shape of each input in a case. A scalar has the shape `[1]`.
pub fn input_shapes(subject: Subject, case: &Case) -> Result<Vec<Shape>> {
    let extent = |axis: &String| {
        let Axis { size, more } = Axis::read(axis);
        size.map_or(0, |size| case.sizes[size]).saturating_add(more)
    };
    let shape = |input: &thalweg::Parameter| match input.role {
        Role::INPUT => Shape::new(&Vec::from_iter(input.axes.iter().map(extent))),
        _ => Shape::new(&[1]),
    };
    Ok(subject.reference.inputs().map(shape).collect::<Result<_, _>>()?)
}

/// Tells the reference's refusal of its input from a failure of the tool.
fn refusal<T>(outcome: thalweg::Result<T>) -> Result<Result<T, String>> {
    match outcome {
        Err(Error::Function(failure)) if failure.cause == Cause::Returned(Code::REFUSED) => {
            Ok(Err(failure.message))
        }
        other => other.map(Ok).context("the reference failed"),
    }
}
