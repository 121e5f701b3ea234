//! The types that arrays and scalars may have.

use std::fmt;

use crate::abi::Type;

/// A number, or a short vector of numbers, that an array can hold. Any bytes are a valid value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a Thalweg function",
    label = "not a number, or a vector of 2 or 4 numbers",
    note = "use u8 to u64, i8 to i64, usize, f32 or f64; `[f32; 2]` or `[f32; 4]` for a vector",
    note = "an array is `In<f32, 1>` or `Out<f32, 1>`, with its rank as the second argument"
)]
pub trait Element: bytemuck::Pod + Send + Sync + fmt::Debug + sealed::Sealed {
    /// How the ABI names this type.
    const TYPE: Type;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($kind:literal: $($number:ty),+) => {$(
        elements!(@one $kind, $number, $number, 1);
        elements!(@one $kind, $number, [$number; 2], 2);
        elements!(@one $kind, $number, [$number; 4], 4);
    )+};
    (@one $kind:literal, $number:ty, $element:ty, $width:literal) => {
        impl sealed::Sealed for $element {}
        #[diagnostic::do_not_recommend]
        impl Element for $element {
            const TYPE: Type =
                Type { kind: $kind, bits: 8 * size_of::<$number>() as u8, width: $width };
        }
    };
}

elements!(b'u': u8, u16, u32, u64, usize);
elements!(b'i': i8, i16, i32, i64);
elements!(b'f': f32, f64);

impl Type {
    /// The size of one element in bytes.
    #[inline]
    pub const fn size(self) -> usize {
        self.bits as usize / 8 * self.width as usize
    }

    /// The type of each number in an element.
    pub const fn lane(self) -> Self {
        Self { width: 1, ..self }
    }

    /// Whether the numbers are floating-point.
    pub const fn is_float(self) -> bool {
        self.kind == b'f'
    }

    /// Whether this is the type of some [`Element`].
    pub const fn is_valid(self) -> bool {
        matches!(self.width, 1 | 2 | 4)
            && matches!((self.kind, self.bits), (b'u' | b'i', 8 | 16 | 32 | 64) | (b'f', 32 | 64))
    }
}

/// Written as `f32`, or `f32x4` for a vector.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.kind as char, self.bits)?;
        if self.width == 1 { Ok(()) } else { write!(f, "x{}", self.width) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
