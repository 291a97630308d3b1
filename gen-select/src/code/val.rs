//! Operands on virtual registers.

use gen_isa::{Operand, Predicate, Type};

pub(super) const NO_REG: u32 = u32::MAX;

/// How an operand depends on the lanes of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An immediate or an architecture register.
    Physical,
    /// One value for the whole thread.
    Scalar,
    /// An element for each lane.
    Lanes,
    /// Registers, with a region that is used as it stands.
    Raw,
    /// A bit for each lane, read through this predicate. A negated operand stands for inverted bits.
    Flag(Predicate),
}

/// An operand on a virtual register. The operand's address is the offset in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Val {
    pub(super) reg: u32,
    pub(crate) kind: Kind,
    pub(crate) op: Operand,
}

impl Val {
    pub(crate) const NONE: Self = Self::physical(Operand::NONE);

    pub(crate) const fn physical(op: Operand) -> Self {
        Self { reg: NO_REG, kind: Kind::Physical, op }
    }

    pub(crate) const fn imm(bits: u64, ty: Type) -> Self {
        Self::physical(Operand::imm(bits, ty))
    }

    pub(crate) const fn null(ty: Type) -> Self {
        Self::physical(Operand::null(ty))
    }

    pub(crate) fn map(self, change: impl FnOnce(Operand) -> Operand) -> Self {
        Self { op: change(self.op), ..self }
    }

    pub(crate) const fn as_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) const fn ty(self) -> Type {
        self.op.ty()
    }

    pub(crate) const fn is_imm(self) -> bool {
        self.op.is_imm()
    }

    pub(crate) fn is_uniform(self) -> bool {
        self.kind != Kind::Lanes
    }

    pub(crate) fn same_register(self, other: Self) -> bool {
        self.reg == other.reg
    }

    /// The bytes from each lane's element to the next.
    pub(crate) fn pitch(self) -> u32 {
        self.op.region().element(1) << self.ty().log2_bytes()
    }

    /// The `ty` that lies `byte` bytes into each element.
    pub(crate) fn view(self, ty: Type, byte: u32) -> Self {
        match self.op.imm_bits() {
            Some(bits) => Self::imm(bits >> (8 * byte), ty),
            None => self.map(|op| op.with_type(ty).with_stride((self.pitch() >> ty.log2_bytes()) as u8).offset(byte)),
        }
    }

    /// An immediate that will be the address of this operand, whose register is pinned.
    pub(crate) fn address(self) -> Self {
        Self { op: Operand::imm(self.op.byte_offset().into(), Type::UW), kind: Kind::Raw, ..self }
    }

    /// `op`, which reaches this operand's register through `a0`.
    pub(crate) fn through(self, op: Operand) -> Self {
        Self { op, kind: Kind::Raw, ..self }
    }
}
