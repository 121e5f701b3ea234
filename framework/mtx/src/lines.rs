//! A file as numbered lines of text.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::Error;

/// The longest line, in bytes. The format itself allows 1,024.
const MAX_LINE: usize = 1 << 20;

/// How many bytes tell what kind of file it is.
const HEAD: usize = 512;

pub struct Lines<'a> {
    path: PathBuf,
    stream: BufReader<Box<dyn Read + 'a>>,
    line: Vec<u8>,
    /// The number of `line`, from 1.
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(path: &Path, stream: impl Read + 'a) -> Result<Self, Error> {
        let stream = text(Box::new(stream)).map_err(|problem| Error {
            path: path.into(),
            line: None,
            problem,
        })?;
        Ok(Self { path: path.into(), stream: BufReader::new(stream), line: vec![], number: 0 })
    }

    /// The next line that is not blank.
    pub fn next(&mut self) -> Result<Option<Cow<'_, str>>, String> {
        self.next_where(|_| true)
    }

    /// The next line that is neither blank nor a comment.
    pub fn next_data(&mut self) -> Result<Option<Cow<'_, str>>, String> {
        self.next_where(|first| first != b'%')
    }

    fn next_where(&mut self, may_begin: fn(u8) -> bool) -> Result<Option<Cow<'_, str>>, String> {
        loop {
            self.line.clear();
            let mut limited = (&mut self.stream).take(MAX_LINE as u64 + 1);
            if limited.read_until(b'\n', &mut self.line).map_err(unreadable)? == 0 {
                return Ok(None);
            }
            self.number += 1;
            if self.line.len() > MAX_LINE {
                return Err("it is longer than 1 MiB. Put each entry on a line of its own.".into());
            }
            if self.line.trim_ascii().first().is_some_and(|&first| may_begin(first)) {
                return Ok(Some(String::from_utf8_lossy(self.line.trim_ascii())));
            }
        }
    }

    /// An error at the line that was read last.
    pub fn blame(&self, problem: String) -> Error {
        Error { path: self.path.clone(), line: Some(self.number.max(1)), problem }
    }
}

/// The stream's text, inflated if need be, and without a byte-order mark.
fn text<'a>(mut stream: Box<dyn Read + 'a>) -> Result<Box<dyn Read + 'a>, String> {
    let mut first = head(&mut stream)?;
    if first.starts_with(b"\x1f\x8b") {
        stream = Box::new(MultiGzDecoder::new(Cursor::new(first).chain(stream)));
        first = head(&mut stream)?;
    }
    let text = match &first[..] {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err("it is in UTF-16. Save it as UTF-8."),
        [b'P', b'K', 3, 4, ..] => Err("it is a zip archive. Give the .mtx file inside it."),
        [0x93, b'N', ..] => Err("it is a .npy file. Save the matrix with `scipy.io.mmwrite`."),
        _ if first.contains(&0) && first.get(257..262) == Some(b"ustar") => {
            Err("it is a tar archive. Unpack it, and give the .mtx file inside it.")
        }
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => Ok(rest.to_vec()),
    };
    Ok(Box::new(Cursor::new(text?).chain(stream)))
}

fn head(stream: &mut impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    stream.take(HEAD as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

fn unreadable(error: io::Error) -> String {
    format!("the file is damaged or cut short ({error}). Copy it again.")
}
