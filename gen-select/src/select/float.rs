//! Floating-point arithmetic.

use gen_ir::{self as ir, Id, Op};
use gen_isa::{ExecState, Instruction, MathFn, Opcode, Operand};
use gen_mir::Register;

use super::Selector;
use super::integer::extremum;
use super::operand::float_type;
use crate::builder::{Kind, Value};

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
            Op::Fma => return self.fused(id),
            _ => {}
        }
        let dst = self.fresh(id).view(ty, 0);
        let function = match op {
            Op::FAdd | Op::FMul | Op::FMin | Op::FMax => {
                self.binary_float(op, dst, args[0], args[1]);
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

    fn binary_float(&mut self, op: Op, dst: Value, a: Id, b: Id) {
        let is = |id: Id, number: f64| self.function.constant(id) == Some(self.function[id].ty().encode_float(number));
        if op == Op::FMin
            && let Some((Op::FMax, &[clamped, zero])) = self.foldable(a)
            && is(b, 1.0)
            && is(zero, 0.0)
        {
            let source = self.float_source(clamped);
            return self.out.with(|state| state.saturated(), |out| out.mov(dst, source));
        }
        let sources = self.float_sources(a, b);
        match op {
            Op::FAdd => self.out.op(Opcode::Add, dst, sources),
            Op::FMul => self.out.op(Opcode::Mul, dst, sources),
            _ => self.out.emit(extremum(op == Op::FMin), dst, &sources),
        }
    }

    fn fused(&mut self, id: Id) -> Value {
        let (inst, target) = (&self.function[id], self.out.target);
        let (args, ty) = (inst.args(), float_type(inst.ty()));
        let mut sources = [args[2], args[0], args[1]].map(|arg| self.packed_source(arg));
        if !target.has_align1_ternary() && ty != gen_isa::Type::F {
            // Align16 replicates dwords alone, so other types need every lane in registers.
            sources = sources.map(|source| self.in_lanes(source, self.is_uniform(id)));
            if self.is_uniform(id) {
                let dst = self.out.one_register(ty);
                self.out.with(|state| state.lanes(4, 0).unmasked(), |out| out.op(Opcode::Mad, dst, sources));
                return dst.as_kind(Kind::Scalar);
            }
        }
        let dst = self.ternary_result(id, ty);
        self.out.op(Opcode::Mad, dst, sources);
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

    /// A source with an element for each lane; for a `uniform` instruction, four elements.
    pub(super) fn in_lanes(&mut self, value: Value, uniform: bool) -> Value {
        if uniform {
            let four = self.out.one_register(value.ty());
            self.out.with(|state| state.lanes(4, 0).unmasked(), |out| out.mov(four, value));
            return four;
        }
        if !value.is_uniform() {
            return value;
        }
        let all = self.out.vector(value.ty());
        self.out.mov(all, value);
        all
    }
}
