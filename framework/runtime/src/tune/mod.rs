//! Autotuning: finding the fastest setting of a function's knobs, and remembering it.
//!
//! A [`Knob`](crate::Knob) is a scalar with declared choices, at the end of a function's inputs.
//! A call that leaves it out gets the first choice, whatever is remembered. So a call's bits follow
//! from its arguments alone, and a checkpoint's recipe holds the setting with the other arguments.
//!
//! [`search`] tries [`Setting`]s on a [`Bench`], within a budget. A [`Notebook`] keeps the winner
//! by library, machine and [`InputClass`]. [`Context::tune`] does both for the calls of a context.

mod class;
mod notebook;
mod report;
mod search;
mod setting;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use class::InputClass;
pub use notebook::Notebook;
pub use report::{Duel, Tuning, Verdict};
pub use search::{Bench, search};
pub use setting::Setting;

use crate::error::require;
use crate::graph::Nesting;
use crate::select::same_bits;
use crate::{Argument, Arguments, Array, Context, Data, Error, Function, Library, Result};

/// Says what is wrong with a setting's outputs, given the default's. For results that are exact,
/// it is [`same_bits`].
pub type Judge<'a> = &'a dyn Fn(&[Arc<Data>], &[Arc<Data>]) -> Result<(), String>;

impl Context {
    /// Searches for the fastest setting of a function's knobs on these arguments, which leave the
    /// knobs out. The result is remembered in [`Options::cache`](crate::Options::cache).
    pub fn tune(
        &self,
        name: &str,
        arguments: impl Arguments,
        budget: Duration,
        judge: Judge,
    ) -> Result<Tuning> {
        let calls = Calls::new(self, name, arguments.into_vec())?;
        require!(!calls.function.knobs().is_empty(), "`{name}` has no knob. Add a `#[knob]`.");
        let (notebook, knobs, started) =
            (calls.notebook()?, calls.function.knobs(), Instant::now());
        let expected = calls.outputs(&Setting::default_of(knobs), 0)?;
        let tuning = search(knobs, budget, &mut Judged { calls, judge, expected, started })?;
        let unwritten = |error| Error::Usage(format!("the setting cannot be remembered: {error}"));
        notebook.remember(&tuning).map_err(unwritten)?;
        Ok(tuning)
    }

    /// The setting that is remembered for arguments like these, or else the default. To use it,
    /// call the function with [`Setting::after`].
    pub fn tuned(&self, name: &str, arguments: impl Arguments) -> Result<Setting> {
        let calls = Calls::new(self, name, arguments.into_vec())?;
        let knobs = calls.function.knobs();
        Ok(calls.notebook()?.recall(knobs).unwrap_or_else(|| Setting::default_of(knobs)))
    }
}

/// One call, to be made with any setting.
struct Calls<'a> {
    context: &'a Context,
    library: &'a Library,
    function: &'a Arc<Function>,
    arguments: Vec<Argument>,
}

impl<'a> Calls<'a> {
    fn new(context: &'a Context, name: &str, arguments: Vec<Argument>) -> Result<Self> {
        let is_selected = context.selection.get(name).is_some();
        require!(!is_selected, "`{name}` has a reference. Tune it in a context that has none.");
        let (library, function) = context.version(name, &arguments)?;
        let (wanted, given) = (function.required().count(), arguments.len());
        require!(
            wanted == given,
            "`{name}` takes {wanted} arguments beside its knobs, not {given}"
        );
        Ok(Self { context, library, function, arguments })
    }

    fn notebook(&self) -> Result<Notebook> {
        let (engine, class) = (&self.context.engine, InputClass::of(&self.arguments)?);
        let (library, name) = (self.library.content_hash()?, self.function.name());
        Ok(Notebook::new(&engine.options, engine.device.workers(), library, name, &class))
    }

    fn run(&self, setting: &Setting, fill: Option<u8>) -> Result<Vec<Array>> {
        let arguments = self.arguments.iter().cloned().chain(setting.arguments()).collect();
        let (engine, nesting) = (&self.context.engine, &mut Nesting::filling(fill));
        let outputs = engine.call(self.library, self.function, arguments, nesting)?;
        outputs.iter().try_for_each(Array::wait).map(|()| outputs)
    }

    /// The outputs, each of whose bytes starts as `fill`.
    fn outputs(&self, setting: &Setting, fill: u8) -> Result<Vec<Arc<Data>>> {
        self.run(setting, Some(fill))?.into_iter().map(|array| Ok(array.save()?.into())).collect()
    }
}

struct Judged<'a> {
    calls: Calls<'a>,
    judge: Judge<'a>,
    /// The default's outputs.
    expected: Vec<Arc<Data>>,
    started: Instant,
}

impl Bench for Judged<'_> {
    type Error = Error;

    fn check(&mut self, setting: &Setting) -> Result<Option<Verdict>> {
        let both = |outputs| Ok((outputs, self.calls.outputs(setting, u8::MAX)?));
        let (outputs, again) = match self.calls.outputs(setting, 0).and_then(both) {
            Ok(both) => both,
            Err(error @ Error::Function(_)) => return Ok(Some(Verdict::Wrong(error.to_string()))),
            Err(error) => return Ok(Some(Verdict::PassedOver(error.to_string()))),
        };
        let shapes = |all: &[Arc<Data>]| Vec::from_iter(all.iter().map(|data| data.shape()));
        let flaw = match () {
            _ if shapes(&outputs) != shapes(&self.expected) => {
                Some(format!("it returns {outputs:?}, and not {:?}", self.expected))
            }
            _ if same_bits(&outputs, &again).is_err() => {
                Some("a cell is left unwritten, or changes from run to run".into())
            }
            _ => (self.judge)(&outputs, &self.expected).err(),
        };
        Ok(flaw.map(Verdict::Wrong))
    }

    fn time(&mut self, setting: &Setting) -> Result<Duration> {
        let started = Instant::now();
        self.calls.run(setting, None).map(|_| started.elapsed())
    }

    fn spent(&self) -> Duration {
        self.started.elapsed()
    }
}
