//! The numbers of an array whose type is known only at run time.

use rayon::prelude::*;
use thalweg::Type;

/// An array's bytes as a run of numbers. A vector element counts as several.
#[derive(Clone, Copy)]
pub struct Numbers<'a> {
    lane: Type,
    bytes: &'a [u8],
}

impl<'a> Numbers<'a> {
    pub fn new(element: Type, bytes: &'a [u8]) -> Self {
        Self { lane: element.lane(), bytes }
    }

    pub fn of(data: &'a thalweg::Data) -> Self {
        Self::new(data.element(), data.bytes())
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / self.lane.size()
    }

    pub fn bits(&self, position: usize) -> u64 {
        fn load<const N: usize>(bytes: &[u8], position: usize) -> [u8; N] {
            bytes.as_chunks().0[position]
        }
        match self.lane.bits {
            8 => self.bytes[position].into(),
            16 => u16::from_ne_bytes(load(self.bytes, position)).into(),
            32 => u32::from_ne_bytes(load(self.bytes, position)).into(),
            _ => u64::from_ne_bytes(load(self.bytes, position)),
        }
    }

    /// The value, which for a very large integer is rounded.
    pub fn value(&self, position: usize) -> f64 {
        match (self.lane.kind, self.lane.bits) {
            (b'f', 32) => f32::from_bits(self.bits(position) as u32).into(),
            (b'f', _) => f64::from_bits(self.bits(position)),
            _ => self.integer(position) as f64,
        }
    }

    /// The position of the first NaN or infinity.
    pub fn first_not_finite(&self) -> Option<usize> {
        const CHUNK: usize = 1 << 16;
        let lane = self.lane;
        let is_finite = |chunk: &[u8]| match lane.bits {
            _ if !lane.is_float() => true,
            32 => chunk
                .as_chunks()
                .0
                .iter()
                .fold(true, |all, &x| all & f32::from_ne_bytes(x).is_finite()),
            _ => chunk
                .as_chunks()
                .0
                .iter()
                .fold(true, |all, &x| all & f64::from_ne_bytes(x).is_finite()),
        };
        let chunk =
            self.bytes.par_chunks(CHUNK * lane.size()).position_first(|chunk| !is_finite(chunk))?;
        (chunk * CHUNK..self.len()).find(|&at| !self.value(at).is_finite())
    }

    /// The value in full.
    pub fn text(&self, position: usize) -> String {
        match self.lane.is_float() {
            true => float_text(self.lane, self.value(position)),
            false => self.integer(position).to_string(),
        }
    }

    fn integer(&self, position: usize) -> i128 {
        let (bits, unused) = (self.bits(position), 64 - self.lane.bits);
        if self.lane.kind == b'i' {
            ((bits << unused) as i64 >> unused).into()
        } else {
            bits.into()
        }
    }
}

/// A value with as many digits as its type holds.
pub fn float_text(element: Type, value: f64) -> String {
    let text =
        if element.bits == 32 { format!("{:?}", value as f32) } else { format!("{value:?}") };
    text.trim_end_matches(".0").into()
}

/// The bytes of a number that a person typed, if it is one of this type.
pub fn parse(element: Type, text: &str) -> Option<Vec<u8>> {
    macro_rules! bytes {
        ($number:ty) => {
            text.parse::<$number>().ok()?.to_ne_bytes().to_vec()
        };
    }
    let bytes = match (element.kind, element.bits) {
        (b'f', 32) => bytes!(f32),
        (b'f', _) => bytes!(f64),
        (b'u', 8) => bytes!(u8),
        (b'u', 16) => bytes!(u16),
        (b'u', 32) => bytes!(u32),
        (b'u', _) => bytes!(u64),
        (_, 8) => bytes!(i8),
        (_, 16) => bytes!(i16),
        (_, 32) => bytes!(i32),
        _ => bytes!(i64),
    };
    let overflowed =
        !Numbers::new(element, &bytes).value(0).is_finite() && text.contains(char::is_numeric);
    (element.width == 1 && !overflowed).then_some(bytes)
}
