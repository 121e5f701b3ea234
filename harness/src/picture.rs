//! Small arrays as tables, with the bad cells marked.

use serde::{Deserialize, Serialize};
use thalweg::Data;

use crate::numbers::Numbers;

const MAX_ROWS: usize = 12;
const MAX_COLUMNS: usize = 16;

/// A small array to be printed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Picture {
    /// What it shows.
    pub title: String,
    /// Each number's text, and whether it is marked as bad.
    pub rows: Vec<Vec<(String, bool)>>,
}

impl Picture {
    /// The picture of numbers in row-major order, if there are few enough.
    pub(crate) fn new(
        title: String,
        shape: &[usize],
        number: impl Fn(usize) -> (String, bool),
    ) -> Option<Self> {
        let (&columns, leading) = shape.split_last()?;
        let rows: usize = leading.iter().product();
        let row = |i| (0..columns).map(|j| number(i * columns + j)).collect();
        let fits = (1..=MAX_ROWS).contains(&rows) && (1..=MAX_COLUMNS).contains(&columns);
        fits.then(|| Self { title, rows: (0..rows).map(row).collect() })
    }

    pub(crate) fn of(title: &str, data: &Data) -> Option<Self> {
        let numbers = Numbers::of(data);
        Self::new(title.into(), &number_shape(data.element(), &data.shape()), |at| {
            (numbers.text(at), false)
        })
    }
}

/// An array's shape, with one more axis for the numbers in a vector element.
pub(crate) fn number_shape(element: thalweg::Type, shape: &[usize]) -> Vec<usize> {
    shape.iter().copied().chain(Some(element.width.into()).filter(|&width| width > 1)).collect()
}
