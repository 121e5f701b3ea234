//! One call on the ranks, from the user's files.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow};
use thalweg::abi::Code;
use thalweg::device::{Cells, Serial};
use thalweg::{
    Argument, Array, Cause, Context, Error, Library, Options, Role, Shape, Type, Values,
};
use thalweg_mpi::{Mpi, Ranks, Settings};

use super::super::Arguments;
use super::super::inputs::read_input;
use super::meter::Meter;
use crate::diagnosis::{Diagnosis, Judged, Stop};
use crate::fault::Fault;
use crate::lab::Subject;
use crate::machine::Wishes;
use crate::protocol::Signature;
use crate::recovery::Account;

pub struct Job<'a> {
    pub arguments: &'a Arguments,
    pub ranks: &'a Ranks,
    pub subject: Subject<'a>,
    pub library: Library,
    /// The file or number for each input.
    pub values: Vec<&'a str>,
    pub wishes: Wishes,
    pub workers: usize,
}

/// A call that has ended, and whose outputs lie on the ranks.
pub struct Ran {
    pub mpi: Arc<Mpi>,
    pub outputs: Vec<Array>,
    /// The time that it took, without the reading of files.
    pub seconds: f64,
    pub account: Account,
}

impl Job<'_> {
    pub fn call(&self) -> Judged<Ran> {
        let (name, meter) = (self.subject.name(), Arc::new(Meter::new()));
        let watched = meter.clone();
        let watcher = (self.ranks.own() == 0).then(|| Arc::new(move |at| watched.show(at)) as _);
        let policy = self.wishes.policy.unwrap_or(Settings::default().policy);
        let settings = Settings { policy, workers: self.workers, watcher };
        let mpi = Arc::new(Mpi::new(self.ranks, settings).map_err(|error| self.stop(error))?);
        let options = Options { barrier: self.wishes.barrier, ..Options::default() };
        let mut context = Context::on(mpi.clone(), options);
        context.add(self.library.clone());

        let inputs = self.inputs(&mpi, &context)?;
        let outline = Outline::of(&inputs);
        let shapes = self.wanted_shapes(&outline)?;
        meter.expect(self.library.clone(), name, outline);
        let (started, mut account) = (Instant::now(), Account::default());
        let outputs = match self.arguments.checkpoints.orders(self.subject, &[], 0) {
            None => context.call_dynamic(name, inputs),
            Some(orders) => {
                let mut recovery = orders.recovery(self.subject.reference);
                recovery.team = mpi.clone();
                recovery.witness = Some(meter);
                let outputs = context.call_recovering(name, inputs, &mut recovery);
                account = Account::new(&orders, &recovery);
                outputs
            }
        };
        let outputs = outputs.and_then(|outputs| {
            outputs.iter().try_for_each(Array::wait)?;
            Ok((outputs, mpi.progress()?.loading))
        });
        let (outputs, loading) = outputs.map_err(|error| self.stop(error))?;
        let seconds = (started.elapsed() - loading).as_secs_f64();

        let found = Vec::from_iter(outputs.iter().map(Array::shape));
        if found != shapes {
            let message = format!("its outputs have the shapes {found:?}, and not {shapes:?}");
            return Err(Diagnosis::new(Fault::WrongShape, message).into());
        }
        Ok(Ran { mpi, outputs, seconds, account })
    }

    /// Opens the files. Each rank reads its share of one when the first call needs it.
    fn inputs(&self, mpi: &Mpi, context: &Context) -> Result<Vec<Argument>> {
        let inputs = self.subject.reference.inputs().zip(&self.values).map(|(input, value)| {
            Ok(if input.role == Role::INPUT {
                let array = mpi.load_npy(context, value.as_ref(), input.element, input.rank());
                array.with_context(|| format!("for {input}"))?.into()
            } else {
                Values::from_bytes(input.element, read_input(input, value)?.bytes()).into()
            })
        });
        inputs.collect()
    }

    /// The shapes of the reference's outputs, if the library has the function that the lab asks for.
    fn wanted_shapes(&self, outline: &Outline) -> Judged<Vec<Shape>> {
        let wanted = Signature::of(self.subject.reference);
        let found = self.library.function(&wanted.name).map(|found| Signature::of(found).kinds);
        if found.as_ref() != Some(&wanted.kinds) {
            let fault = found.map_or(Fault::MissingFunction, |_| Fault::WrongSignature);
            let message = format!("the lab asks for {}, which the library lacks", wanted.text);
            return Err(Diagnosis::new(fault, message).into());
        }
        let mut context = Context::on(Arc::new(Serial::default()), Options::default());
        context.add(self.subject.library.clone());
        context.output_shapes(&wanted.name, &outline.arguments(&context)).map_err(|e| self.stop(e))
    }

    /// No rank could hold the reference's arrays, so a function that refuses its input is believed.
    fn stop(&self, error: Error) -> Stop {
        match error {
            Error::Function(failure) if failure.cause == Cause::Returned(Code::REFUSED) => {
                let (name, inputs) = (self.subject.name(), self.arguments.inputs.join(" "));
                anyhow!("`{name}` cannot take {inputs}: {}", failure.message).into()
            }
            Error::Function(_) | Error::Insane(_) => Diagnosis::of_error(error).into(),
            other => anyhow!(other).into(),
        }
    }
}

/// A call's arguments without the cells of its arrays, which is all that planning needs.
pub struct Outline(Vec<Outlined>);

enum Outlined {
    Values(Values),
    Array(Type, Shape),
}

impl Outline {
    fn of(arguments: &[Argument]) -> Self {
        let outline = |argument: &Argument| match argument {
            Argument::Values(values) => Outlined::Values(values.clone()),
            Argument::Array(array) => Outlined::Array(array.element(), array.shape()),
        };
        Self(arguments.iter().map(outline).collect())
    }

    pub fn arguments(&self, context: &Context) -> Vec<Argument> {
        let argument = |outline: &Outlined| match outline {
            Outlined::Values(values) => values.clone().into(),
            &Outlined::Array(element, shape) => Cells::blank(context, element, shape).into(),
        };
        self.0.iter().map(argument).collect()
    }
}
