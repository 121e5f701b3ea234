//! The lines of data.

use crate::header::{Field, Header, Symmetry};
use crate::lines::Lines;
use crate::number::{self, shown};

/// One value and its place, counted from 0.
#[derive(Clone, Copy)]
pub struct Entry {
    pub row: u32,
    pub column: u32,
    pub value: f64,
}

/// All entries, with their mirror images. The list grows with the lines that are really there, so
/// a false count in the header costs no memory.
pub fn read(header: &Header, lines: &mut Lines) -> Result<Vec<Entry>, String> {
    let &Header { is_dense, field, symmetry, shape: [height, width], stored } = header;
    let mut dense_places = (0..width)
        .flat_map(|column| (symmetry.first_row(column)..height).map(move |row| [row, column]));
    let (form, word_count) = match field {
        _ if is_dense => ("VALUE", 1),
        Field::Pattern => ("ROW COLUMN", 2),
        _ => ("ROW COLUMN VALUE", 3),
    };
    let mut entries = Vec::new();
    for seen in 0..stored {
        let short = || format!("the file ends after {seen} of its {stored} entries.");
        let line = lines.next_data()?.ok_or_else(short)?;
        let mut rest = line.split_ascii_whitespace();
        let words = [(); 4].map(|()| rest.next().unwrap_or_default());
        if words[word_count - 1].is_empty() || !words[word_count].is_empty() {
            return Err(format!("an entry must be `{form}`, not {}.", shown(&line)));
        }
        let [row, column] = match is_dense {
            true => dense_places.next().expect("the header counted the places"),
            false => place(header, words[0], words[1])?,
        };
        let value = match field {
            Field::Real => number::real(words[word_count - 1])?,
            Field::Integer => number::integer(words[word_count - 1])?,
            Field::Pattern => 1.0,
        };
        if is_dense && value == 0.0 {
            continue;
        }
        let (row, column) = (row as u32, column as u32);
        entries.try_reserve(2).map_err(|_| "there is no memory for more entries.")?;
        entries.push(Entry { row, column, value });
        if symmetry != Symmetry::General && row != column {
            let value = if symmetry == Symmetry::Skew { -value } else { value };
            entries.push(Entry { row: column, column: row, value });
        }
    }
    match lines.next_data()? {
        Some(_) => Err(format!("the size line allows for {stored} entries, but this is one more.")),
        None => Ok(entries),
    }
}

fn place(header: &Header, row: &str, column: &str) -> Result<[usize; 2], String> {
    let index = |word, extent, what| match number::whole(word)? {
        index if (1..=extent).contains(&index) => Ok(index - 1),
        _ => Err(format!("there is no {what} {}: the {what}s are 1 to {extent}.", shown(word))),
    };
    let [height, width] = header.shape;
    let [i, j] = [index(row, height, "row")?, index(column, width, "column")?];
    if i < header.symmetry.first_row(j) {
        let side = if i == j { "on" } else { "above" };
        return Err(format!(
            "the entry ({row}, {column}) lies {side} the diagonal, which this file's symmetry \
             leaves out. Remove it, or list all entries under `general`."
        ));
    }
    Ok([i, j])
}
