//! Checks a job that came from outside, in time that is linear in its size.

use foldhash::HashMap;
use thalweg::Shape;
use thalweg::abi::{Block, MAX_RANK};

use super::{Call, Input, Job, View};
use crate::Cluster;

type Checked = Result<(), String>;

fn ensure(condition: bool, problem: &str) -> Checked {
    if condition { Ok(()) } else { Err(problem.into()) }
}

impl Job {
    pub(super) fn check(&self) -> Checked {
        ensure((1..=Cluster::MAX_NODES).contains(&self.nodes), "no cluster has so many nodes")?;
        let mut readable = Vec::from_iter(self.arrays.iter().map(|array| array.writer.is_none()));
        let (mut next, mut written) = (0, readable.clone());
        for stage in &self.stages {
            let follows = stage.calls.start == next && next <= stage.calls.end;
            next = stage.calls.end;
            ensure(follows && next <= self.calls.len(), "the stages do not share out the calls")?;
            for number in stage.calls.clone() {
                let call = &self.calls[number];
                let named = |problem| format!("call {number} {problem}");
                self.check_call(number, call, &readable).map_err(named)?;
                for output in &call.outputs {
                    ensure(!written[output.array], "an array is written twice")?;
                    (readable[output.array], written[output.array]) = (true, true);
                }
            }
            for &array in &stage.released {
                ensure(readable.get(array) == Some(&true), "a stage releases what is not there")?;
                readable[array] = false;
            }
        }
        ensure(next == self.calls.len(), "some calls are in no stage")?;
        ensure(!written.contains(&false), "an array is not written by the call that it names")?;
        let check = |view| self.check_view(view, &written);
        let mut views = self.inputs.iter().chain(&self.results);
        views.try_for_each(check).map_err(|problem| format!("an input or result {problem}"))
    }

    fn check_call(&self, number: usize, call: &Call, readable: &[bool]) -> Checked {
        ensure(!call.outputs.is_empty(), "has no output")?;
        for output in &call.outputs {
            let stored = self.arrays.get(output.array).filter(|array| array.writer == Some(number));
            let fits = stored.is_some_and(|array| array.shape == output.grid.shape);
            ensure(fits, "writes an array that is not its own")?;
            ensure(output.grid.index == call.grid().index, "cuts its outputs differently")?;
        }
        let tiles = call.tile_count();
        ensure([0, tiles].contains(&call.places.len()), "does not place each tile once")?;
        let exists = |&node: &u32| (node as usize) < self.nodes;
        ensure(call.places.iter().all(exists), "places a tile on a node that does not exist")?;
        call.inputs.iter().try_for_each(|input| {
            self.check_view(&input.view, readable)?;
            check_footprints(input, tiles)
        })
    }

    fn check_view(&self, view: &View, readable: &[bool]) -> Checked {
        for part in &view.parts {
            ensure(readable.get(part.array) == Some(&true), "reads an array that is not there")?;
            let stored = &self.arrays[part.array];
            let fits = (stored.element, stored.shape.rank()) == (view.element, view.shape.rank())
                && is_inside(part.block, view.shape)
                && is_inside(part.source, stored.shape)
                && part.block.shape() == part.source.shape();
            ensure(fits, "has a part that does not fit its array")?;
        }
        ensure(is_covered(view), "has parts that overlap or leave a gap")
    }
}

fn check_footprints(input: &Input, tiles: usize) -> Checked {
    let Input { ends, bounds, view, .. } = input;
    let is_whole = ends.len() == tiles
        && ends.is_sorted()
        && ends.last() == Some(&bounds.len())
        && ends.iter().all(|end| end % (2 * view.shape.rank()) == 0);
    ensure(is_whole, "does not have one footprint for each tile")?;
    let inside = input.boxes(bounds).all(|block| is_inside(block, view.shape));
    ensure(inside, "has a footprint with a box that is empty or outside its array")
}

fn is_inside(block: Block, shape: Shape) -> bool {
    block.overlap(&shape.block()) == Some(block)
}

/// Whether each cell lies in exactly one part. Give each corner of a box the sign that it has in
/// inclusion and exclusion. The parts' corners then cancel, and leave those of the whole.
fn is_covered(view: &View) -> bool {
    let mut corners = HashMap::<[usize; MAX_RANK], i64>::default();
    let parts = view.parts.iter().map(|part| (part.block, 1));
    for (Block { start, end }, weight) in parts.chain([(view.shape.block(), -1)]) {
        for far in 0..1_u32 << view.shape.rank() {
            let corner = std::array::from_fn(|a| if far >> a & 1 == 1 { end[a] } else { start[a] });
            *corners.entry(corner).or_default() += weight * (-1_i64).pow(far.count_ones());
        }
    }
    corners.values().all(|&sum| sum == 0)
}
