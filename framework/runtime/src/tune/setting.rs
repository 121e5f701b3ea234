//! Settings: one choice for each knob.

use std::fmt;

use crate::error::require;
use crate::{Argument, Arguments, Error, Knob, Result};

/// One choice for each of a function's knobs, in their order. Written `block=3,index_bits=16`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting(Vec<(String, usize)>);

/// A call's arguments, followed by a setting's.
struct Followed(Vec<Argument>);

impl Setting {
    /// The first choice of each knob.
    pub fn default_of(knobs: &[Knob]) -> Self {
        Self::picking(knobs, |_| 0)
    }

    /// For the knob at each position, the choice whose number `pick` gives, counted round its list.
    pub fn picking(knobs: &[Knob], pick: impl Fn(usize) -> usize) -> Self {
        let choose = |(position, knob): (usize, &Knob)| {
            (knob.name().into(), knob.choices()[pick(position) % knob.choices().len()])
        };
        Self(knobs.iter().enumerate().map(choose).collect())
    }

    /// Reads a setting as it is written. A knob that the text leaves out has its default.
    pub fn parse(knobs: &[Knob], text: &str) -> Result<Self> {
        let (mut setting, mut seen) = (Self::default_of(knobs), Vec::new());
        for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
            let (name, choice) = part.split_once('=').unwrap_or((part, ""));
            let (name, choice) = (name.trim(), choice.trim());
            let position = knobs.iter().position(|knob| knob.name() == name).ok_or_else(|| {
                let known = Vec::from_iter(knobs.iter().map(Knob::name));
                Error::Usage(format!("there is no knob `{name}`, only {known:?}"))
            })?;
            require!(!seen.contains(&position), "the knob `{name}` is given twice");
            seen.push(position);
            let choices = knobs[position].choices();
            let number = choice.parse().ok().filter(|number| choices.contains(number));
            setting.0[position].1 = number.ok_or_else(|| {
                Error::Usage(format!("the knob `{name}` is one of {choices:?}, not `{choice}`"))
            })?;
        }
        Ok(setting)
    }

    /// Each knob's name and choice.
    pub fn choices(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.iter().map(|(name, choice)| (name.as_str(), *choice))
    }

    /// The arguments of a call with this setting: `context.call("f", setting.after((&x, &y)))`.
    pub fn after(&self, arguments: impl Arguments) -> impl Arguments {
        Followed(arguments.into_vec().into_iter().chain(self.arguments()).collect())
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = Argument> {
        self.choices().map(|(_, choice)| choice.into())
    }

    /// The settings that differ from this in one knob at most.
    pub(super) fn neighbours(&self, knobs: &[Knob]) -> impl Iterator<Item = Self> {
        knobs.iter().enumerate().flat_map(move |(position, knob)| {
            knob.choices().iter().map(move |&choice| {
                let mut neighbour = self.clone();
                neighbour.0[position].1 = choice;
                neighbour
            })
        })
    }
}

impl Arguments for Followed {
    fn into_vec(self) -> Vec<Argument> {
        self.0
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.choices().map(|(name, choice)| format!("{name}={choice}"));
        f.pad(&Vec::from_iter(parts).join(","))
    }
}
