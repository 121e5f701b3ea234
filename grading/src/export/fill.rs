//! Fills one column of the instructor's own sheet with final marks.
//!
//! No other byte changes. A mark that is still open is never written, and whoever is left out is
//! listed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use thalweg_harness::report::count;

use crate::gradebook::Gradebook;
use crate::gradebook::directory::{Found, keys};
use crate::gradebook::row::{hundredths, label};
use crate::gradebook::table::{Line, Table, number};
use crate::gradebook::text::one_line;
use crate::student::Student;

/// A filled sheet.
pub struct Filled {
    /// The sheet.
    pub text: String,
    /// What to tell the instructor.
    pub report: String,
}

/// Fills a column. `maximum` gives the sheet's own maximum for a line, if it has one.
pub fn column(
    book: &Gradebook,
    table: &Table,
    column: usize,
    students: &[(&Line, Student)],
    maximum: impl Fn(&Line) -> Result<Option<f64>>,
) -> Result<Filled> {
    let (directory, mark) = (book.directory(), table.decimal_mark(column));
    let (mut values, mut lines_of, mut remarks) = (Vec::new(), HashMap::new(), BTreeSet::new());
    let mut lists = BTreeMap::<String, Vec<String>>::new();
    let mut list = |title: &str, student: &Student, detail: &str| {
        lists.entry(title.into()).or_default().push(label(student) + &one_line(detail));
    };
    for &(line, ref student) in students {
        let place = match directory.find(keys(student)) {
            Found::One(place) => place,
            Found::Nobody => {
                list("Left alone, as they are only in the sheet", student, "");
                continue;
            }
            Found::Several => {
                list("Left alone, as their ids fit several students", student, "");
                continue;
            }
        };
        let (row, old) = (&book.rows[place], line.cell(column));
        if let Some(first) = lines_of.insert(place, line.number) {
            bail!("lines {first} and {} are both {}. Keep one", line.number, label(&row.student));
        }
        let Some(mut score) = row.final_score() else {
            list(&format!("Left alone, as their status is `{}`", row.status), student, "");
            continue;
        };
        if old.eq_ignore_ascii_case("EX") {
            list("Left alone, as they are excused", student, "");
            continue;
        }
        match maximum(line)? {
            Some(most) if most == row.max_score => {}
            Some(most) => {
                score *= if score > 0.0 { most / row.max_score } else { 0.0 };
                let ours = row.max_score;
                remarks.insert(format!("Marks out of {ours} are scaled to the sheet's {most}."));
            }
            None => {
                remarks.insert(format!("The sheet has no maximum. Ours is {}.", row.max_score));
            }
        }
        let value = format!("{:.2}", hundredths(score)).replace('.', mark);
        if !old.is_empty() && number(old).ok() != Some(hundredths(score)) {
            list("Changed", student, &format!(": {old} is now {value}"));
        }
        if !row.attention.is_empty() {
            let reasons = row.attention.join("; ");
            list("Filled in, but look at these", student, &format!(": {value}, {reasons}"));
        }
        values.push((line, value));
    }
    // Otherwise a roster whose ids fit no submission would give the whole class zero.
    ensure!(
        lines_of.keys().any(|&place| book.rows[place].record.is_some()),
        "none of its students has a submission. Export the sheet of this assignment, or give \
         each student's id on the site in the roster's `alias` column"
    );
    for (_, row) in book.rows.iter().enumerate().filter(|(at, _)| !lines_of.contains_key(at)) {
        let detail = if row.record.is_some() { ", who handed in work" } else { "" };
        list("Not in the sheet", &row.student, detail);
    }

    let heading = one_line(table.header.cell(column));
    let mut report = vec![format!("Filled in {} under `{heading}`.", count(values.len(), "mark"))];
    report.extend(remarks);
    report.extend(lists.iter().map(|(title, all)| format!("\n{title}:\n  {}", all.join("\n  "))));
    Ok(Filled { text: table.with(column, &values), report: report.join("\n") })
}

/// The maximum that a cell gives.
pub fn maximum(line: &Line, column: usize) -> Result<f64> {
    let cell = line.cell(column);
    let most = number(cell).ok().filter(|&most| most > 0.0);
    most.with_context(|| {
        format!(
            "line {}: the maximum is `{cell}`. It must be a number like 100.00, so use an \
             assignment that is marked in points",
            line.number
        )
    })
}
