//! What an archive says of each thing that it holds.

use std::fmt;

use thalweg_function::Element;
use thalweg_function::abi::{self, Block, MAX_RANK, Type};

use crate::error::require;

/// The most bytes in a name.
const MAX_NAME: usize = 255;
/// The most bytes in a text.
const MAX_TEXT: usize = 1 << 20;
/// The most cells in an array. A count of its bytes then cannot overflow.
const MAX_CELLS: usize = 1 << 48;

/// What an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One value. Its shape has no axis.
    Scalar = 0,
    /// An array of 1 to 4 axes, or a box of one.
    Array = 1,
    /// UTF-8 text, described as a whole array of `u8` with one axis.
    Text = 2,
}

/// The description of a scalar, an array or a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its name, of 1 to 255 bytes, which no other entry of the archive has.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// The type of each cell.
    pub element: Type,
    /// The extents of the whole array.
    pub shape: Vec<usize>,
    /// The box of that array that is stored here.
    pub block: Block,
}

impl Entry {
    /// Describes a whole array or, if the shape has no axis, a scalar.
    pub fn new(name: &str, element: Type, shape: &[usize]) -> Self {
        let kind = if shape.is_empty() { Kind::Scalar } else { Kind::Array };
        Self { name: name.into(), kind, element, shape: shape.into(), block: whole(shape) }
    }

    /// Whether all of the array is stored here.
    pub fn is_whole(&self) -> bool {
        self.block == whole(&self.shape)
    }

    /// The size of the stored values, before compression.
    pub fn bytes(&self) -> usize {
        self.block.len() * self.element.size()
    }

    /// Checks that a caller's memory has just the size of a box of this entry's cells.
    pub(crate) fn check_buffer(&self, block: Block, buffer: &[u8]) -> crate::Result<()> {
        let needed = block.shape().into_iter().fold(self.element.size(), usize::saturating_mul);
        let (name, given, block) = (&self.name, buffer.len(), block.describe(MAX_RANK));
        require!(given == needed, Request, "{block} of {name:?} takes {needed} bytes, not {given}");
        Ok(())
    }

    /// Says which rule of the format this breaks, if any. The writer and the reader both ask.
    pub(crate) fn check(&self) -> Result<(), String> {
        let Self { name, kind, element, shape, block } = self;
        let cells = shape.iter().fold(1_usize, |cells, &n| cells.saturating_mul(n.max(1)));
        let fits_kind = match kind {
            Kind::Scalar => shape.is_empty(),
            Kind::Array => (1..=MAX_RANK).contains(&shape.len()),
            Kind::Text => shape.len() == 1 && *element == u8::TYPE && self.is_whole(),
        };
        let problem = if !(1..=MAX_NAME).contains(&name.len()) {
            format!("has a name of {} bytes, not 1 to {MAX_NAME}", name.len())
        } else if !element.is_valid() {
            "has an unknown type of element".into()
        } else if !fits_kind {
            format!("is {element}{shape:?}, which no {kind} can be")
        } else if cells > MAX_CELLS {
            format!("has the shape {shape:?}, with more than 2^48 cells")
        } else if *kind == Kind::Text && cells > MAX_TEXT {
            format!("is a text of {cells} bytes, but the limit is {MAX_TEXT}")
        } else if !self.box_fits() {
            format!("has the box {}, outside its shape {shape:?}", block.describe(MAX_RANK))
        } else {
            return Ok(());
        };
        Err(format!("the entry {name:?} {problem}"))
    }

    fn box_fits(&self) -> bool {
        (0..MAX_RANK).all(|axis| {
            let (start, end) = (self.block.start[axis], self.block.end[axis]);
            self.shape.get(axis).map_or((start, end) == (0, 1), |&n| start <= end && end <= n)
        })
    }
}

fn whole(shape: &[usize]) -> Block {
    Block::whole(abi::pad(shape, 1))
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["scalar", "array", "text"][*self as usize])
    }
}

/// Written as `text`, `f32`, `f32[8, 8]` or `[0..4, 0..8] of f32[8, 8]`.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { element, shape, block, .. } = self;
        match self.kind {
            Kind::Text => write!(f, "text"),
            Kind::Scalar => write!(f, "{element}"),
            Kind::Array if self.is_whole() => write!(f, "{element}{shape:?}"),
            Kind::Array => write!(f, "{} of {element}{shape:?}", block.describe(shape.len())),
        }
    }
}
