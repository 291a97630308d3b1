//! Values that know which of their bits are unspecified.

use alloc::vec::Vec;

use crate::eval::{evaluate, evaluate_intrinsic};
use crate::{Intrinsic, Op, Type};

/// What unspecified bits read as: nothing that a kernel could take for a default.
pub(super) const GARBAGE: u64 = 0xa5a5_a5a5_a5a5_a5a5;

#[derive(Clone, Copy, Default)]
pub(super) struct Datum {
    pub(super) bits: u64,
    /// A one for each unspecified bit.
    pub(super) unspecified: u64,
}

impl Datum {
    pub(super) fn known(bits: u64) -> Self {
        Self { bits, unspecified: 0 }
    }

    pub(super) fn unspecified(ty: Type) -> Self {
        Self { bits: GARBAGE & ty.mask(), unspecified: ty.mask() }
    }

    pub(super) fn get(self) -> Option<u64> {
        (self.unspecified == 0).then_some(self.bits)
    }
}

/// Arithmetic. Operations that only move bits keep track of each; in the others one unspecified bit spoils all.
#[inline]
pub(super) fn compute(op: Op, ty: Type, from: Type, operands: [Datum; 3], flush: bool) -> Datum {
    let mut inputs = operands.map(|each| each.bits);
    let flushes = flush && from == Type::F32 && !matches!(op, Op::Bitcast | Op::FConvert | Op::FNeg | Op::FAbs);
    if flushes {
        inputs = inputs.map(flushed);
    }
    let Some(bits) = evaluate(op, ty, from, inputs) else { return Datum::unspecified(ty) };
    let bits = if flushes && ty == Type::F32 { flushed(bits) } else { bits };
    let [a, b, c] = operands;
    if a.unspecified | b.unspecified | c.unspecified == 0 {
        return Datum::known(bits);
    }
    let moved = |second| evaluate(op, ty, from, [a.unspecified, second, 0]).unwrap_or(u64::MAX);
    let either = a.unspecified | b.unspecified;
    let unspecified = match op {
        Op::Select if a.unspecified == 0 => [c, b][a.bits as usize].unspecified,
        Op::Select => b.unspecified | c.unspecified | b.bits ^ c.bits,
        Op::And => either & (a.bits | a.unspecified) & (b.bits | b.unspecified),
        Op::Or => either & (!a.bits | a.unspecified) & (!b.bits | b.unspecified),
        Op::Xor | Op::Not => either,
        Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl if b.unspecified == 0 => moved(b.bits),
        Op::ZExt | Op::SExt | Op::Trunc | Op::Bitcast | Op::Low | Op::High | Op::Pack => moved(b.unspecified),
        _ => u64::MAX,
    };
    Datum { bits, unspecified: unspecified & ty.mask() }
}

/// The results of an arithmetic intrinsic. One unspecified bit in an operand spoils all.
pub(super) fn compute_intrinsic(which: Intrinsic, operands: &[Datum]) -> Vec<Datum> {
    let known: Option<Vec<u64>> = operands.iter().map(|operand| operand.get()).collect();
    let result = |(index, &ty): (usize, &Type)| {
        known
            .as_ref()
            .and_then(|bits| evaluate_intrinsic(which, index, bits))
            .map_or(Datum::unspecified(ty), Datum::known)
    };
    which.results().iter().enumerate().map(result).collect()
}

fn flushed(bits: u64) -> u64 {
    if f32::from_bits(bits as u32).is_subnormal() { bits & Type::F32.sign_bit() } else { bits }
}
