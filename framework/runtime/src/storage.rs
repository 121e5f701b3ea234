//! The memory behind one loaded array or one output of a call.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::abi::Window;
use crate::accelerator::{Buffer, Mover};
use crate::plan::Producer;
use crate::pool::{Loan, Pool};
use crate::{Data, Error, Result, Shape, Type};

/// Cells that are written once. An output gets its memory only when its first tile runs.
///
/// They lie on the host, on the accelerator, or on both. A copy is made when it is first needed.
pub(crate) struct Storage {
    /// No other storage of this process has the same.
    pub id: u64,
    pub element: Type,
    pub shape: Shape,
    /// The call that writes the cells, unless they were loaded.
    pub producer: Option<Producer>,
    /// The accelerator, if it is a kernel that writes them.
    pub home: Option<Arc<Mover>>,
    place: OnceLock<Result<Place>>,
    resident: OnceLock<Result<Buffer>>,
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
        let storage = Self::blank(data.element(), data.shape());
        let place = Place { window: data.window(), _owner: Owner::Host(data) };
        Self { place: Ok(place).into(), ..storage }
    }

    pub fn output(
        element: Type,
        shape: Shape,
        producer: Producer,
        home: Option<Arc<Mover>>,
    ) -> Self {
        Self { producer: Some(producer), home, ..Self::blank(element, shape) }
    }

    pub fn blank(element: Type, shape: Shape) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (producer, home, place, resident) = Default::default();
        let id = COUNT.fetch_add(1, Ordering::Relaxed);
        Self { id, element, shape, producer, home, place, resident }
    }

    /// All of the cells, on the host.
    pub fn window(&self, pool: &Arc<Pool>) -> Result<&Window> {
        let place = self.place.get_or_init(|| {
            let bytes = self.shape.bytes(self.element);
            let loan = pool.take(bytes)?;
            if self.home.is_some() {
                // SAFETY: the loan is this long, and nobody else has it yet.
                let cells = unsafe { std::slice::from_raw_parts_mut(loan.start(), bytes) };
                self.download(cells, pool)?;
            }
            let window = Window::packed(self.shape.block(), loan.start());
            Ok(Place { window, _owner: Owner::Pool(loan) })
        });
        place.as_ref().map(|place| &place.window).map_err(Error::clone)
    }

    /// All of the cells, on the accelerator. Unless a kernel writes them, they must be ready.
    pub fn resident(&self, mover: &Mover, pool: &Arc<Pool>) -> Result<&Buffer> {
        let resident = self.resident.get_or_init(|| {
            let buffer = mover.accelerator.allocate(self.element, self.shape)?;
            if self.home.is_none() {
                let (start, bytes) = (self.window(pool)?.data, self.shape.bytes(self.element));
                // SAFETY: ready cells never change, and those that have a reader are never lent,
                // so they lie without gaps.
                mover.upload(unsafe { crate::abi::slice(start, bytes) }, &buffer)?;
            }
            Ok(buffer)
        });
        resident.as_ref().map_err(Error::clone)
    }

    /// Whether the cells are the host's own [`Data`], which is whole and never written.
    pub fn is_loaded(&self) -> bool {
        matches!(self.place.get(), Some(Ok(Place { _owner: Owner::Host(_), .. })))
    }

    /// Whether a kernel writes the cells, and they have not come back.
    pub fn is_away(&self) -> bool {
        self.home.is_some() && self.place.get().is_none()
    }

    /// Copies all that a kernel has written.
    pub fn download(&self, to: &mut [u8], pool: &Arc<Pool>) -> Result<()> {
        let mover = self.home.as_ref().expect("a kernel writes the cells");
        mover.download(self.resident(mover, pool)?, to)
    }

    /// Has the cells written at `window`. Returns false if they have another place.
    ///
    /// # Safety
    /// The window must stay valid, and be used by nobody else, until the last use of `self`.
    pub unsafe fn lend(&self, window: Window) -> bool {
        self.home.is_none() && self.place.set(Ok(Place { window, _owner: Owner::Lender })).is_ok()
    }

    /// The error of the call that should have written the cells, if it failed.
    pub fn check(&self) -> Result<()> {
        self.producer.as_ref().and_then(|p| p.error.get()).map_or(Ok(()), |e| Err(e.clone()))
    }
}
