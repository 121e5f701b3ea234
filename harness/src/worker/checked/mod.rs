//! The checked device: it tests the rules on each tile, from outside the library.
//!
//! A tile runs twice, on private copies of its footprint and its outputs. The two runs differ in
//! all that a pure function cannot depend on: what the outputs, the scratch space and the padding
//! hold at the start, and where the arrays lie. Equal bits are published. Otherwise, `inquiry`
//! changes one thing at a time to find which mattered.

mod inquiry;
mod rig;

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(super) use inquiry::describe_difference;
use parking_lot::Mutex;
pub(super) use rig::Fill;
use rig::{Rig, Setting};
use rustix::stdio::{dup2_stderr, dup2_stdout};
use thalweg::device::{Queue, Tile, Workspace};
use thalweg::{Device, Error, Role, Shape};

use super::reply;
use super::scene::SCENE;
use crate::diagnosis::Diagnosis;
use crate::fault::Fault;
use crate::protocol::Reply;

/// Runs tiles one at a time, and keeps the first fault that it finds.
pub(crate) struct Checked(Mutex<State>);

struct State {
    workspace: Workspace,
    rigs: [Rig; 2],
    mute: Mute,
    finding: Option<Box<Diagnosis>>,
    /// For each shape of output: the last call that wrote one, and where its tiles start.
    cuts: HashMap<Shape, (u64, [BTreeSet<usize>; 4])>,
    /// How many plans have run. With a call's position in its plan, this names the call.
    plans: u64,
    /// The time spent on checking of which the supervisor has yet to hear.
    overhead: Duration,
}

// SAFETY: the rigs' pointers are into their own pens, and are used only under the lock.
unsafe impl Send for State {}

/// Silences all runs of a tile but the first, so that the student's printing appears once.
struct Mute {
    null: File,
    output: OwnedFd,
    errors: OwnedFd,
}

impl Checked {
    pub fn new(library: &Path) -> std::io::Result<Self> {
        let (output, errors) = (
            std::io::stdout().as_fd().try_clone_to_owned()?,
            std::io::stderr().as_fd().try_clone_to_owned()?,
        );
        let mute = Mute { null: File::create("/dev/null")?, output, errors };
        let rigs = [(); 2].map(|()| Rig::new(PathBuf::from(library)));
        let (workspace, finding, cuts, plans, overhead) = Default::default();
        Ok(Self(Mutex::new(State { workspace, rigs, mute, finding, cuts, plans, overhead })))
    }

    /// Gets ready for a call. `fenced` puts guard pages round every row, which is slow.
    pub fn prepare(&self, fenced: bool) {
        let mut state = self.0.lock();
        state.cuts.clear();
        state.rigs.iter_mut().for_each(|rig| rig.fenced = fenced);
    }

    pub fn take_finding(&self) -> Option<Box<Diagnosis>> {
        self.0.lock().finding.take()
    }

    /// For each axis, where the tiles of the last output of this shape were cut.
    pub fn cuts(&self, shape: Shape) -> Vec<Vec<usize>> {
        let starts =
            self.0.lock().cuts.remove(&shape).map(|(_, starts)| starts).unwrap_or_default();
        starts.iter().map(|starts| starts.range(1..).take(4096).copied().collect()).collect()
    }
}

impl Device for Checked {
    fn workers(&self) -> usize {
        1
    }

    fn run(&self, queue: &Queue<'_>) {
        let mut state = self.0.lock();
        state.plans += 1;
        let graph = SCENE.lock().function.clone();
        queue.work(
            || unreachable!("one worker has no helper"),
            |tile| {
                if state.finding.is_none() {
                    state.finding = state.check(&tile).err();
                }
                state
                    .finding
                    .as_ref()
                    .map_or(Ok(()), |finding| Err(Error::Device(finding.message.clone())))
            },
        );
        let mut scene = SCENE.lock();
        (scene.function, scene.tile) = (graph, None);
    }
}

impl State {
    fn check(&mut self, tile: &Tile) -> Result<(), Box<Diagnosis>> {
        let started = Instant::now();
        let (function, description) =
            (Some(tile.function().name().to_string()), Some(tile.describe()));
        let mut scene = SCENE.lock();
        (scene.function, scene.tile) = (function.clone(), description.clone());
        drop(scene);
        self.compare_runs(tile)
            .map_err(|found| Box::new(Diagnosis { function, tile: description, ..*found }))?;

        self.overhead +=
            started.elapsed().saturating_sub(std::mem::take(&mut self.rigs[0].student_time));
        if self.overhead > Duration::from_millis(100) {
            reply(&Reply::Excused(std::mem::take(&mut self.overhead).as_secs_f64()));
        }
        Ok(())
    }

    fn compare_runs(&mut self, tile: &Tile) -> Result<(), Box<Diagnosis>> {
        let views = tile.views(&mut self.workspace).map_err(Diagnosis::of_error)?;
        let call = self.plans << 32 | tile.call() as u64;
        let [first, second] = &mut self.rigs;
        let results = first.run(tile, call, views, Setting::FIRST)?;
        self.mute.during(|| {
            let mut run = |setting| second.run(tile, call, views, setting);
            match run(Setting::SECOND) {
                Ok(again) if again == results => Ok(()),
                // A panic that depends on the setting has the same causes as a result that does.
                Err(failure) if failure.fault != Fault::Panic => Err(failure),
                again => Err(inquiry::explain(tile, views, &results, again, run)),
            }
        })?;
        first.publish(tile, views);

        let output = tile.function().parameters().iter().position(|p| p.role == Role::OUTPUT);
        if let Some((output, shape)) = output.and_then(|output| Some((output, tile.shape(output)?)))
        {
            let (writer, starts) = self.cuts.entry(shape).or_default();
            if call > *writer {
                (*writer, *starts) = (call, Default::default());
            }
            let corner = views[output].windows[0].block.start;
            starts
                .iter_mut()
                .zip(corner)
                .filter(|_| call == *writer)
                .for_each(|(starts, at)| _ = starts.insert(at));
        }
        Ok(())
    }
}

impl Mute {
    fn during<T>(&self, job: impl FnOnce() -> T) -> T {
        let redirect =
            |output, errors| dup2_stdout(output).and(dup2_stderr(errors)).expect("both are open");
        redirect(self.null.as_fd(), self.null.as_fd());
        let result = job();
        redirect(self.output.as_fd(), self.errors.as_fd());
        result
    }
}
