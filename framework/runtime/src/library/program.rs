//! A kernel's source, read from its descriptor.

use super::text;
use crate::abi;

/// A file of OpenCL C. It holds a `kernel` with the name of each function that refers to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// The file's name, for messages.
    pub file: String,
    /// Its text.
    pub source: String,
    /// The names that are defined for it, with their values.
    pub constants: Vec<(String, i64)>,
}

impl Program {
    pub(super) fn read(descriptor: &abi::Program) -> Option<Self> {
        // SAFETY: the ABI promises text or null, and this many constants.
        unsafe {
            let constants = abi::slice(descriptor.constants, descriptor.constant_count).iter();
            Some(Self {
                file: text(descriptor.file)?,
                source: text(descriptor.source)?.trim_start_matches('\u{feff}').into(),
                constants: constants
                    .map(|c| Some((text(c.name)?, c.value)))
                    .collect::<Option<_>>()?,
            })
        }
    }
}
