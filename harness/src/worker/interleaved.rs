//! A device that makes two tiles overlap, so that a race shows every time, even on one core.
//!
//! A tile's first output starts out unwritable. Its first write there faults, and the handler holds
//! the tile until another has got as far. So if both keep something in one shared place between
//! reading their inputs and writing their results, one has overwritten the other's by then.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use rayon::Scope;
use rustix::mm::{MprotectFlags, mprotect};
use thalweg::device::{Cpu, Queue, Services, Tile, Workspace, copy};
use thalweg::{Device, Result, Role};

use super::pen::{Pen, Side};

/// How many tiles of a call are held. The rest run freely.
const HELD_TILES: usize = 16;

/// How long a tile waits for another that is not coming, because the first holds a lock.
const PATIENCE: Duration = Duration::from_millis(100);

/// The threads that are at work or have been asked to be, and the tiles that have been held.
static WORKING: AtomicUsize = AtomicUsize::new(0);
static ARRIVED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The addresses of the output that this thread's tile has yet to touch.
    static UNTOUCHED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

pub(super) struct Interleaved(Arc<Cpu>);

impl Interleaved {
    pub fn new(cpu: Arc<Cpu>) -> Self {
        ARRIVED.store(0, SeqCst);
        Self(cpu)
    }
}

impl Device for Interleaved {
    fn workers(&self) -> usize {
        2
    }

    fn run(&self, queue: &Queue<'_>) {
        WORKING.store(1, SeqCst);
        self.0.pool().in_place_scope(|scope| work(scope, queue));
    }
}

fn work<'s>(scope: &Scope<'s>, queue: &'s Queue<'_>) {
    let (mut workspace, mut pen) = (Workspace::default(), Pen::default());
    let helper = || {
        WORKING.fetch_add(1, SeqCst);
        scope.spawn(move |scope| work(scope, queue));
    };
    queue.work(helper, |tile| {
        match ARRIVED.load(SeqCst) < HELD_TILES && WORKING.load(SeqCst) > 1 {
            true => run_held(&tile, &mut workspace, &mut pen),
            false => tile.run(&mut workspace),
        }
    });
    WORKING.fetch_sub(1, SeqCst);
}

fn run_held(tile: &Tile, workspace: &mut Workspace, pen: &mut Pen) -> Result<()> {
    let mut views = tile.views(workspace)?.to_vec();
    let mut outputs =
        tile.function().parameters().iter().zip(&mut views).filter(|(p, _)| p.role == Role::OUTPUT);
    let (output, view) = outputs.next().expect("a function has an output");
    let (real, rank, size) = (view.windows[0], output.rank(), output.element.size());
    let held = pen.lay(&[real.block], rank, size, Side::Start, false)?[0];
    view.windows[0] = held;

    pen.protect(MprotectFlags::empty())?;
    UNTOUCHED.set(pen.pages().next().map_or((0, 0), |pages| (pages.start, pages.end)));
    // SAFETY: the views are the tile's own, but for one output, which has a pen to itself.
    let outcome = unsafe { tile.run_on(&views, &mut Heap(Vec::new())) };
    UNTOUCHED.take();
    pen.protect(MprotectFlags::READ)?;
    // SAFETY: both windows hold the tile, which is this thread's.
    unsafe { copy(&held, &real, real.block, rank, size) };
    outcome
}

/// For the fault handler. If this is a tile's first touch of its output, waits for another tile to
/// get as far, and returns true: the write may then be tried again.
pub(super) fn pause_at(address: usize) -> bool {
    let (start, end) = UNTOUCHED.take();
    // SAFETY: these pages are this thread's pen.
    let open = || unsafe {
        mprotect(start as *mut _, end - start, MprotectFlags::READ | MprotectFlags::WRITE)
    };
    if !(start..end).contains(&address) || open().is_err() {
        return false;
    }
    let (arrived, since) = (ARRIVED.fetch_add(1, SeqCst) + 1, Instant::now());
    while arrived % 2 == 1 && ARRIVED.load(SeqCst) == arrived && WORKING.load(SeqCst) > 1 {
        if since.elapsed() > PATIENCE {
            ARRIVED.store(HELD_TILES, SeqCst);
        }
        std::thread::sleep(Duration::from_micros(20));
    }
    true
}

/// Scratch space for one tile.
struct Heap(Vec<Vec<u8>>);

impl Services for Heap {
    fn scratch(&mut self, bytes: usize) -> *mut u8 {
        let start = self.0.push_mut(vec![0; bytes + thalweg::abi::ALIGNMENT]).as_mut_ptr();
        start.wrapping_add(start.align_offset(thalweg::abi::ALIGNMENT))
    }
}
