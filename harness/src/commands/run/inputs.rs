//! Reads the function and the inputs that the command line names.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use thalweg::{Data, Parameter, Role};

use crate::lab::{Lab, Subject, list};
use crate::numbers;

pub fn choose<'a>(lab: &'a Lab, function: Option<&str>) -> Result<Subject<'a>> {
    let names = Vec::from_iter(lab.manifest.functions.keys());
    match (function, &names[..]) {
        (Some(name), _) => lab.subject(name),
        (None, [only]) => lab.subject(only),
        (None, _) => bail!(
            "lab {} has several functions. Choose one with --function: {}",
            lab.id,
            list(names)
        ),
    }
}

/// Reads one value for each input, in the order of the parameters.
pub fn read_inputs(subject: Subject, given: &[String]) -> Result<Vec<Data>> {
    let inputs = subject.reference.inputs().zip(match_inputs(subject, given)?);
    inputs.map(|(input, value)| read_input(input, value)).collect()
}

/// The file or number that is given for each input, in the order of the parameters.
pub fn match_inputs<'a>(subject: Subject, given: &'a [String]) -> Result<Vec<&'a str>> {
    let function = subject.reference;
    let example = |input: &Parameter| {
        format!("{}={}", input.name, if input.role == Role::INPUT { "FILE.npy" } else { "NUMBER" })
    };
    let usage = format!(
        "For {function}, give {}",
        Vec::from_iter(function.inputs().map(example)).join(" ")
    );
    let mut pairs = Vec::new();
    for word in given {
        let (name, value) =
            word.split_once('=').with_context(|| format!("`{word}` has no name. {usage}"))?;
        ensure!(
            function.inputs().any(|input| input.name == name),
            "there is no input `{name}`. {usage}"
        );
        ensure!(pairs.iter().all(|&(earlier, _)| earlier != name), "`{name}` is given twice");
        pairs.push((name, value));
    }
    let value = |input: &Parameter| {
        pairs.iter().find(|(name, _)| *name == input.name).map(|&(_, value)| value)
    };
    let values = function
        .inputs()
        .map(|input| value(input).with_context(|| format!("`{}` is missing. {usage}", input.name)));
    values.collect()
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
