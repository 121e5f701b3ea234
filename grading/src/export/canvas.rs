//! Fills in one assignment of a Canvas gradebook.

use std::path::Path;

use anyhow::{Result, bail};

use super::fill::{self, Filled};
use crate::gradebook::Gradebook;
use crate::gradebook::site::{canvas_students, is_canvas};
use crate::gradebook::table::{Table, number};

/// Fills the column of the assignment with this title or number.
pub fn fill(book: &Gradebook, sheet: &Path, assignment: &str) -> Result<Filled> {
    let wanted = "the columns `Student`, `ID` and `Section`. Export it from Canvas's Grades page";
    let table = Table::read(sheet, is_canvas, wanted)?;
    let column = find_column(&table, assignment)?;
    let students = canvas_students(&table);
    // `Points Possible` may be translated. It lies above the students, with a label or a number.
    let first = students.first().map_or(0, |(line, _)| line.number);
    let id = table.column("ID")?.unwrap_or_default();
    let mut above =
        table.lines.iter().filter(|line| line.number < first && line.cell(id).is_empty());
    let points = above.find(|line| {
        line.cells.iter().take(id).any(|cell| !cell.is_empty()) || number(line.cell(column)).is_ok()
    });
    let maximum = points.map(|line| fill::maximum(line, column)).transpose()?;
    fill::column(book, &table, column, &students, |_| Ok(maximum))
}

/// Assignments follow `Section`, and have headings such as `Lab 1 (5512)`.
fn find_column(table: &Table, assignment: &str) -> Result<usize> {
    let (header, wanted) = (&table.header, assignment.trim().to_lowercase());
    let columns = table.column("Section")?.map_or(0, |section| section + 1)..header.cells.len();
    let fits = |&column: &usize| {
        let heading = header.cell(column).to_lowercase();
        let parts = heading.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
        heading == wanted || parts.is_some_and(|(title, id)| title == wanted || id == wanted)
    };
    let (problem, choices) = match Vec::from_iter(columns.clone().filter(fits))[..] {
        [column] => return Ok(column),
        [] => ("no assignment is", Vec::from_iter(columns)),
        ref several => ("several assignments are", several.to_vec()),
    };
    let choices = Vec::from_iter(choices.iter().map(|&at| format!("`{}`", header.cell(at))));
    let (line, choices) = (header.number, choices.join(", "));
    bail!("line {line}: {problem} `{assignment}`. Give --column one of: {choices}")
}
