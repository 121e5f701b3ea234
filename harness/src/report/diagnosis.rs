//! Lays out a diagnosis.

use std::fmt::{self, Write};
use std::path::Path;

use super::style::{BAD, BOLD, DIM, plain, wrap};
use crate::diagnosis::{Diagnosis, Location, Picture};
use crate::fault::Fault;

/// How many lines of the student's printing are shown from each end.
const OUTPUT_LINES: usize = 6;

/// A diagnosis as a student sees it, without colours.
pub fn describe(diagnosis: &Diagnosis, chapter: &Path) -> String {
    let mut text = String::new();
    write(&mut text, diagnosis, chapter).expect("a string takes any text");
    anstream::adapter::strip_str(&text).to_string()
}

/// Writes a diagnosis. `chapter` is the one to read.
pub fn write(out: &mut String, diagnosis: &Diagnosis, chapter: &Path) -> fmt::Result {
    let Diagnosis {
        fault, message, function, tile, location, pattern, case, pictures, output, ..
    } = diagnosis;
    if *fault == Fault::BuildFailed {
        writeln!(out, "\n{}", plain(output.trim_end()))?;
    }
    writeln!(out, "\n    {BAD}{}{BAD:#}", fault.headline())?;
    if *fault == Fault::NotWritten {
        let file =
            location.as_ref().map(|at| format!(", in {}:{}", at.file, at.line)).unwrap_or_default();
        verbatim(out, "write", &format!("`{}`{file}", function.as_deref().unwrap_or_default()))?;
        verbatim(out, "read", &chapter.display().to_string())?;
        return writeln!(out);
    }

    if *fault == Fault::KernelBuildFailed {
        verbatim(out, "what", &abridge(message))
    } else {
        prose(out, "what", message)
    }?;
    if let Some(pattern) = pattern {
        prose(out, "pattern", pattern)?;
    }
    if let Some(function) = function {
        let tile =
            tile.as_ref().map(|tile| format!(", computing the tile {tile}")).unwrap_or_default();
        let grid = if diagnosis.recut { " of a finer grid" } else { "" };
        prose(out, "in", &format!("`{function}`{tile}{grid}"))?;
    }
    if let Some(Location { file, line, text }) = location {
        verbatim(out, "at", &format!("{file}:{line}\n{}", text.as_deref().unwrap_or_default()))?;
    }
    let case = case.as_ref().filter(|_| !fault.needs_no_case());
    if let Some(case) = case {
        let origin = if case.smallest { "the smallest found, from the case" } else { "the case" };
        prose(out, "input", &format!("{}: {origin} `{}`", case.summary, case.name))?;
    }
    pictures.iter().try_for_each(|picture| draw(out, picture))?;
    if !output.is_empty() && *fault != Fault::BuildFailed {
        verbatim(out, "printed", &abridge(output))?;
    }
    prose(out, "try", fault.advice())?;
    if diagnosis.recut && matches!(fault, Fault::Panic | Fault::UnsetOutput | Fault::RefusesValid) {
        prose(
            out,
            "",
            "A tile may be smaller than `#[tile]` asks, unless a `#[grain]` says which cells stay together.",
        )?;
    }
    if let Some(case) = case.filter(|case| !case.replay.is_empty()) {
        verbatim(out, "replay", &case.replay)?;
    }
    writeln!(out)
}

fn prose(out: &mut String, label: &str, text: &str) -> fmt::Result {
    verbatim(out, label, &wrap(text, 84).join("\n"))
}

fn verbatim(out: &mut String, label: &str, text: &str) -> fmt::Result {
    for (number, line) in plain(text).split_terminator('\n').enumerate() {
        writeln!(out, "    {DIM}{:<8}{DIM:#} {line}", if number == 0 { label } else { "" })?;
    }
    Ok(())
}

fn abridge(output: &str) -> String {
    let lines = Vec::from_iter(output.lines());
    if lines.len() <= 2 * OUTPUT_LINES + 1 {
        return output.into();
    }
    let (head, rest) = lines.split_at(OUTPUT_LINES);
    let (middle, tail) = rest.split_at(rest.len() - OUTPUT_LINES);
    let dropped = middle.iter().find(|line| line.ends_with(" bytes dropped]"));
    let gap = dropped.map_or(format!("[{} lines dropped]", middle.len()), |line| {
        line.replace('[', "[more than ")
    });
    [head, &[&gap], tail].concat().join("\n")
}

/// Draws a table. A bad cell is bracketed as well as coloured.
fn draw(out: &mut String, Picture { title, rows }: &Picture) -> fmt::Result {
    let width = rows.iter().flatten().map(|(text, _)| text.len().min(24)).max().unwrap_or(0);
    let title = plain(title);
    for (number, row) in rows.iter().enumerate() {
        let label = if number == 0 { title.as_str() } else { "" };
        write!(out, "             {BOLD}{label:>pad$}{BOLD:#} │", pad = title.len().max(15))?;
        for (text, is_bad) in row {
            let text = plain(text);
            match is_bad {
                true => write!(out, "{BAD}{:>pad$}{BAD:#}", format!("[{text}]"), pad = width + 2)?,
                false => write!(out, " {text:>width$} ")?,
            }
        }
        out.truncate(out.trim_end_matches(' ').len());
        writeln!(out)?;
    }
    Ok(())
}
