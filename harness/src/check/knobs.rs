//! Runs one case with the other choices of a function's knobs.

use thalweg::tune::Setting;
use thalweg_reference::Random;

use super::examine::Trial;
use crate::diagnosis::{Judged, Stop};
use crate::knobs;
use crate::supervisor::Worker;

impl Trial<'_> {
    /// Checks the answer with each choice of each knob. The case's seed says which choices of
    /// different knobs meet, so the runs are only as many as the choices of one.
    pub(super) fn try_knobs(&mut self, worker: &mut Worker) -> Judged<()> {
        let knobs = knobs::declared(worker, self.task.subject.name())?;
        let (random, default) = (Random::new(self.call.seed), Setting::default_of(&knobs));
        let runs = knobs.iter().map(|knob| knob.choices().len()).max().unwrap_or(0);
        let setting = |run| Setting::picking(&knobs, |knob| run + random.below(knob, runs));
        for setting in (0..runs).map(setting).filter(|setting| *setting != default) {
            knobs::turn(&mut self.task, &setting)?;
            worker.bind(&self.task)?;
            self.run_and_compare(worker, self.call, None).map_err(|mut stop| {
                if let Stop::Verdict(diagnosis) = &mut stop {
                    diagnosis.message += &format!(", with the knobs at {setting}");
                }
                stop
            })?;
        }
        Ok(())
    }
}
