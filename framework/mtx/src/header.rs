//! The banner and the size line.

use crate::lines::Lines;
use crate::number::{self, shown};
use crate::{MAX_ENTRIES, MAX_EXTENT};

const BANNER: &str = "%%MatrixMarket matrix coordinate real general";

pub struct Header {
    /// Whether values are listed column by column, without their places.
    pub is_dense: bool,
    pub field: Field,
    pub symmetry: Symmetry,
    pub shape: [usize; 2],
    /// How many lines of data follow.
    pub stored: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Real,
    Integer,
    /// Places only. Each value is 1.
    Pattern,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Symmetry {
    General,
    Symmetric,
    Skew,
}

impl Symmetry {
    /// The first row that a file lists in a column. Those above it follow by mirroring.
    pub fn first_row(self, column: usize) -> usize {
        match self {
            Self::General => 0,
            Self::Symmetric => column,
            Self::Skew => column + 1,
        }
    }
}

impl Header {
    pub fn read(lines: &mut Lines) -> Result<Self, String> {
        let (is_dense, field, symmetry) = banner(&lines.next()?.ok_or("the file is empty.")?)?;
        let line = lines.next_data()?.ok_or("the file ends before its size line.")?;
        let (height, width, count) = match Vec::from_iter(line.split_ascii_whitespace())[..] {
            [height, width] if is_dense => (height, width, None),
            [height, width, count] if !is_dense => (height, width, Some(count)),
            _ => {
                let form = if is_dense { "ROWS COLUMNS" } else { "ROWS COLUMNS ENTRIES" };
                return Err(format!("the size line must be `{form}`, not {}.", shown(&line)));
            }
        };
        let size = |word, limit, what| match number::whole(word)? {
            size if size <= limit => Ok(size),
            _ => Err(format!("it claims {} {what}, past the limit of {limit}.", shown(word))),
        };
        let shape @ [height, width] =
            [size(height, MAX_EXTENT, "rows")?, size(width, MAX_EXTENT, "columns")?];
        if symmetry != Symmetry::General && height != width {
            return Err(format!("a matrix with a symmetry is square, not {height} by {width}."));
        }
        let stored = match (count, symmetry) {
            (Some(count), _) => size(count, MAX_ENTRIES, "entries")?,
            (None, Symmetry::General) => height * width,
            (None, Symmetry::Symmetric) => height * (height + 1) / 2,
            (None, Symmetry::Skew) => height * height.saturating_sub(1) / 2,
        };
        if stored > MAX_ENTRIES {
            return Err(format!("it claims {stored} entries, past the limit of {MAX_ENTRIES}."));
        }
        Ok(Self { is_dense, field, symmetry, shape, stored })
    }
}

fn banner(line: &str) -> Result<(bool, Field, Symmetry), String> {
    if line.starts_with('%') && line.contains('\r') {
        return Err("its lines end in CR alone. Save it with LF or CRLF.".into());
    }
    let lower = line.to_ascii_lowercase();
    let ["%%matrixmarket", "matrix", format, field, symmetry] =
        Vec::from_iter(lower.split_ascii_whitespace())[..]
    else {
        return Err(format!("it must begin with a line such as `{BANNER}`, not {}.", shown(line)));
    };
    let unknown = |word, known| format!("the banner has {}, where {known} belongs.", shown(word));
    let is_dense = match format {
        "coordinate" => false,
        "array" => true,
        _ => return Err(unknown(format, "`coordinate` or `array`")),
    };
    let field = match field {
        "real" => Field::Real,
        // SciPy writes the second for its unsigned types.
        "integer" | "unsigned-integer" => Field::Integer,
        "pattern" => Field::Pattern,
        "complex" => {
            return Err("it holds complex numbers, but real ones are needed. Save `a.real` or \
                        `abs(a)` instead."
                .into());
        }
        _ => return Err(unknown(field, "`real`, `integer` or `pattern`")),
    };
    let symmetry = match symmetry {
        "general" => Symmetry::General,
        "symmetric" => Symmetry::Symmetric,
        "skew-symmetric" => Symmetry::Skew,
        _ => return Err(unknown(symmetry, "`general`, `symmetric` or `skew-symmetric`")),
    };
    if field == Field::Pattern && (is_dense || symmetry == Symmetry::Skew) {
        return Err("a `pattern` can be neither an `array` nor `skew-symmetric`.".into());
    }
    Ok((is_dense, field, symmetry))
}
