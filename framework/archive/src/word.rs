//! A number's bits, as an unsigned integer that wraps round. Floats are stored this way too.

use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitOr, BitXor, Shl, Shr, Sub};

use bytemuck::Pod;

const _: () = assert!(cfg!(target_endian = "little"), "words are stored as they lie in memory");

/// An integer of 8, 16, 32 or 64 bits.
pub trait Word:
    Pod
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    /// How many bits it has.
    const BITS: usize = 8 * size_of::<Self>();

    /// The low bits of `bits`.
    fn narrow(bits: u64) -> Self;

    /// The same value, in 64 bits.
    fn widen(self) -> u64;

    /// Marks each bit that differs from the one below it. Read as a signed number, the word has
    /// only zeros below the lowest mark, and only copies of its sign above the highest.
    fn changes(self) -> Self {
        self ^ (self << 1)
    }

    /// The number of bits up to and including the highest 1.
    fn length(self) -> usize {
        (u64::BITS - self.widen().leading_zeros()) as usize
    }
}

macro_rules! words {
    ($($integer:ty),+) => {$(
        impl Word for Wrapping<$integer> {
            fn narrow(bits: u64) -> Self {
                Self(bits as $integer)
            }

            fn widen(self) -> u64 {
                self.0.into()
            }
        }
    )+};
}
words!(u8, u16, u32, u64);
