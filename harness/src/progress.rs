//! What a student has achieved so far, kept in `.thalweg/`. It only guides: no mark rests on it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::course::Course;
use crate::events::{Sheet, Status, Verdict};
use crate::lab::{Lab, Step};

/// The latest results of one lab.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    /// The hash of the code that was last run.
    pub digest: String,
    /// The points last earned in each step.
    pub scores: BTreeMap<String, f64>,
    /// The steps that this machine could not run.
    pub skipped: BTreeSet<String>,
    /// How many hints have been shown for each step.
    pub hints: BTreeMap<String, usize>,
}

impl Progress {
    /// The lab's progress. A missing or damaged file means none.
    pub fn load(course: &Course, lab: &Lab) -> Self {
        fs::read(path(course, lab))
            .ok()
            .and_then(|text| serde_json::from_slice(&text).ok())
            .unwrap_or_default()
    }

    pub fn save(&self, course: &Course, lab: &Lab) -> Result<()> {
        fs::create_dir_all(course.root.join(".thalweg"))?;
        Ok(fs::write(path(course, lab), serde_json::to_vec_pretty(self)?)?)
    }

    /// Takes in a run of the code with this hash.
    pub fn record(&mut self, digest: String, sheet: &Sheet) {
        if self.digest != digest && sheet.verdict == Verdict::Failed {
            self.scores.clear();
        }
        self.digest = digest;
        let skipped = sheet.steps.iter().filter(|step| step.status == Status::Skipped);
        self.skipped = skipped.map(|step| step.name.clone()).collect();
        let judged = sheet.steps.iter().filter(|step| !step.status.is_held());
        self.scores.extend(judged.map(|step| (step.name.clone(), step.score)));
    }

    pub fn score(&self, step: &Step) -> f64 {
        self.scores.get(&step.name).copied().unwrap_or(0.0)
    }

    /// The first step that has points left to earn on this machine.
    pub fn next_step<'a>(&self, lab: &'a Lab) -> Option<&'a Step> {
        let mut possible =
            lab.manifest.steps.iter().filter(|step| !self.skipped.contains(&step.name));
        possible.find(|step| self.score(step) < step.points.into())
    }
}

fn path(course: &Course, lab: &Lab) -> PathBuf {
    course.root.join(".thalweg").join(format!("{}.json", lab.id))
}

/// The lab to work on: the first numbered one with points left to earn.
pub fn current_lab(course: &Course) -> Result<Option<Lab>> {
    let labs = course.lab_ids()?.into_iter().filter(|id| crate::course::split_id(id).0.is_some());
    Ok(labs
        .filter_map(|id| course.lab(&id).ok())
        .find(|lab| Progress::load(course, lab).next_step(lab).is_some()))
}
