//! All that the harness needs of Linux in particular. The rest of it uses only what any Unix has.

mod confine;
mod image;
mod memory;
mod process;
mod socket;

pub use confine::{die_with_parent, forbid_system_calls, has_landlock, limit_memory};
pub use image::Image;
pub use memory::{memory_bytes, shared_memory};
pub use process::{Process, pin};
pub use socket::{accept_credentials, receive, send};
