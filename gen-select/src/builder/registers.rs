//! New virtual registers.

use gen_isa::{Flag, Operand, Predicate, Type};
use gen_mir::{self as mir, Inst, Register, RegisterKind};

use super::{Builder, Kind, Value};

impl Builder<'_> {
    /// A register with one value for the whole thread.
    pub fn scalar(&mut self, ty: Type) -> Value {
        self.temp(true, ty)
    }

    /// Registers with a value for each lane. They are packed, but for bytes, which lie two apart: only a plain move
    /// could write packed ones.
    pub fn vector(&mut self, ty: Type) -> Value {
        self.temp(false, ty)
    }

    /// A scalar if `model` is uniform, and else a vector. Steps that take their temporaries from here run once for the
    /// thread whenever their source allows.
    pub fn like(&mut self, model: Value, ty: Type) -> Value {
        self.temp(model.is_uniform(), ty)
    }

    /// A flag, with a bit for each lane.
    pub fn flag(&mut self) -> Value {
        let (reg, ty) = (self.function.add_register(Register::flag()), self.flag_type());
        Value { reg: Some(reg), span: u8::MAX, kind: Kind::Flag(Predicate::Normal), op: Operand::flag(Flag::F0_0, ty) }
    }

    /// Whole registers with at least `bytes` bytes. An instruction uses the value's region as it stands, whatever its
    /// lanes.
    pub fn raw(&mut self, bytes: u32, ty: Type) -> Value {
        self.registers(Register::raw(bytes).unaligned(), self.width, Kind::Raw, ty)
    }

    /// As [`Builder::raw`], for memory that any later block may write, as through [`Builder::indirect_write`].
    pub fn array(&mut self, bytes: u32, ty: Type) -> Value {
        self.array_for(self.width, bytes, ty)
    }

    /// An array for each `span` lanes.
    pub(crate) fn array_for(&mut self, span: u8, bytes: u32, ty: Type) -> Value {
        let array = self.registers(Register::raw(bytes).unaligned().mutable(), span, Kind::Raw, ty);
        for first in (0..self.width).step_by(span.into()) {
            self.function.push(self.block, Inst::pseudo(mir::Kind::Undefined).with_operands(array.operand(first), &[]));
        }
        array
    }

    /// The lanes in one instruction and one virtual register.
    pub(crate) fn span(&self) -> u8 {
        self.width.min(self.max_lanes())
    }

    /// The most lanes in one instruction or message: two registers of dwords. A wider value is in two halves.
    pub(super) fn max_lanes(&self) -> u8 {
        2 * self.target.native_width()
    }

    pub(crate) fn flag_type(&self) -> Type {
        self.function.flag_type()
    }

    /// One general register.
    pub(crate) fn one_register(&mut self, ty: Type) -> Value {
        self.raw(self.target.register_bytes(), ty)
    }

    /// A register like `model` for each `span` lanes.
    #[inline(always)]
    pub(crate) fn registers(&mut self, model: Register, span: u8, kind: Kind, ty: Type) -> Value {
        let (reg, mut later, mut lane) = (self.function.add_register(model), model, span);
        while lane < self.width {
            if let RegisterKind::Lanes { first, .. } = &mut later.kind {
                *first = lane;
            }
            self.function.add_register(later);
            lane = lane.saturating_add(span.max(1));
        }
        Value { reg: Some(reg), span, kind, op: Operand::grf(0, ty) }
    }

    /// `parts` values for each lane, with the lanes `pitch` bytes apart.
    pub(crate) fn components(&mut self, ty: Type, pitch: u32, parts: u8) -> Value {
        let model = Register::lanes(0..self.span(), pitch as u8).with_parts(parts);
        self.registers(model, self.span(), Kind::Lanes, ty).map(|op| op.with_stride((pitch >> ty.log2_bytes()) as u8))
    }

    /// A temporary with elements `pitch` bytes apart; one scalar if it `is_uniform`.
    pub(crate) fn spaced(&mut self, is_uniform: bool, ty: Type, pitch: u32) -> Value {
        if !is_uniform {
            return self.components(ty, pitch, 1);
        }
        let scalar = self.registers(Register::scalar(pitch.max(4)), self.width, Kind::Scalar, ty);
        scalar.map(|op| op.with_stride((pitch >> ty.log2_bytes()) as u8))
    }

    /// A temporary in the canonical layout of its type.
    pub(crate) fn temp(&mut self, is_uniform: bool, ty: Type) -> Value {
        self.spaced(is_uniform, ty, ty.bytes().max(2))
    }

    /// Whether `value` is all of one part, in the layout that its register declares.
    pub(crate) fn fills_part(&self, value: Value) -> bool {
        let is_known = |&reg: &mir::VReg| self.function.register(reg).is_some();
        let Some(reg) = value.reg.filter(is_known).filter(|_| value.op.is_grf() && !value.op.has_modifier()) else {
            return false;
        };
        let (offset, part_bytes) = (value.op.byte_offset(), self.function.part_bytes(reg));
        match value.kind {
            Kind::Scalar => offset == 0 && part_bytes == value.ty().bytes().max(4),
            Kind::Lanes => {
                offset.is_multiple_of(part_bytes)
                    && value.span == self.span()
                    && (value.pitch() * u32::from(value.span)).max(self.target.register_bytes()) == part_bytes
            }
            _ => false,
        }
    }
}
