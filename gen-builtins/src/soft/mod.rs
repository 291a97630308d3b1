//! Doubles for targets that have none: IEEE 754 on their bits, rounded to nearest even, with denormals.
//!
//! The common case of each operation is straight code. Zeros, denormals, infinities and NaNs take a branch.

mod arithmetic;
mod convert;
mod parts;
mod relations;

use alloc::vec::Vec;

use gen_ir::{Builtin, Op, Reduction, Type};

use self::parts::SIGN;
use crate::convert::Sign;
use crate::error::{Error, tuple};
use crate::expr::Val;

pub(crate) fn call<'e>(op: Op, ty: Type, args: &[Val<'e>]) -> Result<Val<'e>, Error> {
    use Type::F64;
    let types: Vec<Type> = args.iter().map(|arg| arg.ty()).collect();
    let sign = if matches!(op, Op::SToF | Op::FToS) { Sign::Signed } else { Sign::Unsigned };
    let bits = |n: usize| args[n].bits();
    let result = match (op, ty, types.as_slice()) {
        (Op::FNeg, F64, [F64]) => bits(0) ^ SIGN,
        (Op::FAbs, F64, [F64]) => bits(0) & !SIGN,
        (Op::FAdd, F64, [F64, F64]) => arithmetic::add(bits(0), bits(1)),
        (Op::FSub, F64, [F64, F64]) => arithmetic::add(bits(0), bits(1) ^ SIGN),
        (Op::FMul, F64, [F64, F64]) => arithmetic::multiply(bits(0), bits(1)),
        (Op::FDiv, F64, [F64, F64]) => arithmetic::divide(bits(0), bits(1)),
        (Op::Fma, F64, [F64, F64, F64]) => arithmetic::fused([0, 1, 2].map(bits)),
        (Op::Sqrt, F64, [F64]) => arithmetic::square_root(bits(0)),
        (Op::FMin | Op::FMax, F64, [F64, F64]) => relations::extremum(op == Op::FMin, bits(0), bits(1)),
        (Op::FCmp(cond), Type::Bool, [F64, F64]) => relations::compare(cond, bits(0), bits(1)),
        (Op::Floor | Op::Ceil | Op::RoundZero | Op::RoundEven, F64, [F64]) => convert::to_whole(op, bits(0)),
        (Op::FConvert, F64, [Type::F16 | Type::F32]) => convert::widen(args[0].to(Type::F32).bits()),
        (Op::FConvert, Type::F16 | Type::F32, [F64]) => convert::narrow(bits(0), ty),
        (Op::SToF | Op::UToF, F64, [from]) if from.is_int() => convert::from_integer(args[0], sign),
        (Op::FToS | Op::FToU, _, [F64]) if ty.is_int() => convert::to_integer(bits(0), ty, sign),
        (Op::Reduce(how) | Op::ScanInclusive(how) | Op::ScanExclusive(how), F64, [F64])
            if matches!(how, Reduction::FAdd | Reduction::FMul | Reduction::FMin | Reduction::FMax) =>
        {
            combine(op, how, bits(0))
        }
        _ => {
            return Err(Error::new(
                &op,
                format_args!("is no operation on doubles that makes {ty} of {}", tuple(types)),
            ));
        }
    };
    Ok(result.cast(ty))
}

/// A reduction or a scan, which takes in one active lane at a time.
fn combine(op: Op, how: Reduction, x: Val<'_>) -> Val<'_> {
    let e = x.emitter;
    let (active, own) = (e.constant(Type::Bool, 1).unary(Op::Ballot), e.val(|b| b.builtin(Builtin::Lane)));
    let [_, total] = e.repeat(
        [active, x.like(how.identity(Type::F64))],
        |[rest, _]| rest.ne(0),
        |[rest, total]| {
            let lane = rest.unary(Op::Ctz);
            let next = x.binary(Op::Shuffle, lane);
            let both = match how {
                Reduction::FAdd => arithmetic::add(total, next),
                Reduction::FMul => arithmetic::multiply(total, next),
                _ => relations::extremum(how == Reduction::FMin, total, next),
            };
            let both = both.except(rest.eq(active), next);
            let total = match op {
                Op::ScanInclusive(_) => lane.le(own).select(both, total),
                Op::ScanExclusive(_) => lane.lt(own).select(both, total),
                _ => both,
            };
            [rest & (rest - 1), total]
        },
    );
    total
}
