//! Arithmetic on the 64-bit integers that lowering has left whole.

use gen_ir::{Id, Op};
use gen_isa::{ExecState, Instruction, Opcode, Type};

use super::Selector;
use crate::builder::{Kind, Value};

impl Selector<'_> {
    pub(super) fn qword(&mut self, id: Id) -> Value {
        let (op, args, dst) = (self.function[id].op(), self.function[id].args(), self.fresh(id));
        let plain = |opcode| Instruction::new(opcode, ExecState::SCALAR);
        match op {
            _ if self.is_ternary(id) && !dst.is_uniform() => {
                let (inputs, table) = self.truth_table_of(id);
                self.bitwise(plain(Opcode::Bfn).with_control(table), dst, &inputs);
            }
            Op::And => self.bitwise(plain(Opcode::And), dst, args),
            Op::Or => self.bitwise(plain(Opcode::Or), dst, args),
            Op::Xor => self.bitwise(plain(Opcode::Xor), dst, args),
            Op::Not => self.bitwise(plain(Opcode::Not), dst, args),
            Op::Add | Op::Sub => {
                let first = self.materialise(args[0]).view(Type::Q, 0);
                let short = self.function.constant(args[1]).and_then(|bits| i32::try_from(bits as i64).ok());
                let second = match short.filter(|_| op == Op::Add) {
                    Some(number) => number.into(),
                    None => {
                        self.materialise(args[1]).view(Type::Q, 0).map(|it| it.with_modifiers(op == Op::Sub, false))
                    }
                };
                self.out.op(Opcode::Add, dst.view(Type::Q, 0), [first, second]);
            }
            Op::Shl | Op::ShrU | Op::ShrS | Op::Rotl => {
                let (opcode, ty) = match op {
                    Op::Shl => (Opcode::Shl, Type::UQ),
                    Op::ShrU => (Opcode::Shr, Type::UQ),
                    Op::ShrS => (Opcode::Asr, Type::Q),
                    _ => (Opcode::Rol, Type::UQ),
                };
                let count = match self.function.constant(args[1]) {
                    Some(count) => Value::imm(count % 64, Type::UW),
                    None if self.function[args[1]].ty().bytes() == 1 => self.byte_count(args[1]),
                    None => self.part(args[1], Type::UW, 0),
                };
                let value = self.materialise(args[0]).view(ty, 0);
                self.out.op(opcode, dst.view(ty, 0), [value, count]);
            }
            _ => return self.unexpected(id),
        }
        dst
    }

    fn byte_count(&mut self, id: Id) -> Value {
        let byte = self.part(id, Type::UB, 0);
        self.legal_src1(byte)
    }

    /// There is no logic on qwords. Vectors are taken as twice as many dwords, whatever the mask; scalars, a half at a
    /// time.
    fn bitwise(&mut self, template: Instruction, dst: Value, inputs: &[Id]) {
        let mut sources = [Value::NONE; 3];
        sources.iter_mut().zip(inputs).for_each(|(source, &id)| *source = self.materialise(id));
        let emit = |out: &mut crate::Builder, part: &dyn Fn(Value) -> Value| {
            out.emit(template, part(dst), &sources.map(part)[..inputs.len()]);
        };
        if sources[..inputs.len()].iter().any(|source| source.is_uniform()) {
            return [0, 4].into_iter().for_each(|byte| emit(&mut self.out, &|value| value.view(Type::UD, byte)));
        }
        let dwords = 2 * self.out.target.native_width();
        for first in (0..2 * u32::from(self.out.width)).step_by(dwords.into()) {
            let run = |value: Value| value.as_kind(Kind::Raw).map(|op| op.with_type(Type::UD).with_stride(1).at(first));
            self.out.with(|state| state.lanes(dwords, 0).unmasked(), |out| emit(out, &run));
        }
    }
}
