//! Fits a lab's speed bands to the grading host, by timing the model solution there.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use thalweg_harness::bench::quartiles;
use thalweg_harness::lab::Lab;
use thalweg_harness::runner::Settings;

use super::grader::Grader;
use crate::record::replace;
use crate::staff_files::solution;

/// The share of the model solution's speed that earns full credit.
const FULL_CREDIT: f64 = 0.7;

/// How many times the solution is timed.
const RUNS: usize = 3;

/// The ramp of one step.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Band {
    from: f64,
    full: f64,
}

/// Times the solution, and writes the bands to `file`. Each ramp keeps its length.
pub fn measure(grader: &Grader, builds: &Path, file: &Path) -> Result<()> {
    let (files, mut bands) = (solution(&grader.course, &grader.lab)?.files, BTreeMap::new());
    for (name, goal) in
        grader.lab.manifest.steps.iter().filter_map(|s| Some((&s.name, s.speed.as_ref()?)))
    {
        let settings = Settings { step: Some(name.clone()), ..grader.settings(builds) };
        let speed = |_| {
            let step = grader.run(&grader.lab, &files, &settings, &[])?.steps.remove(0);
            let timing = step.timing.filter(|timing| !timing.machine_busy);
            Ok(timing
                .with_context(|| format!("the solution's `{name}` cannot be timed: {}", step.note))?
                .speed)
        };
        let [_, median, _] = quartiles((0..RUNS).map(speed).collect::<Result<Vec<_>>>()?);
        let round = |speed: f64| format!("{speed:.2e}").parse::<f64>();
        let band = Band {
            from: round(FULL_CREDIT * median * goal.from / goal.full)?,
            full: round(FULL_CREDIT * median)?,
        };
        println!(
            "The solution's speed in `{name}` is {median:.3}. Points run from {} to {}.",
            band.from, band.full
        );
        bands.insert(name, band);
    }
    let heading =
        "# The speed bands for this folder. Delete this file to use those of lab.toml.\n\n";
    replace(file, format!("{heading}{}", toml::to_string(&bands)?).as_bytes())
}

/// Gives a lab the bands in `file`.
pub fn apply(file: &Path, lab: &mut Lab) -> Result<()> {
    let mut apply = || {
        for (name, band) in
            toml::from_str::<BTreeMap<String, Band>>(&std::fs::read_to_string(file)?)?
        {
            let goal = lab
                .manifest
                .steps
                .iter_mut()
                .find(|step| step.name == name)
                .and_then(|step| step.speed.as_mut());
            let goal =
                goal.with_context(|| format!("the lab has no step of speed named `{name}`"))?;
            (goal.from, goal.full) = (band.from, band.full);
        }
        lab.check()
    };
    apply().with_context(|| format!("the speed bands in {}", file.display()))
}
