//! Floating-point arithmetic.

use core::convert::identity;

use gen_ir::{self as ir, Id, Op};
use gen_isa::{ExecState, Instruction, MathFn, Opcode, Operand};
use gen_mir::Register;

use super::Selector;
use super::integer::extremum;
use super::operand::float_type;
use crate::builder::{Kind, State, Value};

impl Selector<'_> {
    pub(super) fn float(&mut self, id: Id) -> Value {
        let inst = &self.function[id];
        let (op, args, ty) = (inst.op(), inst.args(), float_type(inst.ty()));
        match op {
            Op::FNeg | Op::FAbs => {
                let value = self.float_source(args[0]);
                return self.in_register(args[0], value).map(if op == Op::FNeg {
                    Operand::negated
                } else {
                    Operand::abs
                });
            }
            Op::FDiv | Op::Sqrt if inst.ty() == ir::Type::F64 => return self.double_macro(id),
            Op::Fma => return self.fused(id, identity),
            Op::FMin if let Some(clamped) = self.clamped(id) => return self.saturate(id, clamped),
            _ => {}
        }
        let dst = self.fresh(id).view(ty, 0);
        let function = match op {
            Op::FAdd | Op::FMul | Op::FMin | Op::FMax => {
                self.binary_float(id, dst, identity);
                return dst;
            }
            Op::Floor | Op::Ceil | Op::RoundZero | Op::RoundEven => {
                let opcode = match op {
                    Op::Floor => Opcode::Rndd,
                    Op::Ceil => Opcode::Rndu,
                    Op::RoundZero => Opcode::Rndz,
                    _ => Opcode::Rnde,
                };
                let source = self.float_source(args[0]);
                self.out.op(opcode, dst, [source]);
                return dst;
            }
            Op::FDiv => MathFn::Fdiv,
            Op::Sqrt => MathFn::Sqrt,
            Op::Rcp => MathFn::Inv,
            Op::Rsqrt => MathFn::Rsqrt,
            Op::Exp2 => MathFn::Exp,
            Op::Log2 => MathFn::Log,
            Op::Sin => MathFn::Sin,
            Op::Cos => MathFn::Cos,
            _ => return self.unexpected(id),
        };
        let sources = [args[0], args[args.len() - 1]].map(|arg| self.packed_source(arg));
        self.math(function, dst, &sources[..args.len()]);
        dst
    }

    pub(super) fn math(&mut self, function: MathFn, dst: Value, sources: &[Value]) {
        self.out.emit(
            Instruction::math(function, ExecState::SCALAR, Operand::NONE, Operand::NONE, Operand::NONE),
            dst,
            sources,
        );
    }

    pub(super) fn float_sources(&mut self, a: Id, b: Id) -> [Value; 2] {
        let first = self.float_source(a);
        [self.in_register(a, first), self.float_source(b)]
    }

    /// `x`, if `id` is `min(max(x, 0), 1)`.
    fn clamped(&self, id: Id) -> Option<Id> {
        let is = |id: Id, number: f64| self.function.constant(id) == Some(self.function[id].ty().encode_float(number));
        let &[floored, one] = self.function[id].args() else { return None };
        let (Op::FMax, &[x, zero]) = self.foldable(floored)? else { return None };
        (is(one, 1.0) && is(zero, 0.0)).then_some(x)
    }

    /// Clamps `x` in the instruction that computes it, if nothing else needs that.
    fn saturate(&mut self, id: Id, x: Id) -> Value {
        if let Some((Op::Fma, _)) = self.foldable(x) {
            return self.fused(x, State::saturated);
        }
        let dst = self.fresh(id).view(float_type(self.function[id].ty()), 0);
        if let Some((Op::FAdd | Op::FMul, _)) = self.foldable(x) {
            self.binary_float(x, dst, State::saturated);
        } else {
            let source = self.float_source(x);
            self.out.with(State::saturated, |out| out.mov(dst, source));
        }
        dst
    }

    fn binary_float(&mut self, id: Id, dst: Value, mode: fn(State) -> State) {
        let (op, args) = (self.function[id].op(), self.function[id].args());
        let sources = self.float_sources(args[0], args[1]);
        self.out.with(mode, |out| match op {
            Op::FAdd => out.op(Opcode::Add, dst, sources),
            Op::FMul => out.op(Opcode::Mul, dst, sources),
            _ => out.emit(extremum(op == Op::FMin), dst, &sources),
        });
    }

    fn fused(&mut self, id: Id, mode: fn(State) -> State) -> Value {
        let (inst, target) = (&self.function[id], self.out.target);
        let (args, ty) = (inst.args(), float_type(inst.ty()));
        let mut sources = [args[2], args[0], args[1]].map(|arg| self.packed_source(arg));
        if !target.has_align1_ternary() && ty != gen_isa::Type::F {
            // Align16 replicates dwords alone, so other types need every lane in registers.
            sources = sources.map(|source| self.in_lanes(source, self.is_uniform(id)));
            if self.is_uniform(id) {
                let dst = self.out.one_register(ty);
                self.out.with(|state| mode(state).lanes(4, 0).unmasked(), |out| out.op(Opcode::Mad, dst, sources));
                return dst.as_kind(Kind::Scalar);
            }
        }
        let dst = self.ternary_result(id, ty);
        self.out.with(mode, |out| out.op(Opcode::Mad, dst, sources));
        dst
    }

    /// A register for the result of an instruction with three sources. Align1 can place that only on a qword.
    pub(super) fn ternary_result(&mut self, id: Id, ty: gen_isa::Type) -> Value {
        match self.is_uniform(id) {
            true if self.out.target.has_align1_ternary() => {
                self.out.registers(Register::scalar(8), self.out.width, Kind::Scalar, ty)
            }
            uniform => self.out.temp(uniform, ty),
        }
    }

    /// Registers with so many copies of a uniform value.
    pub(super) fn repeated(&mut self, value: Value, count: u8) -> Value {
        let copies = self.out.raw(value.ty().bytes() * u32::from(count), value.ty());
        self.out.with(|state| state.lanes(count, 0).unmasked(), |out| out.mov(copies, value));
        copies
    }

    /// A source with an element for each lane; for a `uniform` instruction, four elements.
    pub(super) fn in_lanes(&mut self, value: Value, uniform: bool) -> Value {
        if uniform {
            return self.repeated(value, 4);
        }
        if !value.is_uniform() {
            return value;
        }
        let all = self.out.vector(value.ty());
        self.out.mov(all, value);
        all
    }
}
