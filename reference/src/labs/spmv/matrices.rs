//! The lab's sparse matrices. The length of a row follows from the sizes alone, and the seed picks
//! only scattered columns and the values.

use rayon::prelude::*;

use crate::{Inputs, Random};

pub const KINDS: &[&str] =
    &["digits", "scattered", "skewed", "stencil", "blocks", "zero", "bad-column", "bad-start"];

/// The entries in each row of a scattered matrix.
const SCATTERED: usize = 8;

struct Pattern<'a> {
    kind: &'a str,
    height: usize,
    width: usize,
    random: Random,
}

impl Pattern<'_> {
    /// Puts the columns of row `i` in `row`, in rising order.
    fn row(&self, i: usize, row: &mut Vec<u32>) {
        let Self { kind, height, width, random } = *self;
        row.clear();
        let len = match kind {
            "stencil" => return self.neighbours(i, 1, row),
            "blocks" => return self.neighbours(i, 3, row),
            "zero" => 0,
            "scattered" => SCATTERED,
            // The first fiftieth of the rows hold four fifths of the entries.
            "skewed" if i <= height / 50 => 800,
            "skewed" => 4,
            _ => [2, 1, 0, 3, 5, 0, 4][i % 7],
        };
        // One column from each of `len` equal parts of the row.
        let len = len.min(width);
        row.extend((0..len).map(|part| {
            let (first, end) = (part * width / len, (part + 1) * width / len);
            (first + random.below(i * 1024 + part, end - first)) as u32
        }));
    }

    /// The points of a cube each have some `unknowns`, which depend on those of the 27 points round.
    fn neighbours(&self, i: usize, unknowns: usize, row: &mut Vec<u32>) {
        let side = ((self.height.div_ceil(unknowns) as f64).cbrt() - 1e-6).ceil() as usize;
        let (point, near) = (i / unknowns, |at: usize| at.saturating_sub(1)..(at + 2).min(side));
        for z in near(point / side / side) {
            for y in near(point / side % side) {
                let (line, xs) = ((z * side + y) * side, near(point % side));
                let columns = (line + xs.start) * unknowns..(line + xs.end) * unknowns;
                row.extend(columns.filter(|&j| j < self.width).map(|j| j as u32));
            }
        }
    }
}

pub fn generate(inputs: &mut Inputs, kind: &str, random: Random) {
    let ([bounds], [width]) = (inputs.shape("a_starts"), inputs.shape("x"));
    let height = bounds.saturating_sub(1);
    let pattern = Pattern { kind, height, width, random: random.fork("columns") };
    let some_rows = |first: usize| {
        let (mut lens, mut columns, mut row) = (vec![], vec![], vec![]);
        for i in first..height.min(first + 1024) {
            pattern.row(i, &mut row);
            lens.push(row.len());
            columns.extend_from_slice(&row);
        }
        (lens, columns)
    };
    let parts: Vec<_> = (0..height).into_par_iter().step_by(1024).map(some_rows).collect();

    let mut entries = 0;
    let lens = [&0].into_iter().chain(parts.iter().flat_map(|(lens, _)| lens));
    for (start, len) in inputs.values_mut::<usize>("a_starts").iter_mut().zip(lens) {
        entries += len;
        *start = entries;
    }
    inputs.resize("a_columns", entries);
    inputs.resize("a_values", entries);
    let mut rest = inputs.values_mut::<u32>("a_columns");
    for (_, columns) in &parts {
        rest.split_off_mut(..columns.len()).expect("they were counted").copy_from_slice(columns);
    }

    fill_values(inputs, kind, random);
    match kind {
        "bad-column" if entries > 0 => inputs.values_mut("a_columns")[entries / 2] = width as u32,
        "bad-start" if height > 1 => inputs.values_mut("a_starts")[height / 2] = entries + 1,
        _ => {}
    }
}

fn fill_values(inputs: &mut Inputs, kind: &str, random: Random) {
    let [a, x] = ["a", "x"].map(|name| random.fork(name));
    // Positive rows that add up to about 1 keep A^k x, and its bound, of a useful size.
    let average = |len: usize| move |at| (1.0 + a.uniform_f64(at)) / len as f64;
    match kind {
        "scattered" => inputs.fill("a_values", average(SCATTERED)),
        "stencil" => inputs.fill("a_values", average(27)),
        "blocks" => inputs.fill("a_values", average(81)),
        "skewed" => inputs.fill("a_values", |at| f64::from(a.wide(at)) / 3.0),
        _ => {
            inputs.fill("a_values", |at| f64::from(a.digit(at)));
            return inputs.fill("x", |at| f64::from(x.digit(at)));
        }
    }
    inputs.fill("x", |at| x.uniform_f64(at));
}

#[cfg(test)]
mod tests {
    use thalweg::{Data, Element};

    use super::*;

    fn draw(kind: &str, n: usize, seed: u64) -> (Vec<usize>, Vec<u32>) {
        let mut inputs = Inputs::default();
        inputs.push("a_starts", true, Data::zeros(usize::TYPE, [n + 1]).unwrap());
        inputs.push("a_columns", true, Data::zeros(u32::TYPE, [0]).unwrap());
        inputs.push("a_values", true, Data::zeros(f64::TYPE, [0]).unwrap());
        inputs.push("x", true, Data::zeros(f64::TYPE, [n]).unwrap());
        generate(&mut inputs, kind, Random::new(seed));
        (inputs.values("a_starts").to_vec(), inputs.values("a_columns").to_vec())
    }

    #[test]
    fn a_cube_of_side_n_has_3n_minus_2_cubed_pairs_of_neighbours() {
        assert_eq!(draw("stencil", 1000, 1).1.len(), 28 * 28 * 28);
        assert_eq!(draw("blocks", 3000, 1).1.len(), 9 * 28 * 28 * 28);
    }

    #[test]
    fn columns_rise_in_each_row_and_the_seed_changes_no_length() {
        for (kind, n) in KINDS[..6].iter().flat_map(|kind| [0, 1, 2, 1201].map(|n| (kind, n))) {
            let (starts, columns) = draw(kind, n, 1);
            assert_eq!(starts, draw(kind, n, 2).0);
            for &[from, to] in starts.array_windows() {
                assert!(columns[from..to].iter().chain([&(n as u32)]).is_sorted_by(|a, b| a < b));
            }
        }
    }
}
