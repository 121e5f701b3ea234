//! Finds a smaller case that fails in the same way.

use anyhow::Result;
use proptest::num::usize::BinarySearch;
use proptest::strategy::ValueTree;

use crate::case::Case;
use crate::lab::Subject;

/// Returns the smallest case found for which `fails` holds, as it must for the given one. The
/// budget is a count of cases, so that a seed always gives the same result.
pub fn shrink(
    subject: Subject,
    mut case: Case,
    budget: usize,
    mut fails: impl FnMut(&Case) -> Result<bool>,
) -> Result<Case> {
    let mut tried = vec![case.clone()];
    let mut accept = |case: &mut Case, candidate: Case| -> Result<bool> {
        if tried.len() > budget || tried.contains(&candidate) {
            return Ok(*case == candidate);
        }
        tried.push(candidate.clone());
        let failed = fails(&candidate)?;
        if failed {
            *case = candidate;
        }
        Ok(failed)
    };
    loop {
        let before = case.clone();
        let simplest = Case { data: subject.problem.data[0].into(), ..case.clone() };
        accept(&mut case, simplest)?;
        for (name, &[least, _]) in &subject.family.sizes {
            let mut resize = |case: &mut Case, size| {
                let mut candidate = case.clone();
                candidate.sizes[name] = subject.family.round_up(name, size);
                accept(case, candidate)
            };
            // Most faults show on a tiny size. One that needs an odd size could mislead a search.
            for size in (least.max(1)..least + 4).take_while(|&size| size < before.sizes[name]) {
                if resize(&mut case, size)? {
                    break;
                }
            }
            let mut search = BinarySearch::new(case.sizes[name].saturating_sub(least + 3));
            let mut more = search.simplify();
            while more {
                more = if resize(&mut case, least + 3 + search.current())? {
                    search.simplify()
                } else {
                    search.complicate()
                };
            }
        }
        if case == before {
            return Ok(case);
        }
    }
}
