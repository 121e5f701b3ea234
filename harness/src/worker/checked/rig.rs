//! One run of a tile on guarded copies.

use std::alloc::{Layout, handle_alloc_error};
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::mm::MprotectFlags;
use thalweg::abi::{ALIGNMENT, Block};
use thalweg::device::{Services, Tile, View, copy};
use thalweg::{Parameter, Role, Type};

use crate::diagnosis::Diagnosis;
use crate::worker::pen::{self, Pen, Side};
use crate::worker::scene::{SCENE, Zone};
use crate::worker::source::Stack;

/// What memory holds before a tile sets it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fill {
    /// NaN for floats, as it spoils whatever is computed from it.
    Loud,
    /// An ordinary number, so that adding to it or comparing with it shows.
    Quiet,
}

impl Fill {
    /// Eight bytes of the fill. The two fills differ in every byte.
    pub fn word(self, element: Type) -> u64 {
        match (self, element.is_float()) {
            (Self::Loud, true) => 0x7ffa_a5a5_7ffa_a5a5,
            (Self::Quiet, true) => 0x3f5a_5a5a_3f5a_5a5a,
            (Self::Loud, false) => 0xa5a5_a5a5_a5a5_a5a5,
            (Self::Quiet, false) => 0x5a5a_5a5a_5a5a_5a5a,
        }
    }
}

/// All that a tile's result must not depend on.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub output: Fill,
    pub scratch: Fill,
    pub padding: Fill,
    pub side: Side,
}

impl Setting {
    pub const FIRST: Self =
        Self { output: Fill::Loud, scratch: Fill::Loud, padding: Fill::Loud, side: Side::End };
    pub const SECOND: Self =
        Self { output: Fill::Quiet, scratch: Fill::Quiet, padding: Fill::Quiet, side: Side::Start };
}

/// The bytes of a tile of each output, without padding.
pub(super) type Results = Vec<Vec<u8>>;

pub(super) struct Rig {
    pub fenced: bool,
    /// The time spent in the student's code.
    pub student_time: Duration,
    library: PathBuf,
    /// One for each parameter.
    stalls: Vec<Stall>,
    scratch: GuardedScratch,
}

#[derive(Default)]
struct Stall {
    pen: Pen,
    view: View,
    /// What the pen holds of an input. Tiles that read the same boxes need no new copy.
    holds: Option<(u64, Vec<Block>, Fill, Side)>,
}

impl Rig {
    pub fn new(library: PathBuf) -> Self {
        let scratch =
            GuardedScratch { pens: vec![], lent: vec![], setting: Setting::FIRST, failed_at: None };
        Self { fenced: false, student_time: Duration::ZERO, library, stalls: Vec::new(), scratch }
    }

    /// Runs a tile of the numbered call on copies of its `real` views.
    pub fn run(
        &mut self,
        tile: &Tile,
        call: u64,
        real: &[View],
        setting: Setting,
    ) -> Result<Results, Box<Diagnosis>> {
        let parameters = tile.function().parameters();
        self.stalls.resize_with(self.stalls.len().max(parameters.len()), Stall::default);
        let mut zones = Vec::new();
        for (index, (stall, parameter)) in self.stalls.iter_mut().zip(parameters).enumerate() {
            let Some(shape) = tile.shape(index) else { continue };
            stall
                .furnish(parameter, call, &real[index], setting, self.fenced)
                .map_err(Diagnosis::of_error)?;
            let (windows, addresses) = (stall.view.windows.clone(), stall.pen.addresses());
            zones.push((index, Zone { parameter: parameter.clone(), shape, windows, addresses }));
        }
        let mut scene = SCENE.lock();
        (scene.zones, scene.scratch) =
            (zones.iter().map(|(_, zone)| zone.clone()).collect(), Vec::new());
        let locate = scene.locate;
        drop(scene);

        let views =
            Vec::from_iter(self.stalls[..parameters.len()].iter().map(|stall| stall.view.clone()));
        self.scratch.lent.clear();
        self.scratch.setting = setting;
        let started = Instant::now();
        // SAFETY: each view has the real one's boxes, in a pen of its own.
        let outcome = unsafe { tile.run_on(&views, &mut self.scratch) };
        self.student_time += started.elapsed();
        if let Err(mut failure) = outcome.map_err(Diagnosis::of_error) {
            let stack =
                self.scratch.failed_at.take().filter(|_| locate && failure.location.is_none());
            failure.location = failure.location.or_else(|| stack?.locate(&self.library, false));
            return Err(failure);
        }
        self.scratch.check()?;

        let outputs = zones.iter().filter(|(_, zone)| zone.parameter.role == Role::OUTPUT);
        let collect = |(index, zone): &(usize, Zone)| {
            let Parameter { element, .. } = zone.parameter;
            let rows = || pen::rows(&zone.windows[0], zone.shape.rank(), element.size());
            if let Some(address) =
                self.stalls[*index].pen.first_spoiled(setting.output.word(element), rows())
            {
                return Err(zone.trespass(address));
            }
            // SAFETY: the rows lie in a writable pen, and the tile has ended.
            let rows = rows().map(|row| unsafe {
                std::slice::from_raw_parts(row.start as *const u8, row.len())
            });
            Ok(Vec::from_iter(rows).concat())
        };
        outputs.map(collect).collect()
    }

    /// Copies the last run's outputs to the arrays' own memory.
    pub fn publish(&self, tile: &Tile, real: &[View]) {
        for ((parameter, stall), real) in
            tile.function().parameters().iter().zip(&self.stalls).zip(real)
        {
            if parameter.role == Role::OUTPUT {
                let (from, to) = (&stall.view.windows[0], &real.windows[0]);
                // SAFETY: both windows hold the tile, which no other thread has.
                unsafe { copy(from, to, to.block, parameter.rank(), parameter.element.size()) };
            }
        }
    }
}

impl Stall {
    fn furnish(
        &mut self,
        parameter: &Parameter,
        call: u64,
        real: &View,
        setting: Setting,
        fenced: bool,
    ) -> thalweg::Result<()> {
        let (element, rank, is_input) =
            (parameter.element, parameter.rank(), parameter.role == Role::INPUT);
        let blocks = Vec::from_iter(real.windows.iter().map(|window| window.block));
        let wanted = is_input.then(|| (call, blocks.clone(), setting.padding, setting.side));
        self.view.boundary = real.boundary;
        if is_input && self.holds == wanted {
            return Ok(());
        }
        self.view.windows = self.pen.lay(&blocks, rank, element.size(), setting.side, fenced)?;
        self.pen.flood(if is_input { setting.padding } else { setting.output }.word(element));
        if is_input {
            for (from, to) in real.windows.iter().zip(&self.view.windows) {
                // SAFETY: the footprint is ready, and the pen was just laid out for it.
                unsafe { copy(from, to, to.block, rank, element.size()) };
            }
            self.pen.protect(MprotectFlags::READ)?;
        }
        self.holds = wanted;
        Ok(())
    }
}

/// Scratch space with a pen for each request.
struct GuardedScratch {
    pens: Vec<Pen>,
    /// The addresses that this run has borrowed.
    lent: Vec<Range<usize>>,
    setting: Setting,
    failed_at: Option<Stack>,
}

impl GuardedScratch {
    /// The type of scratch values is unknown. This fill is NaN if they are floats.
    fn word(&self) -> u64 {
        self.setting.scratch.word(<f32 as thalweg::Element>::TYPE)
    }

    fn check(&self) -> Result<(), Box<Diagnosis>> {
        let mut loans = self.pens.iter().zip(&self.lent);
        let spoiled = loans
            .find_map(|(pen, lent)| pen.first_spoiled(self.word(), [lent.clone()].into_iter()));
        spoiled.and_then(|address| SCENE.lock().trespass(address)).map_or(Ok(()), Err)
    }
}

impl Services for GuardedScratch {
    fn scratch(&mut self, bytes: usize) -> *mut u8 {
        self.pens.resize_with(self.pens.len().max(self.lent.len() + 1), Pen::default);
        let (word, pen) = (self.word(), &mut self.pens[self.lent.len()]);
        let lines = Block::whole([bytes.div_ceil(ALIGNMENT), 1, 1, 1]);
        let laid = pen.lay(&[lines], 1, ALIGNMENT, self.setting.side, false);
        let start = laid.unwrap_or_else(|_| handle_alloc_error(Layout::new::<u8>()))[0].data;
        pen.flood(word);
        self.lent.push(start as usize..start as usize + bytes);
        SCENE.lock().scratch.push(pen.addresses());
        start
    }

    fn failing(&mut self) {
        self.failed_at = Some(Stack::capture());
    }
}
