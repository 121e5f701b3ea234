//! What happens when a function asks a view for cells that it does not hold.

use std::cell::Cell;

use crate::abi::{self, Block, Code, Window};

thread_local! {
    /// What the panic that this thread is about to raise stands for.
    static CAUSE: Cell<Option<Code>> = const { Cell::new(None) };
}

/// The code for the panic in progress, if a view raised it.
pub(crate) fn take_cause() -> Option<Code> {
    CAUSE.take()
}

#[track_caller]
fn fail(code: Code, message: String) -> ! {
    CAUSE.set(Some(code));
    panic!("{message}");
}

/// A request for `len` cells of a row, as in `a[2, 4..8]`.
struct Request<'a> {
    name: &'a str,
    cell: &'a [usize],
    len: usize,
}

impl Request<'_> {
    fn is_inside(&self, shape: &[usize]) -> bool {
        let (mut last, whole) = (abi::pad(self.cell, 0), Block::whole(abi::pad(shape, 1)));
        last[shape.len() - 1] = last[shape.len() - 1].saturating_add(self.len - 1);
        whole.contains(last)
    }
}

impl std::fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // An index that went below zero and wrapped round is clearer with its sign.
        let mut axes: Vec<_> = self.cell.iter().map(|&i| (i as isize).to_string()).collect();
        if self.len != 1 {
            let last = axes.len() - 1;
            axes[last] += &format!("..{}", self.cell[last].wrapping_add(self.len) as isize);
        }
        write!(f, "{}[{}]", self.name, axes.join(", "))
    }
}

#[cold]
#[track_caller]
pub(super) fn input(name: &str, cell: &[usize], len: usize, shape: &[usize], of: &[Window]) -> ! {
    let request = Request { name, cell, len };
    if !request.is_inside(shape) {
        let message = format!("reads {request}, but `{name}` has the shape {shape:?}");
        fail(Code::READ_OUTSIDE_ARRAY, message);
    }
    let boxes: Vec<_> = of.iter().take(4).map(|w| w.block.describe(shape.len())).collect();
    let footprint = match of.len() {
        0 => "is empty".to_string(),
        1 => format!("is {name}{}", boxes[0]),
        2..=4 => format!("has no one box that holds it: {}", boxes.join(", ")),
        _ => format!("has no one box that holds it: {} and more", boxes.join(", ")),
    };
    fail(Code::READ_OUTSIDE_FOOTPRINT, format!("reads {request}, but its footprint {footprint}"))
}

#[cold]
#[track_caller]
pub(super) fn output(code: Code, name: &str, cell: &[usize], len: usize, tile: Block) -> ! {
    let request = Request { name, cell, len };
    let verb = if code == Code::WRITE_OUTSIDE_TILE { "writes" } else { "reads" };
    fail(code, format!("{verb} {request}, but its tile is {name}{}", tile.describe(cell.len())))
}

/// The length of a range, which must not run backwards.
#[inline(always)]
#[track_caller]
pub(super) fn length(range: &std::ops::Range<usize>) -> usize {
    #[cold]
    #[track_caller]
    fn backwards(start: usize, end: usize) -> ! {
        panic!("the range {}..{} runs backwards", start as isize, end as isize)
    }
    if range.start > range.end {
        backwards(range.start, range.end);
    }
    range.end - range.start
}
