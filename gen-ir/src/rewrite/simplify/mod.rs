//! Constant folding and algebraic identities, applied to each pure instruction as it is written.
//!
//! A rule looks a fixed depth into its operands, and writes only simpler instructions, so the recursion is shallow.
//! Canonical forms: a constant is the last operand, a shift's constant count is an `i32` within the width, and a
//! difference with a constant or of floats is a sum.

mod compare;
mod convert;
mod divide;
mod float;
mod integer;

use alloc::vec::Vec;
use core::mem::discriminant;

use crate::eval::{evaluate, evaluate_intrinsic};
use crate::rewrite::writer::Writer;
use crate::{Id, Inst, Op, Type};

impl Writer {
    /// A simpler value equal to `inst`, if there is one. Else `inst` is left in canonical form.
    #[inline(always)]
    pub(crate) fn simplify(&mut self, inst: &mut Inst) -> Option<Id> {
        if let Some(bits) = self.fold(inst) {
            return Some(self.constant(inst.ty, bits));
        }
        if inst.len >= 2 {
            self.order_operands(inst);
        }
        let Inst { op, ty, args: [a, b, c], .. } = *inst;
        match op {
            Op::Intrinsic(..) | Op::CallResult(_) => None,
            Op::Select => self.select(ty, a, b, c),
            Op::ICmp(cond) => self.compare(cond, a, b),
            Op::ZExt | Op::SExt | Op::Trunc | Op::Bitcast | Op::Low | Op::High | Op::Pack => {
                self.reinterpret(op, ty, a, b)
            }
            Op::SToF | Op::UToF | Op::FConvert => self.change_number(op, ty, a),
            Op::DivS | Op::DivU | Op::RemS | Op::RemU => self.divide(op, ty, a, b),
            Op::PtrAdd => self.ptr_add(a, b),
            _ if ty == Type::Bool => self.logic(op, a, b),
            _ if ty.is_int() => self.integer(op, ty, a, b),
            _ => self.float(op, ty, a, b, c),
        }
    }

    #[inline(always)]
    fn fold(&self, inst: &Inst) -> Option<u64> {
        match inst.op {
            Op::Intrinsic(..) if inst.ty == Type::Void => return None,
            Op::Intrinsic(..) => return self.fold_intrinsic(inst.op, 0),
            Op::CallResult(index) => return self.fold_intrinsic(self.def(inst.args[0]).0, index),
            _ => {}
        }
        let operand = |n: usize| if n < inst.len.into() { self.known(inst.args[n]) } else { Some(0) };
        let operands = [operand(0)?, operand(1)?, operand(2)?];
        evaluate(inst.op, inst.ty, self.ty(inst.args[0]), operands)
    }

    fn fold_intrinsic(&self, op: Op, result: u32) -> Option<u64> {
        let Op::Intrinsic(which, list) = op else { return None };
        let operands = self.function.list(list).iter().map(|&arg| self.known(arg));
        operands.clone().try_for_each(|operand| operand.map(drop))?;
        evaluate_intrinsic(which, result as usize, &operands.flatten().collect::<Vec<_>>())
    }

    #[inline(always)]
    fn order_operands(&self, inst: &mut Inst) {
        let rank = |id: Id| u64::from(self.known(id).is_some()) << 32 | u64::from(id.0);
        let swapped = match inst.op {
            Op::ICmp(cond) => Op::ICmp(cond.swapped()),
            Op::FCmp(cond) => Op::FCmp(cond.swapped()),
            op if op.is_commutative() => op,
            _ => return,
        };
        if rank(inst.args[0]) > rank(inst.args[1]) {
            inst.op = swapped;
            inst.args.swap(0, 1);
        }
    }

    #[inline(always)]
    fn known(&self, id: Id) -> Option<u64> {
        self.function.constant(id)
    }

    /// The operation that defines `id`, and its operands.
    #[inline(always)]
    fn def(&self, id: Id) -> (Op, [Id; 3]) {
        (self.function[id].op, self.function[id].args)
    }

    /// `x` and `k`, if `id` is `op(x, k)` with a constant `k`. The operation must have no fields.
    #[inline(always)]
    fn with_constant(&self, op: Op, id: Id) -> Option<(Id, u64)> {
        let Inst { op: found, args: [x, k, _], .. } = &self.function[id];
        if discriminant(found) == discriminant(&op) { Some((*x, self.known(*k)?)) } else { None }
    }

    /// The bits that `id` may have set.
    #[inline(always)]
    fn ones(&self, id: Id) -> u64 {
        !self.function.known_zeros(id)
    }

    #[inline(always)]
    fn is_positive(&self, id: Id) -> bool {
        self.ones(id) & self.ty(id).sign_bit() == 0
    }

    #[inline(always)]
    fn ptr_add(&mut self, base: Id, offset: Id) -> Option<Id> {
        let bytes = self.known(offset)?;
        if bytes == 0 {
            return Some(base);
        }
        let (root, first) = self.with_constant(Op::PtrAdd, base)?;
        let sum = self.constant(Type::I64, first.wrapping_add(bytes));
        Some(self.op(Op::PtrAdd, [root, sum]))
    }
}
