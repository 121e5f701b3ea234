//! Compressed sparse rows.

use crate::entries::Entry;

/// A matrix whose row `i` has the entries `starts[i]..starts[i + 1]` of `columns` and `values`.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr {
    /// The numbers of rows and of columns.
    pub shape: [usize; 2],
    /// Each row's first entry, and then the number of entries.
    pub starts: Vec<usize>,
    /// Each entry's column, from 0. They rise within a row.
    pub columns: Vec<u32>,
    /// Each entry's value.
    pub values: Vec<f64>,
}

impl Csr {
    pub(crate) fn of(shape: [usize; 2], mut entries: Vec<Entry>) -> Result<Self, String> {
        // The sort is stable, so entries at one place are added in the order of the file.
        entries.sort_by_key(|entry| (entry.row, entry.column));
        entries.dedup_by(|later, first| {
            let is_repeat = (later.row, later.column) == (first.row, first.column);
            if is_repeat {
                first.value += later.value;
            }
            is_repeat
        });
        let (mut starts, height) = (Vec::new(), shape[0]);
        starts
            .try_reserve(height + 1)
            .map_err(|_| format!("there is no memory for {height} rows."))?;
        for (position, entry) in entries.iter().enumerate() {
            starts.resize(entry.row as usize + 1, position);
        }
        starts.resize(height + 1, entries.len());
        let (columns, values) = entries.iter().map(|entry| (entry.column, entry.value)).unzip();
        Ok(Self { shape, starts, columns, values })
    }
}
