//! The start of a file: a magic string, a version, and a Python dictionary that describes the data.

use std::io::Read;

use thalweg::Type;

use crate::Problem;
use crate::dtype::{self, Dtype};
use crate::literal::Literal;

const MAGIC: &[u8] = b"\x93NUMPY";
const SAVE: &str = "Write it with `numpy.save`.";

/// NumPy starts the data at a multiple of this many bytes.
const ALIGNMENT: usize = 64;

/// What a file says of its data.
pub struct Header {
    pub dtype: Dtype,
    /// Whether the first index varies fastest, and not the last.
    pub fortran_order: bool,
    pub shape: Vec<usize>,
    /// The index of the first value, if the values are a box of a larger file. Otherwise empty.
    pub origin: Vec<usize>,
}

impl Header {
    /// Reads the header, and leaves the file at the first value.
    pub fn read(file: &mut impl Read) -> Result<Self, Problem> {
        let mut start = Vec::new();
        file.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        if start != MAGIC {
            return Err(other_format(&start).into());
        }
        let length_bytes = match take(file, 2)?[..] {
            [1, _] => 2,
            [2 | 3, _] => 4,
            ref version => {
                let version = version[0];
                return Err(
                    format!("it has the format version {version}, not 1 to 3. {SAVE}").into()
                );
            }
        };
        let length = take(file, length_bytes)?.iter().rfold(0, |high, &b| high << 8 | u64::from(b));
        Self::parse(&String::from_utf8_lossy(&take(file, length)?))
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let damaged = |key| format!("its header has no valid `{key}`, so it is damaged. {SAVE}");
        let dictionary = Literal(text);
        let descr = dictionary.entry("descr").ok_or_else(|| damaged("descr"))?;
        if descr.is_list() {
            return Err("it holds a structured type. Save one field, as in `x[\"name\"]`.".into());
        }
        let dtype = Dtype::parse(descr.string().ok_or_else(|| damaged("descr"))?)?;
        let fortran_order = dictionary.entry("fortran_order").and_then(Literal::boolean);
        let shape = dictionary.entry("shape").and_then(Literal::tuple);
        Ok(Self {
            dtype,
            fortran_order: fortran_order.ok_or_else(|| damaged("fortran_order"))?,
            shape: shape.ok_or_else(|| damaged("shape"))?,
            origin: Vec::new(),
        })
    }

    /// Checks that the values take no more than the bytes that the file has left.
    pub fn fits_in(&self, bytes: u64) -> Result<(), Problem> {
        let size = self.dtype.size * self.dtype.parts();
        let needed = self.shape.iter().fold(size, |needed, &n| needed.saturating_mul(n));
        if needed as u64 > bytes {
            return Err(format!(
                "it is cut short: its header promises the shape {} at {size} bytes a value, but \
                 only {bytes} bytes follow. Copy or save it again.",
                tuple(&self.shape)
            )
            .into());
        }
        Ok(())
    }

    /// The index of the value at a position in the file.
    pub fn index(&self, position: usize) -> Vec<usize> {
        let axis = |axis: usize| {
            let faster =
                if self.fortran_order { &self.shape[..axis] } else { &self.shape[axis + 1..] };
            let origin = self.origin.get(axis).unwrap_or(&0);
            origin + position / faster.iter().product::<usize>() % self.shape[axis]
        };
        (0..self.shape.len()).map(axis).collect()
    }
}

/// The next `count` bytes. Memory grows only as they arrive, so a false count costs nothing.
fn take(file: &mut impl Read, count: u64) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    if file.take(count).read_to_end(&mut bytes)? as u64 != count {
        return Err("it is cut short inside its header. Copy or save it again.".into());
    }
    Ok(bytes)
}

/// Says what a file is, from its first bytes.
fn other_format(start: &[u8]) -> String {
    match start {
        [] => format!("it is empty. {SAVE}"),
        [b'P', b'K', 3 | 5, ..] => {
            "it is a zip archive, such as an .npz. Unzip it, and give one of its .npy files.".into()
        }
        [0x80, 2..=5, ..] => format!("it is a Python pickle, not a .npy file. {SAVE}"),
        _ if start.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) => {
            format!("it looks like text, not a .npy file. Read it with `numpy.loadtxt`. {SAVE}")
        }
        _ => format!("it is not a .npy file. {SAVE}"),
    }
}

/// The header, in version 1, for an array in row-major order.
pub fn encode(element: Type, shape: &[usize]) -> Vec<u8> {
    let width = Some(usize::from(element.width)).filter(|&width| width > 1);
    let shape = tuple(shape.iter().copied().chain(width));
    let descr = dtype::descr(element);
    let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}");
    let before = MAGIC.len() + 4;
    let length = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before;
    let text = format!("{text:<0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}

/// Items as Python writes a tuple: `()`, `(3,)` or `(3, 4)`.
pub fn tuple(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}
