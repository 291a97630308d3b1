//! Identities of integer arithmetic.

use crate::rewrite::writer::Writer;
use crate::{Id, Intrinsic, Op, Type};

impl Writer {
    #[inline(always)]
    pub(super) fn integer(&mut self, op: Op, ty: Type, a: Id, b: Id) -> Option<Id> {
        match op {
            Op::Not => return matches!(self.def(a).0, Op::Not).then(|| self.def(a).1[0]),
            Op::Abs => return self.is_positive(a).then_some(a),
            Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl => return self.shift(op, ty, a, b),
            _ if b == Id::NONE => return None,
            _ => {}
        }
        if let Some(k) = self.known(b) {
            return self.by_constant(op, ty, a, k);
        }
        let ((left, [x, y, _]), (right, [z, w, _])) = (self.def(a), self.def(b));
        Some(match (op, left, right) {
            (Op::Sub | Op::Xor, ..) if a == b => self.constant(ty, 0),
            (Op::And | Op::Or | Op::MinS | Op::MinU | Op::MaxS | Op::MaxU, ..) if a == b => a,
            (Op::And, ..) if self.ones(a) & self.ones(b) == 0 => self.constant(ty, 0),
            (Op::Sub, Op::Add, _) if x == b => y,
            (Op::Sub, Op::Add, _) if y == b => x,
            (Op::Sub, _, Op::Sub) if z == a => w,
            (Op::Add, Op::Sub, _) if y == b => x,
            (Op::Add, _, Op::Sub) if w == a => z,
            (Op::Add, _, Op::Sub) if self.known(z) == Some(0) => self.op(Op::Sub, [a, w]),
            (Op::Add, Op::Sub, _) if self.known(x) == Some(0) => self.op(Op::Sub, [b, y]),
            (Op::Add, Op::Intrinsic(..), _) | (Op::Add, _, Op::Intrinsic(..)) => {
                return self.accumulation(a, b).or_else(|| self.accumulation(b, a));
            }
            (Op::Or, Op::Shl, Op::ShrU) => return self.rotation(ty, a, b),
            (Op::Or, Op::ShrU, Op::Shl) => return self.rotation(ty, b, a),
            _ => return None,
        })
    }

    /// A dot product that starts from `sum`, if `dot` starts from 0.
    fn accumulation(&mut self, sum: Id, dot: Id) -> Option<Id> {
        let Op::Intrinsic(which @ (Intrinsic::Dot4S | Intrinsic::Dot4U | Intrinsic::Dot4SU), _) = self.def(dot).0
        else {
            return None;
        };
        let &[x, y, start] = self.function.operands(dot) else { return None };
        (self.known(start) == Some(0)).then(|| self.intrinsic(which, &[x, y, sum]))
    }

    fn rotation(&mut self, ty: Type, a: Id, b: Id) -> Option<Id> {
        let ((x, left), (y, right)) = (self.with_constant(Op::Shl, a)?, self.with_constant(Op::ShrU, b)?);
        (x == y && left + right == ty.bits().into()).then(|| self.op_with(Op::Rotl, x, left))
    }

    #[inline(always)]
    fn by_constant(&mut self, op: Op, ty: Type, a: Id, k: u64) -> Option<Id> {
        let ones = self.ones(a);
        match op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::MaxU | Op::AddSatS | Op::AddSatU if k == 0 => return Some(a),
            Op::Mul | Op::MulHiS | Op::MulHiU | Op::MinU if k == 0 => return Some(self.constant(ty, 0)),
            Op::Sub => return Some(self.op_with(Op::Add, a, k.wrapping_neg())),
            Op::Mul if k.is_power_of_two() => return Some(self.op_with(Op::Shl, a, k.ilog2().into())),
            Op::Mul if k == ty.mask() => {
                let zero = self.constant(ty, 0);
                return Some(self.op(Op::Sub, [zero, a]));
            }
            Op::MulHiU if (u128::from(ones) * u128::from(k)) >> ty.bits() == 0 => return Some(self.constant(ty, 0)),
            Op::MulHiU if k.is_power_of_two() => {
                return Some(self.op_with(Op::ShrU, a, (ty.bits() - k.ilog2()).into()));
            }
            Op::And if ones & !k == 0 => return Some(a),
            Op::And if ones & k == 0 => return Some(self.constant(ty, 0)),
            Op::Or if ones & !k == 0 => return Some(self.constant(ty, k)),
            Op::Xor if k == ty.mask() => return Some(self.op(Op::Not, [a])),
            Op::MinU if ones <= k => return Some(a),
            Op::MaxS if k == 0 && self.is_positive(a) => return Some(a),
            _ => {}
        }
        if let Some((x, first)) = self.with_constant(op, a) {
            let both = match op {
                Op::Add => first.wrapping_add(k),
                Op::Mul => first.wrapping_mul(k),
                Op::And => first & k,
                Op::Or => first | k,
                Op::Xor => first ^ k,
                _ => return None,
            };
            return Some(self.op_with(op, x, both));
        }
        match (op, self.def(a)) {
            (Op::Mul, (Op::Shl, [x, count, _])) => Some(self.op_with(Op::Mul, x, k << self.known(count)?)),
            (Op::Add, (Op::Sub, [first, x, _])) => {
                let both = self.constant(ty, self.known(first)?.wrapping_add(k));
                Some(self.op(Op::Sub, [both, x]))
            }
            // A mask that hides one side of a merge, or the bits that a signed shift brought in.
            (Op::And, (Op::Or | Op::Xor, [x, y, _])) if self.ones(y) & k == 0 => Some(self.op_with(op, x, k)),
            (Op::And, (Op::Or | Op::Xor, [x, y, _])) if self.ones(x) & k == 0 => Some(self.op_with(op, y, k)),
            (Op::And, (Op::ShrS, [x, count, _])) if k & !(ty.mask() >> self.known(count)?) == 0 => {
                let shifted = self.op(Op::ShrU, [x, count]);
                Some(self.op_with(op, shifted, k))
            }
            (Op::And, (Op::SExt, [x, ..])) if k & !self.ty(x).mask() == 0 => {
                let wide = self.convert(Op::ZExt, ty, x);
                Some(self.op_with(op, wide, k))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn shift(&mut self, op: Op, ty: Type, a: Id, count: Id) -> Option<Id> {
        let width = u64::from(ty.bits());
        if self.known(a) == Some(0) {
            return Some(a);
        }
        if matches!(op, Op::ShrS) && self.is_positive(a) {
            return Some(self.op(Op::ShrU, [a, count]));
        }
        let Some(given) = self.known(count) else {
            // The count is taken modulo the width anyway.
            let (x, mask) = self.with_constant(Op::And, count)?;
            return (!mask & (width - 1) == 0).then(|| self.op(op, [a, x]));
        };
        let k = given % width;
        let by = |out: &mut Self, op, x, k| {
            let count = out.constant(Type::I32, k);
            out.op(op, [x, count])
        };
        if k == 0 {
            return Some(a);
        }
        if k != given || self.ty(count) != Type::I32 {
            return Some(by(self, op, a, k));
        }
        if matches!(op, Op::ShrU) && self.ones(a) >> k == 0
            || matches!(op, Op::Shl) && self.ones(a) << k & ty.mask() == 0
        {
            return Some(self.constant(ty, 0));
        }
        let (inner, [x, y, _]) = self.def(a);
        if let (Op::ShrU, Op::Or) = (op, inner) {
            let rest = [(x, y), (y, x)].into_iter().find(|&(gone, _)| self.ones(gone) >> k == 0);
            return rest.map(|(_, rest)| by(self, op, rest, k));
        }
        let first = if matches!(inner, Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl | Op::Mul) {
            self.known(y)?
        } else {
            return None;
        };
        Some(match (inner, op) {
            (Op::Shl, Op::Shl) | (Op::ShrU, Op::ShrU) if first + k >= width => self.constant(ty, 0),
            (Op::ShrS, Op::ShrS) => by(self, op, x, (first + k).min(width - 1)),
            (Op::Shl, Op::Shl) | (Op::ShrU, Op::ShrU) | (Op::Rotl, Op::Rotl) => by(self, op, x, first + k),
            (Op::Mul, Op::Shl) => self.op_with(Op::Mul, x, first << k),
            (Op::Shl, Op::ShrU) if first == k => self.op_with(Op::And, x, ty.mask() >> k),
            (Op::ShrU | Op::ShrS, Op::Shl) if first == k => self.op_with(Op::And, x, ty.mask() << k),
            (Op::Shl, Op::ShrS) if first == k => {
                let low = self.convert(Op::Trunc, Type::int((width - k) as u32)?, x);
                self.convert(Op::SExt, ty, low)
            }
            _ => return None,
        })
    }
}
