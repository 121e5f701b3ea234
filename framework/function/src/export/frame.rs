//! Typed access to the arguments of an entry point.
//!
//! One safety rule covers every unsafe function here: `index` is that of a parameter with the
//! matching role, type and rank, and each callback is one that the host passed to this entry point.
//! The attributes derive both the descriptor and these calls from one signature, so it holds.

#![allow(clippy::missing_safety_doc, reason = "the module has one rule for all")]

use crate::abi::{self, Argument, Block, Call, Declare, Layout, Lend, Made, Need, Planner};
use crate::region::leading;
use crate::{Array, Boundary, Cuts, Element, Footprint, Graph, In, Out, Region, Scratch};

/// The arguments of one entry.
#[derive(Clone, Copy)]
pub struct Frame<'a>(pub(super) &'a Call);

impl<'a> Frame<'a> {
    #[inline]
    unsafe fn argument(self, index: usize) -> &'a Argument {
        // SAFETY: the host passes one argument for each parameter.
        unsafe { &*self.0.arguments.add(index) }
    }

    #[inline]
    pub unsafe fn scalar<T: Element>(self, index: usize) -> T {
        // SAFETY: the module's rule.
        unsafe { self.argument(index).values.cast::<T>().read() }
    }

    #[inline]
    pub unsafe fn list<T: Element>(self, index: usize) -> &'a [T] {
        // SAFETY: the module's rule.
        unsafe { abi::slice(self.argument(index).values.cast(), self.argument(index).shape[0]) }
    }

    #[inline]
    pub unsafe fn shape<const N: usize>(self, index: usize) -> [usize; N] {
        // SAFETY: the module's rule.
        leading(unsafe { &self.argument(index).shape })
    }

    #[inline]
    pub unsafe fn tile<const N: usize>(self, tile: *const Block) -> Region<N> {
        // SAFETY: the module's rule.
        Region::from_block(unsafe { &*tile })
    }

    #[inline(always)]
    pub unsafe fn input<T: Element, const N: usize>(
        self,
        index: usize,
        name: &'static str,
        one_box: bool,
    ) -> In<'a, T, N> {
        // SAFETY: the module's rule. The host changes no input while a tile runs.
        unsafe {
            let argument = self.argument(index);
            let windows = abi::slice(argument.windows, argument.window_count);
            let boundary = Boundary::from_number(argument.boundary).unwrap_or_default();
            In::new(name, self.shape(index), windows, boundary, one_box)
        }
    }

    #[inline]
    pub unsafe fn output<T: Element, const N: usize>(
        self,
        index: usize,
        name: &'static str,
    ) -> Out<'a, T, N> {
        // SAFETY: the module's rule. The host gives each tile to one thread.
        unsafe { Out::new(name, self.shape(index), &*self.argument(index).windows) }
    }

    #[inline]
    pub unsafe fn scratch(self, lend: Lend) -> Scratch<'a> {
        // SAFETY: the module's rule.
        unsafe { Scratch::new(self.0.host, lend) }
    }

    pub unsafe fn graph(self, planner: *const Planner) -> Graph<'a> {
        // SAFETY: the module's rule.
        unsafe { Graph::new(self.0.host, &*planner) }
    }

    pub unsafe fn array<T, const N: usize>(self, index: usize, graph: &Graph) -> Array<T, N> {
        // SAFETY: the module's rule.
        let &Argument { handle, shape, .. } = unsafe { self.argument(index) };
        graph.array(Made { handle, shape })
    }

    pub unsafe fn declare(
        self,
        declare: Declare,
        index: usize,
        shape: &[usize],
        tile: &[Cuts],
        grain: &[Cuts],
    ) {
        let lend = |cuts: &[Cuts]| {
            std::array::from_fn(|axis| cuts.get(axis).unwrap_or(&Cuts::WHOLE).lend())
        };
        let layout = Layout { shape: abi::pad(shape, 1), tile: lend(tile), grain: lend(grain) };
        // SAFETY: the module's rule.
        unsafe { declare(self.0.host, index, &layout) };
    }

    pub unsafe fn need<const N: usize>(self, need: Need, index: usize, footprint: Footprint<N>) {
        let Footprint { boxes, boundary } = footprint;
        // SAFETY: the module's rule.
        unsafe { need(self.0.host, index, boundary as u32, boxes.as_ptr(), boxes.len()) };
    }
}

/// A graph's argument for a list, or for a scalar as a list of one.
pub fn list_argument<T: Element>(values: &[T]) -> Argument {
    Argument { values: values.as_ptr().cast(), ..Argument::shaped(abi::pad(&[values.len()], 1)) }
}

/// A graph's argument for an input.
pub fn array_argument<T, const N: usize>(graph: &Graph, array: &Array<T, N>) -> Argument {
    Argument { handle: graph.handle(array), ..Argument::shaped(abi::pad(&array.shape(), 1)) }
}

/// An output of a call that a graph made.
pub unsafe fn made_array<T, const N: usize>(graph: &Graph, made: Made) -> Array<T, N> {
    graph.array(made)
}
