//! NumPy's names for types, such as `<f8`: a byte order, a kind, and a size in bytes.

use thalweg::Type;

use crate::Problem;

/// How NumPy marks this machine's byte order, and the other.
const ORDERS: [char; 2] = if cfg!(target_endian = "little") { ['<', '>'] } else { ['>', '<'] };

/// A type of numbers that can be read.
#[derive(Clone, Copy)]
pub struct Dtype {
    /// `b`, `u`, `i`, `f` or `c`: boolean, unsigned, signed, floating-point or complex.
    pub kind: u8,
    /// The bytes in one number, or in one part of a complex number.
    pub size: usize,
    /// Whether the bytes are in the opposite order to this machine's.
    pub swapped: bool,
}

impl Dtype {
    pub fn parse(descr: &str) -> Result<Self, Problem> {
        let swapped = descr.starts_with(ORDERS[1]);
        let name = descr.trim_start_matches(['<', '>', '|', '=']);
        let size = name.get(1..).and_then(|size| size.parse().ok()).unwrap_or(0);
        let what = match (name.bytes().next().unwrap_or_default(), size) {
            (kind @ b'b', 1) | (kind @ (b'u' | b'i'), 1 | 2 | 4 | 8) | (kind @ b'f', 2 | 4 | 8) => {
                return Ok(Self { kind, size, swapped });
            }
            (b'c', 8 | 16) => return Ok(Self { kind: b'c', size: size / 2, swapped }),
            (b'O', _) => "pickled Python objects",
            (b'S' | b'U', _) => "strings",
            (b'M' | b'm', _) => "dates or times",
            (b'f' | b'c', 12..) => "floats of extended precision",
            _ => "values of an unknown type",
        };
        let cure = "Convert them before you save, as in `x.astype(float)`.";
        Err(format!("it holds {what} ({descr:?}). {cure}").into())
    }

    pub fn is_complex(self) -> bool {
        self.kind == b'c'
    }

    /// The numbers in one value.
    pub fn parts(self) -> usize {
        if self.is_complex() { 2 } else { 1 }
    }

    /// The least type that holds every value exactly.
    pub fn natural(self) -> Type {
        let (kind, size) = match self.kind {
            b'b' => (b'u', 1),
            b'f' | b'c' => (b'f', self.size.max(4)),
            kind => (kind, self.size),
        };
        Type { kind, bits: 8 * size as u8, width: self.parts() as u8 }
    }

    /// Whether the numbers need no conversion to be those of `element`.
    pub fn is(self, element: Type) -> bool {
        let kind = if self.is_complex() { b'f' } else { self.kind };
        (kind, self.size) == (element.kind, element.lane().size())
    }
}

/// NumPy's name for the numbers of an element.
pub fn descr(element: Type) -> String {
    let size = element.lane().size();
    format!("{}{}{size}", if size == 1 { '|' } else { ORDERS[0] }, char::from(element.kind))
}
