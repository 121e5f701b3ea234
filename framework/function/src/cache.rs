//! Hints to the CPU's caches. They can change the time that a tile takes, but never its result.

use crate::Element;

/// The bytes in a cache line. Where lines are longer, some are asked for twice, which is harmless.
const LINE: usize = 64;

/// Starts to bring `cells` into the cache, and returns without waiting for them.
///
/// The CPU does this by itself for a loop that walks straight through memory. Call it for a loop
/// that jumps, some steps before the cells are needed, and keep it only if you measure a gain. It
/// does nothing on CPUs other than x86-64 and AArch64.
///
/// ```
/// # use thalweg_function::prelude::*;
/// fn column_sum(a: In<f32, 2>, j: usize) -> f32 {
///     let [m, _] = a.shape();
///     let mut sum = 0.0;
///     for i in 0..m {
///         prefetch(a.row((i + 16).min(m - 1), j..j + 1));
///         sum += a[[i, j]];
///     }
///     sum
/// }
/// ```
#[inline(always)]
pub fn prefetch<T: Element>(cells: &[T]) {
    // Cells that start in the middle of a line can end in one that the steps do not reach.
    cells.iter().step_by(LINE / size_of::<T>()).chain(cells.last()).for_each(prefetch_line);
}

#[inline(always)]
fn prefetch_line<T>(cell: &T) {
    let address = std::ptr::from_ref(cell);
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: every x86-64 CPU has this instruction, and it changes no memory.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
        }
        target_arch = "aarch64" => {
            // SAFETY: every AArch64 CPU has this instruction, and it changes no memory.
            unsafe { std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly)) };
        }
        _ => {
            let _ = address;
        }
    }
}
