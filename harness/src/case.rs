//! Cases: all that it takes to make one call's inputs again.

use std::fmt;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::digest::{derive, digest};
use crate::lab::{Correct, Lab, Recipe, Subject, list};

/// A function, its sizes, a kind of data and a seed. Written `gemm:m=3,k=1,n=2,data=digits,seed=7`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// The function's name.
    pub function: String,
    /// The value of each size, in the order of the function's family.
    pub sizes: IndexMap<String, usize>,
    /// The kind of data.
    pub data: String,
    /// The seed of the data, the cuts and the order of tiles.
    pub seed: u64,
}

/// The extent of an axis of a reference's input: a size, a number, or their sum, as in `n + 1`.
/// An axis `_` starts empty, and the generator resizes it.
pub(crate) struct Axis<'a> {
    pub size: Option<&'a str>,
    pub more: usize,
}

impl<'a> Axis<'a> {
    pub fn read(text: &'a str) -> Self {
        let (size, more) = text.rsplit_once('+').unwrap_or(("", text));
        match more.trim().parse() {
            Ok(more) => Self { size: Some(size.trim()).filter(|size| !size.is_empty()), more },
            Err(_) => Self { size: Some(text).filter(|&text| text != "_"), more: 0 },
        }
    }
}

impl Case {
    /// The case that a recipe describes.
    pub fn new(subject: Subject, recipe: &Recipe, seed: u64) -> Result<Self> {
        let names = subject.family.sizes.keys();
        let same = recipe.sizes.len() == names.len()
            && names.clone().all(|n| recipe.sizes.contains_key(n));
        ensure!(
            same,
            "a case needs the sizes {}, but one has {}",
            list(names.clone()),
            list(recipe.sizes.keys())
        );
        let data = recipe.data.as_ref().unwrap_or(&subject.family.data[0]).clone();
        subject.check_data(&data)?;
        let sizes = names.map(|name| (name.clone(), recipe.sizes[name])).collect();
        Ok(Self { function: subject.name().into(), sizes, data, seed })
    }

    /// Reads a case as it is written in a replay command.
    pub fn parse(lab: &Lab, text: &str) -> Result<Self> {
        let form = || format!("`{text}` is not a case. Copy one from a failure's replay command");
        let (function, settings) = text.split_once(':').with_context(form)?;
        let (mut recipe, mut seed) = (Recipe { data: None, sizes: IndexMap::new() }, 0);
        for setting in settings.split(',') {
            match setting.trim().split_once('=').with_context(form)? {
                ("data", data) => recipe.data = Some(data.into()),
                ("seed", number) => seed = number.parse().ok().with_context(form)?,
                (name, number) => {
                    _ = recipe.sizes.insert(name.into(), number.parse().ok().with_context(form)?)
                }
            }
        }
        Self::new(lab.subject(function.trim())?, &recipe, seed)
    }

    /// The sizes and data for people to read: `m = 3, k = 1, n = 2 (digits)`.
    pub fn summary(&self) -> String {
        let sizes = self.sizes.iter().map(|(name, size)| format!("{name} = {size}"));
        format!("{} ({})", Vec::from_iter(sizes).join(", "), self.data)
    }

    fn volume(&self) -> f64 {
        self.sizes.values().map(|&size| size as f64 + 1.0).product()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.function)?;
        self.sizes.iter().try_for_each(|(name, size)| write!(f, "{name}={size},"))?;
        write!(f, "data={},seed={}", self.data, self.seed)
    }
}

/// The named cases of a step, each with a seed of its own.
pub fn named(
    subject: Subject,
    recipes: &IndexMap<String, Recipe>,
    seed: u64,
) -> Result<Vec<(String, Case)>> {
    let case = |(name, recipe): (&String, _)| {
        Ok((name.clone(), Case::new(subject, recipe, derive(seed, name))?))
    };
    recipes.iter().map(case).collect()
}

/// A step's named and generated cases, the smallest first.
pub fn of_step(subject: Subject, goal: &Correct, seed: u64) -> Result<Vec<(String, Case)>> {
    let mut cases = named(subject, &goal.cases, seed)?;
    let entropy = digest([seed.to_le_bytes()]);
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &entropy.as_bytes()[..32]);
    let mut runner = TestRunner::new_with_rng(Config::default(), random);
    let strategy = family(subject);
    for number in 1..=goal.generated {
        let name = format!("generated-{number}");
        let mut recipe = strategy.new_tree(&mut runner).expect("nothing is filtered out").current();
        for (name, size) in &mut recipe.sizes {
            *size = subject.family.round_up(name, *size);
        }
        cases.push((name.clone(), Case::new(subject, &recipe, derive(seed, &name))?));
    }
    cases.sort_by(|(_, a), (_, b)| a.volume().total_cmp(&b.volume()));
    Ok(cases)
}

/// Recipes from a function's family. Each size is drawn evenly or, as often, evenly in its
/// logarithm, so that both large sizes and very small ones come up.
fn family(subject: Subject) -> impl Strategy<Value = Recipe> {
    let size = |&[least, greatest]: &[usize; 2]| {
        let skewed = move |share: f64| ((greatest - least + 2) as f64).powf(share) as usize - 1;
        prop_oneof![least..=greatest, (0.0..1.0).prop_map(move |share| least + skewed(share))]
    };
    let sizes = Vec::from_iter(subject.family.sizes.values().map(size));
    let names = Vec::from_iter(subject.family.sizes.keys().cloned());
    (sizes, prop::sample::select(subject.family.data.clone())).prop_map(move |(sizes, data)| {
        Recipe { data: Some(data), sizes: names.iter().cloned().zip(sizes).collect() }
    })
}
