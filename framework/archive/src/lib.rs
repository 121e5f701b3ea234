//! Archives: files of named scalars, arrays and texts, compressed and checksummed.
//!
//! A [`Writer`] streams entries to any [`Write`](std::io::Write), and ends with an index of them. A
//! [`Reader`] starts from that index, and fetches only the chunks of values that it is asked for.
//! Both share the chunks among the threads of the current rayon pool. Values are given and
//! returned as bytes in this machine's order. The book's page on archives specifies the format.
//!
//! ```
//! use thalweg_archive::{Reader, Writer};
//! use thalweg_function::Element;
//!
//! let mut writer = Writer::new(Vec::new())?;
//! writer.scalar("step", 7_u64)?;
//! writer.array("x", u8::TYPE, &[2, 3], &[1, 2, 3, 4, 5, 6])?;
//!
//! let reader = Reader::new(writer.finish()?)?;
//! assert_eq!(reader.scalar::<u64>("step")?, 7);
//! assert_eq!(reader.bytes("x")?, [1, 2, 3, 4, 5, 6]);
//! # Ok::<(), thalweg_archive::Error>(())
//! ```

#![forbid(unsafe_code)]

mod atomic;
mod chunk;
mod delta;
mod entry;
mod envelope;
mod error;
mod index;
mod pack;
mod reader;
mod runs;
mod source;
mod word;
mod writer;

pub use atomic::{remove_unfinished, save, write_atomically};
pub use chunk::CHUNK_BYTES;
pub use entry::{Entry, Kind};
pub use envelope::VERSION;
pub use error::{Error, Result};
pub use reader::Reader;
pub use source::Source;
pub use writer::Writer;
