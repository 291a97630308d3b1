//! The SPIR-V instructions that are one IR operation on each component.

use gen_ir::{FloatCond, IntCond, Op as Ir};
use spirv::Op;

#[derive(Clone, Copy)]
pub(crate) struct Direct {
    pub(crate) op: Ir,
    /// The operation gives the opposite boolean.
    pub(crate) negate: bool,
}

#[inline]
pub(crate) fn direct(op: Op) -> Option<Direct> {
    let opposite = |op| Some(Direct { op, negate: true });
    let op = match op {
        Op::Select => Ir::Select,
        Op::IAdd => Ir::Add,
        Op::ISub => Ir::Sub,
        Op::IMul => Ir::Mul,
        Op::SDiv => Ir::DivS,
        Op::UDiv => Ir::DivU,
        Op::SRem => Ir::RemS,
        Op::UMod => Ir::RemU,
        Op::ShiftLeftLogical => Ir::Shl,
        Op::ShiftRightLogical => Ir::ShrU,
        Op::ShiftRightArithmetic => Ir::ShrS,
        Op::BitwiseAnd | Op::LogicalAnd => Ir::And,
        Op::BitwiseOr | Op::LogicalOr => Ir::Or,
        Op::BitwiseXor | Op::LogicalNotEqual => Ir::Xor,
        Op::Not | Op::LogicalNot => Ir::Not,
        Op::BitReverse => Ir::BitReverse,
        Op::FAdd => Ir::FAdd,
        Op::FSub => Ir::FSub,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => Ir::FMul,
        Op::FDiv => Ir::FDiv,
        Op::FNegate => Ir::FNeg,
        Op::IEqual | Op::PtrEqual => Ir::ICmp(IntCond::Eq),
        Op::INotEqual | Op::PtrNotEqual => Ir::ICmp(IntCond::Ne),
        Op::SLessThan => Ir::ICmp(IntCond::LtS),
        Op::SLessThanEqual => Ir::ICmp(IntCond::LeS),
        Op::SGreaterThan => Ir::ICmp(IntCond::GtS),
        Op::SGreaterThanEqual => Ir::ICmp(IntCond::GeS),
        Op::ULessThan => Ir::ICmp(IntCond::LtU),
        Op::ULessThanEqual => Ir::ICmp(IntCond::LeU),
        Op::UGreaterThan => Ir::ICmp(IntCond::GtU),
        Op::UGreaterThanEqual => Ir::ICmp(IntCond::GeU),
        Op::FOrdEqual => Ir::FCmp(FloatCond::Eq),
        Op::FUnordNotEqual => Ir::FCmp(FloatCond::Ne),
        Op::FOrdLessThan => Ir::FCmp(FloatCond::Lt),
        Op::FOrdLessThanEqual => Ir::FCmp(FloatCond::Le),
        Op::FOrdGreaterThan => Ir::FCmp(FloatCond::Gt),
        Op::FOrdGreaterThanEqual => Ir::FCmp(FloatCond::Ge),
        Op::LogicalEqual => return opposite(Ir::Xor),
        Op::FUnordLessThan => return opposite(Ir::FCmp(FloatCond::Ge)),
        Op::FUnordLessThanEqual => return opposite(Ir::FCmp(FloatCond::Gt)),
        Op::FUnordGreaterThan => return opposite(Ir::FCmp(FloatCond::Le)),
        Op::FUnordGreaterThanEqual => return opposite(Ir::FCmp(FloatCond::Lt)),
        _ => return None,
    };
    Some(Direct { op, negate: false })
}
