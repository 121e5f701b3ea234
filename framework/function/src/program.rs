//! OpenCL C source, carried inside a library.

/// Names a file of OpenCL C for [`#[kernel]`](macro@crate::kernel) to use, and builds its text into
/// the library.
///
/// The path starts at the folder of the Rust file. Whole-number constants that follow it are
/// defined in the OpenCL C as well, so that a launch shape and its kernel cannot drift apart.
///
/// ```text
/// const GROUP: usize = 256;
/// const KERNELS: Program = program!("kernels.cl", GROUP);
/// ```
#[macro_export]
macro_rules! program {
    ($file:literal $(, $constant:ident)* $(,)?) => {{
        const CONSTANTS: &[$crate::abi::Constant] = &[$($crate::abi::Constant {
            name: concat!(stringify!($constant), "\0").as_ptr().cast(),
            value: $constant as i64,
        }),*];
        $crate::abi::Program {
            file: concat!($file, "\0").as_ptr().cast(),
            source: concat!(include_str!($file), "\0").as_ptr().cast(),
            constants: CONSTANTS.as_ptr(),
            constant_count: CONSTANTS.len(),
        }
    }};
}
