//! Run Thalweg functions on a real cluster, over MPI. All of it is behind the feature `mpi`.
//!
//! A launcher such as `mpirun` starts one process for each *rank*. Every rank runs the same program,
//! and makes the same calls in the same order. Each computes only its own tiles, on threads of its
//! own, and holds only those tiles and the ghosts round them.
//!
#![cfg_attr(feature = "mpi", doc = "```no_run")]
#![cfg_attr(not(feature = "mpi"), doc = "```ignore")]
//! use std::sync::Arc;
//! use thalweg::{Context, Element, Library, Options};
//! use thalweg_mpi::{Mpi, Ranks, Settings};
//!
//! let mpi = Arc::new(Mpi::new(&Ranks::join()?, Settings::default())?);
//! let mut context = Context::on(mpi.clone(), Options::default());
//! context.add(Library::open("libheat.so")?);
//! let start = mpi.load_npy(&context, "start.npy".as_ref(), f32::TYPE, 2)?;
//! let [end] = context.call("heat", (1000_usize, start))?;
//! mpi.save_npy(&end, "end.npy".as_ref())?;
//! # Ok::<(), thalweg::Error>(())
//! ```
//!
//! # The life of that call
//!
//! 1. Every rank records the plan as a job, and gives it to a scheduler of its own: the one that
//!    the simulator drives. So all know every tile's rank and every message, with no word exchanged.
//! 2. Each rank reads its own boxes of `start.npy`.
//! 3. It runs the tiles that the scheduler fires for it, and sends the messages that are its own.
//!    The actions of other ranks are taken to end at once, as it waits only for messages to itself.
//! 4. At the end, the ranks tell each other of any tile that failed.
//! 5. Each writes its own boxes of `end.npy`.
//!
//! A dynamic policy places tiles by the order in which others have ended. So rank 0 hears of each
//! end, and tells all ranks one order. Their schedulers then make the same choices.

#![cfg(feature = "mpi")]

mod boxes;
mod device;
mod failures;
mod files;
mod phase;
mod post;
mod progress;
mod ranks;
mod shares;
mod team;

pub use device::{Mpi, Settings};
pub use progress::{Progress, TileCounter};
pub use ranks::Ranks;
