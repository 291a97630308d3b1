//! Conversions, and 64-bit values made of dwords.

use gen_ir::{self as ir, Id, Op};
use gen_isa::{CondMod, ExecState, Instruction, Opcode, Type};

use super::Selector;
use super::operand::{float_type, int_type, raw_type};
use crate::builder::Value;

impl Selector<'_> {
    /// The conversions that only look at bits another way.
    pub(super) fn reinterpret(&mut self, id: Id) -> Value {
        let inst = &self.function[id];
        let (op, a) = (inst.op(), inst.args()[0]);
        let (from, value) = (self.function[a].ty(), self.function[a].op());
        match op {
            Op::Trunc => self.low_part(a, int_type(inst.ty(), false)),
            Op::Low | Op::High if value == Op::Undef => Value::imm(0, Type::UD),
            Op::Low | Op::High => self.part(a, Type::UD, if op == Op::Low { 0 } else { 4 }),
            Op::Bitcast if from.bytes() == 8 => self.part(a, raw_type(inst.ty()), 0),
            Op::Bitcast => self.bit_source(a, raw_type(inst.ty())),
            _ => {
                let narrow = self.int_source(a, op == Op::SExt);
                self.in_register(a, narrow)
            }
        }
    }

    /// A conversion to or from a float. Its steps have the source's uniformity, which is the result's too; a user in
    /// lanes reads the scalar.
    pub(super) fn convert(&mut self, id: Id) -> Value {
        let inst = &self.function[id];
        let (op, a, to) = (inst.op(), inst.args()[0], inst.ty());
        let from = self.function[a].ty();
        let to = if to.is_float() { float_type(to) } else { int_type(to, op == Op::FToS) };
        let source = match from {
            ir::Type::F16 => self.bit_source(a, Type::HF),
            _ if from.is_float() => self.float_source(a),
            _ if let Some(field) = self.masked_word(a) => field,
            _ => self.int_source(a, op == Op::SToF),
        };
        let source = self.in_register(a, source);
        let result = self.out.convert(to, source);
        if self.out.target.has_type(to) { result } else { result.view(raw_type(inst.ty()), 0) }
    }

    /// A dword that is masked to its low word, computed as a word: that takes half the time, as does reading it.
    fn masked_word(&mut self, id: Id) -> Option<Value> {
        let (Op::And, &[whole, mask]) = self.foldable(id)? else { return None };
        let mask = self.function.constant(mask).filter(|&mask| mask <= 0xFFFF)?;
        if self.function[id].ty() != ir::Type::I32 || self.is_uniform(id) || self.extraction(id).is_some() {
            return None;
        }
        let is_shift = matches!(self.function[whole].op(), Op::ShrU | Op::ShrS) && self.extraction(whole).is_none();
        let is_narrow = !is_shift && self.value(whole).ty().bytes() < 4;
        let source = if is_narrow { self.int_source(whole, true) } else { self.low_part(whole, Type::UW) };
        let word = self.out.vector(Type::UW);
        self.out.op(Opcode::And, word, [source, Value::imm(mask, Type::UW)]);
        Some(word)
    }

    /// A 64-bit value from its halves, or an address plus an offset.
    pub(super) fn wide(&mut self, id: Id) -> Value {
        let inst = &self.function[id];
        if let (Op::Pack, &[low, high]) = (inst.op(), inst.args())
            && let ([Op::Low, Op::High], &[whole], &[same]) = (
                [low, high].map(|half| self.function[half].op()),
                self.function[low].args(),
                self.function[high].args(),
            )
            && whole == same
            && self.function[whole].op().is_leaf()
            && self.is_uniform(id)
        {
            return self.value(whole).view(raw_type(inst.ty()), 0);
        }
        let dst = self.fresh(id);
        self.wide_into(dst, id);
        dst
    }

    /// Computes a [`Op::Pack`] or an [`Op::PtrAdd`] in `dst`.
    pub(super) fn wide_into(&mut self, dst: Value, id: Id) {
        let (inst, &[a, b]) = (&self.function[id], self.function[id].args()) else { return };
        if inst.op() == Op::PtrAdd {
            let offset = match (self.function.constant(b), self.function[b].op(), self.function[b].args()) {
                (Some(bytes), ..) => Value::imm(bytes, if (bytes as i64) < 0 { Type::D } else { Type::UD }),
                (_, Op::Pack, &[low, high]) => {
                    self.bit_source(low, if self.function.constant(high) == Some(0) { Type::UD } else { Type::D })
                }
                // Widening gave back the 64-bit value that the offset was cut from, which therefore fits a dword.
                _ => self.value(b).view(Type::D, 0),
            };
            return self.offset_address(dst, a, offset);
        }
        self.copy_value(dst.view(Type::UD, 0), a);
        self.copy_value(dst.view(Type::UD, 4), b);
    }

    /// The dwords of a 64-bit value, without putting them together if nothing else has.
    pub(super) fn halves(&mut self, id: Id) -> [Value; 2] {
        match (self.function[id].op(), self.function[id].args()) {
            (Op::Pack, &[low, high]) if self.usage.is_lazy(id) => {
                [low, high].map(|half| self.bit_source(half, Type::UD))
            }
            _ => [0, 4].map(|byte| self.value(id).view(Type::UD, byte)),
        }
    }

    /// Writes the address `base` plus a dword, which is signed if its type is.
    pub(super) fn offset_address(&mut self, dst: Value, base: Id, offset: Value) {
        let in_register = |this: &mut Self, value: Value| {
            if !value.is_imm() {
                return value;
            }
            let loaded = this.out.scalar(value.ty());
            this.out.mov(loaded, value);
            loaded
        };
        if self.out.target.has_int64() {
            let base = self.value(base).view(Type::Q, 0);
            let sources = [in_register(self, base), self.out.for_wide_operation(offset)];
            return self.out.op(Opcode::Add, dst.view(Type::Q, 0), sources);
        }
        let [low, high] = self.halves(base).map(|half| in_register(self, half));
        let (sum, upper, carry) = (dst.view(Type::UD, 0), dst.view(Type::UD, 4), self.out.flag());
        self.out.op(Opcode::Add, sum, [low, offset.view(Type::UD, 0)]);
        match offset.op.imm_bits() {
            _ if !offset.ty().is_signed() => self.out.mov(upper, high),
            Some(_) => self.out.op(Opcode::Add, upper, [high, Value::imm(u64::MAX, Type::D)]),
            None => {
                let sign = self.out.like(offset, Type::D);
                self.out.op(Opcode::Asr, sign, [offset, Value::imm(31, Type::D)]);
                self.out.op(Opcode::Add, upper, [high, sign]);
            }
        }
        let wrapped = Instruction::new(Opcode::Cmp, ExecState::SCALAR).with_cond_mod(CondMod::Lt);
        self.out.writing(dst, |out| {
            out.with(|state| state.setting(carry), |out| out.emit(wrapped, Value::null(Type::UD), &[sum, low]));
            out.with(|state| state.when(carry), |out| out.op(Opcode::Add, upper, [upper, Value::imm(1, Type::UD)]));
        });
    }
}
