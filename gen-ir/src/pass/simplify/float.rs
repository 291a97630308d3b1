//! The identities of floating-point arithmetic that hold for every operand.

use crate::rewrite::Writer;
use crate::{Id, Op, Type};

impl Writer {
    pub(super) fn float(&mut self, op: Op, ty: Type, a: Id, b: Id, c: Id) -> Option<Id> {
        let is = |out: &Self, id: Id, number: f64| out.known(id).is_some_and(|bits| bits == ty.encode_float(number));
        let (inner, [x, ..]) = self.def(a);
        Some(match op {
            Op::FSub => {
                let negated = self.op(Op::FNeg, [b]);
                self.op(Op::FAdd, [a, negated])
            }
            Op::FNeg if inner == Op::FNeg => x,
            Op::FAbs if matches!(inner, Op::FNeg | Op::FAbs) => self.op(op, [x]),
            Op::FAdd if is(self, b, -0.0) => a,
            Op::FMul if is(self, b, 1.0) => a,
            Op::FMul if is(self, b, -1.0) => self.op(Op::FNeg, [a]),
            Op::Fma if is(self, b, 1.0) => self.op(Op::FAdd, [a, c]),
            Op::Fma if is(self, b, -1.0) => self.op(Op::FSub, [c, a]),
            Op::Fma if is(self, c, -0.0) => self.op(Op::FMul, [a, b]),
            Op::FMin | Op::FMax if a == b => a,
            Op::FDiv => {
                // A power of two, small enough for its reciprocal to be a normal number of every type.
                let by = ty.decode_float(self.known(b)?);
                let exact = by.to_bits() << 12 == 0 && (1.0 / 16384.0..=16384.0).contains(&by.abs());
                return exact.then(|| self.op_with(Op::FMul, a, ty.encode_float(1.0 / by)));
            }
            _ => return None,
        })
    }
}
