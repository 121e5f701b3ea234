//! Fills in the offline grading worksheet of a Moodle assignment.

use std::path::Path;

use anyhow::Result;

use super::fill::{self, Filled};
use crate::gradebook::Gradebook;
use crate::gradebook::site::{moodle_grades, moodle_students};
use crate::gradebook::table::{Line, Table};

/// Fills the column of grades, which has this heading if one is given.
pub fn fill(book: &Gradebook, sheet: &Path, heading: Option<&str>) -> Result<Filled> {
    let grades = |header: &Line| match heading {
        Some(heading) => header.columns(heading).next(),
        None => moodle_grades(header),
    };
    let wanted = match heading {
        Some(heading) => format!("a column `{heading}`"),
        None => "the columns `Grade` and `Last modified (grade)`. Download the assignment's \
                 grading worksheet, or give the heading of the grades with --column"
            .into(),
    };
    let table = Table::read(sheet, |line| grades(line).is_some(), &wanted)?;
    let column = grades(&table.header).expect("the header was chosen for having this column");
    // In any language, Moodle puts the maximum after the grade.
    let maxima = table.column("Maximum Grade")?.unwrap_or(column + 1);
    let maximum = |line: &Line| fill::maximum(line, maxima).map(Some);
    fill::column(book, &table, column, &moodle_students(&table, column), maximum)
}
