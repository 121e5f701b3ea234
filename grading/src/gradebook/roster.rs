//! The roster: a sheet that lists the class, and may hold each student's terms.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::class::Terms;
use super::site::{canvas_students, filled, is_canvas, moodle_grades, moodle_students};
use super::table::{Line, Table, number};
use crate::student::Student;

const COLUMNS: [&str; 8] =
    ["student", "name", "email", "alias", "partner", "extension", "days_late", "written"];

/// The class, as a sheet lists it.
pub struct Roster {
    /// Its students.
    pub listings: Vec<Listing>,
    /// The headings that mean nothing here. One may be a slip.
    pub unused: Vec<String>,
}

/// One line of the roster.
pub struct Listing {
    pub line: usize,
    pub student: Student,
    pub terms: Terms,
}

impl Roster {
    /// Reads a plain roster, a Canvas gradebook or a Moodle worksheet.
    pub fn read(path: &Path, written_points: f64) -> Result<Self> {
        let is_plain = |line: &Line| line.columns("student").next().is_some();
        let table = Table::read(
            path,
            |line| is_plain(line) || is_canvas(line) || moodle_grades(line).is_some(),
            "a column named `student`, or the header of a Canvas or Moodle grade sheet",
        )?;
        let mut unused = Vec::new();
        let students = if is_canvas(&table.header) {
            canvas_students(&table)
        } else if is_plain(&table.header) {
            unused = unused_columns(&table);
            plain_students(&table)?
        } else {
            moodle_students(&table, moodle_grades(&table.header).unwrap_or_default())
        };
        ensure!(!students.is_empty(), "it lists no student. Put one on each line below the header");

        let mut listings = Vec::<Listing>::new();
        for (line, student) in students {
            let terms = terms(&table, line)?;
            let (line, id) = (line.number, &student.id);
            terms.check(written_points).with_context(|| format!("line {line}"))?;
            let twin = listings.iter().find(|other| other.student.id == *id);
            let first = twin.map_or(line, |twin| twin.line);
            ensure!(first == line, "line {line}: `{id}` is on line {first} too. Keep one");
            listings.push(Listing { line, student, terms });
        }
        Ok(Self { listings, unused })
    }
}

fn unused_columns(table: &Table) -> Vec<String> {
    let known = Vec::from_iter(COLUMNS.iter().flat_map(|heading| table.header.columns(heading)));
    let is_filled = |&column: &usize| table.lines.iter().any(|line| !line.cell(column).is_empty());
    let columns = (0..table.header.cells.len()).filter(|column| !known.contains(column));
    columns.filter(is_filled).map(|column| table.header.cell(column).into()).collect()
}

fn plain_students(table: &Table) -> Result<Vec<(&Line, Student)>> {
    let student = |line| {
        let [id, name, email, alias] =
            ["student", "name", "email", "alias"].map(|heading| cell(table, line, heading));
        let (id, name) = (id?.to_string(), name?.into());
        ensure!(
            !id.is_empty(),
            "line {}: `{}` has no student. Give the id, or remove the line",
            line.number,
            filled(line.cells.iter().map(String::as_str)).join(" ")
        );
        Ok((line, Student { id, name, aliases: filled([email?, alias?]) }))
    };
    // Sheets that were joined repeat their header.
    table.lines.iter().filter(|line| line.cells != table.header.cells).map(student).collect()
}

fn terms(table: &Table, line: &Line) -> Result<Terms> {
    let amount = |heading| {
        let value = filled([cell(table, line, heading)?]).pop().map(|cell| number(&cell));
        value.transpose().with_context(|| format!("line {}, column `{heading}`", line.number))
    };
    Ok(Terms {
        partner: filled([cell(table, line, "partner")?]).pop(),
        extension: amount("extension")?,
        days_late: amount("days_late")?,
        written: amount("written")?,
    })
}

fn cell<'a>(table: &Table, line: &'a Line, heading: &str) -> Result<&'a str> {
    Ok(table.column(heading)?.map_or("", |column| line.cell(column)))
}
