//! The back ends, each as a context.

use std::sync::Arc;

use thalweg::device::{Cpu, Serial};
use thalweg::{Array, Context, Device, Element, Library, Options, abi};
use thalweg_cluster::{Cluster, Simulator, Strategy};

use crate::programs::under;

/// On a rank of an MPI job, that cluster under each policy. Elsewhere, all other devices.
fn devices() -> Vec<(String, Arc<dyn Device>)> {
    #[cfg(feature = "mpi")]
    if let Some(ranks) = crate::real::joined() {
        let real = |policy| (format!("MPI, {policy:?}"), crate::real::cluster(&ranks, policy) as _);
        return Strategy::ALL.map(real).into();
    }
    let simulated = Strategy::ALL.map(|policy| {
        let simulator = Simulator::new(Cluster::new(3, 2).unwrap(), under(policy));
        (format!("the simulator, {policy:?}"), Arc::new(simulator) as _)
    });
    simulated.into_iter().chain([("the CPU".into(), Arc::new(Cpu::new(3)) as _)]).collect()
}

/// Runs a job on one core, and on each back end: plainly, with barriers, and on other grids. All
/// must see the same.
#[track_caller]
pub fn alike<T: PartialEq + std::fmt::Debug>(
    functions: &[abi::Function],
    job: impl Fn(&Context) -> T,
) -> T {
    let run = |device, barrier, recut| {
        let mut context = Context::on(device, Options { barrier, recut, ..Options::default() });
        context.add(Library::linked("tests", functions).unwrap());
        job(&context)
    };
    let [plain, ..] = [(false, None), (true, None), (false, Some(1))].map(|(barrier, recut)| {
        let expected = run(Arc::new(Serial::default()), barrier, recut);
        for (name, device) in devices() {
            let found = run(device, barrier, recut);
            assert_eq!(found, expected, "on {name}, with barriers {barrier} and recut {recut:?}");
        }
        expected
    });
    plain
}

/// As [`alike`], for a job whose result must have the same bits.
#[track_caller]
pub fn everywhere<T: Element>(
    functions: &[abi::Function],
    job: impl Fn(&Context) -> thalweg::Result<[Array; 1]>,
) -> Vec<T> {
    let save = |context: &Context| job(context).and_then(|[result]| result.save()).unwrap();
    alike(functions, save).values().to_vec()
}
