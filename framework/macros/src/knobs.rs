//! Checks `#[knob]`, and writes its choices for the descriptor.

use syn::{Error, Expr, ExprLit, Lit, Result};

use crate::attributes::Entries;
use crate::signature::{self, Parameter, Role};

/// As in the ABI, which this crate cannot import.
const MAX_CHOICES: usize = 16;

/// For each parameter that is a knob, its choices as text, such as `1, 2`.
pub fn choices(parameters: &[Parameter], knobs: &Entries) -> Result<Vec<Option<String>>> {
    knobs.only_for(&signature::names(parameters, Role::Scalar), "a scalar")?;
    let is_required = |p: &&Parameter| p.role != Role::Output && knobs.get(&p.name).is_none();
    let text = |(position, Parameter { name, element, .. }): (usize, &Parameter)| {
        let Some(list) = knobs.get(name) else { return Ok(None) };
        if !signature::is_named(element, "usize") {
            return Err(Error::new_spanned(element, format!("a knob is written `{name}: usize`")));
        }
        if let Some(Parameter { name: later, .. }) =
            parameters[position..].iter().rfind(is_required)
        {
            let message = format!("a knob follows all other inputs, so put it after `{later}`");
            return Err(Error::new(name.span(), message));
        }
        let numbers = numbers(list).ok_or_else(|| {
            let form = format!("1 to {MAX_CHOICES} different whole numbers, in digits");
            Error::new_spanned(list, format!("list {form}, as in `[64, 16, 256]`"))
        })?;
        Ok(Some(Vec::from_iter(numbers.iter().map(usize::to_string)).join(", ")))
    };
    parameters.iter().enumerate().map(text).collect()
}

fn numbers(list: &Expr) -> Option<Vec<usize>> {
    let Expr::Array(list) = list else { return None };
    let mut numbers = Vec::new();
    for choice in &list.elems {
        let Expr::Lit(ExprLit { lit: Lit::Int(digits), .. }) = choice else { return None };
        numbers.push(digits.base10_parse().ok().filter(|number| !numbers.contains(number))?);
    }
    (1..=MAX_CHOICES).contains(&numbers.len()).then_some(numbers)
}
