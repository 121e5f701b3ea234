//! Run Thalweg functions on a simulated cluster. The answers are real, and only time is modelled.
//!
//! ```
//! use std::sync::Arc;
//! use thalweg::{Context, Library, Options};
//! use thalweg_cluster::{Cluster, Settings, Simulator};
//! use thalweg_function::prelude::*;
//!
//! #[function]
//! #[tile(result = [100])]
//! #[footprint(x = tile.grow([1]).wrap())]
//! fn shift(x: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
//!     result.fill(|i| x.at([i as isize + 1]));
//!     Ok(())
//! }
//!
//! let simulator = Arc::new(Simulator::new(Cluster::new(10, 4)?, Settings::default()));
//! let mut context = Context::on(simulator.clone(), Options::default());
//! context.add(Library::linked("mine", &[shift::FUNCTION])?);
//! let [shifted] = context.call("shift", &context.load([4000], &Vec::from_iter(0..4000_u32))?)?;
//! assert_eq!(shifted.to_vec::<u32>()?[0], 1);
//!
//! // Each node gets one cell from each of its two neighbours.
//! let report = simulator.report()?;
//! assert_eq!((report.messages, report.bytes_moved), (20, 80));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The life of that call
//!
//! 1. The call is recorded in a [`Job`]: its arguments, grid, footprints and placement, as data.
//! 2. A [`Policy`](policy::Policy) gives each tile a node. `x` starts where its tiles are wanted.
//! 3. The [`Scheduler`](schedule::Scheduler) follows each footprint to the *pieces* that lie on other
//!    nodes, and merges them into messages. Each tile and message counts what it still lacks.
//! 4. The scheduler says what may run or be sent. The simulation works out when that ends, in
//!    virtual time, and tells the scheduler, which counts down.
//! 5. Before a tile ends in virtual time, it is really computed, with all others that are running.
//!
//! Steps 2 to 4 need no library. So one process may make a job with a [`Recorder`], and another,
//! which need not trust it, may [`simulate`] that job and get the same virtual time.

mod budget;
mod cluster;
mod error;
pub mod job;
pub mod policy;
mod price;
pub mod report;
pub mod schedule;
mod settings;
mod simulate;
mod time;

pub use cluster::{Cluster, Group, Link, Topology};
pub use error::{Error, Result};
pub use job::{Job, Recorder};
pub use policy::Strategy;
pub use price::{Price, Priced};
pub use report::Report;
pub use settings::Settings;
pub use simulate::{FaultModel, Observer, Simulator, simulate, simulate_faults, simulate_with};
pub use time::Time;
