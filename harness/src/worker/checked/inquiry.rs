//! Finds out why two runs of one tile gave different results.

use thalweg::abi::Block;
use thalweg::device::{Tile, View};
use thalweg::{Parameter, Role};

use super::rig::{Fill, Results, Setting};
use crate::diagnosis::{Cell, Diagnosis, Picture};
use crate::fault::Fault;
use crate::numbers::Numbers;
use crate::pattern;
use crate::picture::number_shape;
use crate::worker::pen::Side;

/// How often a run is repeated before it counts as steady.
const REPEATS: usize = 6;

/// The name for results that change on their own. One process cannot tell state from chance, so the
/// supervisor looks again, in fresh ones.
const UNSTEADY: Fault = Fault::KeepsState;

type Run = Result<Results, Box<Diagnosis>>;

/// Changes one thing at a time, until the `first` results change too.
pub(super) fn explain(
    tile: &Tile,
    views: &[View],
    first: &Results,
    second: Run,
    mut run: impl FnMut(Setting) -> Run,
) -> Box<Diagnosis> {
    let same = Setting::FIRST;
    let suspects = [
        (same, UNSTEADY),
        (Setting { output: Fill::Quiet, ..same }, Fault::ReadsBeforeSet),
        (Setting { scratch: Fill::Quiet, ..same }, Fault::UnsetScratch),
        (Setting { padding: Fill::Quiet, ..same }, Fault::ReadsOutsideFootprint),
        (Setting { side: Side::Start, ..same }, Fault::Nondeterministic),
    ];
    let differs = |run: &Run| run.as_ref().ok() != Some(first);
    let mut culprit = (UNSTEADY, second);
    for (setting, fault) in suspects {
        let runs = Vec::from_iter((0..REPEATS).map(|_| run(setting)));
        let is_steady = runs.iter().all(|other| other.as_ref().ok() == runs[0].as_ref().ok());
        if let Some(other) = runs.into_iter().find(differs) {
            culprit = (if is_steady { fault } else { UNSTEADY }, other);
            break;
        }
    }
    let (fault, other) = match culprit {
        (fault, Ok(other)) => (fault, other),
        (_, Err(panic)) => return panic,
    };

    let outputs =
        tile.function().parameters().iter().zip(views).filter(|(p, _)| p.role == Role::OUTPUT);
    let mut pairs = outputs.zip(first.iter().zip(&other));
    let ((parameter, view), (first, other)) =
        pairs.find(|(_, (a, b))| a != b).expect("the results differ");
    describe_difference(
        fault,
        parameter,
        view.windows[0].block,
        [first, other].map(|bytes| Numbers::new(parameter.element, bytes)),
    )
}

/// Describes two results for a `block` of an output, which differ because of `fault`.
pub(crate) fn describe_difference(
    mut fault: Fault,
    output: &Parameter,
    block: Block,
    [first, other]: [Numbers; 2],
) -> Box<Diagnosis> {
    let shape = number_shape(output.element, &block.shape()[..output.rank()]);
    let mut bad = Vec::from_iter((0..first.len()).filter(|&at| first.bits(at) != other.bits(at)));
    let fill =
        |fill: Fill| Numbers::new(output.element, &fill.word(output.element).to_ne_bytes()).bits(0);
    let is_untouched =
        |&at: &usize| (first.bits(at), other.bits(at)) == (fill(Fill::Loud), fill(Fill::Quiet));
    if fault == Fault::ReadsBeforeSet && bad.iter().all(is_untouched) {
        fault = Fault::UnsetOutput;
    } else if fault == Fault::ReadsBeforeSet {
        bad.retain(|at| !is_untouched(at));
    }

    let mut index = pattern::index(&shape, bad[0]);
    index.iter_mut().zip(&block.start[..output.rank()]).for_each(|(index, start)| *index += start);
    let cell = Cell::new(&output.name, &index);
    let (one, two) = (first.text(bad[0]), other.text(bad[0]));
    let message = match fault {
        Fault::UnsetOutput if first.len() == 1 => format!("{cell} is never set"),
        Fault::UnsetOutput => {
            format!("{cell} is never set ({} of the tile's {} values)", bad.len(), first.len())
        }
        Fault::ReadsBeforeSet => format!("{cell} depends on what it held before the call"),
        Fault::UnsetScratch => {
            format!("{cell} depends on what the scratch space held before the call")
        }
        Fault::ReadsOutsideFootprint => {
            format!("{cell} depends on memory just outside the footprint")
        }
        Fault::StrayRead => format!("{cell} depends on memory just outside an input"),
        Fault::KernelRace => format!("{cell} was {one}, and then {two} in an equal launch"),
        Fault::Nondeterministic => {
            format!("{cell} is {one} or {two}, by where the arrays lie in memory")
        }
        _ => format!("{cell} was {one}, and then {two} when the same tile ran again"),
    };
    let mut diagnosis = Diagnosis::new(fault, message);
    diagnosis.cell = Some(cell);
    diagnosis.pattern =
        pattern::of_places(&shape, &bad, &[]).map(|places| format!("{places} of the tile"));
    let title = format!("your {}{}", output.name, block.describe(output.rank()));
    let number = |at| {
        if bad.binary_search(&at).is_ok() { ("?".into(), true) } else { (first.text(at), false) }
    };
    diagnosis.pictures.extend(Picture::new(title, &shape, number).filter(|_| first.len() > 1));
    diagnosis
}
