//! Which types each operation takes and gives.

use crate::{AtomicOp, Op, Space, Type};

/// Whether `op` can make a `ty` from operands of the types `args`.
///
/// What needs more than the instruction (the operands of phis, calls and intrinsics, the ids in leaves) is the verifier's to check.
pub(crate) fn well_typed(op: Op, ty: Type, args: &[Type]) -> bool {
    use Op::*;
    use Type::{Bool, F32, I32, I64, Ptr, Void};
    let same = |count: usize| args.len() == count && args.iter().all(|&arg| arg == ty);
    let bitwise = |ty: Type| ty.is_int() || ty == Bool;
    let address = |space, given| given == if matches!(space, Space::Lowered(_)) { I32 } else { Ptr };
    let writable = |space| space != Space::Constant;
    match (op, args) {
        (Const(bits), []) => ty != Void && bits & !ty.mask() == 0,
        (Undef | Param(_) | Lowered(_) | Phi(_), []) | (CallResult(_), [Void]) => ty != Void,
        (SlotAddr(_) | GlobalAddr(_), []) => ty == Ptr,
        (Builtin(_) | BufferSize(_), []) => ty == I32,
        (Call(..) | Fence(_) | Barrier(_), []) => ty == Void,
        (Intrinsic(which, _), []) => ty == which.ty(),
        (Select, &[Bool, b, c]) => ty != Void && b == ty && c == ty,

        (Add | Sub | Mul | MulHiS | MulHiU | DivS | DivU | RemS | RemU, _) => ty.is_int() && same(2),
        (AddSatS | AddSatU | SubSatS | SubSatU | MinS | MinU | MaxS | MaxU, _) => ty.is_int() && same(2),
        (Abs | Clz | Ctz | Popcount | BitReverse, _) => ty.is_int() && same(1),
        (And | Or | Xor, _) => bitwise(ty) && same(2),
        (Not, _) => bitwise(ty) && same(1),
        (Shl | ShrS | ShrU | Rotl, &[a, count]) => ty.is_int() && a == ty && count.is_int(),
        (ICmp(_), &[a, b]) => ty == Bool && a == b && (a.is_int() || a == Ptr),

        (FAdd | FSub | FMul | FDiv | FMin | FMax, _) => ty.is_float() && same(2),
        (Fma, _) => ty.is_float() && same(3),
        (FNeg | FAbs | Floor | Ceil | RoundZero | RoundEven | Sqrt, _) => ty.is_float() && same(1),
        (Rcp | Rsqrt | Exp2 | Log2 | Sin | Cos, [F32]) => ty == F32,
        (FCmp(_), &[a, b]) => ty == Bool && a == b && a.is_float(),

        (ZExt | SExt, &[a]) => ty.is_int() && bitwise(a) && a.bits() < ty.bits(),
        (Trunc, &[a]) => ty.is_int() && a.is_int() && a.bits() > ty.bits(),
        (FConvert, &[a]) => ty.is_float() && a.is_float() && a != ty,
        (FToS | FToU, &[a]) => ty.is_int() && a.is_float(),
        (SToF | UToF, &[a]) => ty.is_float() && a.is_int(),
        (Bitcast, &[a]) => ty.bytes() > 0 && a.bytes() == ty.bytes(),
        (Low | High, &[a]) => ty == I32 && a.bits() == 64,
        (Pack, [I32, I32]) => ty.bits() == 64,

        (PtrAdd, [Ptr, I64]) => ty == Ptr,
        (InSpace(Space::Global | Space::Local | Space::Private), [Ptr]) => ty == Bool,
        (Load(access), &[a]) => ty.bytes() > 0 && address(access.space, a),
        (Store(access), &[a, b]) => ty == Void && b.bytes() > 0 && address(access.space, a) && writable(access.space),
        (Atomic(op, space), &[a, ref rest @ ..]) => {
            let operands = &[ty; 2][usize::from(op != AtomicOp::CompareExchange)..];
            matches!(ty, I32 | I64)
                && rest == operands
                && address(space, a)
                && writable(space)
                && space != Space::Private
        }

        (Any | All, [Bool]) => ty == Bool,
        (Ballot, [Bool]) => ty == I32,
        (Shuffle, &[a, I32]) | (BroadcastFirst, &[a]) => a == ty && ty.bytes() > 0,
        (Reduce(how) | ScanInclusive(how) | ScanExclusive(how), &[a]) => {
            ty != Bool && well_typed(how.op(), ty, &[a, a])
        }
        _ => false,
    }
}

/// The result type of `op` where its operands decide it.
#[inline(always)]
pub(crate) fn result_type(op: Op, first: Type, last: Type) -> Type {
    match op {
        Op::ICmp(_) | Op::FCmp(_) | Op::InSpace(_) => Type::Bool,
        Op::Low | Op::High | Op::Ballot => Type::I32,
        Op::Store(_) => Type::Void,
        Op::Select | Op::Atomic(..) => last,
        _ => first,
    }
}
