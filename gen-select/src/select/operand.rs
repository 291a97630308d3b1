//! Getting a value in the form that an instruction can read.

use gen_ir::{self as ir, Block, Id, Op};
use gen_isa::{Opcode, Type};

use super::Selector;
use crate::builder::{Kind, Value};

/// The type under which a move keeps every bit. Doubles are the only 64-bit values that are moved whole.
pub(super) fn raw_type(ty: ir::Type) -> Type {
    if ty == ir::Type::F64 { Type::DF } else { int_type(ty, false) }
}

pub(super) fn int_type(ty: ir::Type, signed: bool) -> Type {
    Type::integer(ty.bytes(), signed).unwrap_or(Type::UW)
}

pub(super) fn float_type(ty: ir::Type) -> Type {
    match ty {
        ir::Type::F16 => Type::HF,
        ir::Type::F64 => Type::DF,
        _ => Type::F,
    }
}

/// An immediate of the integer type `ty`. There are none of bytes.
pub(super) fn immediate(bits: u64, ty: Type) -> Value {
    match ty {
        Type::B => Value::imm(i64::from(bits as i8) as u64, Type::W),
        Type::UB => Value::imm(bits & 0xFF, Type::UW),
        _ => Value::imm(bits, ty),
    }
}

impl Selector<'_> {
    /// Whether a view is narrower than its value, and so stands for its own extension.
    pub(super) fn is_extension(&self, id: Id, value: Value) -> bool {
        !value.is_imm() && value.ty().bytes() < self.function[id].ty().bytes()
    }

    /// The value's own bits as `ty`, at any stride, or as an immediate.
    pub(super) fn bit_source(&mut self, id: Id, ty: Type) -> Value {
        let mut value = self.value(id);
        if self.is_extension(id, value) || value.op.has_modifier() {
            value = self.materialise(id);
        }
        value.op.imm_bits().map_or_else(|| value.view(ty, 0), |bits| immediate(bits, ty))
    }

    /// An integer as the hardware should see it, `signed` or not; perhaps from a narrower type.
    pub(super) fn int_source(&mut self, id: Id, signed: bool) -> Value {
        let value = self.value(id);
        if self.is_extension(id, value) && (signed || !value.ty().is_signed()) {
            return value;
        }
        self.bit_source(id, int_type(self.function[id].ty(), signed))
    }

    /// A float, perhaps with modifiers. A double is never an immediate, which only a move could take.
    pub(super) fn float_source(&mut self, id: Id) -> Value {
        let (value, ty) = (self.value(id), float_type(self.function[id].ty()));
        let unusual = if value.is_imm() {
            ty == Type::DF
        } else {
            self.is_extension(id, value) || ty == Type::HF && !self.is_canonical(id, value)
        };
        if unusual { self.materialise(id) } else { value }.view(ty, 0)
    }

    /// A float that is packed or scalar, in registers, perhaps with modifiers.
    pub(super) fn packed_source(&mut self, id: Id) -> Value {
        let value = self.float_source(id);
        if self.is_canonical(id, value) { value } else { self.materialise(id).view(value.ty(), 0) }
    }

    /// `value`, which stands for `id`, unless it is an immediate.
    pub(super) fn in_register(&mut self, id: Id, value: Value) -> Value {
        if !value.is_imm() {
            return value;
        }
        let bytes = self.function[id].ty().bytes();
        let ty = if value.ty().is_float() {
            value.ty()
        } else {
            Type::integer(bytes, value.ty().is_signed()).unwrap_or(Type::UD)
        };
        self.materialise(id).view(ty, 0)
    }

    /// `value` as an instruction's second source.
    pub(super) fn legal_src1(&mut self, value: Value) -> Value {
        if value.ty().bytes() > 1 || self.out.target.has_byte_src1() {
            return value;
        }
        self.known_word(value).unwrap_or_else(|| {
            let word = self.out.like(value, if value.ty().is_signed() { Type::W } else { Type::UW });
            self.out.mov(word, value);
            self.tables.words.insert(value.place(), (self.block, word));
            word
        })
    }

    /// The word that has been made of a byte, if there is one.
    pub(super) fn known_word(&self, byte: Value) -> Option<Value> {
        let &(block, word) = self.tables.words.get(&byte.place())?;
        self.cfg.dominates(block, self.block).then_some(word)
    }

    /// Whether `value` is in the layout that the result of `id` would have, modifiers aside.
    fn is_canonical(&self, id: Id, value: Value) -> bool {
        let bytes = self.function[id].ty().bytes();
        let Some(offset) = value.op.grf_address(self.out.target).filter(|_| value.ty().bytes() == bytes) else {
            return false;
        };
        match value.kind {
            Kind::Scalar => offset.is_multiple_of(4),
            _ => value.pitch() == bytes.max(2) && offset.is_multiple_of(self.out.target.register_bytes()),
        }
    }

    /// The value in registers, in the canonical layout of its type and with no modifiers.
    pub(super) fn materialise(&mut self, id: Id) -> Value {
        let (value, ty) = (self.value(id), raw_type(self.function[id].ty()));
        if self.is_canonical(id, value) && !value.op.has_modifier() {
            return value.view(ty, 0);
        }
        match self.tables.materialised.get(&id) {
            Some(&(block, made))
                if self.cfg.dominates(block, self.block) && made.is_uniform() == value.is_uniform() =>
            {
                return made;
            }
            _ => {}
        }
        let made = self.out.like(value, ty);
        self.copy_value(made, id);
        self.tables.materialised.insert(id, (self.block, made));
        made
    }

    /// Writes the value's bits to `dst`, whose type is an integer no narrower than the value, or the double.
    pub(super) fn copy_value(&mut self, dst: Value, id: Id) {
        let (value, ty) = (self.value(id), self.function[id].ty());
        if self.is_extension(id, value) || value.op.has_modifier() && ty == ir::Type::F64 {
            return self.out.mov(dst, value);
        }
        let bits =
            value.op.imm_bits().map_or_else(|| value.view(raw_type(ty), 0), |bits| immediate(bits, raw_type(ty)));
        if ty.bytes() == 8 && !self.out.target.has_type(bits.ty()) {
            return [0, 4]
                .into_iter()
                .for_each(|byte| self.out.mov(dst.view(Type::UD, byte), bits.view(Type::UD, byte)));
        }
        // Logic keeps the denormals and NaNs that a move with modifiers might not.
        let (opcode, mask) = match (value.op.is_negated(), value.op.is_abs()) {
            (false, false) => return self.out.copy(dst, bits),
            (true, false) => (Opcode::Xor, ty.sign_bit()),
            (false, true) => (Opcode::And, !ty.sign_bit()),
            (true, true) => (Opcode::Or, ty.sign_bit()),
        };
        self.out.op(opcode, dst, [bits.map(|op| op.with_modifiers(false, false)), Value::imm(mask, bits.ty())]);
    }

    /// Before an outermost loop, loads the constants that its instructions cannot take as immediates.
    pub(super) fn hoist_constants(&mut self, header: Block) {
        let (function, cfg) = (self.function, self.cfg);
        let Some(entered) = cfg.loop_at(header).filter(|_| cfg.loop_depth(self.block) == 0) else { return };
        let is_constant = |id: &&Id| function.constant(**id).is_some();
        for &id in cfg.order()[entered.span()].iter().flat_map(|&block| function.insts(block)) {
            self.funnel(id).into_iter().for_each(|funnel| _ = self.funnel_mask(funnel.count));
            let args = function[id].args();
            let needed = match function[id].op() {
                Op::Fma | Op::FDiv | Op::DivS | Op::DivU | Op::RemS | Op::RemU => args,
                Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl => &args[..1],
                Op::Select if function[id].ty().is_float() && args[1..].iter().all(|arg| is_constant(&arg)) => {
                    &args[1..2]
                }
                op if op.is_pure() && args.last().is_some_and(|&last| function[last].ty() == ir::Type::F64) => args,
                _ => &[],
            };
            for &constant in needed.iter().filter(is_constant).filter(|&&id| function[id].ty() != ir::Type::Bool) {
                self.materialise(constant);
            }
        }
    }
}
