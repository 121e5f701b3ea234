//! A CSV sheet as a spreadsheet saves it.
//!
//! Each cell knows its place in the text, so that one can be changed and no other byte is.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder};

/// A sheet's header, and the lines below it that are not blank.
pub struct Table {
    text: String,
    separator: char,
    pub header: Line,
    pub lines: Vec<Line>,
}

/// One row of cells.
#[derive(Default)]
pub struct Line {
    /// Where it starts in the file, from 1.
    pub number: usize,
    /// Its cells, without quotes or padding.
    pub cells: Vec<String>,
    /// Where each is in the text, with its quotes and padding.
    places: Vec<Range<usize>>,
}

impl Table {
    /// Reads a sheet. Its separator is the one that gives it a header. `wanted` describes that.
    pub fn read(path: &Path, is_header: impl Fn(&Line) -> bool, wanted: &str) -> Result<Self> {
        let text = read_text(path, "CSV UTF-8")?;
        let found = [',', ';', '\t', '|'].into_iter().find_map(|separator| {
            let mut lines = split(&text, separator).into_iter();
            Some((separator, lines.find(&is_header)?, Vec::from_iter(lines)))
        });
        let (separator, header, lines) = found.with_context(|| {
            let first = text.trim_start_matches('\u{feff}').trim().lines().next().unwrap_or("");
            format!("no line is its header, and the first is `{first:.80}`. It needs {wanted}")
        })?;
        let table = Self { text, separator, header, lines };
        table.lines.iter().try_for_each(|line| table.check(line))?;
        Ok(table)
    }

    fn check(&self, line: &Line) -> Result<()> {
        for (column, place) in line.places.iter().enumerate() {
            let (raw, number) = (&self.text[place.clone()], line.number);
            ensure!(
                !raw.starts_with('"') || raw[1..].trim_end().ends_with('"'),
                "line {number}: the quote in `{:.40}` does not end with its cell. Close it",
                raw.lines().next().unwrap_or_default()
            );
            ensure!(
                line.cell(column).is_empty() || column < self.header.cells.len(),
                "line {number}: `{raw}` lies past the last column. Give it a heading, or put \
                 quotes round the cell that holds a `{}`",
                self.separator
            );
        }
        Ok(())
    }

    /// The column with this heading, if there is one.
    pub fn column(&self, heading: &str) -> Result<Option<usize>> {
        let mut columns = self.header.columns(heading);
        let (first, number) = (columns.next(), self.header.number);
        ensure!(columns.next().is_none(), "line {number}: two columns are `{heading}`. Keep one");
        Ok(first)
    }

    /// The text with some cells of one column changed. The lines must be in order.
    pub fn with(&self, column: usize, values: &[(&Line, String)]) -> String {
        let mut text = self.text.clone();
        for (line, value) in values.iter().rev() {
            // A line may stop short of the column.
            let end = line.places.last().map_or(0, |place| place.end);
            let place = line.places.get(column).cloned().unwrap_or(end..end);
            let gap = (column + 1).saturating_sub(line.places.len());
            let is_quoted = text[place.clone()].starts_with('"') || value.contains(self.separator);
            let quote = if is_quoted { "\"" } else { "" };
            let gap = self.separator.to_string().repeat(gap);
            text.replace_range(place, &format!("{gap}{quote}{value}{quote}"));
        }
        text
    }

    /// The decimal mark that the columns from this one on use, or else the usual one.
    pub fn decimal_mark(&self, column: usize) -> &'static str {
        let cells = self.lines.iter().flat_map(|line| line.cells.iter().skip(column));
        let mut numbers = cells.filter(|cell| number(cell).is_ok());
        let mark = numbers.find_map(|cell| cell.chars().rfind(|c| ".,".contains(*c)));
        if mark.map_or(self.separator == ';', |mark| mark == ',') { "," } else { "." }
    }
}

impl Line {
    /// One cell. It is empty if the line stops short of it.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The columns that have this heading, in any case, and with spaces or hyphens for `_`.
    pub fn columns(&self, heading: &str) -> impl Iterator<Item = usize> {
        let simple = |text: &str| text.to_lowercase().replace([' ', '-', '\u{a0}'], "_");
        let heading = simple(heading);
        (0..self.cells.len()).filter(move |&column| simple(self.cell(column)) == heading)
    }
}

fn split(text: &str, separator: char) -> Vec<Line> {
    let mut reader = ReaderBuilder::new().delimiter(separator as u8).build();
    let (mut lines, mut line) = (Vec::new(), Line::default());
    let (mut cell, mut length) = (vec![0; text.len() + 1], 0);
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    let (mut end, mut counted, mut number) = (start, 0, 1);
    let newline = if text.contains('\n') { '\n' } else { '\r' };
    loop {
        let (result, read, wrote) = reader.read_field(&text.as_bytes()[end..], &mut cell[length..]);
        (end, length) = (end + read, length + wrote);
        let record_end = match result {
            ReadFieldResult::Field { record_end } => record_end,
            ReadFieldResult::End => return lines,
            ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
        };
        let raw = text[start..end - usize::from(!record_end)].trim_end_matches(['\r', '\n']);
        let place = start + raw.len() - raw.trim_start_matches(['\r', '\n']).len();
        if line.cells.is_empty() {
            let first = end - text[start..end].trim_start_matches(['\r', '\n']).len();
            number += text[counted..first].matches(newline).count();
            (counted, line.number) = (first, number);
        }
        line.cells.push(String::from_utf8_lossy(&cell[..length]).trim().into());
        line.places.push(place..start + raw.len());
        (start, length) = (end, 0);
        if record_end {
            let line = std::mem::take(&mut line);
            lines.extend(line.cells.iter().any(|cell| !cell.is_empty()).then_some(line));
        }
    }
}

/// A file's text. `form` is what to save it as, if it is not UTF-8.
pub fn read_text(path: &Path, form: &str) -> Result<String> {
    String::from_utf8(fs::read(path)?).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        anyhow!("line {} is not UTF-8. Save it as {form}", good.split(|&b| b == b'\n').count())
    })
}

/// A cell's number. Its last `.` or `,` is the decimal mark.
pub fn number(cell: &str) -> Result<f64> {
    let (whole, fraction) = cell.rsplit_once(['.', ',']).unwrap_or((cell, ""));
    let thousands = if cell[whole.len()..].starts_with(',') { '.' } else { ',' };
    let is_grouped = whole.split(thousands).skip(1).all(|group| group.len() == 3);
    let point = if whole == cell { "" } else { "." };
    let value = format!("{}{point}{fraction}", whole.replace(thousands, "")).parse::<f64>().ok();
    let value = value.filter(|value| is_grouped && value.is_finite());
    let value = value.with_context(|| format!("`{cell}` is not a number. Write one like 7.5"))?;
    ensure!(
        fraction.len() != 3 || value < 1.0,
        "`{cell}` may have a decimal mark or a thousands mark. Give it two decimals at most"
    );
    Ok(value)
}
