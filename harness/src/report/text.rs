//! Events as text for people, with colours that a stream may strip.

use std::fmt::{self, Write};
use std::path::PathBuf;

use super::diagnosis;
use super::style::{BAD, BOLD, DIM, GOOD, WARY, plain};
use crate::bench::{KernelTiming, Timing};
use crate::events::{Event, Sheet, Status, StepResult, Tally, Verdict};
use crate::lab::Lab;
use crate::runner::Scope;

/// Renders the events of one run.
pub struct Text {
    scope: Scope,
    /// What a command begins with, or `None` to suggest none.
    program: Option<String>,
    lab: String,
    chapter: PathBuf,
    /// The width of the longest name of a step.
    width: usize,
    /// The names of the steps that judge work and span.
    parallel: Vec<String>,
}

impl Text {
    /// A renderer for runs of the given scope.
    pub fn new(scope: Scope, program: Option<String>) -> Self {
        Self {
            scope,
            program,
            lab: String::new(),
            chapter: PathBuf::new(),
            width: 0,
            parallel: vec![],
        }
    }

    /// A whole sheet, without colours, as the run that made it would have been shown.
    pub fn of_sheet(lab: &Lab, sheet: &Sheet) -> String {
        let mut text = Self::new(Scope::Score, None);
        let mut events = vec![Event::Started(lab)];
        match &sheet.rejection {
            Some(rejection) => events.push(Event::Rejected(rejection)),
            None => events.extend(sheet.steps.iter().map(Event::Stepped)),
        }
        events.push(Event::Finished(sheet));
        anstream::adapter::strip_str(&String::from_iter(
            events.iter().map(|event| text.render(event)),
        ))
        .to_string()
    }

    /// The text for one event. It may be empty.
    pub fn render(&mut self, event: &Event) -> String {
        let mut out = String::new();
        let written = match event {
            Event::Started(lab) => {
                (self.lab, self.chapter) = (lab.short_name().into(), lab.chapter());
                self.width =
                    lab.manifest.steps.iter().map(|step| step.name.len()).max().unwrap_or(0);
                let parallel = lab.manifest.steps.iter().filter(|step| step.parallel.is_some());
                self.parallel = parallel.map(|step| step.name.clone()).collect();
                writeln!(out, "{BOLD}{}: {}{BOLD:#}", lab.id, lab.manifest.title)
            }
            Event::Working(_) => Ok(()),
            Event::Warned(warnings) => writeln!(out, "\n{}\n", plain(warnings.trim_end())),
            Event::Rejected(rejection) => diagnosis::write(&mut out, rejection, &self.chapter),
            Event::Stepped(step) => self.step(&mut out, step),
            Event::Finished(sheet) => self.summary(&mut out, sheet),
        };
        written.expect("a string takes any text");
        out
    }

    fn step(&self, out: &mut String, step: &StepResult) -> fmt::Result {
        let (style, word) = match step.status {
            Status::Passed => (GOOD, "passed"),
            Status::Short => (WARY, "not yet"),
            Status::Failed => (BAD, "FAILED"),
            Status::Blocked => (DIM, "waiting"),
            Status::Held => (WARY, "held"),
            Status::Skipped => (WARY, "skipped"),
        };
        write!(out, "  {style}{word:<7}{style:#}  {:<width$}  ", step.name, width = self.width)?;
        if self.scope == Scope::Score {
            write!(out, "{:>4} / {:<3} ", step.score, step.max_score)?;
        }
        writeln!(out, "{}", plain(&step.note))?;
        let indent = " ".repeat(self.width + 13 + if self.scope == Scope::Score { 11 } else { 0 });
        let mut details = step.timing.as_ref().map(timing_lines).unwrap_or_default();
        // A correct step's plan is in the JSON. Here it would only be noise.
        if let Some(plan) = step.plan.as_ref().filter(|_| self.parallel.contains(&step.name)) {
            details.push(format!(
                "{}: work {}, span {}, in {}",
                plan.case,
                plan.work,
                plan.span,
                count(plan.tiles as usize, "tile")
            ));
        }
        details.extend(step.kernels.iter().flat_map(kernel_lines));
        details.extend(step.tally.iter().map(|Tally { case, counts, .. }| {
            format!(
                "{case}: {} bytes moved for {} wanted; {} instructions, {} in the busiest work-item",
                counts.moved_bytes, counts.wanted_bytes, counts.instructions, counts.busiest
            )
        }));
        match &step.cluster {
            Some(report) if self.scope == Scope::Bench => {
                let sweep = step.sweep.as_ref().map(|sweep| format!("\n{sweep}")).unwrap_or_default();
                details.extend(plain(&format!("{report}{sweep}")).lines().map(String::from));
            }
            Some(report) => details.push(format!(
                "{} tiles; {} messages with {} bytes; imbalance {:.2}; critical path {:.3} virtual ms",
                report.tiles, report.messages, report.bytes_moved, report.imbalance, report.critical_path.virtual_seconds * 1e3
            )),
            None => {}
        }
        let faults = step.faults.as_ref().map(ToString::to_string).unwrap_or_default();
        details.extend(faults.lines().map(String::from));
        details.iter().try_for_each(|line| writeln!(out, "{indent}{line}"))?;
        step.diagnosis.as_ref().map_or(Ok(()), |found| diagnosis::write(out, found, &self.chapter))
    }

    fn summary(&self, out: &mut String, sheet: &Sheet) -> fmt::Result {
        let Sheet { verdict, score, held, max_score, steps, .. } = sheet;
        let is_open = |step: &StepResult| matches!(step.status, Status::Failed | Status::Short);
        let skipped = sheet.count(Status::Skipped);
        match (self.scope, verdict) {
            (Scope::Score, _) if *held > 0.0 => {
                write!(out, "{BOLD}Score: {score} of {max_score}{BOLD:#}, and {held} held.")
            }
            (Scope::Score, _) => write!(out, "{BOLD}Score: {score} of {max_score}.{BOLD:#}"),
            (_, Verdict::Failed) => write!(out, "{BAD}Failed.{BAD:#}"),
            _ if skipped == steps.len() && skipped > 0 => write!(out, "{WARY}Nothing ran.{WARY:#}"),
            (Scope::Test, Verdict::Passed) if skipped > 0 => {
                write!(out, "{GOOD}Passed{GOOD:#}, but for {}.", count(skipped, "skipped step"))
            }
            (Scope::Test, Verdict::Passed) => {
                write!(out, "{GOOD}Passed:{GOOD:#} the answers are right, and no rule is broken.")
            }
            (Scope::Bench, Verdict::Passed)
                if steps.iter().any(|step| step.kernels.is_some() || step.cluster.is_some()) =>
            {
                write!(out, "The answer is right. No mark rests on these times.")
            }
            (Scope::Bench, Verdict::Passed) => {
                write!(out, "Each timed call gave the right answer.")
            }
        }?;
        match (&self.program, &self.lab) {
            (Some(program), lab) if steps.iter().any(is_open) => {
                write!(out, " For a hint: {program} hint {lab}")
            }
            (Some(program), lab) if self.scope == Scope::Test && *verdict == Verdict::Passed => {
                write!(out, " Next: {program} score {lab}")
            }
            _ => Ok(()),
        }?;
        writeln!(out)
    }
}

/// A number with its noun, such as `1 tile` or `2 tiles`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn timing_lines(timing: &Timing) -> Vec<String> {
    let Timing { case, seconds, rate, unit, gigabytes_per_second, speed, .. } = timing;
    let (cores, calls) = (count(timing.cores, "core"), count(timing.calls, "call"));
    let yardstick = timing.yardstick.description();
    let mut lines = vec![
        format!(
            "{case} on {cores}: {:.1} ms, {rate:.2} {unit}, {gigabytes_per_second:.1} GB/s",
            seconds * 1e3
        ),
        format!(
            "{speed:.3} times the speed of {yardstick}, ± {:.1}% over {calls}",
            timing.spread * 100.0
        ),
    ];
    if let Some(analysis) = &timing.analysis {
        lines.push(format!(
            "{:.0}% of the roofline, which {} sets here (peak {:.0} GFLOP/s, memory {:.1} GB/s)",
            analysis.roofline_share * 100.0,
            if analysis.memory_bound { "memory" } else { "arithmetic" },
            analysis.peak_gflops,
            analysis.peak_gigabytes_per_second,
        ));
        lines.push(format!("speed-up {:.2} over one core", analysis.speedup));
        lines.push(format!(
            "efficiency {:.2} on one core, against the plain sequential version",
            analysis.efficiency
        ));
    }
    lines
}

pub(crate) fn kernel_lines(timing: &KernelTiming) -> [String; 3] {
    let KernelTiming { device, kernel_seconds, transfer_seconds, rate, unit, .. } = timing;
    [
        format!("on {}", plain(device)),
        format!("kernels: {:.3} ms, {rate:.2} {unit}", kernel_seconds * 1e3),
        format!(
            "transfers: {:.3} ms, for {} and {} of {:.1} MB in all",
            transfer_seconds * 1e3,
            count(timing.uploads as usize, "upload"),
            count(timing.downloads as usize, "download"),
            timing.bytes_moved as f64 / 1e6
        ),
    ]
}
