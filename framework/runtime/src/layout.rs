//! Asking a function how its outputs are shaped and cut, and checking the answer.

use std::ffi::c_void;

use crate::abi::{self, Role};
use crate::grid::{self, Flaw, Grid};
use crate::library::{Host, state};
use crate::{Cause, Error, Failure, Function, Options, Parameter, Result};

struct Layouts<'a> {
    function: &'a Function,
    grids: Vec<Grid>,
    flaw: Option<Flaw>,
}

impl Host for Layouts<'_> {}

unsafe extern "C" fn declare(host: *mut c_void, index: usize, layout: *const abi::Layout) {
    // SAFETY: `lay_out` entered with this host.
    let host = unsafe { state::<Layouts>(host) };
    let mut outputs =
        host.function.parameters().iter().enumerate().filter(|(_, p)| p.role == Role::OUTPUT);
    let grid = match outputs.nth(host.grids.len()) {
        // SAFETY: the ABI lends a valid layout.
        Some((next, output)) if next == index => unsafe {
            Grid::read(&*layout, &output.name, output.rank())
        },
        _ => {
            Err((Cause::InvalidGrid, "it must declare each output's layout once, in order".into()))
        }
    };
    match grid {
        Ok(grid) => host.grids.push(grid),
        Err(flaw) => _ = host.flaw.get_or_insert(flaw),
    }
}

/// Asks a function for its outputs' grids, and checks them.
pub(crate) fn lay_out(
    function: &Function,
    arguments: &[abi::Argument],
    options: &Options,
) -> Result<Vec<Grid>> {
    let layout = function.entries.layout.expect("only a graph has no layout");
    let mut host = Layouts { function, grids: Vec::with_capacity(1), flaw: None };
    // SAFETY: the arguments fit the parameters, and `declare` takes this host.
    let outcome = function.enter(arguments, &mut host, |call| unsafe { layout(call, declare) });
    outcome.map_err(Error::Function)?;
    let Layouts { mut grids, flaw, .. } = host;
    if let Some((cause, message)) = flaw.or_else(|| disagreement(function, &grids, options)) {
        return Err(Failure::new(function.name(), cause, message).into());
    }
    if let Some(seed) = options.recut.filter(|_| !function.is_kernel()) {
        grid::recut(&mut grids, seed);
    }
    Ok(grids)
}

/// What is wrong with the grids of a call's outputs, taken together.
fn disagreement(function: &Function, grids: &[Grid], options: &Options) -> Option<Flaw> {
    if let Some(output) = function.outputs().nth(grids.len()) {
        return Some((Cause::InvalidGrid, format!("it declares no layout for `{}`", output.name)));
    }
    let counts = |(output, grid): (&Parameter, &Grid)| {
        format!("`{}` into {:?}", output.name, &grid.index.end[..output.rank()])
    };
    let describe = || Vec::from_iter(function.outputs().zip(grids).map(counts)).join(" and ");
    let tiles = grids[0].index.end.iter().fold(1_usize, |tiles, &n| tiles.saturating_mul(n));
    if grids.iter().any(|grid| grid.index != grids[0].index) {
        let message =
            format!("it cuts {} tiles, but its outputs must have equally many", describe());
        Some((Cause::InvalidGrid, message))
    } else if tiles > 1 && function.is_kernel() {
        Some((Cause::InvalidGrid, format!("it cuts {} tiles, but a kernel has one", describe())))
    } else if tiles > options.max_tiles {
        let limit = options.max_tiles;
        Some((Cause::TooLarge, format!("it cuts {} tiles, past the limit of {limit}", describe())))
    } else {
        None
    }
}
