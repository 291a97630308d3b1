//! Keeping each sub-group within one row of its work-group.
//!
//! If a kernel demands a group size whose rows hold whole sub-groups, then a sub-group's ids in Y and Z are uniform,
//! and those in X are consecutive. Rows of 16 allow that only up to SIMD16, which is worth it if loads become uniform,
//! unless an instruction then fills only one register.

use cranelift_entity::PrimaryMap;
use gen_ir::analysis::Cfg;
use gen_ir::{Axis, Builtin, Function, Id, Op, Space};

use crate::context::Context;
use crate::demands::{forced_width, least_width, widest};

/// A kernel gives up SIMD32 if one in so many of its loads gains by it.
const LOADS_PER_GAIN: u64 = 4;

/// The width that the kernel must not exceed, if its sub-groups are to lie within rows.
pub(super) fn row_lanes(context: &Context, function: &Function, cfg: &Cfg) -> Option<u32> {
    let kernel = function.kernel().filter(|kernel| !kernel.partial_groups)?;
    let (row, most) = (kernel.group_size?[0], forced_width(context, kernel).unwrap_or(widest(context)));
    if row.is_multiple_of(most) {
        return Some(most);
    }
    let may_narrow =
        most > 16 && context.target.native_width() < 16 && row.is_multiple_of(16) && least_width(context, kernel) <= 16;
    (may_narrow && gains_uniform_loads(function, cfg)).then_some(16)
}

/// What a value seems to differ by. This only guides a choice, so it ignores back edges and divergence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Varies {
    Never,
    ByRow,
    ByLane,
}

fn gains_uniform_loads(function: &Function, cfg: &Cfg) -> bool {
    let own = |id: Id| match function[id].op() {
        Op::Builtin(Builtin::LocalId(Axis::X) | Builtin::Lane) | Op::Atomic(..) => Varies::ByLane,
        Op::Builtin(Builtin::LocalId(_)) => Varies::ByRow,
        Op::Load(access) if access.space() == Space::Private => Varies::ByLane,
        _ => Varies::Never,
    };
    let mut varies: PrimaryMap<Id, Varies> = function.ids().map(own).collect();
    let (mut loads, mut gains) = (0, 0);
    for &block in cfg.order() {
        let weight = 1 << (3 * cfg.loop_depth(block).min(8));
        for &id in function.insts(block) {
            function.for_each_operand(id, |operand| varies[id] = varies[id].max(varies[operand]));
            if matches!(function[id].op(), Op::Load(_)) {
                loads += weight;
                gains += if varies[id] == Varies::ByRow { weight } else { 0 };
            }
        }
    }
    gains > 0 && gains * LOADS_PER_GAIN >= loads
}
