//! The uniformity analysis, as a target needs it.

use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::backend::Sharing;
use gen_ir::{Function, Id};
use gen_isa::Target;

/// How widely a condition must be shared for its branch to be uniform. Fused threads follow one path, so both must take
/// it.
pub(crate) fn branch_sharing(target: Target) -> Sharing {
    if target.has_fused_eus() { Sharing::Group } else { Sharing::Subgroup }
}

/// `is_shared` tells which private pointers lead into an object that is the same for all lanes.
pub(super) fn uniformity(target: Target, function: &Function, cfg: &Cfg, is_shared: impl Fn(Id) -> bool) -> Uniformity {
    Uniformity::for_sharing(function, cfg, branch_sharing(target), is_shared)
}
