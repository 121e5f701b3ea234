//! One library's version of a function.

use std::sync::Arc;

use super::{Candidate, Verdict};
use crate::{Function, Library, Options, Parameter};

/// `NAME_gpu` is a version of `NAME` that needs an accelerator.
pub(super) const GPU: &str = "_gpu";

pub(crate) struct Version {
    pub library: Library,
    pub function: Arc<Function>,
}

impl Version {
    pub fn find(library: &Library, name: &str) -> Option<Self> {
        Some(Self { library: library.clone(), function: library.function(name)?.clone() })
    }

    pub fn parts(&self) -> (&Library, &Arc<Function>) {
        (&self.library, &self.function)
    }

    pub fn needs_accelerator(&self) -> bool {
        self.function.is_kernel() || self.function.name().ends_with(GPU)
    }

    /// Whether both are the same code, as when a file is opened twice.
    pub fn is(&self, other: &Self) -> bool {
        let addresses = |version: &Self| {
            let entries = &version.function.entries;
            let (run, plan) = (entries.run.map(|f| f as usize), entries.plan.map(|f| f as usize));
            (entries.name, entries.layout.map(|f| f as usize), run, plan, entries.program)
        };
        addresses(self) == addresses(other)
    }

    /// Why it cannot stand in for the reference, whatever it computes.
    pub fn obstacle(&self, reference: &Function, options: &Options) -> Option<String> {
        let kinds =
            |f: &Function| Vec::from_iter(f.required().chain(f.outputs()).map(Parameter::kind));
        if kinds(&self.function) != kinds(reference) {
            Some(format!("it is {}, but the reference is {reference}", self.function))
        } else if self.needs_accelerator() && options.accelerator.is_none() {
            Some("there is no accelerator".into())
        } else {
            None
        }
    }

    pub fn candidate(&self, verdict: Verdict) -> Candidate {
        let (library, hash) = (self.library.path().into(), self.library.content_hash().ok());
        Candidate { library, hash, function: self.function.name().into(), verdict }
    }
}
