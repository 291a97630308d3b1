//! What a kernel and the options demand of the SIMD width.

use gen_ir::Kernel;

use crate::context::Context;

/// The widest that a target has.
pub(crate) fn widest(context: &Context) -> u32 {
    if context.target.has_simd32() { 32 } else { 16 }
}

/// The one width that a kernel can have, if there is only one.
pub(crate) fn forced_width(context: &Context, kernel: &Kernel) -> Option<u32> {
    kernel.subgroup_width.or(context.options.simd).or(kernel.fixed_subgroup_width.then(|| widest(context)))
}

/// The narrowest width that a kernel can have.
pub(crate) fn least_width(context: &Context, kernel: &Kernel) -> u32 {
    let threads = context.target.max_threads_per_group();
    let holds_group = |&width: &u32| group_items(kernel).unwrap_or(0) <= u64::from(threads * width);
    let mut narrower = [8, 16].into_iter().filter(|&width| width >= context.target.native_width().into());
    forced_width(context, kernel).or_else(|| narrower.find(holds_group)).unwrap_or(widest(context))
}

/// The work-items of a full group, if the kernel demands a size.
pub(crate) fn group_items(kernel: &Kernel) -> Option<u64> {
    kernel.group_size.map(|size| size.into_iter().fold(1, |all: u64, one| all.saturating_mul(one.into())))
}
