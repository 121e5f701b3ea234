//! The gradebook, from records and class files to the files that it writes.

mod input;
mod marks;
