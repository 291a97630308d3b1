//! Operations on bytes, words and dwords that the hardware has at another width, or not at all.

use gen_ir::backend::Writer;
use gen_ir::{Id, Op, Type};

/// `op` on integers of at most 32 bits, in terms that selection has instructions for.
pub(super) fn integer(out: &mut Writer, op: Op, ty: Type, args: &[Id]) -> Id {
    let (bits, a) = (u64::from(ty.bits()), args[0]);
    let signed = matches!(op, Op::DivS | Op::RemS | Op::MulHiS);
    let widened = |out: &mut Writer, x: Id| out.convert(if signed { Op::SExt } else { Op::ZExt }, Type::I32, x);
    let wide = match op {
        Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl => {
            let count = out.resize(Op::ZExt, ty, args[1]);
            return out.op(op, [a, count]);
        }
        Op::SubSatU => {
            let larger = out.op(Op::MaxU, [a, args[1]]);
            return out.op(Op::Sub, [larger, args[1]]);
        }
        Op::SubSatS => {
            // In two steps, since the least integer has no negation.
            let (half, zero) = (out.op_with(Op::ShrS, args[1], 1), out.constant(ty, 0));
            let steps = [out.op(Op::Sub, [zero, half]), out.op(Op::Sub, [half, args[1]])];
            return steps.into_iter().fold(a, |sum, step| out.op(Op::AddSatS, [sum, step]));
        }
        Op::Ctz => {
            // The lowest set bit, less one, is a run of as many ones.
            let (below, others) = (out.op_with(Op::Sub, a, 1), out.op(Op::Not, [a]));
            let run = out.op(Op::And, [below, others]);
            return integer(out, Op::Popcount, ty, &[run]);
        }
        _ if ty == Type::I32 => return out.inst(op, ty, args),
        Op::DivS | Op::DivU | Op::RemS | Op::RemU => {
            let operands = [a, args[1]].map(|x| widened(out, x));
            out.op(op, operands)
        }
        Op::MulHiS | Op::MulHiU => {
            let factors = [a, args[1]].map(|x| widened(out, x));
            let product = out.op(Op::Mul, factors);
            out.op_with(Op::ShrU, product, bits)
        }
        Op::Clz | Op::Popcount | Op::BitReverse => {
            let wide = widened(out, a);
            let result = out.op(op, [wide]);
            match op {
                Op::Clz => out.op_with(Op::Sub, result, 32 - bits),
                Op::BitReverse => out.op_with(Op::ShrU, result, 32 - bits),
                _ => result,
            }
        }
        _ => return out.inst(op, ty, args),
    };
    out.convert(Op::Trunc, ty, wide)
}
