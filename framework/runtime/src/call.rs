//! One call of a tiled function: its arguments, its grid and its footprints.

use std::ffi::c_void;
use std::sync::Arc;

use thalweg_function::Boundary;

use crate::abi::{self, Block, Role};
use crate::faults::Watch;
use crate::grid::Grid;
use crate::layout::lay_out;
use crate::library::{Host, Plain, state};
use crate::parts::Parts;
use crate::storage::Storage;
use crate::{Argument, Cause, Error, Failure, Function, Options, Result, Values};

/// The most boxes that a tile's footprint may have in one input.
const MAX_BOXES: usize = 4096;

pub(crate) struct Call {
    pub function: Arc<Function>,
    /// One for each parameter.
    pub slots: Vec<Slot>,
    /// One for each parameter, without windows. They point into `slots`.
    pub arguments: Vec<abi::Argument>,
    /// One for each output. They have equally many tiles along each axis.
    pub grids: Vec<Grid>,
    /// Its faults and protections, if it has any.
    pub watch: Option<Watch>,
}

// SAFETY: the pointers in `arguments` are to values that `slots` owns and never changes.
unsafe impl Send for Call {}
// SAFETY: as above.
unsafe impl Sync for Call {}

pub(crate) enum Slot {
    Values(Values),
    Input(Parts),
    /// The storage, and the position of its grid.
    Output(Arc<Storage>, usize),
}

/// What a tile reads of one input: boxes inside the array, and the rule that led to them.
#[derive(Clone, Default)]
pub(crate) struct Need {
    pub boxes: Vec<Block>,
    pub boundary: Boundary,
}

impl Call {
    /// Asks the function for its grids. `output` makes the storage for each.
    pub fn new(
        function: &Arc<Function>,
        given: Vec<Argument>,
        options: &Options,
        mut output: impl FnMut(abi::Type, &Grid, usize) -> Arc<Storage>,
    ) -> Result<Self> {
        let mut arguments = function.lend(&given);
        let grids = lay_out(function, &arguments, options)?;
        let (mut given, mut outputs) = (given.into_iter(), grids.iter().enumerate());
        let slots =
            function.parameters().iter().zip(&mut arguments).map(|(parameter, argument)| {
                if parameter.role == Role::OUTPUT {
                    let (position, grid) = outputs.next().expect("each output has a grid");
                    argument.shape = grid.shape.block().end;
                    return Slot::Output(output(parameter.element, grid, position), position);
                }
                match given.next().expect("each input has an argument") {
                    Argument::Values(values) => Slot::Values(values),
                    Argument::Array(array) => Slot::Input(array.parts),
                }
            });
        let slots = slots.collect();
        Ok(Self { function: function.clone(), slots, arguments, grids, watch: None })
    }

    pub fn tile_count(&self) -> usize {
        self.grids[0].index.len()
    }

    /// The input arrays, each with its position among the parameters.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &Parts)> {
        self.slots.iter().enumerate().filter_map(|(index, slot)| match slot {
            Slot::Input(parts) => Some((index, parts)),
            _ => None,
        })
    }

    /// Whether a tile has no cell in any output. Such a tile is never run.
    pub fn is_blank(&self, tile: usize) -> bool {
        self.grids.iter().all(|grid| grid.tile(tile).is_empty())
    }

    /// A tile as people write it, such as `result[0..64]`.
    pub fn describe(&self, tile: usize) -> String {
        let first = self.function.outputs().next().expect("a function has an output");
        format!("{}{}", first.name, self.grids[0].tile(tile).describe(first.rank()))
    }

    /// Says in which tile a failure happened.
    pub fn failed(&self, tile: usize, mut failure: Box<Failure>) -> Error {
        failure.tile = Some(self.describe(tile));
        Error::Function(failure)
    }

    /// The node that the function picks for a tile, if it picks any.
    pub fn place(&self, tile: usize, nodes: usize) -> Result<Option<usize>> {
        let Some(place) = self.function.entries.place else { return Ok(None) };
        let (block, mut node) = (self.grids[0].tile(tile), 0);
        // SAFETY: the arguments fit the parameters, and `node` is there to be written.
        let enter = |call: &abi::Call| unsafe { place(call, &block, nodes, &mut node) };
        self.function
            .enter(&self.arguments, &mut Plain, enter)
            .map_err(|f| self.failed(tile, f))?;
        if node >= nodes {
            let message = format!("places it on node {node}, but the nodes are 0..{nodes}");
            let failure = Failure::new(self.function.name(), Cause::InvalidPlacement, message);
            return Err(self.failed(tile, failure.into()));
        }
        Ok(Some(node))
    }

    /// Puts a tile's footprint in `needs`, with one entry for each parameter.
    pub fn footprint(&self, tile: usize, needs: &mut Vec<Need>) -> Result<()> {
        needs.resize_with(needs.len().max(self.slots.len()), Need::default);
        for (need, slot) in needs.iter_mut().zip(&self.slots) {
            need.boundary = Boundary::Stop;
            need.boxes.clear();
            if let Slot::Input(parts) = slot {
                need.boxes.extend(Some(parts.shape.block()).filter(|all| !all.is_empty()));
            }
        }
        let Some(footprint) = self.function.entries.footprint else { return Ok(()) };
        let mut host = Footprints { call: self, needs, flaw: None };
        let block = self.grids[0].tile(tile);
        // SAFETY: the arguments fit the parameters, and `need` takes this host.
        let outcome = self
            .function
            .enter(&self.arguments, &mut host, |call| unsafe { footprint(call, &block, need) });
        let flaw =
            host.flaw.map(|f| Failure::new(self.function.name(), Cause::InvalidFootprint, f));
        outcome.and(flaw.map_or(Ok(()), |flaw| Err(flaw.into()))).map_err(|f| self.failed(tile, f))
    }
}

struct Footprints<'a> {
    call: &'a Call,
    needs: &'a mut [Need],
    flaw: Option<String>,
}

impl Host for Footprints<'_> {}

unsafe extern "C" fn need(
    host: *mut c_void,
    index: usize,
    boundary: u32,
    boxes: *const abi::Reach,
    count: usize,
) {
    // SAFETY: `Call::footprint` entered with this host, and the ABI lends `count` boxes.
    let (host, boxes) = unsafe { (state::<Footprints>(host), abi::slice(boxes, count)) };
    match (host.call.slots.get(index), Boundary::from_number(boundary)) {
        (Some(Slot::Input(_)), Some(_)) if count > MAX_BOXES => {
            let name = &host.call.function.parameters()[index].name;
            host.flaw = Some(format!(
                "its footprint has {count} boxes in `{name}`, past the limit of {MAX_BOXES}"
            ));
        }
        (Some(Slot::Input(parts)), Some(boundary)) => {
            let need = &mut host.needs[index];
            need.boundary = boundary;
            need.boxes.clear();
            for reach in boxes {
                boundary.resolve(reach, parts.shape.block().end, |block| need.boxes.push(block));
            }
        }
        (Some(Slot::Input(_)), None) => {
            host.flaw = Some(format!("there is no boundary rule {boundary}"))
        }
        _ => {
            host.flaw =
                Some(format!("it gives a footprint in parameter {index}, which is no input"))
        }
    }
}
