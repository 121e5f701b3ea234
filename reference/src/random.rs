//! Random numbers as a pure function of a seed and an index, so arrays can be filled in parallel.

/// A stream of random numbers, any of which can be had directly. It is SplitMix64, by Steele, Lea
/// and Flood.
#[derive(Clone, Copy, Debug)]
pub struct Random(u64);

impl Random {
    /// The stream for a seed.
    pub fn new(seed: u64) -> Self {
        Self(Self(seed).bits(0))
    }

    /// Another stream, for one named use.
    pub fn fork(self, name: &str) -> Self {
        name.bytes().fold(self, |random, byte| Self::new(random.0 ^ u64::from(byte)))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(self, index: usize) -> u64 {
        let z =
            self.0.wrapping_add((index as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// A whole number below `limit`.
    #[inline]
    pub fn below(self, index: usize, limit: usize) -> usize {
        ((u128::from(self.bits(index)) * limit as u128) >> 64) as usize
    }

    /// A whole number from 1 to 9, of either sign. Sums of many such are exact in `f32`.
    #[inline]
    pub fn digit(self, index: usize) -> f32 {
        let draw = self.below(index, 18) as i32;
        (if draw < 9 { draw - 9 } else { draw - 8 }) as f32
    }

    /// A number between -1 and 1.
    #[inline]
    pub fn uniform(self, index: usize) -> f32 {
        (self.bits(index) >> 32) as i32 as f32 / 2_147_483_648.0
    }

    /// A number between -1 and 1, with more digits than an `f32` holds.
    #[inline]
    pub fn uniform_f64(self, index: usize) -> f64 {
        self.bits(index) as i64 as f64 / -(i64::MIN as f64)
    }

    /// A number of either sign, at any scale from about 2^-16 to 2^16.
    #[inline]
    pub fn wide(self, index: usize) -> f32 {
        self.uniform(index) * 2_f32.powi((self.bits(index) & 31) as i32 - 15)
    }

    /// One of the kinds of data that the float labs share: `digits`, `uniform`, `wide` or `tiny`.
    ///
    /// # Panics
    /// On any other kind.
    pub fn floats(self, data: &str) -> impl Fn(usize) -> f32 + Sync + use<> {
        let kind = ["digits", "uniform", "wide", "tiny"].iter().position(|kind| *kind == data);
        let kind = kind.unwrap_or_else(|| panic!("there are no floats of the kind `{data}`"));
        move |index| match kind {
            0 => self.digit(index),
            1 => self.uniform(index),
            2 => self.wide(index),
            _ => self.uniform(index) * 1e-9,
        }
    }
}
