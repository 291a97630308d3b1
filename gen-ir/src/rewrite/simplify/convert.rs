//! Identities of conversions.

use crate::rewrite::writer::Writer;
use crate::{Id, Op, Type};

impl Writer {
    /// The conversions that move bits.
    #[inline(always)]
    pub(super) fn reinterpret(&mut self, op: Op, ty: Type, a: Id, b: Id) -> Option<Id> {
        let (from, (inner, [x, y, _])) = (self.ty(a), self.def(a));
        Some(match (op, inner) {
            (Op::Bitcast, _) if from == ty => a,
            (Op::Bitcast | Op::Trunc | Op::Low | Op::High, Op::Undef) => self.inst(Op::Undef, ty, &[]),
            (Op::ZExt | Op::SExt, _) if from == Type::Bool => {
                let [then, otherwise] =
                    [if op == Op::ZExt { 1 } else { u64::MAX }, 0].map(|bits| self.constant(ty, bits));
                self.op(Op::Select, [a, then, otherwise])
            }
            (Op::SExt, _) if self.is_positive(a) => self.convert(Op::ZExt, ty, a),
            (Op::ZExt, Op::ZExt) | (Op::SExt, Op::SExt) | (Op::Bitcast, Op::Bitcast) => self.convert(op, ty, x),
            (Op::ZExt, Op::Trunc) if self.ones(x) & !from.mask() == 0 => self.resize(op, ty, x),
            (Op::Trunc, Op::Trunc | Op::ZExt | Op::SExt) => self.resize(inner, ty, x),
            (Op::Trunc, Op::Pack) => self.convert(op, ty, x),
            (Op::Trunc, _) => return self.narrow(ty, a),
            (Op::Bitcast, Op::Pack) => self.inst(Op::Pack, ty, &[x, y]),
            (Op::Low, Op::Pack) => x,
            (Op::High, Op::Pack) => y,
            (Op::Low | Op::High, Op::Bitcast) => self.op(op, [x]),
            (Op::Pack, Op::Low) if matches!(self.def(b).0, Op::High) && self.def(b).1[0] == x && ty.is_float() => {
                self.convert(Op::Bitcast, ty, x)
            }
            _ => return None,
        })
    }

    /// Undoes C's promotion: does at the width `ty` an operation whose operands had it, and whose result is cut to it.
    fn narrow(&mut self, ty: Type, wide: Id) -> Option<Id> {
        let (op, [a, b, c]) = self.def(wide);
        let is_free = |out: &Self, id: Id| match out.def(id) {
            (Op::ZExt | Op::SExt, [x, ..]) => out.ty(x) == ty,
            (op, _) => matches!(op, Op::Const(_)),
        };
        match op {
            Op::And if self.known(b).is_some_and(|mask| !mask & ty.mask() == 0) => Some(self.convert(Op::Trunc, ty, a)),
            Op::Or if self.ones(b) & ty.mask() == 0 => Some(self.convert(Op::Trunc, ty, a)),
            Op::Or if self.ones(a) & ty.mask() == 0 => Some(self.convert(Op::Trunc, ty, b)),
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor if is_free(self, a) && is_free(self, b) => {
                let args = [a, b].map(|x| self.convert(Op::Trunc, ty, x));
                Some(self.op(op, args))
            }
            Op::Select if is_free(self, b) && is_free(self, c) => {
                let [b, c] = [b, c].map(|x| self.convert(Op::Trunc, ty, x));
                Some(self.op(op, [a, b, c]))
            }
            Op::MinS | Op::MaxS | Op::MinU | Op::MaxU => {
                let widen @ (Op::ZExt | Op::SExt) = self.def(a).0 else { return None };
                let args = [self.narrowed(widen, ty, a)?, self.narrowed(widen, ty, b)?];
                let op = match (op, widen) {
                    (Op::MinS, Op::ZExt) => Op::MinU,
                    (Op::MaxS, Op::ZExt) => Op::MaxU,
                    _ => op,
                };
                Some(self.op(op, args))
            }
            _ => None,
        }
    }

    /// The conversions to floats. Widening before one changes nothing.
    pub(super) fn change_number(&mut self, op: Op, ty: Type, a: Id) -> Option<Id> {
        let (inner, [x, y, z]) = self.def(a);
        Some(match (op, inner) {
            (Op::SToF | Op::UToF, Op::ZExt) => self.inst(Op::UToF, ty, &[x]),
            (Op::SToF, Op::SExt) => self.inst(op, ty, &[x]),
            (Op::FConvert, Op::FConvert) if self.ty(x).bits() < self.ty(a).bits() => self.convert(op, ty, x),
            (_, Op::Select) if self.known(y).and(self.known(z)).is_some() => {
                let [y, z] = [y, z].map(|constant| self.inst(op, ty, &[constant]));
                self.op(Op::Select, [x, y, z])
            }
            _ => return None,
        })
    }
}
