//! How the class did on each step, counted as the records go by.

use std::collections::BTreeMap;

use thalweg_harness::events::{Sheet, Status, StepResult};
use thalweg_harness::fault::Fault;

/// The totals of the current marks.
#[derive(Default)]
pub struct Tally {
    /// How many marks were counted.
    pub marks: usize,
    /// In how many of them each kind of fault was named.
    pub faults: BTreeMap<Fault, usize>,
    /// The steps, in the lab's order.
    pub steps: Vec<StepTally>,
}

/// The class's results in one step.
#[derive(Default)]
pub struct StepTally {
    pub name: String,
    pub title: String,
    pub statuses: Vec<Status>,
    /// The speeds that were timed on a quiet machine, in `unit`.
    pub rates: Vec<f64>,
    pub unit: String,
}

impl Tally {
    /// Counts one mark's public sheet.
    pub fn add(&mut self, sheet: &Sheet) {
        self.marks += 1;
        let mut faults = Vec::from_iter(sheet.diagnoses().map(|diagnosis| diagnosis.fault));
        faults.sort();
        faults.dedup();
        faults.into_iter().for_each(|fault| *self.faults.entry(fault).or_default() += 1);
        for result in &sheet.steps {
            let step = self.step(result);
            step.statuses.push(result.status);
            if let Some(timing) = result.timing.as_ref().filter(|timing| !timing.machine_busy) {
                step.rates.push(timing.rate);
                step.unit.clone_from(&timing.unit);
            }
        }
    }

    fn step(&mut self, StepResult { name, title, .. }: &StepResult) -> &mut StepTally {
        let place = self.steps.iter().position(|step| step.name == *name).unwrap_or_else(|| {
            let (name, title) = (name.clone(), title.clone());
            self.steps.push(StepTally { name, title, ..StepTally::default() });
            self.steps.len() - 1
        });
        &mut self.steps[place]
    }
}
