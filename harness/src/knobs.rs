//! The knobs of a student's function, and the place where their tuned setting is kept.

use anyhow::Result;
use thalweg::tune::{InputClass, Notebook, Setting};
use thalweg::{ContentHash, Knob, Options};

use crate::diagnosis::{Diagnosis, Judged};
use crate::fault::Fault;
use crate::runner::Settings;
use crate::supervisor::{Launcher, Worker};
use crate::task::Task;

/// The most knobs of one function.
const MAX_KNOBS: usize = 8;

/// The knobs of the function with this name. If there is no such function, binding says so.
pub fn declared(worker: &mut Worker, function: &str) -> Judged<Vec<Knob>> {
    let signature = worker.signatures()?.iter().find(|signature| signature.name == function);
    let knobs = signature.map_or(&[][..], |signature| &signature.knobs);
    if knobs.len() > MAX_KNOBS {
        let message = format!("`{function}` has more than {MAX_KNOBS} knobs");
        return Err(Diagnosis::new(Fault::WrongSignature, message).into());
    }
    Ok(knobs.iter().map_while(|(name, choices)| Knob::new(name, choices.clone())).collect())
}

/// Gives a task a setting. After the first, it must be bound anew.
pub fn turn(task: &mut Task, setting: &Setting) -> Result<()> {
    setting.choices().try_for_each(|(knob, choice)| task.turn(knob, choice))
}

/// How many cores run the tiles.
pub fn cores(settings: &Settings) -> usize {
    if settings.serial { 1 } else { rayon::current_num_threads() }
}

/// Where the setting for tasks like this one is kept. Any program that opens the same library on
/// as many cores finds it there too.
pub fn notebook(launcher: &Launcher, task: &Task, cores: usize) -> Result<Notebook> {
    let library = ContentHash::of(std::fs::read(&launcher.library)?);
    let class = InputClass::of(&task.arguments())?;
    Ok(Notebook::new(&Options::default(), cores, library, task.subject.name(), &class))
}
