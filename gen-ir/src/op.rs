//! The operations.

use crate::lowered::Provided;
use crate::{
    Access, AtomicOp, Builtin, Effects, Fence, FloatCond, FunctionId, GlobalId, IntCond, Intrinsic, SlotId, Space,
};

/// What an instruction does.
///
/// Operands and result have one type unless an operation says otherwise. No arithmetic traps: where a result is called
/// unspecified, it is some value of the type. Floating-point results round to nearest even. A target may flush `f32`
/// denormals, and the payload and sign of a NaN that arithmetic makes are unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// A constant, as its bits. Like all [leaves](Op::is_leaf), it stands in no block.
    Const(u64),
    /// An unspecified value, which may differ at each use.
    Undef,
    /// A parameter of the function.
    Param(u32),
    /// The address of private memory.
    SlotAddr(SlotId),
    /// The address of a variable of the module.
    GlobalAddr(GlobalId),
    /// An `i32` that describes the work-item or the launch.
    Builtin(Builtin),
    /// The size in bytes, as `i32`, of the buffer behind this parameter of the kernel.
    BufferSize(u32),
    /// A value that a [back end](crate::backend) will provide.
    Lowered(Provided),

    /// The value that belongs to the predecessor from which control came. Phis open their block.
    Phi(List),
    /// Calls a function. It has no value itself: see [`Op::CallResult`].
    Call(FunctionId, List),
    /// An operation from the table of intrinsics.
    Intrinsic(Intrinsic, List),
    /// One of the results of the call that is its operand, or of an intrinsic in the same block that has several.
    CallResult(u32),
    /// `a ? b : c`, where `a` is a `bool`.
    Select,

    /// Wrapping sum.
    Add,
    /// Wrapping difference.
    Sub,
    /// The low half of the product.
    Mul,
    /// The high half of the signed product.
    MulHiS,
    /// The high half of the unsigned product.
    MulHiU,
    /// Signed quotient, toward zero. Unspecified for a zero divisor and on overflow.
    DivS,
    /// Unsigned quotient. Unspecified for a zero divisor.
    DivU,
    /// The remainder of [`Op::DivS`], with the dividend's sign.
    RemS,
    /// The remainder of [`Op::DivU`].
    RemU,
    /// Signed saturating sum.
    AddSatS,
    /// Unsigned saturating sum.
    AddSatU,
    /// Signed saturating difference.
    SubSatS,
    /// Unsigned saturating difference.
    SubSatU,
    /// Signed minimum.
    MinS,
    /// Unsigned minimum.
    MinU,
    /// Signed maximum.
    MaxS,
    /// Unsigned maximum.
    MaxU,
    /// Wrapping absolute value.
    Abs,
    /// Bitwise and, of integers or booleans.
    And,
    /// Bitwise or, of integers or booleans.
    Or,
    /// Bitwise exclusive or, of integers or booleans.
    Xor,
    /// Bitwise complement, of an integer or a boolean.
    Not,
    /// Shift left. In all shifts the count may be of any integer type, and is taken modulo the width.
    Shl,
    /// Shift right, copying the sign.
    ShrS,
    /// Shift right, bringing in zeros.
    ShrU,
    /// Rotate left.
    Rotl,
    /// The number of leading zeros; the width for 0.
    Clz,
    /// The number of trailing zeros; the width for 0.
    Ctz,
    /// The number of set bits.
    Popcount,
    /// The bits in reverse order.
    BitReverse,
    /// Compares integers or pointers, giving a `bool`.
    ICmp(IntCond),

    /// Sum.
    FAdd,
    /// Difference.
    FSub,
    /// Product.
    FMul,
    /// Quotient: correctly rounded for `f64`, within 2.5 ULP for `f32` and 1 ULP for `f16`.
    FDiv,
    /// `a * b + c`, rounded once.
    Fma,
    /// Flips the sign.
    FNeg,
    /// Clears the sign.
    FAbs,
    /// The lesser operand, or the one that is not NaN. Either zero may count as the lesser.
    FMin,
    /// The greater operand, or the one that is not NaN. Either zero may count as the greater.
    FMax,
    /// Rounds down to an integer.
    Floor,
    /// Rounds up to an integer.
    Ceil,
    /// Rounds toward zero to an integer.
    RoundZero,
    /// Rounds to the nearest integer, ties to even.
    RoundEven,
    /// Square root: correctly rounded for `f64`, else as exact as the hardware's math unit.
    Sqrt,
    /// `1 / a` of an `f32`, as exact as the hardware's math unit.
    Rcp,
    /// `1 / sqrt(a)` of an `f32`, as exact as the hardware's math unit.
    Rsqrt,
    /// `2^a` of an `f32`, as exact as the hardware's math unit.
    Exp2,
    /// The binary logarithm of an `f32`, as exact as the hardware's math unit.
    Log2,
    /// The sine of an `f32`, as exact as the hardware's math unit.
    Sin,
    /// The cosine of an `f32`, as exact as the hardware's math unit.
    Cos,
    /// Compares floats, giving a `bool`.
    FCmp(FloatCond),

    /// Widens an integer or a boolean with zeros.
    ZExt,
    /// Widens an integer or a boolean with its sign.
    SExt,
    /// The low bits of an integer.
    Trunc,
    /// Converts between floating-point types.
    FConvert,
    /// Float to signed integer: toward zero, saturating, 0 for NaN.
    FToS,
    /// Float to unsigned integer: toward zero, saturating, 0 for NaN.
    FToU,
    /// Signed integer to float.
    SToF,
    /// Unsigned integer to float.
    UToF,
    /// The same bits as another type of the same size, pointers included.
    Bitcast,
    /// The low 32 bits of a 64-bit value, as `i32`.
    Low,
    /// The high 32 bits of a 64-bit value, as `i32`.
    High,
    /// A 64-bit value of any type from its low and high `i32`.
    Pack,

    /// A pointer moved by a signed `i64` of bytes. An access through it must lie in the object that `a` came from.
    PtrAdd,
    /// Whether a pointer lies in [`Space::Private`] or [`Space::Local`], or for [`Space::Global`] in neither.
    InSpace(Space),
    /// Reads memory at `a`.
    Load(Access),
    /// Writes `b` to memory at `a`.
    Store(Access),
    /// Updates the `i32` or `i64` at `a` with `b` in one step, and gives its former value. It orders no other access.
    Atomic(AtomicOp, Space),
    /// Completes the work-item's earlier accesses before its later ones.
    Fence(Fence),
    /// A fence, after which all work-items of the group wait for each other.
    Barrier(Fence),

    /// Whether a `bool` is true in any active work-item of the sub-group.
    Any,
    /// Whether a `bool` is true in all active work-items of the sub-group.
    All,
    /// An `i32` with a bit set for each active work-item of the sub-group in which a `bool` is true.
    Ballot,
    /// The value of `a` in the work-item whose lane is the `i32` `b`. Unspecified if that one is not active.
    Shuffle,
    /// The value of `a` in the first active work-item of the sub-group.
    BroadcastFirst,
    /// Combines `a` over the active work-items of the sub-group, in any order.
    Reduce(Reduction),
    /// Combines `a` over the active work-items up to and including this one.
    ScanInclusive(Reduction),
    /// Combines `a` over the active work-items before this one.
    ScanExclusive(Reduction),
}

impl Op {
    /// Whether the value is there from the function's start: it has no operands and stands in no block.
    #[inline]
    pub const fn is_leaf(self) -> bool {
        use Op::*;
        matches!(
            self,
            Const(_) | Undef | Param(_) | SlotAddr(_) | GlobalAddr(_) | Builtin(_) | BufferSize(_) | Lowered(_)
        )
    }

    /// What it may do besides computing its result.
    #[inline(always)]
    pub const fn effects(self) -> Effects {
        match self.usual_effects() {
            usual if !usual.intersects(Effects::READS.union(Effects::WRITES)) => usual,
            usual => self.effects_on_memory(usual),
        }
    }

    #[inline]
    const fn effects_on_memory(self, usual: Effects) -> Effects {
        match self {
            Self::Load(access) | Self::Store(access) => usual.union(access.effects()),
            Self::Intrinsic(which, _) => which.effects(),
            _ => usual,
        }
    }

    /// The effects as far as the kind of operation decides them, which makes this one look into a table.
    #[inline(always)]
    const fn usual_effects(self) -> Effects {
        use Op::*;
        const UPDATES: Effects = Effects::READS.union(Effects::WRITES);
        // There is no default arm, so that a new operation must state its effects.
        match self {
            Const(_) | Undef | Param(_) | SlotAddr(_) | GlobalAddr(_) | Builtin(_) | BufferSize(_) | Lowered(_)
            | CallResult(_) | Select | Add | Sub | Mul | MulHiS | MulHiU | DivS | DivU | RemS | RemU | AddSatS
            | AddSatU | SubSatS | SubSatU | MinS | MinU | MaxS | MaxU | Abs | And | Or | Xor | Not | Shl | ShrS
            | ShrU | Rotl | Clz | Ctz | Popcount | BitReverse | ICmp(_) | FAdd | FSub | FMul | FDiv | Fma | FNeg
            | FAbs | FMin | FMax | Floor | Ceil | RoundZero | RoundEven | Sqrt | Rcp | Rsqrt | Exp2 | Log2 | Sin
            | Cos | FCmp(_) | ZExt | SExt | Trunc | FConvert | FToS | FToU | SToF | UToF | Bitcast | Low | High
            | Pack | PtrAdd | InSpace(_) => Effects::NONE,
            Phi(_) => Effects::CONTROL_DEPENDENT,
            Intrinsic(..) => UPDATES,
            Load(_) => Effects::READS,
            Store(_) => Effects::WRITES,
            Call(..) | Atomic(..) => UPDATES.union(Effects::SYNCHRONISES),
            Fence(_) | Barrier(_) => Effects::SYNCHRONISES,
            Any | All | Ballot | Shuffle | BroadcastFirst | Reduce(_) | ScanInclusive(_) | ScanExclusive(_) => {
                Effects::CONVERGENT
            }
        }
    }

    /// Whether the instruction matters even if its value is not used.
    #[inline(always)]
    pub const fn has_effect(self) -> bool {
        self.effects().intersects(Effects::WRITES.union(Effects::VOLATILE).union(Effects::SYNCHRONISES))
    }

    /// Whether the result depends on which work-items of the sub-group are active.
    #[inline(always)]
    pub const fn is_subgroup(self) -> bool {
        self.effects().intersects(Effects::CONVERGENT)
    }

    /// Whether the result follows from the operands alone, so that it may be computed anywhere.
    #[inline(always)]
    pub const fn is_pure(self) -> bool {
        self.effects().is_empty()
    }

    /// The operands of a call or an intrinsic, which can be too many for the instruction to hold.
    #[inline]
    pub(crate) const fn list(self) -> Option<List> {
        if let Self::Call(_, list) | Self::Intrinsic(_, list) = self { Some(list) } else { None }
    }

    /// The same call or intrinsic, with other operands.
    pub(crate) const fn with_list(self, list: List) -> Self {
        match self {
            Self::Call(callee, _) => Self::Call(callee, list),
            Self::Intrinsic(which, _) => Self::Intrinsic(which, list),
            _ => self,
        }
    }

    /// Whether the first two operands may change places.
    #[inline]
    pub const fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | MulHiS | MulHiU | AddSatS | AddSatU | MinS | MinU | MaxS | MaxU | And | Or | Xor)
            || matches!(self, FAdd | FMul | Fma | FMin | FMax)
    }
}

/// A run of operands that a function keeps apart from the instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct List {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

impl List {
    #[inline]
    pub(crate) fn range(self) -> core::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// An operation that combines values across a sub-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the `Op` of its name")]
pub enum Reduction {
    Add,
    Mul,
    MinS,
    MinU,
    MaxS,
    MaxU,
    And,
    Or,
    Xor,
    FAdd,
    FMul,
    FMin,
    FMax,
}

impl Reduction {
    /// The operation on two values.
    pub const fn op(self) -> Op {
        match self {
            Self::Add => Op::Add,
            Self::Mul => Op::Mul,
            Self::MinS => Op::MinS,
            Self::MinU => Op::MinU,
            Self::MaxS => Op::MaxS,
            Self::MaxU => Op::MaxU,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::FAdd => Op::FAdd,
            Self::FMul => Op::FMul,
            Self::FMin => Op::FMin,
            Self::FMax => Op::FMax,
        }
    }

    /// The bits of the result when there is nothing to combine.
    pub fn identity(self, ty: crate::Type) -> u64 {
        match self {
            Self::Add | Self::MaxU | Self::Or | Self::Xor | Self::FAdd => 0,
            Self::Mul => 1,
            Self::MinS => ty.mask() >> 1,
            Self::MaxS => ty.sign_bit(),
            Self::MinU | Self::And => ty.mask(),
            Self::FMul => ty.encode_float(1.0),
            Self::FMin => ty.encode_float(f64::INFINITY),
            Self::FMax => ty.encode_float(f64::NEG_INFINITY),
        }
    }
}

impl AtomicOp {
    /// The operation on the old value and the operand; the exchanges have none.
    pub const fn op(self) -> Option<Op> {
        Some(match self {
            Self::Add => Op::Add,
            Self::Sub => Op::Sub,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::MinS => Op::MinS,
            Self::MinU => Op::MinU,
            Self::MaxS => Op::MaxS,
            Self::MaxU => Op::MaxU,
            Self::Exchange | Self::CompareExchange => return None,
        })
    }
}
