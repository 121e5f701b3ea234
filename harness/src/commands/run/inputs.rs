//! Reads the function and the inputs that the command line names.

mod matrix;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use matrix::Matrix;
use thalweg::{Data, Parameter, Role};

use crate::course::split_id;
use crate::lab::{Lab, Subject, Target, list};
use crate::numbers;
use crate::task::Task;

/// The function that is named, or else the one whose inputs are given. Among several, that is the
/// one that is named like the lab, or else the one that is not only for the cluster.
pub fn choose<'a>(lab: &'a Lab, function: Option<&str>, given: &[String]) -> Result<Subject<'a>> {
    let names = Vec::from_iter(lab.manifest.functions.keys().map(String::as_str));
    let given = BTreeSet::from_iter(given.iter().map(|word| name_of(word)));
    let fits = |name: &&str| {
        let wanted = lab.subject(name).map(|subject| wanted(subject, &given));
        wanted.is_ok_and(|wanted| given == wanted.iter().map(Wanted::name).collect())
    };
    let is_own = |name: &&str| *name == split_id(&lab.id).1;
    let runs_here = |name: &&str| {
        lab.manifest.steps.iter().any(|step| step.function == *name && step.on != Target::Sim)
    };
    let narrow = |names: Vec<&'a str>, keep: &dyn Fn(&&str) -> bool| {
        Some(Vec::from_iter(names.iter().copied().filter(keep)))
            .filter(|kept| !kept.is_empty())
            .unwrap_or(names)
    };
    let candidates = narrow(narrow(narrow(names, &fits), &is_own), &runs_here);
    match (function, &candidates[..]) {
        (Some(name), _) | (None, &[name]) => lab.subject(name),
        (None, _) => bail!(
            "lab {} has several functions. Choose one with --function: {}",
            lab.id,
            list(candidates)
        ),
    }
}

/// What one word of the command line gives.
enum Wanted<'a> {
    Input(&'a Parameter),
    Matrix(Matrix<'a>),
}

impl Wanted<'_> {
    fn name(&self) -> &str {
        match self {
            Self::Input(input) => &input.name,
            Self::Matrix(matrix) => matrix.name,
        }
    }

    fn example(&self) -> String {
        let value = match self {
            Self::Input(input) if input.role == Role::INPUT => "FILE.npy",
            Self::Input(_) => "NUMBER",
            Self::Matrix(_) => "FILE.mtx",
        };
        format!("{}={value}", self.name())
    }
}

fn name_of(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

/// A function's inputs, with each sparse matrix as one unless its arrays are given by their names.
fn wanted<'a>(subject: Subject<'a>, given: &BTreeSet<&str>) -> Vec<Wanted<'a>> {
    let is_whole = |matrix: &Matrix| matrix.arrays.iter().all(|a| !given.contains(a.name.as_str()));
    let want = |input| match Matrix::holding(subject.reference, input).filter(is_whole) {
        Some(matrix) => (input == matrix.arrays[0]).then_some(Wanted::Matrix(matrix)),
        None => Some(Wanted::Input(input)),
    };
    subject.reference.inputs().filter_map(want).collect()
}

/// The call of a function on the given inputs.
pub fn read_task<'a>(subject: Subject<'a>, given: &[String]) -> Result<Task<'a>> {
    Task::of_data(subject, read_inputs(subject, given)?)?.map_err(|why| unfit(subject, given, why))
}

/// The error for inputs that the reference refuses.
pub fn unfit(subject: Subject, given: &[String], objection: String) -> anyhow::Error {
    anyhow!("`{}` cannot take {}: {objection}", subject.name(), given.join(" "))
}

/// The file or number that is given for each name that is wanted.
fn match_names<'w>(
    subject: Subject,
    wanted: &[Wanted],
    given: &'w [String],
) -> Result<BTreeMap<&'w str, &'w str>> {
    let examples = Vec::from_iter(wanted.iter().map(Wanted::example)).join(" ");
    let usage = format!("For {}, give {examples}", subject.reference);
    let mut values = BTreeMap::new();
    for word in given {
        let (name, value) =
            word.split_once('=').with_context(|| format!("`{word}` has no name. {usage}"))?;
        ensure!(wanted.iter().any(|w| w.name() == name), "there is no input `{name}`. {usage}");
        ensure!(values.insert(name, value).is_none(), "`{name}` is given twice");
    }
    if let Some(missing) = wanted.iter().find(|wanted| !values.contains_key(wanted.name())) {
        bail!("`{}` is missing. {usage}", missing.name());
    }
    Ok(values)
}

/// The file or number for each input, in the order of the parameters. A sparse matrix must be
/// given as its three arrays, so that each rank can read its share.
#[cfg(feature = "mpi")]
pub fn match_inputs<'w>(subject: Subject, given: &'w [String]) -> Result<Vec<&'w str>> {
    let wanted = Vec::from_iter(subject.reference.inputs().map(Wanted::Input));
    let values = match_names(subject, &wanted, given)?;
    Ok(wanted.iter().map(|input| values[input.name()]).collect())
}

/// Reads one value for each input, in the order of the parameters.
pub fn read_inputs(subject: Subject, given: &[String]) -> Result<Vec<Data>> {
    let function = subject.reference;
    let wanted = wanted(subject, &given.iter().map(|word| name_of(word)).collect());
    let values = match_names(subject, &wanted, given)?;
    // A matrix comes last, so that a misfit is found before its entries are read.
    let mut read = BTreeMap::new();
    for wanted in &wanted {
        if let Wanted::Input(input) = wanted {
            read.insert(input.name.as_str(), read_input(input, values[wanted.name()])?);
        }
    }
    for wanted in &wanted {
        if let Wanted::Matrix(matrix) = wanted {
            matrix.read(Path::new(values[matrix.name]), &mut read)?;
        }
    }
    Ok(function.inputs().filter_map(|input| read.remove(input.name.as_str())).collect())
}

pub fn read_input(input: &Parameter, value: &str) -> Result<Data> {
    if input.role == Role::INPUT {
        return thalweg_npy::read(Path::new(value), input.element, input.rank())
            .with_context(|| format!("for {input}"));
    }
    let kind =
        if input.element.is_float() { "a number such as 2.5" } else { "a whole number that fits" };
    let bytes = numbers::parse(input.element, value.trim())
        .with_context(|| format!("for {input}, give {kind}, not `{value}`"))?;
    let mut data = Data::zeros(input.element, [1])?;
    data.bytes_mut().copy_from_slice(&bytes);
    Ok(data)
}
