//! Graphs: jobs of several calls, planned by ordinary Rust code.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::rc::Rc;

use crate::abi::{self, Argument, Code, Handle, Made, Planner};
use crate::region::leading;
use crate::{Element, Error, Region, Result, Status};

/// The handles of dropped arrays, of which the host has yet to hear.
type Dropped = Rc<RefCell<Vec<Handle>>>;

/// The plan that a [`#[graph]`](macro@crate::graph) function adds to.
///
/// For each function `f` in the library, `f::call(graph, inputs...)` adds a call and returns its
/// outputs at once, before they are computed.
pub struct Graph<'a> {
    host: *mut c_void,
    planner: &'a Planner,
    dropped: Dropped,
}

/// An array in a graph. Its shape is known, but its values may not be yet.
///
/// Cloning copies no values. The memory is used again once all clones are dropped and all calls
/// that read it have run.
#[derive(Clone)]
pub struct Array<T, const N: usize> {
    claim: Rc<Claim>,
    shape: [usize; N],
    element: PhantomData<T>,
}

struct Claim {
    handle: Handle,
    dropped: Dropped,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.dropped.borrow_mut().push(self.handle);
    }
}

impl<T, const N: usize> Array<T, N> {
    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether it has no cell.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<'a> Graph<'a> {
    /// # Safety
    /// The planner's requests must accept `host` for all of `'a`.
    pub(crate) unsafe fn new(host: *mut c_void, planner: &'a Planner) -> Self {
        Self { host, planner, dropped: Dropped::default() }
    }

    /// A box of an array, as an array whose indices start at 0. Nothing is copied.
    #[track_caller]
    pub fn slice<T, const N: usize>(
        &self,
        array: &Array<T, N>,
        region: impl Into<Region<N>>,
    ) -> Result<Array<T, N>> {
        let (handle, block, mut made) =
            (self.handle(array), region.into().block(), Made::default());
        // SAFETY: `new` vouches for the host, and the pointers are to locals.
        self.ask(|| unsafe { (self.planner.slice)(self.host, handle, &block, &mut made) })?;
        Ok(self.array(made))
    }

    /// Joins arrays along an axis. They must agree on the other axes. Nothing is copied.
    #[track_caller]
    pub fn concat<T, const N: usize>(
        &self,
        axis: usize,
        parts: &[Array<T, N>],
    ) -> Result<Array<T, N>> {
        let (parts, mut made) =
            (Vec::from_iter(parts.iter().map(|a| self.handle(a))), Made::default());
        // SAFETY: `new` vouches for the host, and the pointers are to locals.
        self.ask(|| unsafe {
            (self.planner.concat)(self.host, axis, parts.as_ptr(), parts.len(), &mut made)
        })?;
        Ok(self.array(made))
    }

    /// Waits for a small array (1 MiB at most) and returns its values in row-major order, so that
    /// the rest of the plan can depend on them. Everything planned so far runs first.
    #[track_caller]
    pub fn read<T: Element, const N: usize>(&self, array: &Array<T, N>) -> Result<Vec<T>> {
        let (handle, mut values) = (self.handle(array), std::ptr::null());
        // SAFETY: `new` vouches for the host, and the pointer is to a local.
        self.ask(|| unsafe { (self.planner.read)(self.host, handle, &mut values) })?;
        // SAFETY: the host lends all of the array's values until the next request.
        Ok(unsafe { abi::slice(values.cast::<T>(), array.len()) }.to_vec())
    }

    /// Offers this point for a checkpoint. `verdicts` (1 MiB at most) come from a sanity check of
    /// the state, with a 0 wherever that is wrong. Everything planned so far runs first.
    ///
    /// If a verdict is 0, the graph fails here, and a host that keeps checkpoints rolls back. If
    /// none is, such a host may save every array that the graph still holds, so drop the others first.
    #[track_caller]
    pub fn checkpoint<const N: usize>(&self, verdicts: &Array<u8, N>) -> Status {
        let handle = self.handle(verdicts);
        // SAFETY: `new` vouches for the host.
        self.ask(|| unsafe { (self.planner.checkpoint)(self.host, handle) })
    }

    /// Calls a function by name.
    ///
    /// # Safety
    /// The arguments must fit the function's parameters.
    #[doc(hidden)]
    #[track_caller]
    pub unsafe fn call(&self, name: &CStr, arguments: &[Argument], made: &mut [Made]) -> Status {
        let (name, count) = (name.as_ptr(), arguments.len());
        // SAFETY: `new` vouches for the host, and the caller for the arguments.
        self.ask(|| unsafe {
            let call = self.planner.call;
            call(self.host, name, arguments.as_ptr(), count, made.as_mut_ptr(), made.len())
        })
    }

    #[track_caller]
    fn ask(&self, request: impl FnOnce() -> Code) -> Status {
        for handle in self.dropped.take() {
            // SAFETY: `new` vouches for the host.
            unsafe { (self.planner.release)(self.host, handle) };
        }
        match request() {
            Code::OK => Ok(()),
            code => Err(Error::new(code, "the request failed".into())),
        }
    }

    pub(crate) fn handle<T, const N: usize>(&self, array: &Array<T, N>) -> Handle {
        assert!(Rc::ptr_eq(&array.claim.dropped, &self.dropped), "an array outlived its graph");
        array.claim.handle
    }

    pub(crate) fn array<T, const N: usize>(&self, made: Made) -> Array<T, N> {
        let claim = Rc::new(Claim { handle: made.handle, dropped: self.dropped.clone() });
        Array { claim, shape: leading(&made.shape), element: PhantomData }
    }
}
