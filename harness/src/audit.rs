//! Tests a lab's own cases and bounds, from both sides.

use anyhow::{Result, anyhow, ensure};

use crate::case;
use crate::check::compare::{Extent, compare};
use crate::digest::derive;
use crate::lab::{Lab, Step};
use crate::task::Task;

/// Checks that a step of right answers accepts the reference's outputs in every case with nothing
/// planted, and refuses both zeros and a constant in some case.
pub fn audit(lab: &Lab, step: &Step, seed: u64) -> Result<()> {
    let (Some(goal), subject) = (&step.correct, lab.subject(&step.function)?) else {
        return Ok(());
    };
    let (mut refuses_zeros, mut refuses_constant, mut constant) = (false, false, None);
    for (name, case) in case::of_step(subject, goal, derive(seed, &step.name))? {
        let mut task = Task::of_case(subject, &case)?;
        let Ok(answer) = task.answer()? else { continue };
        let judge = |task: &Task| compare(task, &answer, Extent::All, &[]);
        refuses_zeros |= judge(&task).is_err();

        task.outputs
            .iter_mut()
            .zip(&answer)
            .for_each(|(to, from)| to.bytes_mut().copy_from_slice(from.bytes()));
        if task.inputs.planted().is_empty() {
            judge(&task)
                .map_err(|wrong| anyhow!("the reference fails `{name}`: {}", wrong.message))?;
        }

        // The most tempting constant is the first right value that the step asks for.
        let first = &mut task.outputs[0];
        let size = first.element().size();
        if let Some(value) = first.bytes().get(..size) {
            let constant = constant.get_or_insert(value.to_vec());
            first
                .bytes_mut()
                .chunks_exact_mut(size)
                .for_each(|cell| cell.copy_from_slice(constant));
            refuses_constant |= judge(&task).is_err();
        }
    }
    ensure!(refuses_zeros, "an output of zeros passes every case");
    ensure!(refuses_constant, "a constant output passes every case");
    Ok(())
}
