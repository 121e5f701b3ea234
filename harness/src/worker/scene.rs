//! What the worker is doing just now, kept where the report of a crash can find it.

use std::ops::Range;

use parking_lot::Mutex;
use thalweg::abi::Window;
use thalweg::{Parameter, Role, Shape};

use crate::diagnosis::{Cell, Diagnosis};
use crate::fault::Fault;

pub(super) struct Scene {
    /// `None` while the library loads.
    pub function: Option<String>,
    pub tile: Option<String>,
    /// The source of the kernel that was launched last.
    pub kernel_file: String,
    pub zones: Vec<Zone>,
    /// The addresses of the scratch space, with its guard pages.
    pub scratch: Vec<Range<usize>>,
    /// Whether the supervisor wants the source line of a fault.
    pub locate: bool,
}

/// The guarded copy of one array of the running tile.
#[derive(Clone)]
pub(super) struct Zone {
    pub parameter: Parameter,
    pub shape: Shape,
    pub windows: Vec<Window>,
    /// All of its addresses, with its guard pages.
    pub addresses: Range<usize>,
}

// SAFETY: a zone's pointers are only compared, and never followed.
unsafe impl Send for Zone {}

pub(super) static SCENE: Mutex<Scene> = Mutex::new(Scene {
    function: None,
    tile: None,
    kernel_file: String::new(),
    zones: Vec::new(),
    scratch: Vec::new(),
    locate: true,
});

pub(super) fn begin_call(function: &str, locate: bool) {
    *SCENE.lock() = Scene {
        function: Some(function.into()),
        tile: None,
        kernel_file: String::new(),
        zones: vec![],
        scratch: vec![],
        locate,
    };
}

impl Scene {
    /// What it means to touch a forbidden address, if that is near an array of the running tile.
    pub fn trespass(&self, address: usize) -> Option<Box<Diagnosis>> {
        if self.scratch.iter().any(|addresses| addresses.contains(&address)) {
            return Some(Diagnosis::new(Fault::Crash, "reaches past the end of its scratch space"));
        }
        Some(self.zones.iter().find(|zone| zone.addresses.contains(&address))?.trespass(address))
    }
}

impl Zone {
    pub fn trespass(&self, address: usize) -> Box<Diagnosis> {
        let (name, shape, rank) = (&self.parameter.name, self.shape, self.shape.rank());
        let nearest = self.windows.iter().map(|window| (window, self.index(window, address)));
        let Some((window, index)) = nearest.min_by_key(|(window, index)| distance(window, index))
        else {
            return Diagnosis::new(
                Fault::ReadsOutsideFootprint,
                format!("reads `{name}`, but its footprint is empty"),
            );
        };
        let cell = Cell { array: name.clone(), index, ..Cell::default() };
        let in_array =
            cell.index.iter().zip(shape.iter()).all(|(&i, &n)| (0..n as isize).contains(&i));
        let block = window.block.describe(rank);
        let (fault, message) = if self.parameter.role == Role::OUTPUT {
            (Fault::WritesOutsideTile, format!("touches {cell}, but its tile is {name}{block}"))
        } else if distance(window, &cell.index) == 0 {
            (Fault::WritesInput, format!("writes {cell}"))
        } else if in_array {
            (
                Fault::ReadsOutsideFootprint,
                format!("reads {cell}, but its footprint there is {name}{block}"),
            )
        } else {
            (
                Fault::ReadsOutsideArray,
                format!("reads {cell}, but `{name}` has the shape {shape:?}"),
            )
        };
        let mut diagnosis = Diagnosis::new(fault, message);
        diagnosis.cell = Some(cell);
        diagnosis
    }

    /// The index that an address would have in a window. An address between two rows counts as
    /// past the end of one or before the start of the next, whichever is nearer.
    fn index(&self, window: &Window, address: usize) -> Vec<isize> {
        let (rank, size) = (self.shape.rank(), self.parameter.element.size() as isize);
        let mut offset = (address as isize - window.data as isize).div_euclid(size);
        let gap =
            if rank > 1 { window.strides[rank - 2] - window.block.shape()[rank - 1] } else { 0 };
        let index = (0..rank).map(|axis| {
            let stride = window.strides[axis].max(1) as isize;
            let steps = if axis + 1 == rank {
                offset
            } else {
                (offset + gap as isize / 2).div_euclid(stride)
            };
            offset -= steps * stride;
            window.block.start[axis] as isize + steps
        });
        index.collect()
    }
}

/// How many cells lie between an index and a window.
fn distance(window: &Window, index: &[isize]) -> isize {
    let (start, end) = (window.block.start, window.block.end);
    index
        .iter()
        .enumerate()
        .map(|(a, &i)| (start[a] as isize - i).max(i + 1 - end[a] as isize).max(0))
        .sum()
}
