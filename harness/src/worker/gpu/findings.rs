//! Puts Oclgrind's findings in a student's words.

use thalweg_opencl::oclgrind::{Finding, Flaw};

use crate::diagnosis::{Diagnosis, Location};
use crate::fault::Fault;

/// The diagnosis for a finding in a kernel of this file.
pub(super) fn diagnose(finding: &Finding, file: &str) -> Box<Diagnosis> {
    let Finding { flaw, headline, items, lines } = finding;
    let who =
        |at: usize| items.get(at).map_or("a work-item".into(), |id| format!("work-item {id}"));
    let (first, memory) = (who(0), finding.memory());
    let (fault, message) = match flaw {
        Flaw::StrayRead => (Fault::StrayRead, format!("{first} reads outside its {memory} array")),
        Flaw::StrayWrite => {
            (Fault::StrayWrite, format!("{first} writes outside its {memory} array"))
        }
        Flaw::Race => {
            let there = lines.get(1).map(|line| format!(" on line {line}")).unwrap_or_default();
            let message = format!(
                "{first} uses a cell of {memory} memory here, and {} uses it{there}. One of them \
                 writes, and no barrier stands between",
                who(1)
            );
            (Fault::KernelRace, message)
        }
        Flaw::Divergence => (
            Fault::DivergentBarrier,
            "only some work-items of a work-group reach this barrier".into(),
        ),
        Flaw::Endless => {
            (Fault::Hang, format!("{first} is still running, far past the limit on instructions"))
        }
        Flaw::Other => (Fault::Crash, format!("Oclgrind reports: {headline}")),
    };
    let mut diagnosis = Diagnosis::new(fault, message);
    diagnosis.location = lines.first().and_then(|&line| Location::of_student(file, line));
    diagnosis
}
