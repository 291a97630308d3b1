//! Getting a value in the form that an instruction can read.

use gen_ir::{self as ir, Block, Id, Op};
use gen_isa::{Opcode, Type};

use super::Selector;
use crate::code::{Kind, Val};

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
pub(super) fn immediate(bits: u64, ty: Type) -> Val {
    match ty {
        Type::B => Val::imm(i64::from(bits as i8) as u64, Type::W),
        Type::UB => Val::imm(bits & 0xFF, Type::UW),
        _ => Val::imm(bits, ty),
    }
}

impl Selector<'_> {
    /// Whether a view is narrower than its value, and so stands for its own extension.
    fn is_extension(&self, id: Id, val: Val) -> bool {
        !val.is_imm() && val.ty().bytes() < self.function[id].ty().bytes()
    }

    /// The value's own bits as `ty`, at any stride, or as an immediate.
    pub(super) fn bits(&mut self, id: Id, ty: Type) -> Val {
        let mut val = self.val(id);
        if self.is_extension(id, val) || val.op.has_modifier() {
            val = self.plain(id);
        }
        val.op.imm_bits().map_or_else(|| val.view(ty, 0), |bits| immediate(bits, ty))
    }

    /// An integer as the hardware should see it, `signed` or not; perhaps from a narrower type.
    pub(super) fn int(&mut self, id: Id, signed: bool) -> Val {
        let val = self.val(id);
        if self.is_extension(id, val) && (signed || !val.ty().is_signed()) {
            return val;
        }
        self.bits(id, int_type(self.function[id].ty(), signed))
    }

    /// A float, perhaps with modifiers. A double is never an immediate, which only a move could take.
    pub(super) fn real(&mut self, id: Id) -> Val {
        let (val, ty) = (self.val(id), float_type(self.function[id].ty()));
        let unusual = if val.is_imm() {
            ty == Type::DF
        } else {
            self.is_extension(id, val) || ty == Type::HF && !self.is_plain(id, val)
        };
        if unusual { self.plain(id) } else { val }.view(ty, 0)
    }

    /// A float that is packed or scalar, in registers, perhaps with modifiers.
    pub(super) fn packed(&mut self, id: Id) -> Val {
        let val = self.real(id);
        if self.is_plain(id, val) { val } else { self.plain(id).view(val.ty(), 0) }
    }

    /// `val`, which stands for `id`, unless it is an immediate.
    pub(super) fn in_register(&mut self, id: Id, val: Val) -> Val {
        if !val.is_imm() {
            return val;
        }
        let bytes = self.function[id].ty().bytes();
        let ty =
            if val.ty().is_float() { val.ty() } else { Type::integer(bytes, val.ty().is_signed()).unwrap_or(Type::UD) };
        self.plain(id).view(ty, 0)
    }

    /// `val` as an instruction's second source.
    pub(super) fn second(&mut self, val: Val) -> Val {
        if val.ty().bytes() > 1 || self.code.target.has_byte_src1() {
            return val;
        }
        let word = self.code.temp(val.is_uniform(), if val.ty().is_signed() { Type::W } else { Type::UW });
        self.code.mov(word, val);
        word
    }

    /// Whether `val` is in the layout that the result of `id` would have, modifiers aside.
    fn is_plain(&self, id: Id, val: Val) -> bool {
        let bytes = self.function[id].ty().bytes();
        let Some(offset) = val.op.grf_address(self.code.target).filter(|_| val.ty().bytes() == bytes) else {
            return false;
        };
        match val.kind {
            Kind::Scalar => offset.is_multiple_of(4),
            _ => val.pitch() == bytes.max(2) && offset.is_multiple_of(self.code.target.register_bytes()),
        }
    }

    /// The value in registers, in the usual layout and with no modifiers.
    pub(super) fn plain(&mut self, id: Id) -> Val {
        let (val, ty) = (self.val(id), raw_type(self.function[id].ty()));
        if self.is_plain(id, val) && !val.op.has_modifier() {
            return val.view(ty, 0);
        }
        match self.plain.get(&id) {
            Some(&(block, made)) if self.cfg.dominates(block, self.block) && made.is_uniform() == val.is_uniform() => {
                return made;
            }
            _ => {}
        }
        let made = self.code.temp(val.is_uniform(), ty);
        self.copy_value(made, id);
        self.plain.insert(id, (self.block, made));
        made
    }

    /// Writes the value's bits to `dst`, whose type is an integer no narrower than the value, or the double.
    pub(super) fn copy_value(&mut self, dst: Val, id: Id) {
        let (val, ty) = (self.val(id), self.function[id].ty());
        if self.is_extension(id, val) || val.op.has_modifier() && ty == ir::Type::F64 {
            return self.code.mov(dst, val);
        }
        let bits = val.op.imm_bits().map_or_else(|| val.view(raw_type(ty), 0), |bits| immediate(bits, raw_type(ty)));
        if ty.bytes() == 8 && !self.code.target.has_type(bits.ty()) {
            return [0, 4]
                .into_iter()
                .for_each(|byte| self.code.mov(dst.view(Type::UD, byte), bits.view(Type::UD, byte)));
        }
        // Logic keeps the denormals and NaNs that a move with modifiers might not.
        let (opcode, mask) = match (val.op.is_negated(), val.op.is_abs()) {
            (false, false) => return self.code.copy(dst, bits),
            (true, false) => (Opcode::Xor, ty.sign_bit()),
            (false, true) => (Opcode::And, !ty.sign_bit()),
            (true, true) => (Opcode::Or, ty.sign_bit()),
        };
        self.code.op(opcode, dst, [bits.map(|op| op.with_modifiers(false, false)), Val::imm(mask, bits.ty())]);
    }

    /// Before an outermost loop, loads the constants that its instructions cannot take as immediates.
    pub(super) fn hoist_constants(&mut self, header: Block) {
        let (function, cfg) = (self.function, self.cfg);
        let Some(entered) = cfg.loop_at(header).filter(|_| cfg.loop_depth(self.block) == 0) else { return };
        let is_constant = |id: &&Id| function.constant(**id).is_some();
        for &id in cfg.order()[entered.span()].iter().flat_map(|&block| function.insts(block)) {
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
                self.plain(constant);
            }
        }
    }
}
