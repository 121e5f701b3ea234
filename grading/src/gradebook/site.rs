//! The grade sheets of course sites: how each is known, and whom its lines name.

use super::table::{Line, Table};
use crate::student::Student;

/// Whether this is the header of a Canvas gradebook.
pub fn is_canvas(header: &Line) -> bool {
    let has = |heading| header.columns(heading).next().is_some();
    has("ID") && has("Section") && (has("Student") || has("LastName"))
}

/// The students of a Canvas gradebook. Lines such as `Points Possible` have no `ID`.
pub fn canvas_students(table: &Table) -> Vec<(&Line, Student)> {
    let student = |line: &Line| {
        let cells = |headings: &[&str]| {
            let columns = headings.iter().flat_map(|heading| table.header.columns(heading));
            filled(columns.map(|column| line.cell(column)))
        };
        let id = cells(&["ID"]).pop()?;
        let name = cells(&["Student", "LastName", "FirstName"]).join(", ");
        let aliases = cells(&["SIS User ID", "SIS Login ID"]);
        // That is the account behind Canvas's Student View.
        (name != "Student, Test").then_some(Student { id, name, aliases })
    };
    table.lines.iter().filter_map(|line| Some((line, student(line)?))).collect()
}

/// The column of grades, if this is the header of a Moodle worksheet.
///
/// Headings are in the teacher's language. But `Last modified (grade)` repeats `Grade` in brackets,
/// as `Zuletzt geändert (Bewertung)` repeats `Bewertung`.
pub fn moodle_grades(header: &Line) -> Option<usize> {
    let bracketed = header.cells.iter().filter_map(|cell| cell.strip_suffix(')')?.rsplit_once('('));
    bracketed.flat_map(|(_, word)| header.columns(word)).last()
}

/// The students of a Moodle worksheet. The id is the number that ends `Participant 123`.
pub fn moodle_students(table: &Table, grades: usize) -> Vec<(&Line, Student)> {
    let indent = table.header.cells.iter().take_while(|heading| heading.is_empty()).count();
    let first = table.header.columns("Identifier").next().unwrap_or(indent);
    let student = |line: &Line| {
        let identifier = line.cell(first);
        let word = identifier.trim_end_matches(|c: char| c.is_ascii_digit());
        let id = filled([&identifier[word.len()..], identifier]).into_iter().next()?;
        // With blind marking, only the status lies between the identifier and the grade.
        let second = (grades > first + 2).then_some(first + 1);
        let name =
            table.header.columns("Full name").next().or(second).map_or("", |at| line.cell(at));
        let addresses = line.cells.iter().filter(|cell| cell.contains('@') && !cell.contains(' '));
        Some(Student { id, name: name.into(), aliases: addresses.cloned().collect() })
    };
    table.lines.iter().filter_map(|line| Some((line, student(line)?))).collect()
}

/// The cells that are not empty.
pub fn filled<'a>(cells: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    cells.into_iter().filter(|cell| !cell.is_empty()).map(String::from).collect()
}
