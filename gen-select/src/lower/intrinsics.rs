//! Intrinsics in terms of plain operations, where the target has no instruction for them.

use alloc::format;

use gen_ir::backend::Writer;
use gen_ir::{FloatCond, Function, Id, Intrinsic, Op, Type};
use gen_isa::{Opcode, Target};

use super::wide::dword;
use crate::error::Error;

/// Whether the bytes of each factor of a dot product are signed.
pub(crate) fn dot_signs(which: Intrinsic) -> Option<[bool; 2]> {
    match which {
        Intrinsic::Dot4S => Some([true, true]),
        Intrinsic::Dot4U => Some([false, false]),
        Intrinsic::Dot4SU => Some([true, false]),
        _ => None,
    }
}

pub(super) fn intrinsic(out: &mut Writer, target: Target, which: Intrinsic, args: &[Id]) -> Id {
    let is_known = |id: Id| out.function().constant(id).is_some();
    match (which, args) {
        (_, &[a, b, start]) if let Some(signs) = dot_signs(which).filter(|_| !Opcode::Dp4a.exists_on(target)) => (0..4)
            .fold(start, |sum, n| {
                let factors = [byte(out, a, n, signs[0]), byte(out, b, n, signs[1])];
                let product = out.op(Op::Mul, factors);
                out.op(Op::Add, [sum, product])
            }),
        // With a constant mask, the parts often fold away.
        (Intrinsic::BitInsert, &[base, field, offset, count]) if is_known(offset) && is_known(count) => {
            let ones = dword(out, u64::MAX);
            let above = out.op(Op::Shl, [ones, count]);
            let low = out.op(Op::Not, [above]);
            let [mask, field] = [low, field].map(|bits| out.op(Op::Shl, [bits, offset]));
            let outside = out.op(Op::Not, [mask]);
            let parts = [out.op(Op::And, [base, outside]), out.op(Op::And, [field, mask])];
            out.op(Op::Or, parts)
        }
        (Intrinsic::ToBfloat, &[float]) if !target.has_bfloat() => to_bfloat(out, float),
        _ => out.intrinsic(which, args),
    }
}

fn to_bfloat(out: &mut Writer, float: Id) -> Id {
    let bits = out.convert(Op::Bitcast, Type::I32, float);
    let kept = out.op_with(Op::ShrU, bits, 16);
    let terms = [out.op_with(Op::Add, bits, 0x7FFF), out.op_with(Op::And, kept, 1)];
    let (rounded, quiet) = (out.op(Op::Add, terms), out.op_with(Op::Or, bits, 0x40 << 16));
    let is_number = out.op(Op::FCmp(FloatCond::Eq), [float, float]);
    let chosen = out.op(Op::Select, [is_number, rounded, quiet]);
    let high = out.op_with(Op::ShrU, chosen, 16);
    out.convert(Op::Trunc, Type::I16, high)
}

/// Refuses the intrinsics for matrices where the target lacks them, and gives a kernel that has them their width.
pub(super) fn demand_matrix_width(function: &mut Function, target: Target) -> Result<(), Error> {
    let needs_unit = |&id: &Id| match function[id].op() {
        Op::Intrinsic(which @ Intrinsic::MatrixMad, _) => Some((which, target.has_matrix_unit())),
        Op::Intrinsic(which, _) if which.takes_rectangle() => Some((which, target.has_2d_blocks())),
        _ => None,
    };
    let used = function.blocks().flat_map(|block| function.insts(block)).filter_map(needs_unit);
    let Some((which, exists)) = used.min_by_key(|&(_, exists)| exists) else { return Ok(()) };
    let Some(kernel) = function.kernel_mut() else { return Ok(()) };
    match *kernel.subgroup_width.get_or_insert(target.native_width().into()) {
        _ if !exists => Err(Error::Unsupported(format!("`{}`", which.name()))),
        width if width == target.native_width().into() => Ok(()),
        width => Err(Error::Unsupported(format!("`{}` in sub-groups of {width}", which.name()))),
    }
}

/// One result of an intrinsic that has several. Each half of a product is computed by itself, if it is needed at all.
pub(super) fn result(out: &mut Writer, of: Id, index: u32, ty: Type) -> Id {
    let op = match (out.function()[of].op(), index) {
        (Op::Intrinsic(Intrinsic::MulWideS | Intrinsic::MulWideU, _), 0) => Op::Mul,
        (Op::Intrinsic(Intrinsic::MulWideS, _), _) => Op::MulHiS,
        (Op::Intrinsic(Intrinsic::MulWideU, _), _) => Op::MulHiU,
        _ => return out.inst(Op::CallResult(index), ty, &[of]),
    };
    let factors = [0, 1].map(|n| out.function().operands(of)[n]);
    out.op(op, factors)
}

/// Byte `n` of a dword, widened.
fn byte(out: &mut Writer, of: Id, n: u64, is_signed: bool) -> Id {
    let shifted = out.op_with(Op::ShrU, of, 8 * n);
    let byte = out.convert(Op::Trunc, Type::I8, shifted);
    out.convert(if is_signed { Op::SExt } else { Op::ZExt }, Type::I32, byte)
}
