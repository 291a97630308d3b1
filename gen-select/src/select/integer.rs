//! Integer arithmetic.

use gen_ir::{self as ir, Builtin, Id, Op};
use gen_isa::{Arf, CondMod, ExecState, Instruction, MathFn, Opcode, Operand, Type};

use super::Selector;
use super::operand::{immediate, int_type};
use crate::builder::{Builder, Kind, Value};

/// The `sel` that gives the lesser or the greater source.
pub(super) fn extremum(lesser: bool) -> Instruction {
    Instruction::new(Opcode::Sel, ExecState::SCALAR).with_cond_mod(if lesser { CondMod::Lt } else { CondMod::Ge })
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, id: Id) -> Value {
        if let Some(view) = self.extracted(id) {
            return view;
        }
        if self.is_ternary(id) {
            let dst = self.ternary_result(id, Type::UD);
            self.ternary(dst, id);
            return dst;
        }
        let (inst, dst) = (&self.function[id], self.fresh(id));
        let (op, ty) = (inst.op(), inst.ty());
        let signed = dst.view(int_type(ty, true), 0);
        let &[a, b] = inst.args() else { return self.unary(id, dst) };
        if let Some(funnel) = self.funnel(id) {
            self.shift_funnel(dst, funnel);
            return dst;
        }
        match op {
            Op::Add | Op::Sub => self.add(op, signed, a, b),
            Op::Mul => self.multiply(signed, a, b),
            Op::MulHiS | Op::MulHiU => return self.multiply_high(dst.view(int_type(ty, op == Op::MulHiS), 0), a, b),
            Op::And | Op::Or | Op::Xor => {
                let sources = self.logic_sources(a, b);
                self.out.op(
                    [Opcode::And, Opcode::Or, Opcode::Xor][usize::from(op != Op::And) + usize::from(op == Op::Xor)],
                    signed,
                    sources,
                );
            }
            Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl => self.shift(op, dst, a, b),
            Op::MinS | Op::MaxS => self.extremum(op == Op::MinS, signed, a, b),
            Op::MinU | Op::MaxU => self.extremum(op == Op::MinU, dst, a, b),
            Op::AddSatS | Op::AddSatU => {
                let (sources, dst) =
                    (self.sources(a, b, op == Op::AddSatS), if op == Op::AddSatS { signed } else { dst });
                self.out.with(|state| state.saturated(), |out| out.op(Opcode::Add, dst, sources));
            }
            Op::DivS | Op::DivU | Op::RemS | Op::RemU if ty == ir::Type::I32 => {
                let dst = if matches!(op, Op::DivS | Op::RemS) { signed } else { dst };
                let function =
                    if matches!(op, Op::DivS | Op::DivU) { MathFn::IntQuotient } else { MathFn::IntRemainder };
                let sources = [a, b].map(|arg| self.materialise(arg).view(dst.ty(), 0));
                self.math(function, dst, &sources);
            }
            _ => return self.unexpected(id),
        }
        dst
    }

    /// The lesser or the greater of two. A byte is written with its extension, so that it can be a second source.
    fn extremum(&mut self, lesser: bool, mut dst: Value, mut a: Id, mut b: Id) {
        let signed = dst.ty().is_signed();
        if dst.ty().bytes() == 1 && !self.out.target.has_byte_src1() {
            let [first, second] = [a, b].map(|id| self.int_source(id, signed));
            if !second.is_imm() && self.known_word(second).is_none() && self.known_word(first).is_some() {
                (a, b) = (b, a);
            }
            let word = dst.view(int_type(ir::Type::I16, signed), 0);
            self.tables.words.insert(dst.place(), (self.block, word));
            dst = word;
        }
        let sources = self.sources(a, b, signed);
        self.out.emit(extremum(lesser), dst, &sources);
    }

    fn unary(&mut self, id: Id, dst: Value) -> Value {
        let inst = &self.function[id];
        let (opcode, signed) = match inst.op() {
            Op::Not => (Opcode::Not, false),
            Op::Abs => (Opcode::Mov, true),
            Op::Clz => (Opcode::Lzd, false),
            Op::Popcount => (Opcode::Cbit, false),
            Op::BitReverse => (Opcode::Bfrev, false),
            _ => return self.unexpected(id),
        };
        let source = self.bit_source(inst.args()[0], int_type(inst.ty(), signed));
        let source = self.in_register(inst.args()[0], source);
        self.out.op(opcode, dst, [source.map(|op| op.with_modifiers(false, signed))]);
        dst
    }

    /// Two sources, of which at least one has the width of the operation, so that the hardware works at that width.
    pub(super) fn sources(&mut self, a: Id, b: Id, signed: bool) -> [Value; 2] {
        let (ty, second) = (self.function[a].ty(), self.int_source(b, signed));
        let first = if second.ty().bytes() < ty.bytes() {
            self.bit_source(a, int_type(ty, signed))
        } else {
            self.int_source(a, signed)
        };
        [self.in_register(a, first), self.legal_src1(second)]
    }

    /// The sources of a logic operation, which may read a complement as a negated source.
    pub(super) fn logic_sources(&mut self, a: Id, b: Id) -> [Value; 2] {
        let complemented = |id: Id| match self.foldable(id) {
            Some((Op::Not, &[inner]))
                if self.out.target.has_logic_not_modifier() && self.function[id].ty() == ir::Type::I32 =>
            {
                Some(inner)
            }
            _ => None,
        };
        let inner = [a, b].map(complemented);
        if inner == [None; 2] {
            return self.sources(a, b, true);
        }
        [0, 1].map(|side| {
            let id = inner[side].unwrap_or([a, b][side]);
            let value = self.bit_source(id, Type::D);
            match inner[side] {
                Some(_) => self.in_register(id, value).map(Operand::negated),
                None if side == 0 => self.in_register(id, value),
                None => value,
            }
        })
    }

    /// The byte or word of another value that `id` is, if it only picks one out.
    fn extracted(&mut self, id: Id) -> Option<Value> {
        let (ty, inst) = (self.extraction(id)?, &self.function[id]);
        let a = inst.args()[0];
        Some(if inst.op() == Op::And { self.low_part(a, ty) } else { self.part(a, ty, inst.ty().bytes() - ty.bytes()) })
    }

    /// The type of what `id` picks out of its first operand, at the bottom or the top.
    pub(super) fn extraction(&self, id: Id) -> Option<Type> {
        let (inst, &[_, b]) = (&self.function[id], self.function[id].args()) else { return None };
        let (k, width) = (self.function.constant(b)?, u64::from(inst.ty().bits()));
        let (bits, signed) = match inst.op() {
            Op::And if k == 0xFF || k == 0xFFFF => (u64::from(k.count_ones()), false),
            Op::ShrU | Op::ShrS if k < width && matches!(width - k, 8 | 16) => (width - k, inst.op() == Op::ShrS),
            _ => return None,
        };
        Type::integer(bits as u32 / 8, signed).filter(|_| bits < width)
    }

    /// The low `ty` of a value. Where that was shifted down from within another, it is read there.
    pub(super) fn low_part(&mut self, id: Id, ty: Type) -> Value {
        let inst = &self.function[id];
        if let (Op::ShrU | Op::ShrS, &[whole, count]) = (inst.op(), inst.args())
            && let Some(count) = self.function.constant(count).map(|count| count as u32)
            && count.is_multiple_of(8 * ty.bytes())
            && self.usage.is_lazy(id)
        {
            return self.part(whole, ty, count / 8);
        }
        self.part(id, ty, 0)
    }

    /// The `ty` that lies `byte` bytes into a value.
    pub(super) fn part(&mut self, id: Id, ty: Type, byte: u32) -> Value {
        let value = self.value(id);
        let usable = !value.is_imm() && !value.op.has_modifier() && byte + ty.bytes() <= value.ty().bytes();
        if usable { value } else { self.materialise(id) }.view(ty, byte)
    }

    /// The boolean of which `id` is the 0 or 1, if that need not exist on its own.
    fn counted(&self, id: Id) -> Option<Id> {
        let (Op::Select, &[condition, one, zero]) = self.foldable(id)? else { return None };
        (self.function.constant(one) == Some(1)
            && self.function.constant(zero) == Some(0)
            && self.is_uniform(id) != self.usage.in_lanes(condition))
        .then_some(condition)
    }

    pub(super) fn add(&mut self, op: Op, dst: Value, a: Id, b: Id) {
        let is_sum = matches!(op, Op::Add);
        for (base, bit) in [(a, b), (b, a)].into_iter().take(if is_sum { 2 } else { 1 }) {
            if let Some(condition) = self.counted(bit).filter(|_| self.is_uniform(bit) == dst.is_uniform()) {
                let flag = if dst.is_uniform() { self.thread_flag(condition) } else { self.flag(condition) };
                let step = Value::imm(if is_sum { 1 } else { u64::MAX }, Type::W);
                self.copy_value(dst.view(int_type(self.function[a].ty(), false), 0), base);
                return self.out.with(|state| state.when(flag), |out| out.op(Opcode::Add, dst, [dst, step]));
            }
        }
        let first = self.int_source(a, true);
        let second = if is_sum { self.int_source(b, true) } else { self.bit_source(b, dst.ty()) };
        let second = if is_sum { second } else { self.in_register(b, second).map(Operand::negated) };
        let swap = first.is_imm() && !second.is_imm() || second.ty().bytes() == 1 && first.ty().bytes() > 1;
        let (first, second) = if swap { (second, first) } else { (self.in_register(a, first), second) };
        let second = self.legal_src1(second);
        self.out.op(Opcode::Add, dst, [first, second]);
    }

    /// A dword as a word, if it fits in one.
    fn as_word(&mut self, id: Id) -> Option<Value> {
        let value = self.value(id);
        match value.op.imm_bits() {
            Some(bits) if bits <= 0xFFFF => Some(Value::imm(bits, Type::UW)),
            Some(bits) => i16::try_from(bits as i32).ok().map(|_| Value::imm(bits, Type::W)),
            None if value.ty().bytes() <= 2 => Some(value),
            None => (!self.function.known_zeros(id) <= 0xFFFF).then(|| self.part(id, Type::UW, 0)),
        }
    }

    fn multiply(&mut self, dst: Value, a: Id, b: Id) {
        if dst.ty().bytes() < 4 {
            let sources = self.sources(a, b, true);
            return self.out.op(Opcode::Mul, dst, sources);
        }
        for (whole, word) in [(a, b), (b, a)] {
            // The simplifier cannot join these two where the factor is the width.
            if let (Some((Op::Shl, &[inner, count])), Op::Builtin(Builtin::SubgroupWidth)) =
                (self.foldable(whole), self.function[word].op())
                && let Some(count) = self.function.constant(count).map(|it| it + u64::from(self.out.width.ilog2()))
                && count < 32
            {
                let source = self.bit_source(inner, Type::D);
                let sources = [self.in_register(inner, source), Value::imm(count, Type::D)];
                return self.out.op(Opcode::Shl, dst, sources);
            }
            if let Some(word) = self.as_word(word) {
                let first = self.int_source(whole, true);
                let sources = [self.in_register(whole, first), self.legal_src1(word)];
                return self.out.op(Opcode::Mul, dst, sources);
            }
        }
        let [first, second] = self.sources(a, b, true);
        if self.out.target.has_dword_multiply() {
            return self.out.op(Opcode::Mul, dst, [first, second]);
        }
        // The second factor's high word only adds to the product's high word.
        let cross = self.out.like(dst, Type::D);
        self.out.op(Opcode::Mul, cross, [first, second.view(Type::UW, 2)]);
        self.out.op(Opcode::Mul, dst, [first, second.view(Type::UW, 0)]);
        let high = dst.view(Type::UW, 2);
        self.out.op(Opcode::Add, high, [high, cross.view(Type::UW, 0)]);
    }

    fn multiply_high(&mut self, dst: Value, a: Id, b: Id) -> Value {
        let (ty, target) = (dst.ty(), self.out.target);
        let (first, second) = (
            self.materialise(a).view(ty, 0),
            if self.value(b).is_imm() { self.bit_source(b, ty) } else { self.materialise(b).view(ty, 0) },
        );
        if target.has_int64() && target.has_dword_multiply() {
            let product = self.out.like(dst, if ty.is_signed() { Type::Q } else { Type::UQ });
            self.out.op(Opcode::Mul, product, [first, second]);
            return product.view(ty, 4);
        }
        if let Some(word) = second.op.imm_bits().filter(|&bits| bits <= 0xFFFF && !ty.is_signed()) {
            // Each half of the first factor gives a product that fits a dword.
            let ([low, high], word) = ([(); 2].map(|()| self.out.like(dst, ty)), Value::imm(word, Type::UW));
            self.out.op(Opcode::Mul, low, [first.view(Type::UW, 0), word]);
            self.out.op(Opcode::Mul, high, [first.view(Type::UW, 2), word]);
            self.out.op(Opcode::Add, dst, [high, low.view(Type::UW, 2)]);
            return dst.view(Type::UW, 2);
        }
        let through_accumulator = |out: &mut Builder, dst: Value, first: Value, second: Value| {
            let low = if target.multiplies_by_low_word() { second } else { second.view(Type::UW, 0) };
            out.op(Opcode::Mul, Value::physical(Operand::arf(Arf::ACC0, ty)), [first, low]);
            let mut high = Instruction::new(Opcode::Mach, ExecState::SCALAR);
            high.state.acc_write = target.has_accumulator_write_control();
            out.emit(high, dst, &[first, second]);
        };
        if dst.is_uniform() {
            // The accumulator's element must line up with the destination's.
            let aligned = self.out.one_register(ty).as_kind(Kind::Scalar);
            self.out.writing(aligned, |out| through_accumulator(out, aligned, first, second));
            return aligned;
        }
        self.out.in_pieces(target.native_width(), |out| {
            let lane = u32::from(out.state.exec.offset);
            if lane == 0 || target.has_integer_accumulator_quarters() {
                return through_accumulator(out, dst, first, second);
            }
            // Ivy Bridge's second quarter would use an integer accumulator that does not exist.
            let moved = |value: Value| {
                if value.is_uniform() { value } else { value.map(|op| op.lane(lane)).as_kind(Kind::Raw) }
            };
            let result = out.one_register(ty);
            out.with(
                |state| state.lanes(8, 0).unmasked(),
                |out| through_accumulator(out, result, moved(first), moved(second)),
            );
            out.mov(dst, result);
        });
        dst
    }

    fn shift(&mut self, op: Op, dst: Value, a: Id, b: Id) {
        let ty = self.function[a].ty();
        let (is_signed, rotates) = (matches!(op, Op::ShrS), matches!(op, Op::Rotl));
        let dst = dst.view(int_type(ty, is_signed), 0);
        let known = self.function.constant(b);
        let value = if rotates || known.is_none() {
            self.bit_source(a, dst.ty())
        } else {
            self.int_source(a, !matches!(op, Op::ShrU))
        };
        let value = self.in_register(a, value);
        // Beside a narrower value, a word would change the execution type.
        let is_word = value.ty().bytes() == 4 && !rotates && self.out.target.prefers_word_shift_counts();
        let count_type = if is_word { int_type(ir::Type::I16, is_signed) } else { dst.ty() };
        let count = match known {
            Some(count) => immediate(count, count_type),
            None => self.shift_count(b, false),
        };
        let opcode = match op {
            Op::Shl => Opcode::Shl,
            Op::ShrS => Opcode::Asr,
            Op::ShrU => Opcode::Shr,
            _ if self.out.target.has_rotate() && ty != ir::Type::I8 => {
                let count = if known.is_some() { count } else { self.bit_source(b, dst.ty()) };
                return self.out.op(Opcode::Rol, dst, [value, count]);
            }
            _ => {
                let back = known.map_or_else(
                    || self.shift_count(b, true),
                    |count| immediate(u64::from(ty.bits()) - count, dst.ty()),
                );
                let [up, down] =
                    [(); 2].map(|()| self.out.like(dst, if ty == ir::Type::I8 { Type::UW } else { dst.ty() }));
                self.out.op(Opcode::Shl, up, [value, count]);
                self.out.op(Opcode::Shr, down, [value, back]);
                return self.out.op(Opcode::Or, dst, [up, down]);
            }
        };
        self.out.op(opcode, dst, [value, count]);
    }

    /// A count that is not constant, perhaps `negated`. The hardware takes it modulo 32, whatever the type.
    fn shift_count(&mut self, id: Id, negated: bool) -> Value {
        let ty = self.function[id].ty();
        let mut count = self.int_source(id, true);
        let word = if ty == ir::Type::I32 { Type::D } else { Type::W };
        if negated {
            let (source, back) = (self.in_register(id, count), self.out.like(count, word));
            self.out.mov(back, source.map(Operand::negated));
            count = back;
        }
        if ty != ir::Type::I32 {
            let (source, masked) = (self.in_register(id, count), self.out.like(count, word));
            self.out.op(Opcode::And, masked, [source, Value::imm((ty.bits() - 1).into(), word)]);
            count = masked;
        }
        self.legal_src1(count)
    }
}
