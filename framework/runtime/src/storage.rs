//! The memory behind one loaded array or one output of a call.

use std::sync::{Arc, OnceLock};

use crate::abi::Window;
use crate::plan::Producer;
use crate::pool::{Loan, Pool};
use crate::{Data, Error, Result, Shape, Type};

/// Cells that are written once. An output gets its memory only when its first tile runs.
pub(crate) struct Storage {
    pub element: Type,
    pub shape: Shape,
    /// The call that writes the cells, unless they were loaded.
    pub producer: Option<Producer>,
    place: OnceLock<Result<Place>>,
}

struct Place {
    window: Window,
    _owner: Owner,
}

#[expect(dead_code, reason = "the fields keep the memory alive")]
enum Owner {
    Pool(Loan),
    Host(Arc<Data>),
    /// Whoever called `Storage::lend`.
    Lender,
}

// SAFETY: the window points into the owner's memory, which any thread may use. The scheduler keeps
// the threads apart: each cell has one writer, which finishes before any reader starts.
unsafe impl Send for Place {}
// SAFETY: as above.
unsafe impl Sync for Place {}

impl Storage {
    pub fn loaded(data: Arc<Data>) -> Self {
        let (element, shape) = (data.element(), data.shape());
        let place = Place { window: data.window(), _owner: Owner::Host(data) };
        Self { element, shape, producer: None, place: Ok(place).into() }
    }

    pub fn output(element: Type, shape: Shape, producer: Producer) -> Self {
        Self { element, shape, producer: Some(producer), place: OnceLock::new() }
    }

    /// All of the cells.
    pub fn window(&self, pool: &Arc<Pool>) -> Result<&Window> {
        let place = self.place.get_or_init(|| {
            let loan = pool.take(self.shape.bytes(self.element))?;
            let window = Window::packed(self.shape.block(), loan.start());
            Ok(Place { window, _owner: Owner::Pool(loan) })
        });
        place.as_ref().map(|place| &place.window).map_err(Error::clone)
    }

    /// Has the cells written at `window`. Returns false if they already have a place.
    ///
    /// # Safety
    /// The window must stay valid, and be used by nobody else, until the last use of `self`.
    pub unsafe fn lend(&self, window: Window) -> bool {
        self.place.set(Ok(Place { window, _owner: Owner::Lender })).is_ok()
    }

    /// The error of the call that should have written the cells, if it failed.
    pub fn check(&self) -> Result<()> {
        self.producer.as_ref().and_then(|p| p.error.get()).map_or(Ok(()), |e| Err(e.clone()))
    }
}
