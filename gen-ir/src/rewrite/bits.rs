//! Bits that are known to be zero.

use crate::lowered::Provided;
use crate::{Builtin, Function, Inst, Op};

/// No group has more work-items than this.
const MAX_GROUP: u64 = 4096;

/// The bits of `inst`'s value that its operands show to be zero, those beyond its type included.
#[inline(always)]
pub(crate) fn known_zeros(function: &Function, inst: &Inst) -> u64 {
    if inst.ty.is_float() { !inst.ty.mask() } else { !(possible_ones(function, inst) & inst.ty.mask()) }
}

/// Every bit that a number up to `largest` can have.
#[inline]
fn up_to(largest: u64) -> u64 {
    u64::MAX.checked_shr(largest.leading_zeros()).unwrap_or(0)
}

#[inline]
fn multiples(trailing_zeros: u32) -> u64 {
    u64::MAX.checked_shl(trailing_zeros).unwrap_or(0)
}

#[inline(always)]
fn possible_ones(function: &Function, inst: &Inst) -> u64 {
    let ones = |n: usize| !function.known_zeros(inst.args[n]);
    let count = || function.constant(inst.args[1]).map(|count| count as u32 & (inst.ty.bits() - 1));
    let positive = || ones(0) & function[inst.args[0]].ty.sign_bit() == 0;
    match inst.op {
        Op::Const(bits) => bits,
        Op::Builtin(Builtin::LocalId(axis)) | Op::Lowered(Provided::FirstLocalId(axis)) => {
            let size = function.kernel.as_ref().and_then(|kernel| kernel.group_size);
            up_to(size.map_or(MAX_GROUP, |size| size[axis as usize].max(1).into()) - 1)
        }
        Op::Builtin(builtin) => match builtin {
            Builtin::LocalSize(_) | Builtin::ActualLocalSize(_) => up_to(MAX_GROUP),
            Builtin::Lane => {
                function.kernel().and_then(|kernel| kernel.subgroup_width).map_or(31, |width| u64::from(width) - 1)
            }
            Builtin::SubgroupWidth => 63,
            Builtin::SubgroupId => up_to(MAX_GROUP - 1),
            Builtin::WorkDim => 3,
            _ => u64::MAX,
        },
        Op::Lowered(Provided::LocalOffset(_)) => multiples(2),
        Op::And => ones(0) & ones(1),
        Op::Or | Op::Xor | Op::MaxU | Op::MaxS | Op::MinS => ones(0) | ones(1),
        Op::MinU => (ones(0) | ones(1)) & up_to(ones(0).min(ones(1))),
        Op::Select => ones(1) | ones(2),
        Op::Add => up_to(ones(0).saturating_add(ones(1))) & multiples((ones(0) | ones(1)).trailing_zeros()),
        Op::Sub => multiples((ones(0) | ones(1)).trailing_zeros()),
        Op::Mul => {
            up_to(ones(0).saturating_mul(ones(1))) & multiples(ones(0).trailing_zeros() + ones(1).trailing_zeros())
        }
        Op::MulHiU => up_to(((u128::from(ones(0)) * u128::from(ones(1))) >> inst.ty.bits()) as u64),
        Op::DivU if function.constant(inst.args[1]).is_some_and(|by| by != 0) => up_to(ones(0)),
        Op::RemU if function.constant(inst.args[1]).is_some_and(|by| by != 0) => up_to(ones(1) - 1),
        Op::Shl => count().map_or(multiples(ones(0).trailing_zeros()), |count| ones(0) << count),
        Op::ShrU => count().map_or(up_to(ones(0)), |count| ones(0) >> count),
        Op::ZExt | Op::Trunc | Op::Low | Op::Bitcast | Op::BroadcastFirst => ones(0),
        Op::SExt => {
            if positive() {
                ones(0)
            } else {
                multiples(ones(0).trailing_zeros())
            }
        }
        Op::High => ones(0) >> 32,
        Op::Pack => ones(0) | ones(1) << 32,
        Op::Clz | Op::Ctz | Op::Popcount => up_to(inst.ty.bits().into()),
        _ => u64::MAX,
    }
}
