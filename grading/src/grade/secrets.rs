//! The secret seed and the hidden cases.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use thalweg_harness::lab::{Lab, Recipe};
use thalweg_harness::runner::Settings;

use crate::record::replace;

/// What a hidden case's name begins with, once it is in a manifest.
const HIDDEN: &str = "hidden-";

/// The contents of a secrets file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Secrets {
    /// The seed of every hidden and timed case.
    pub seed: u64,
    /// For a step of right answers, more named cases.
    #[serde(default)]
    cases: BTreeMap<String, BTreeMap<String, Recipe>>,
}

impl Secrets {
    /// The text of a secrets file, or of `LAB.toml` in a folder of them.
    pub fn text(path: &Path, lab: &Lab) -> Result<String> {
        let file = if path.is_dir() { path.join(format!("{}.toml", lab.id)) } else { path.into() };
        fs::read_to_string(&file).with_context(|| format!("the secrets in {}", file.display()))
    }

    /// The text of a file with a new seed.
    pub fn fresh_text() -> String {
        // The standard library keys this from the system's source of randomness.
        let seed = RandomState::new().hash_one(()) >> 1;
        format!("# Keep this from students: it decides the hidden cases.\nseed = {seed}\n")
    }

    /// The given secrets, or else those that `dir` was last graded with, or else new ones. They are
    /// kept in `dir`, so that a later run without them changes no mark.
    pub fn settle(given: Option<&Path>, dir: &Path, lab: &mut Lab) -> Result<Self> {
        let kept = dir.join("secrets.toml");
        let source = given.or(Some(&*kept).filter(|kept| kept.exists()));
        let text = source.map_or_else(|| Ok(Self::fresh_text()), |path| Self::text(path, lab))?;
        let secrets = Self::apply(&text, lab)
            .with_context(|| format!("the secrets in {}", source.unwrap_or(&kept).display()))?;
        replace(&kept, text.as_bytes())?;
        Ok(secrets)
    }

    /// Reads secrets, and adds their cases to a lab.
    pub fn apply(text: &str, lab: &mut Lab) -> Result<Self> {
        let secrets: Self = toml::from_str(text)?;
        ensure!(
            secrets.seed != Settings::SEED,
            "{} is the public seed. Choose a large number",
            secrets.seed
        );
        for (name, cases) in &secrets.cases {
            let family = lab.subject(&lab.step(name)?.function)?.family.clone();
            let step = lab.manifest.steps.iter_mut().find(|step| step.name == *name);
            let goal = step.and_then(|step| step.correct.as_mut());
            let goal = goal.with_context(|| {
                format!("`{name}` does not test answers, so it takes no hidden case")
            })?;
            for (case, recipe) in cases {
                for (size, [least, greatest]) in &family.sizes {
                    let is_inside = recipe
                        .sizes
                        .get(size)
                        .is_none_or(|value| (least..=greatest).contains(&value));
                    ensure!(
                        is_inside,
                        "in `{case}`, {size} is outside the published range, {least} to {greatest}"
                    );
                }
                let is_published =
                    recipe.data.as_ref().is_none_or(|data| family.data.contains(data));
                ensure!(
                    is_published,
                    "in `{case}`, the data is not one of the published kinds {:?}",
                    family.data
                );
                goal.cases.insert(format!("{HIDDEN}{case}"), recipe.clone());
            }
        }
        lab.check()?;
        Ok(secrets)
    }
}

/// The lab as students have it.
pub fn without_hidden_cases(mut lab: Lab) -> Lab {
    for goal in lab.manifest.steps.iter_mut().filter_map(|step| step.correct.as_mut()) {
        goal.cases.retain(|name, _| !name.starts_with(HIDDEN));
    }
    lab
}
