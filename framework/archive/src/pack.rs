//! Stores small numbers in just the bits that they need.
//!
//! Numbers go in groups of [`LANES`]. A group keeps the same *field* of each: `width` bits, from
//! bit `low` up. Below it all are zero, and above it all repeat their sign. Each lane's fields are
//! laid end to end in a column of words. As all lanes then shift by the same amounts, the loops
//! over them become vector instructions, which are several times faster than a Huffman code.

use crate::word::Word;

/// The numbers in a group.
pub const LANES: usize = 16;

/// A group of numbers, or one word of each lane's column.
pub type Row<W> = [W; LANES];

/// Packs `groups` into `rows`, and returns how many of those it filled. There must be a row for
/// each group, and two more. `fields` gets each group's `low`, and then each group's `width`.
pub fn pack<W: Word>(groups: &[Row<W>], rows: &mut [Row<W>], fields: &mut [u8]) -> usize {
    let (lows, widths) = fields.split_at_mut(groups.len());
    // The rows hold the changes at first. In one loop with the next, this is not vectorized.
    let words = rows.as_flattened_mut().iter_mut().zip(groups.as_flattened());
    words.for_each(|(changes, word)| *changes = word.changes());
    for ((changes, low), width) in rows.iter().zip(&mut *lows).zip(&mut *widths) {
        let changes = changes.iter().fold(W::zeroed(), |all, &word| all | word);
        *low = changes.widen().trailing_zeros() as u8 % 64;
        *width = changes.length() as u8 - *low;
    }
    let mut bits = 0;
    rows[0] = [W::zeroed(); LANES];
    for ((group, &low), &width) in groups.iter().zip(&*lows).zip(&*widths) {
        let (row, shift, mask) = (bits / W::BITS, bits % W::BITS, ones::<W>(width.into()));
        let field = group.map(|word| (word >> low.into()) & mask);
        rows[row] = std::array::from_fn(|lane| rows[row][lane] | (field[lane] << shift));
        // Two shifts, as one by all of a word's bits would shift by none.
        rows[row + 1] = field.map(|field| field >> 1 >> (W::BITS - 1 - shift));
        bits += usize::from(width);
    }
    bits.div_ceil(W::BITS)
}

/// The rows that these fields fill, or `None` if one of them does not fit in a word.
pub fn count_rows<W: Word>(fields: &[u8]) -> Option<usize> {
    let (lows, widths) = fields.split_at(fields.len() / 2);
    let top = lows.iter().zip(widths).map(|(low, &width)| low.saturating_add(width)).max()?;
    let bits: u32 = widths.iter().copied().map(u32::from).sum();
    (usize::from(top) <= W::BITS).then(|| (bits as usize).div_ceil(W::BITS))
}

/// The inverse of [`pack`]. Two rows of any value must follow those that were filled.
pub fn unpack<W: Word>(rows: &[Row<W>], fields: &[u8], groups: &mut [Row<W>]) {
    let (lows, widths) = fields.split_at(groups.len());
    let mut bits = 0;
    for ((group, &low), &width) in groups.iter_mut().zip(lows).zip(widths) {
        let (row, shift, mask) = (bits / W::BITS, bits % W::BITS, ones::<W>(width.into()));
        let (first, next, sign) = (rows[row], rows[row + 1], mask ^ (mask >> 1));
        *group = std::array::from_fn(|lane| {
            let field = (first[lane] >> shift) | (next[lane] << 1 << (W::BITS - 1 - shift));
            (((field & mask) ^ sign) - sign) << usize::from(low)
        });
        bits += usize::from(width);
    }
}

/// A word whose lowest `count` bits are 1.
fn ones<W: Word>(count: usize) -> W {
    W::narrow(((1_u128 << count) - 1) as u64)
}
