//! Loading and saving by boxes.

use std::path::Path;
use std::sync::Arc;

use thalweg::device::Serial;
use thalweg::{Array, Context, Data, Element};
use thalweg_cluster::Strategy;
use thalweg_mpi::Ranks;

use super::{cluster, on_ranks};
use crate::programs::{cells, on};

/// Has rank 0 write a file before any rank goes on.
fn write(ranks: &Ranks, path: &Path, data: &Data) {
    if ranks.own() == 0 {
        thalweg_npy::write(path, data).unwrap();
    }
    ranks.all_gather(&());
}

/// A result with a part that no call has read. The transpose sends over a megabyte to each rank.
fn job(c: &Context, x: Array, unread: Array) -> Array {
    let [x] = c.call("stir", (2_usize, 100_usize, 300_usize, x)).unwrap();
    let [x] = c.call("flip", (450_usize, 900_usize, x)).unwrap();
    Array::concat(1, &[x, unread.slice(&[0..1800, 5..400]).unwrap()]).unwrap()
}

/// Runs from a file to a file under each policy, and returns the bytes that were moved.
pub fn from_file_to_file(ranks: &Ranks, folder: &Path) -> u64 {
    let (input, output) = (folder.join("x.npy"), folder.join("y.npy"));
    let serial = on(Arc::new(Serial::default()), false);
    let x = cells(&serial, [1800, 1800]);
    write(ranks, &input, &x.clone().save().unwrap());
    let expected = job(&serial, x.clone(), x).save().unwrap();
    let moved = Strategy::ALL.map(|policy| {
        let mpi = cluster(ranks, policy);
        let c = on(mpi.clone(), false);
        let load = || mpi.load_npy(&c, &input, u32::TYPE, 2).unwrap();
        let result = job(&c, load(), load());
        mpi.save_npy(&result, &output).unwrap();
        assert_eq!(thalweg_npy::read(&output, u32::TYPE, 2).unwrap(), expected, "{policy:?}");
        assert_eq!(result.save().unwrap(), expected, "{policy:?}");
        mpi.progress().unwrap().bytes_moved
    });
    moved.iter().sum()
}

#[test]
fn a_job_runs_from_a_file_to_a_file() {
    on_ranks(&[3], |ranks, folder| assert!(from_file_to_file(ranks, folder) > 0));
}

#[test]
fn a_bad_value_in_one_share_is_the_error_of_all() {
    on_ranks(&[3], |ranks, folder| {
        let (input, output) = (folder.join("x.npy"), folder.join("y.npy"));
        let values = Vec::from_iter((0..36).map(|i| if i == 31 { -1 } else { i }));
        write(ranks, &input, &Data::new::<i32>([6, 6], &values).unwrap());
        let mpi = cluster(ranks, Strategy::BLOCK);
        let c = on(mpi.clone(), false);
        let x = mpi.load_npy(&c, &input, u32::TYPE, 2).unwrap();
        let error = mpi.save_npy(&x, &output).unwrap_err().to_string();
        assert!(error.contains("x.npy: the value at [5, 1] is -1"), "{error}");
        let [y] = c.call("stir", (0_usize, 2_usize, 6_usize, x)).unwrap();
        assert_eq!(mpi.save_npy(&y, &output).unwrap_err().to_string(), error);
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), 1, "only the input is there");
    });
}
