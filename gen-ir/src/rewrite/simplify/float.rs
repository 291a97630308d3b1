//! The identities of floating-point arithmetic that hold for every operand, and those that a kernel allows.

use crate::rewrite::writer::Writer;
use crate::{Id, Op, Type};

impl Writer {
    #[inline(always)]
    pub(super) fn float(&mut self, op: Op, ty: Type, a: Id, b: Id, c: Id) -> Option<Id> {
        let is = |out: &Self, id: Id, number: f64| out.known(id).is_some_and(|bits| bits == ty.encode_float(number));
        let (inner, [x, ..]) = self.def(a);
        Some(match op {
            Op::FSub => {
                let negated = self.op(Op::FNeg, [b]);
                self.op(Op::FAdd, [a, negated])
            }
            Op::FNeg if matches!(inner, Op::FNeg) => x,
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
            _ if self.function.kernel().is_some_and(|kernel| kernel.no_signed_zeros || kernel.finite_math) => {
                return self.relaxed_float(op, ty, a, b, c);
            }
            _ => return None,
        })
    }

    /// What [`Kernel::no_signed_zeros`](crate::Kernel::no_signed_zeros) and
    /// [`Kernel::finite_math`](crate::Kernel::finite_math) allow.
    fn relaxed_float(&mut self, op: Op, ty: Type, a: Id, b: Id, c: Id) -> Option<Id> {
        let (any_zero, finite) = self.function.kernel().map(|kernel| (kernel.no_signed_zeros, kernel.finite_math))?;
        let is_zero = |id: Id| any_zero && self.known(id).is_some_and(|bits| bits & !ty.sign_bit() == 0);
        let negates = |id: Id, x: Id| matches!(self.def(id), (Op::FNeg, [operand, ..]) if operand == x);
        Some(match op {
            // OpenCL allows the two steps 5.5 ULP together, and the math unit's one step is within 3.
            Op::Rcp if any_zero && finite && self.def(a).0 == Op::Sqrt => self.op(Op::Rsqrt, [self.def(a).1[0]]),
            Op::FAdd if is_zero(b) => a,
            Op::FAdd if finite && (negates(a, b) || negates(b, a)) => self.constant(ty, 0),
            Op::FMul if finite && is_zero(b) => b,
            Op::Fma if finite && is_zero(b) => c,
            Op::Fma if is_zero(c) => self.op(Op::FMul, [a, b]),
            _ => return None,
        })
    }
}
