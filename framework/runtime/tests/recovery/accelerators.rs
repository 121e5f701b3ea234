//! Checkpoints and faults on a mock accelerator.

use std::sync::Arc;

use parking_lot::Mutex;
use thalweg::accelerator::{Buffer, Launch, Operand, Rows};
use thalweg::device::Serial;
use thalweg::faults::{DeviceTest, Fault, Faults, Protection, Report, memory_test};
use thalweg::recovery::{Pace, Recovery};
use thalweg::{Accelerator, Context, Library, Options, Result, Shape, Type};
use thalweg_function::prelude::*;

use crate::jobs::paced;

const KERNELS: Program = program!("../runtime/c/mock.cl");

#[kernel(KERNELS)]
#[shape(x = [n], result = [n])]
#[launch(items = [n], group = [1])]
fn step(x: In<u8, 1>, result: Out<u8, 1>);

#[graph]
fn steps(graph: &Graph, mut x: Array<u8, 1>) -> thalweg_function::Result<Array<u8, 1>> {
    for _ in 0..20 {
        x = step::call(graph, &x)?;
    }
    Ok(x)
}

/// It adds 1 to each byte, whatever kernel it is given.
#[derive(Debug)]
struct Mock;

fn bytes(buffer: &Buffer) -> &Mutex<Vec<u8>> {
    buffer.downcast_ref().unwrap()
}

impl Accelerator for Mock {
    fn name(&self) -> String {
        "mock".into()
    }

    fn allocate(&self, element: Type, shape: Shape) -> Result<Buffer> {
        Ok(Box::new(Mutex::new(vec![0_u8; shape.bytes(element)])))
    }

    fn upload(&self, from: &[u8], to: &Buffer) -> Result<()> {
        bytes(to).lock().copy_from_slice(from);
        Ok(())
    }

    fn download(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        to.copy_from_slice(&bytes(from).lock());
        Ok(())
    }

    fn copy(&self, _: Rows<'_>, _: Rows<'_>, _: usize, _: usize) -> Result<()> {
        unreachable!("nothing is sliced")
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let [Operand::Array(x, _), Operand::Array(result, _)] = launch.operands[..] else {
            unreachable!("there is one kernel")
        };
        *bytes(result).lock() = bytes(x).lock().iter().map(|byte| byte.wrapping_add(1)).collect();
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

/// Whether the answer is right.
fn run_on(accelerator: Arc<dyn Accelerator>, recovery: &mut Recovery) -> Result<bool> {
    let options = Options { accelerator: Some(accelerator), ..Options::default() };
    let mut context = Context::on(Arc::new(Serial::default()), options);
    context.add(Library::linked("tests", &[step::FUNCTION, steps::FUNCTION])?);
    let x = context.load([100], &Vec::from_iter(0..100_u8))?;
    let result = context.call_recovering("steps", vec![x.into()], recovery)?;
    Ok(result[0].to_vec::<u8>()? == Vec::from_iter(20..120))
}

fn run(faults: Faults, devices: usize, test: DeviceTest) -> (Result<bool>, Report) {
    let (faults, mut recovery) = (Arc::new(faults), paced(Recovery::in_memory(), Pace::Calls(3)));
    recovery.faults = Some(faults.clone());
    let accelerator = faults.expose((0..devices).map(|_| Arc::new(Mock) as _).collect(), test);
    (run_on(accelerator, &mut recovery), faults.report())
}

#[test]
fn arrays_on_an_accelerator_are_saved_and_resumed() {
    let folder = tempfile::tempdir().unwrap();
    for resumed_after in [None, Some(18)] {
        let mut recovery = paced(Recovery::in_file(folder.path().join("run")), Pace::Calls(6));
        assert!(run_on(Arc::new(Mock), &mut recovery).unwrap());
        assert_eq!(recovery.history.resumed_after, resumed_after);
    }
}

#[test]
fn all_faults_together_change_no_bit() {
    for seed in 0..100 {
        let (is_right, report) = run(Faults::new(seed, Fault::ON_ACCELERATOR), 2, memory_test);
        assert!(is_right.unwrap() && report.costs.rollbacks > 0, "{report}");
    }
}

#[test]
fn each_fault_needs_its_protection() {
    for fault in [Fault::Device, Fault::Output, Fault::Stored, Fault::Transfer] {
        let faults = || Faults::new(1, &[fault]);
        let (is_right, report) = run(faults(), 1, memory_test);
        assert!(is_right.unwrap() && report.tallies[0].caught > 0, "{report}");
        assert!(!run(faults().without(fault.protections()[0]), 1, memory_test).0.unwrap());
    }
}

#[test]
fn a_device_that_comes_back_broken_is_retired_by_its_self_test() {
    let faults = |seed| Faults::new(seed, &[Fault::Device]);
    let breaks = |&seed: &u64| {
        let (is_right, report) = run(faults(seed), 2, memory_test);
        assert!(is_right.unwrap());
        report.costs.retired == 1
    };
    let seed = (0..10).find(breaks).unwrap();
    assert!(!run(faults(seed).without(Protection::SelfTest), 2, memory_test).0.unwrap());
}

#[test]
fn with_no_device_left_the_run_fails() {
    let error = run(Faults::new(1, &[Fault::Device]), 1, |_| false).0.unwrap_err();
    assert_eq!(error.to_string(), "the device mock has failed its self-test, and is retired");
}
