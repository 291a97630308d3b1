//! Conversions, and 64-bit values made of dwords.

use gen_ir::{self as ir, Id, Op};
use gen_isa::{CondMod, ExecState, Instruction, Opcode, Type};

use super::Selector;
use super::operand::{float_type, int_type, raw_type};
use crate::code::Val;

impl Selector<'_> {
    /// The conversions that only look at bits another way.
    pub(super) fn reinterpret(&mut self, id: Id) -> Val {
        let inst = &self.function[id];
        let (op, a) = (inst.op(), inst.args()[0]);
        let (from, val) = (self.function[a].ty(), self.function[a].op());
        match op {
            Op::Trunc => self.low_part(a, int_type(inst.ty(), false)),
            Op::Low | Op::High if val == Op::Undef => Val::imm(0, Type::UD),
            Op::Low | Op::High => self.part(a, Type::UD, if op == Op::Low { 0 } else { 4 }),
            Op::Bitcast if from.bytes() == 8 => self.part(a, raw_type(inst.ty()), 0),
            Op::Bitcast => self.bits(a, raw_type(inst.ty())),
            _ => {
                let narrow = self.int(a, op == Op::SExt);
                self.in_register(a, narrow)
            }
        }
    }

    /// A conversion to or from a float. Its steps have the source's uniformity, which is the result's too; a user in
    /// lanes reads the scalar.
    pub(super) fn convert(&mut self, id: Id) -> Val {
        let inst = &self.function[id];
        let (op, a, to) = (inst.op(), inst.args()[0], inst.ty());
        let from = self.function[a].ty();
        let to = if to.is_float() { float_type(to) } else { int_type(to, op == Op::FToS) };
        let halves_convert = !self.code.target.has_fp16();
        let source = match from {
            ir::Type::F16 if halves_convert => self.bits(a, Type::W),
            ir::Type::F16 => self.bits(a, Type::HF),
            _ if from.is_float() => self.real(a),
            _ => self.int(a, op == Op::SToF),
        };
        let mut source = self.in_register(a, source);
        let uniform = source.is_uniform();
        if to == Type::DF && source.ty().bytes() < 4 {
            let between = self.code.spaced(uniform, if source.ty().is_float() { Type::F } else { Type::D }, 4);
            self.code.mov(between, source);
            source = between;
        }
        if to.bytes() == 8 {
            source = self.for_wide_operation(source);
        }
        // A narrower result keeps the source's pitch.
        let pitch = to.bytes().max(source.ty().bytes()).max(4);
        let dst = self.code.spaced(uniform, if halves_convert && to == Type::HF { Type::W } else { to }, pitch);
        let opcode = match (from, to) {
            (ir::Type::F16, _) if halves_convert => Opcode::F16to32,
            (_, Type::HF) if halves_convert => Opcode::F32to16,
            _ => Opcode::Mov,
        };
        let saturate = matches!(op, Op::FToS | Op::FToU) && to.bytes() < 4;
        self.code.with(|state| if saturate { state.saturated() } else { state }, |code| code.op(opcode, dst, [source]));
        dst
    }

    /// On the low-power parts, every source of a 64-bit operation lies at the start of a qword.
    fn for_wide_operation(&mut self, source: Val) -> Val {
        let in_place = source.is_uniform() || source.pitch() == 8 && source.op.byte_in_register(self.code.target) == 0;
        if in_place || !self.code.target.has_strict_64bit_regions() {
            return source;
        }
        let spread = self.code.spaced(false, if source.ty().bytes() < 4 { Type::D } else { source.ty() }, 8);
        self.code.mov(spread, source);
        spread
    }

    /// A 64-bit value from its halves, or an address plus an offset.
    pub(super) fn wide(&mut self, id: Id) -> Val {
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
            return self.val(whole).view(raw_type(inst.ty()), 0);
        }
        let dst = self.fresh(id);
        self.wide_into(dst, id);
        dst
    }

    /// Computes a [`Op::Pack`] or an [`Op::PtrAdd`] in `dst`.
    pub(super) fn wide_into(&mut self, dst: Val, id: Id) {
        let (inst, &[a, b]) = (&self.function[id], self.function[id].args()) else { return };
        if inst.op() == Op::PtrAdd {
            let offset = match (self.function.constant(b), self.function[b].op(), self.function[b].args()) {
                (Some(bytes), ..) => Val::imm(bytes, if (bytes as i64) < 0 { Type::D } else { Type::UD }),
                (_, Op::Pack, &[low, high]) => {
                    self.bits(low, if self.function.constant(high) == Some(0) { Type::UD } else { Type::D })
                }
                _ => self.unexpected(id),
            };
            return self.offset_address(dst, a, offset);
        }
        self.copy_value(dst.view(Type::UD, 0), a);
        self.copy_value(dst.view(Type::UD, 4), b);
    }

    /// The dwords of a 64-bit value, without putting them together if nothing else has.
    fn halves(&mut self, id: Id) -> [Val; 2] {
        match (self.function[id].op(), self.function[id].args()) {
            (Op::Pack, &[low, high]) if self.usage.is_lazy(id) => [low, high].map(|half| self.bits(half, Type::UD)),
            _ => [0, 4].map(|byte| self.val(id).view(Type::UD, byte)),
        }
    }

    /// Writes the address `base` plus a dword, which is signed if its type is.
    pub(super) fn offset_address(&mut self, dst: Val, base: Id, offset: Val) {
        let in_register = |this: &mut Self, val: Val| {
            if !val.is_imm() {
                return val;
            }
            let loaded = this.code.temp(true, val.ty());
            this.code.mov(loaded, val);
            loaded
        };
        if self.code.target.has_int64() {
            let base = self.val(base).view(Type::Q, 0);
            let sources = [in_register(self, base), self.for_wide_operation(offset)];
            return self.code.op(Opcode::Add, dst.view(Type::Q, 0), sources);
        }
        let [low, high] = self.halves(base).map(|half| in_register(self, half));
        let (sum, upper, carry) = (dst.view(Type::UD, 0), dst.view(Type::UD, 4), self.code.flag());
        self.code.op(Opcode::Add, sum, [low, offset.view(Type::UD, 0)]);
        match offset.op.imm_bits() {
            _ if !offset.ty().is_signed() => self.code.mov(upper, high),
            Some(_) => self.code.op(Opcode::Add, upper, [high, Val::imm(u64::MAX, Type::D)]),
            None => {
                let sign = self.code.temp(offset.is_uniform(), Type::D);
                self.code.op(Opcode::Asr, sign, [offset, Val::imm(31, Type::D)]);
                self.code.op(Opcode::Add, upper, [high, sign]);
            }
        }
        let wrapped = Instruction::new(Opcode::Cmp, ExecState::SCALAR).with_cond_mod(CondMod::Lt);
        self.code.writing(dst, |code| {
            code.with(|state| state.flag(carry), |code| code.emit(wrapped, Val::null(Type::UD), &[sum, low]));
            code.with(|state| state.when(carry), |code| code.op(Opcode::Add, upper, [upper, Val::imm(1, Type::UD)]));
        });
    }
}
