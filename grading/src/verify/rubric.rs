//! Checks of a lab's rubric and cases.

use anyhow::{Context, Result, ensure};
use thalweg_harness::audit::audit;
use thalweg_harness::course::split_id;
use thalweg_harness::lab::{Step, Target, Yardstick};
use thalweg_harness::runner::Settings;

use super::Subject;
use crate::staff_files::{Variant, solution_dir};

/// The most that a copy of the reference may earn, from lab 02 on.
const SEQUENTIAL_POINTS: u32 = 30;

/// The most points that a doubling of speed may earn against the `stream` yardstick. A shared
/// machine's memory drifts in speed by half a doubling, and slow code does not drift with it.
const STREAM_SLOPE: f64 = 2.7;

pub(super) fn rubric(Subject { course, lab, .. }: Subject) -> Result<()> {
    let steps = &lab.manifest.steps;
    ensure!(steps.len() >= 3, "a lab has three steps or more");
    ensure!(lab.max_score() == 100, "the steps add up to {} points, and not 100", lab.max_score());
    if let Some(step) = steps.iter().find(|step| step.hints.is_empty()) {
        anyhow::bail!("the step `{}` has no hint", step.name);
    }
    for Step { function, on, .. } in steps.iter().filter(|step| step.on != Target::Sim) {
        let first = steps.iter().find(|step| (&step.function, step.on) == (function, *on));
        ensure!(
            first.is_some_and(|step| step.correct.is_some()),
            "the first step of `{function}` on each device must test its answers"
        );
    }
    let slope = |step: &Step| match &step.speed {
        Some(goal) if goal.yardstick == Yardstick::Stream => {
            f64::from(step.points) / (goal.full / goal.from).log2()
        }
        _ => 0.0,
    };
    let slope: f64 = steps.iter().map(slope).sum();
    ensure!(
        slope <= STREAM_SLOPE,
        "against `stream`, a doubling of speed earns {slope:.1} points, over {STREAM_SLOPE}. Give fewer points, or a longer ramp"
    );

    if split_id(&lab.id).0 >= Some(2) {
        // Idle tiles can make a plan look as wide as its work allows, but no wider.
        let stops_a_copy =
            |step: &Step| step.parallel.as_ref().is_some_and(|goal| goal.parallelism > goal.work);
        // One core of two, with 128-bit vectors and no fused multiply-add, has an eighth of AVX2's
        // peak in f32.
        let is_past_a_copy = |step: &Step| {
            let output =
                lab.subject(&step.function).ok().and_then(|s| s.reference.outputs().next());
            step.speed.as_ref().zip(output).is_some_and(|(goal, output)| {
                goal.yardstick == Yardstick::Peak
                    && goal.from >= 4.0 / f64::from(output.element.bits)
            })
        };
        let is_open = |(position, step): &(usize, &Step)| {
            let is_gated =
                steps[..=*position].iter().any(|s| s.function == step.function && stops_a_copy(s));
            step.on == Target::Cpu
                && (step.correct.is_some() || !(is_gated || is_past_a_copy(step)))
        };
        let points: u32 =
            steps.iter().enumerate().filter(is_open).map(|(_, step)| step.points).sum();
        ensure!(
            points <= SEQUENTIAL_POINTS,
            "a copy of the reference could earn {points} points, over {SEQUENTIAL_POINTS}"
        );
    }

    ensure!(
        lab.manifest.editable.iter().any(|file| file == "answers.md"),
        "`editable` must list answers.md"
    );
    for dir in [&lab.dir, &solution_dir(course, lab)] {
        for file in &lab.manifest.editable {
            ensure!(dir.join(file).is_file(), "{} is missing", dir.join(file).display());
        }
    }
    let faults = Variant::all(course, "wrong", lab)?
        .iter()
        .filter(|variant| variant.fault.is_some())
        .count();
    ensure!(faults >= 3, "grading/wrong/{} needs three planted faults or more", lab.id);
    Ok(())
}

pub(super) fn cases(Subject { lab, .. }: Subject) -> Result<()> {
    let check = |step: &Step| {
        audit(lab, step, Settings::SEED).with_context(|| format!("in the step `{}`", step.name))
    };
    lab.manifest.steps.iter().try_for_each(check)
}
