//! Mistakes that the compiler must refuse.
//!
//! Stable Rust cannot check why a test fails to compile. So each is one step from this, which does:
//!
//! ```
//! # use thalweg_function::prelude::*;
//! #[function]
//! #[tile(y = [4])]
//! fn f(mut x: In<f32, 1>, mut y: Out<f32, 1>) -> Status {
//!     let (read, written) = (x.slice(0..1), y.slice_mut(0..1));
//!     written[0] = read[0];
//!     Ok(())
//! }
//! ```
//!
//! An input is not written.
//!
//! ```compile_fail
//! # use thalweg_function::prelude::*;
//! #[function]
//! fn f(mut x: In<f32, 1>, mut y: Out<f32, 1>) -> Status {
//!     x[0] = 1.0;
//!     Ok(())
//! }
//! ```
//!
//! A view of an input does not outlive the call.
//!
//! ```compile_fail
//! # use thalweg_function::prelude::*;
//! #[function]
//! fn f(mut x: In<f32, 1>, mut y: Out<f32, 1>) -> Status {
//!     let kept: &'static [f32] = x.slice(0..1);
//!     Ok(())
//! }
//! ```
//!
//! Nor does a view of an output.
//!
//! ```compile_fail
//! # use thalweg_function::prelude::*;
//! #[function]
//! fn f(mut x: In<f32, 1>, mut y: Out<f32, 1>) -> Status {
//!     let kept: &'static mut [f32] = y.slice_mut(0..1);
//!     Ok(())
//! }
//! ```
//!
//! No cell is lent twice at once.
//!
//! ```compile_fail
//! # use thalweg_function::prelude::*;
//! #[function]
//! fn f(mut x: In<f32, 1>, mut y: Out<f32, 1>) -> Status {
//!     let (first, second) = (y.slice_mut(0..1), y.slice_mut(0..1));
//!     first[0] = second[0];
//!     Ok(())
//! }
//! ```
//!
//! A tile stays on its thread.
//!
//! ```compile_fail
//! # use thalweg_function::prelude::*;
//! #[function]
//! fn f(mut x: In<f32, 1>, mut y: Out<f32, 1>) -> Status {
//!     std::thread::scope(|scope| _ = scope.spawn(|| y[0] = 1.0));
//!     Ok(())
//! }
//! ```
//!
//! An index has as many axes as its array.
//!
//! ```compile_fail
//! # use thalweg_function::prelude::*;
//! #[function]
//! fn f(mut x: In<f32, 1>, mut y: Out<f32, 1>) -> Status {
//!     y[0] = x[[0, 0]];
//!     Ok(())
//! }
//! ```
//!
//! An attribute is no way to run unsafe code.
//!
//! ```compile_fail
//! # use thalweg_function::prelude::*;
//! #[function]
//! #[tile(y = [*std::ptr::dangling::<usize>()])]
//! fn f(mut x: In<f32, 1>, mut y: Out<f32, 1>) -> Status {
//!     Ok(())
//! }
//! ```
