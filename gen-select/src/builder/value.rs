//! The builder's operands.

use gen_isa::{Operand, Predicate, Type};
use gen_mir::VReg;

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

/// Where a value starts and what it is read as, as a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    reg: Option<VReg>,
    is_uniform: bool,
    form: Operand,
}

/// An operand that knows whether it is uniform: a scalar, a vector with an element for each lane, a flag, an immediate
/// or an architecture register. Rust's numbers convert to immediates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    /// The first of its virtual registers, unless it has none.
    pub(super) reg: Option<VReg>,
    /// The lanes that each of those serves. The next lanes are in the next register.
    pub(super) span: u8,
    pub(crate) kind: Kind,
    /// Its form. The offset counts from the virtual register's start.
    pub(crate) op: Operand,
}

impl Value {
    pub(crate) const NONE: Self = Self::physical(Operand::NONE);

    /// An immediate or an architecture register.
    pub const fn physical(op: Operand) -> Self {
        Self { reg: None, span: u8::MAX, kind: Kind::Physical, op }
    }

    /// An immediate with the low bits of `bits`.
    pub const fn imm(bits: u64, ty: Type) -> Self {
        Self::physical(Operand::imm(bits, ty))
    }

    /// The null register, for a result that is not wanted.
    pub const fn null(ty: Type) -> Self {
        Self::physical(Operand::null(ty))
    }

    /// In the same registers, with another type, region, offset or modifiers.
    #[must_use]
    pub fn map(self, change: impl FnOnce(Operand) -> Operand) -> Self {
        Self { op: change(self.op), ..self }
    }

    /// A number's negative, or a flag's opposite.
    #[must_use]
    pub fn negated(self) -> Self {
        self.map(Operand::negated)
    }

    /// The `ty` that lies `byte` bytes into each element.
    #[inline]
    #[must_use]
    pub fn view(self, ty: Type, byte: u32) -> Self {
        match self.op.imm_bits() {
            Some(bits) => Self::imm(bits.unbounded_shr(byte.saturating_mul(8)), ty),
            None => self.map(|op| op.with_type(ty).with_stride((self.pitch() >> ty.log2_bytes()) as u8).offset(byte)),
        }
    }

    /// One lane's element of a vector, as a scalar.
    #[must_use]
    pub fn lane(self, lane: u8) -> Self {
        match self.kind {
            Kind::Lanes => Self { kind: Kind::Scalar, op: self.op.lane((lane % self.span).into()), ..self.piece(lane) },
            _ => self,
        }
    }

    /// The type of its elements.
    pub const fn ty(self) -> Type {
        self.op.ty()
    }

    /// Whether it is an immediate.
    pub const fn is_imm(self) -> bool {
        self.op.is_imm()
    }

    /// Whether it is the same for all lanes. A flag is, as its bits are one number.
    pub fn is_uniform(self) -> bool {
        self.kind != Kind::Lanes
    }

    pub(crate) const fn as_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn place(self) -> Place {
        Place { reg: self.reg, is_uniform: self.is_uniform(), form: self.op }
    }

    pub(crate) fn same_register(self, other: Self) -> bool {
        self.reg == other.reg
    }

    /// The bytes from each lane's element to the next.
    pub(crate) fn pitch(self) -> u32 {
        self.op.region().element(1) << self.ty().log2_bytes()
    }

    /// The register that serves `lane`, as if it were the only one.
    #[inline]
    pub(super) fn piece(self, lane: u8) -> Self {
        Self { reg: self.reg.map(|reg| reg.plus((lane / self.span).into())), span: u8::MAX, ..self }
    }

    /// The operand for the lanes from `first` on.
    #[inline(always)]
    pub(super) fn operand(&self, first: u8) -> gen_mir::Operand {
        // The first two registers take no division.
        let (piece, lane) = match first.checked_sub(self.span) {
            None => (0, first),
            Some(0) => (1, 0),
            Some(_) => (first / self.span, first % self.span),
        };
        let form = match self.kind {
            Kind::Lanes => self.op.lane(lane.into()),
            Kind::Scalar => self.op.scalar(),
            _ => self.op,
        };
        self.reg.map_or(form.into(), |reg| gen_mir::Operand::new(reg.plus(piece.into()), form))
    }
}

macro_rules! immediates {
    ($($number:ty),*) => {$(
        impl From<$number> for Value {
            fn from(number: $number) -> Self {
                Self::physical(number.into())
            }
        }
    )*};
}

immediates!(u16, i16, u32, i32, u64, i64, f32, f64);
