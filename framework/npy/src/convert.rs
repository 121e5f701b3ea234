//! Reads a file's numbers as another type.
//!
//! Each number is widened without loss, and then narrowed with a check. So there is one loop for
//! each type, and not one for each pair of types.

use std::io::{self, Read};

use thalweg::Data;

use crate::Problem;
use crate::dtype::Dtype;
use crate::header::Header;

/// How many numbers are converted at a time. All their forms stay in the cache.
const BATCH: usize = 1 << 13;

/// Any number of a file, exactly.
#[derive(Clone, Copy)]
enum Number {
    Unsigned(u64),
    Signed(i64),
    Float(f64),
}

/// Fills `data` with the file's numbers, in the file's order.
pub fn read(file: &mut impl Read, header: &Header, data: &mut Data) -> Result<(), Problem> {
    let (dtype, lane) = (header.dtype, data.element().lane());
    if dtype.is(lane) {
        return Ok(read_native(file, dtype, data.bytes_mut())?);
    }
    let (mut bytes, mut numbers) = (vec![0; BATCH * dtype.size], Vec::new());
    for (batch, to) in data.bytes_mut().chunks_mut(BATCH * lane.size()).enumerate() {
        let bytes = &mut bytes[..to.len() / lane.size() * dtype.size];
        read_native(file, dtype, bytes)?;
        numbers.clear();
        widen(dtype, bytes, &mut numbers);
        narrow(&numbers, lane, to).map_err(|position| {
            let index = header.index((batch * BATCH + position) / dtype.parts());
            let value = match numbers[position] {
                Number::Unsigned(value) => value.to_string(),
                Number::Signed(value) => value.to_string(),
                Number::Float(value) if dtype.size < 8 => format!("{:?}", value as f32),
                Number::Float(value) => format!("{value:?}"),
            };
            let cure = "Round, clip or scale the values before you save them.";
            format!("the value at {index:?} is {value}, which {lane} cannot hold. {cure}")
        })?;
    }
    Ok(())
}

/// Reads numbers, and puts their bytes in this machine's order.
fn read_native(file: &mut impl Read, dtype: Dtype, bytes: &mut [u8]) -> io::Result<()> {
    fn swap<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|number| number.reverse());
    }
    file.read_exact(bytes)?;
    match (dtype.swapped, dtype.size) {
        (true, 2) => swap::<2>(bytes),
        (true, 4) => swap::<4>(bytes),
        (true, 8) => swap::<8>(bytes),
        _ => {}
    }
    Ok(())
}

fn widen(dtype: Dtype, bytes: &[u8], numbers: &mut Vec<Number>) {
    macro_rules! each {
        ($stored:ty, $variant:ident, $widen:expr) => {{
            let stored = bytes.as_chunks().0.iter().map(|&bytes| <$stored>::from_ne_bytes(bytes));
            numbers.extend(stored.map($widen).map(Number::$variant))
        }};
    }
    match (dtype.kind, dtype.size) {
        (b'b', _) => each!(u8, Unsigned, |byte| u64::from(byte != 0)),
        (b'u', 1) => each!(u8, Unsigned, u64::from),
        (b'u', 2) => each!(u16, Unsigned, u64::from),
        (b'u', 4) => each!(u32, Unsigned, u64::from),
        (b'u', _) => each!(u64, Unsigned, u64::from),
        (b'i', 1) => each!(i8, Signed, i64::from),
        (b'i', 2) => each!(i16, Signed, i64::from),
        (b'i', 4) => each!(i32, Signed, i64::from),
        (b'i', _) => each!(i64, Signed, i64::from),
        (_, 2) => each!(u16, Float, half),
        (_, 4) => each!(f32, Float, f64::from),
        _ => each!(f64, Float, f64::from),
    }
}

/// The value of a 16-bit float: a sign, 5 bits of exponent and 10 of fraction.
fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (bits >> 10 & 0x1f, u64::from(bits & 0x3ff));
    let least = 1.0 / f64::from(1 << 24);
    let size = match (exponent, fraction) {
        (0, _) => fraction as f64 * least,
        (0x1f, 0) => f64::INFINITY,
        (0x1f, _) => f64::NAN,
        _ => ((0x400 + fraction) << (exponent - 1)) as f64 * least,
    };
    if bits >> 15 == 0 { size } else { -size }
}

/// Stores the numbers as `lane`, or returns the position of the first that does not fit.
fn narrow(numbers: &[Number], lane: thalweg::Type, to: &mut [u8]) -> Result<(), usize> {
    macro_rules! each {
        ($lane:ty, $narrow:expr) => {
            for (position, (&number, to)) in numbers.iter().zip(to.as_chunks_mut().0).enumerate() {
                *to = <$lane>::to_ne_bytes($narrow(number).ok_or(position)?);
            }
        };
    }
    match (lane.kind, lane.bits) {
        (b'u', 8) => each!(u8, integer),
        (b'u', 16) => each!(u16, integer),
        (b'u', 32) => each!(u32, integer),
        (b'u', _) => each!(u64, integer),
        (b'i', 8) => each!(i8, integer),
        (b'i', 16) => each!(i16, integer),
        (b'i', 32) => each!(i32, integer),
        (b'i', _) => each!(i64, integer),
        (_, 32) => each!(f32, single),
        _ => each!(f64, double),
    }
    Ok(())
}

fn integer<T: TryFrom<i128>>(number: Number) -> Option<T> {
    let whole = match number {
        Number::Unsigned(value) => value.into(),
        Number::Signed(value) => value.into(),
        // A float too large for i128 becomes its largest value, which fits no `T` either.
        Number::Float(value) => (value.trunc() == value).then_some(value as i128)?,
    };
    whole.try_into().ok()
}

fn single(number: Number) -> Option<f32> {
    match number {
        Number::Unsigned(value) => Some(value as f32),
        Number::Signed(value) => Some(value as f32),
        Number::Float(value) => Some(value as f32).filter(|x| x.is_finite() == value.is_finite()),
    }
}

fn double(number: Number) -> Option<f64> {
    Some(match number {
        Number::Unsigned(value) => value as f64,
        Number::Signed(value) => value as f64,
        Number::Float(value) => value,
    })
}
