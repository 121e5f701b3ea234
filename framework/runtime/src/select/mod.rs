//! Choosing the fastest version of a function that is right.
//!
//! A name is selected only if the context has a *reference* for it, which comes with a
//! [`SelfTest`]. Its *versions* are the reference, and each library's `NAME` and `NAME_gpu`.
//!
//! # The life of a choice
//!
//! 1. At the first call of the name, every version takes the self-test. One that fails is refused.
//! 2. At the first call in a [`SizeClass`], the [`Cache`] is asked for the versions' times. If it
//!    lacks one, there is a *trial*: each version runs on a copy of that call's arguments, is judged
//!    against the reference, and is timed. One that is wrong there is refused for every class.
//! 3. Later calls in the class go straight to the fastest. The choice changes only if that version
//!    is found wrong, or a library is added.
//!
//! Self-tests and trials run in a context of their own, on the same devices, so they add nothing to
//! the caller's counts of work and memory.

mod cache;
mod class;
mod convention;
mod record;
mod report;
mod search;
mod selector;
mod self_test;
mod trial;
mod version;

use std::collections::BTreeMap;

pub use cache::Cache;
pub(crate) use cache::machine;
pub use class::SizeClass;
pub use report::{Basis, Candidate, Choice, Verdict};
pub use search::search_path;
use selector::Selector;
pub use self_test::{Case, Input, SelfTest, same_bits};
pub(crate) use trial::fill;

use crate::error::require;
use crate::{Arguments, Context, Error, Library, Result};

/// A context's references, and what its searches passed over.
#[derive(Default)]
pub(crate) struct Selection {
    selectors: BTreeMap<String, Selector>,
    passed_over: Vec<Error>,
}

impl Selection {
    pub fn get(&self, name: &str) -> Option<&Selector> {
        self.selectors.get(name)
    }

    /// Enters a library's versions of all names that have a reference.
    pub fn offer(&mut self, library: &Library) {
        self.selectors.values_mut().for_each(|selector| selector.offer(library));
    }
}

impl Context {
    /// Adds a library, and makes each of its functions `f` that has an `f_inputs` beside it the
    /// reference for that name. The self-test is made of ordinary functions:
    ///
    /// - `f_inputs(size: usize)` has one output for each input of `f`, whose largest should have
    ///   about `size` cells. A scalar is given as an array of one cell. It is called with sizes
    ///   from 0 to 70,001, and may refuse those that it has no use for.
    /// - `f_judge` takes the inputs of `f`, then a version's outputs, then the reference's. Its
    ///   output is an array of `u8`, with a 0 wherever something is wrong. Without a judge, a
    ///   version must give the reference's bits.
    pub fn add_references(&mut self, library: Library) -> Result<()> {
        for (name, test) in convention::self_tests(&library)? {
            self.add_reference(&library, &name, test)?;
        }
        self.add(library);
        Ok(())
    }

    /// Makes one function of a library the reference for its name, with a self-test that is part of
    /// this program. It replaces any earlier reference of that name.
    pub fn add_reference(
        &mut self,
        library: &Library,
        name: &str,
        test: impl SelfTest + 'static,
    ) -> Result<()> {
        let missing = || Error::Usage(format!("{} has no `{name}`", library.path().display()));
        let function = library.function(name).ok_or_else(missing)?;
        require!(!function.is_kernel(), "`{name}` is a kernel, but a reference must run anywhere");
        let mut selector = Selector::new(library, function, Box::new(test));
        self.libraries.iter().for_each(|library| selector.offer(library));
        self.selection.selectors.insert(name.into(), selector);
        Ok(())
    }

    /// Says which version a call with these arguments uses, and why. It chooses one if need be.
    pub fn explain(&self, name: &str, arguments: impl Arguments) -> Result<Choice> {
        let choice = self.selector(name)?.explain(&self.engine, &arguments.into_vec())?;
        Ok(Choice { passed_over: self.selection.passed_over.clone(), ..choice })
    }

    /// Has every version take the self-test now, the reference first. One that fails is not used
    /// until it passes again. If the reference fails, nothing can be trusted, and that is an error.
    pub fn self_test(&self, name: &str) -> Result<Vec<Candidate>> {
        self.selector(name)?.test_again(&self.engine)
    }

    /// How many times this context has timed a version.
    pub fn timings(&self) -> usize {
        self.selection.selectors.values().map(Selector::timings).sum()
    }

    fn selector(&self, name: &str) -> Result<&Selector> {
        self.selection.get(name).ok_or_else(|| {
            Error::Usage(format!("`{name}` has no reference. Add one with `add_references`."))
        })
    }
}
