//! From the first symptom of a fault to its diagnosis.

use anyhow::Result;

use super::Examiner;
use super::examine::Trial;
use super::shrink::shrink;
use crate::case::Case;
use crate::diagnosis::{Diagnosis, Judged, verdict};
use crate::fault::Fault;
use crate::lab::{Subject, list};
use crate::protocol::{Call, Mode};
use crate::supervisor::Worker;

/// How many fresh processes must agree before changing results are put down to state, not chance.
const WITNESSES: usize = 8;

/// A diagnosis, and the case that it describes.
pub struct Finding {
    pub diagnosis: Box<Diagnosis>,
    pub case: Case,
    /// Whether the case was shrunk.
    pub smallest: bool,
    /// Whether it fails on its own, and not only after other cases.
    pub alone: bool,
}

/// Explains the `symptom` that a case showed. `largest` is the largest case of its step.
pub fn investigate(
    examiner: &Examiner,
    subject: Subject,
    [mut case, largest]: [&Case; 2],
    mut symptom: Box<Diagnosis>,
) -> Result<Finding> {
    // A tiny case can mislead: it has too few cells for a pattern, and adding no terms to an output
    // looks like leaving it unset.
    let mut pattern = symptom.pattern.clone().map(|pattern| (pattern, case));
    let has_bad_cells =
        [Fault::WrongAnswer, Fault::NotFinite, Fault::UnsetOutput, Fault::DependsOnGrid];
    if has_bad_cells.contains(&symptom.fault)
        && case != largest
        && let Err(wider) = verdict(examiner.fresh().examine(subject, largest, false))?
    {
        if (symptom.fault, wider.fault) == (Fault::UnsetOutput, Fault::ReadsBeforeSet) {
            (case, symptom, pattern) = (largest, wider.clone(), None);
        }
        if wider.is_like(&symptom) {
            pattern = wider.pattern.map(|pattern| (pattern, largest)).or(pattern);
        }
    }

    let mut finding =
        Finding { diagnosis: symptom, case: case.clone(), smallest: false, alone: true };
    let on_gpu = examiner.launcher.opencl.is_some();
    let fault = finding.diagnosis.fault;
    if fault.is_costly() || fault.needs_no_case() || fault == Fault::TooLarge {
        return Ok(finding);
    }
    let symptom = finding.diagnosis.clone();
    let again = |case: &Case, locate| {
        let found = verdict(examiner.fresh().examine(subject, case, locate))?.err();
        anyhow::Ok(found.filter(|found| found.is_like(&symptom)))
    };

    finding.alone = again(case, false)?.is_some();
    if finding.alone {
        // Each try starts an OpenCL driver anew, which takes long.
        let tries = if on_gpu { 6 } else { 60 };
        let smallest =
            shrink(subject, case.clone(), tries, |case| Ok(again(case, false)?.is_some()))?;
        if let Some(mut diagnosis) = again(&smallest, true)? {
            if let Some((pattern, source)) = pattern.filter(|(_, source)| **source != smallest) {
                diagnosis.pattern = Some(format!("{pattern}, where {}", source.summary()));
            }
            finding = Finding { diagnosis, case: smallest, smallest: true, alone: true };
        }
    } else if on_gpu {
        finding.diagnosis.message += ", but not every time";
    } else if !matches!(symptom.fault, Fault::Race | Fault::KeepsState) {
        finding.diagnosis.rename(Fault::KeepsState);
        finding.diagnosis.message += ", but only after other calls";
    }

    let Finding { diagnosis, case: shown, .. } = &mut finding;
    match diagnosis.fault {
        Fault::KeepsState | Fault::Race => {
            _ = verdict(explain_change(examiner, subject, case, diagnosis))?
        }
        Fault::WritesOutsideTile | Fault::ReadsOutsideFootprint | Fault::NotFinite
            if diagnosis.location.is_none() && !on_gpu =>
        {
            if let Err(exact) = verdict(replay_fenced(examiner, subject, shown))?
                && exact.location.is_some()
            {
                *diagnosis = exact;
            }
        }
        // No right answer on the simplest data is rounded, so an error there is one of logic.
        Fault::Rounding if shown.data == subject.problem.data[0] => {
            diagnosis.rename(Fault::WrongAnswer)
        }
        _ => {}
    }
    Ok(finding)
}

/// Tells state from chance: fresh processes with one history agree on the first, but not on the
/// second. For state, it names the variables that changed.
fn explain_change(
    examiner: &Examiner,
    subject: Subject,
    case: &Case,
    diagnosis: &mut Diagnosis,
) -> Judged<()> {
    let mut trial = Trial::new(subject, case, false)?;
    let call = Call { mode: Mode::Serial, recut: true, ..trial.call };
    let start = || Worker::start(examiner.launcher, 1);
    let first = trial.run_alone(start()?, call)?;
    for _ in 1..WITNESSES {
        if trial.run_alone(start()?, call)? != first {
            diagnosis.rename(Fault::Nondeterministic);
            return Ok(());
        }
    }
    let mut worker = start()?;
    worker.bind(&trial.task)?;
    trial.run(&mut worker, call)?;
    let changed = worker.changed_statics()?;
    if !changed.is_empty() {
        diagnosis.message +=
            &format!(". A call changes the static {}", list(changed.iter().take(4)));
    }
    Ok(())
}

/// Runs a case with guard pages round every row, so that a stray access faults where it happens.
fn replay_fenced(examiner: &Examiner, subject: Subject, case: &Case) -> Judged<()> {
    let mut trial = Trial::new(subject, case, true)?;
    for recut in [false, true] {
        trial.run_alone(
            Worker::start(examiner.launcher, 1)?,
            Call { mode: Mode::Fenced, recut, ..trial.call },
        )?;
    }
    Ok(())
}
