//! Single words of a line.

use std::num::IntErrorKind;

/// A size or an index. One too large for a `usize` is read as the largest, which passes every limit.
pub fn whole(word: &str) -> Result<usize, String> {
    word.parse().or_else(|error: std::num::ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow => Ok(usize::MAX),
        _ => Err(format!("{} is not a whole number from 0 up.", shown(word))),
    })
}

/// A value as C or Fortran writes it, such as `-.5`, `1.5e2` or `1.5D+02`.
pub fn real(word: &str) -> Result<f64, String> {
    match word.parse::<f64>().or_else(|_| word.replacen(['d', 'D'], "e", 1).parse()) {
        // A file may spell out `inf`, but digits must not turn into it.
        Ok(value) if value.is_infinite() && word.bytes().any(|byte| byte.is_ascii_digit()) => {
            Err(format!("{} is too large for an f64.", shown(word)))
        }
        Ok(value) => Ok(value),
        Err(_) => Err(format!("{} is not a number such as 1.5, 1.5e-102 or 1.5D+02.", shown(word))),
    }
}

/// A value in a file of integers. One past 2^53 is rounded.
pub fn integer(word: &str) -> Result<f64, String> {
    Some(real(word)?).filter(|value| value.fract() == 0.0).ok_or_else(|| {
        format!("{} is not whole, but the banner says `integer`. Make that `real`.", shown(word))
    })
}

/// The start of some text from a file, made safe to print.
pub fn shown(text: &str) -> String {
    let start = text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c });
    format!("`{}`", String::from_iter(start))
}
