//! Operands: registers, register-indirect accesses and immediates.

use crate::{Arf, Flag, Region, Target, Type};

/// Where offsets stop: far past any register file, and far from overflowing a sum.
const MAX_OFFSET: u64 = 1 << 30;

/// The bits that an immediate of each type has.
const IMMEDIATE_BITS: &[u64; Type::ALL.len()] = &{
    let (mut masks, mut at) = ([0; Type::ALL.len()], 0);
    while at < masks.len() {
        masks[at] = u64::MAX >> if Type::ALL[at].is_packed_vector() { 32 } else { 64 - 8 * Type::ALL[at].bytes() };
        at += 1;
    }
    masks
};

/// Where an operand's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In the general registers.
    Grf {
        /// The register of the first element.
        number: u16,
        /// The first element's offset in it.
        byte: u8,
    },
    /// In an architecture register.
    Arf {
        /// The register.
        register: Arf,
        /// The first element's offset in it.
        byte: u8,
    },
    /// In the general registers, at the byte address `a0.address + offset`.
    Indirect {
        /// The (first) word of `a0`.
        address: u8,
        /// Added to the address.
        offset: i16,
    },
    /// In the instruction: the value's bits, zero-extended.
    Imm(u64),
}

/// In Align16, the component of each group of four that feeds x, y, z and w.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(u8);

impl Swizzle {
    /// Each component feeds itself.
    pub const XYZW: Self = Self::new([0, 1, 2, 3]);

    /// From four component numbers, 0 (x) to 3 (w).
    pub const fn new([x, y, z, w]: [u8; 4]) -> Self {
        Self(x & 3 | (y & 3) << 2 | (z & 3) << 4 | (w & 3) << 6)
    }

    /// From two bits a component, x lowest.
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// Two bits a component, x lowest.
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// The component that feeds component `index`.
    pub const fn component(self, index: u32) -> u8 {
        self.0 >> (2 * (index & 3)) & 3
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum File {
    Grf,
    Arf,
    Indirect,
    Imm,
}

const ABS: u8 = 1;
const NEGATE: u8 = 2;
/// The write mask is kept inverted above the modifiers, so that zero means all of xyzw.
const MASKED_SHIFT: u8 = 4;
const NO_MME: u8 = u8::MAX;

/// A source or a destination: a [`Place`], a [`Type`], a [`Region`] and modifiers.
///
/// An operand does not know the size of a register. It holds a register and a byte offset that may run past that
/// register's end, and a [`Target`] resolves the two. So operands in one place may compare unequal, unless both are
/// [normalised](Operand::normalised), as those of the decoder and the parser are.
///
/// ```
/// use gen_isa::{Operand, Place, Target, Type};
///
/// let high_words = Operand::grf(4, Type::UW).at(1).with_stride(2);
/// assert_eq!(high_words.lane(8).byte_offset(), 34);
/// assert_eq!(high_words.lane(8).place(Target::SKL), Place::Grf { number: 5, byte: 2 });
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operand {
    /// An immediate's bits, a register's number above a 32-bit offset, or an address register above a 16-bit offset.
    value: u64,
    file: File,
    ty: Type,
    region: Region,
    modifiers: u8,
    swizzle: Swizzle,
    mme: u8,
}

impl Operand {
    /// What stands where an instruction has no operand: `null:ud`, a scalar.
    pub const NONE: Self = Self::null(Type::UD).scalar();

    /// Consecutive elements from `place` on, or an immediate.
    #[inline(always)]
    pub const fn new(place: Place, ty: Type) -> Self {
        let (file, value) = match place {
            Place::Grf { number, byte } => (File::Grf, (number as u64) << 32 | byte as u64),
            Place::Arf { register, byte } => (File::Arf, (register.0 as u64) << 32 | byte as u64),
            Place::Indirect { address, offset } => (File::Indirect, (address as u64) << 16 | offset as u16 as u64),
            Place::Imm(bits) => (File::Imm, bits & IMMEDIATE_BITS[ty as usize]),
        };
        let region = if matches!(file, File::Imm) { Region::SCALAR } else { Region::linear(1) };
        Self { value, file, ty, region, modifiers: 0, swizzle: Swizzle::XYZW, mme: NO_MME }
    }

    /// Consecutive elements from the start of a general register.
    #[inline]
    pub const fn grf(number: u16, ty: Type) -> Self {
        Self::new(Place::Grf { number, byte: 0 }, ty)
    }

    /// Consecutive elements from a byte address in the general registers, which is an offset from r0.
    #[inline]
    pub const fn grf_at(address: u32, ty: Type) -> Self {
        Self::grf(0, ty).offset(address)
    }

    /// Consecutive elements from the start of an architecture register.
    #[inline]
    pub const fn arf(register: Arf, ty: Type) -> Self {
        Self::new(Place::Arf { register, byte: 0 }, ty)
    }

    /// The null register.
    #[inline]
    pub const fn null(ty: Type) -> Self {
        Self::arf(Arf::NULL, ty)
    }

    /// The bits of a flag, as a scalar: `uw` for 16 lanes, `ud` for 32.
    #[inline]
    pub const fn flag(flag: Flag, ty: Type) -> Self {
        Self::new(Place::Arf { register: Arf(Arf::F0.0 | flag.register() & 0x0f), byte: 2 * flag.half() }, ty).scalar()
    }

    /// Consecutive elements from the byte address `a0.address + offset`. See also [`Region::PER_LANE`].
    #[inline]
    pub const fn indirect(address: u8, offset: i16, ty: Type) -> Self {
        Self::new(Place::Indirect { address, offset }, ty)
    }

    /// An immediate with the low bits of `bits`. Rust's numbers also convert with `From`.
    #[inline]
    pub const fn imm(bits: u64, ty: Type) -> Self {
        Self::new(Place::Imm(bits), ty)
    }

    /// Where the value is. An offset past the end of an architecture register leads to the next of its kind.
    #[inline(always)]
    pub const fn place(&self, target: Target) -> Place {
        let passed = self.value as u32 >> target.register_bytes().trailing_zeros();
        let (number, byte) = (self.number() as u64 + passed as u64, self.byte_in_register(target) as u8);
        match self.file {
            File::Grf => Place::Grf { number: at_most(number, u16::MAX as u64) as u16, byte },
            File::Arf => Place::Arf { register: Arf(at_most(number, self.number() as u64 | 0x0f) as u8), byte },
            File::Indirect => self.indirect_place(),
            File::Imm => Place::Imm(self.value),
        }
    }

    /// The same operand, named by the register in which its first element lies.
    #[inline(always)]
    #[must_use]
    pub const fn normalised(self, target: Target) -> Self {
        if self.byte_offset() < target.register_bytes() {
            return self;
        }
        Self { value: Self::new(self.place(target), self.ty).value, ..self }
    }

    /// The number of the register that a direct operand names.
    #[inline]
    const fn number(&self) -> u32 {
        (self.value >> 32) as u32
    }

    #[inline]
    const fn indirect_place(&self) -> Place {
        Place::Indirect { address: (self.value >> 16) as u8, offset: self.value as i16 }
    }

    /// The type of the elements.
    #[inline]
    pub const fn ty(&self) -> Type {
        self.ty
    }

    /// Which element each lane gets.
    #[inline]
    pub const fn region(&self) -> Region {
        self.region
    }

    /// The byte address of the first element, if it is directly in the general registers.
    #[inline]
    pub const fn grf_address(&self, target: Target) -> Option<u32> {
        if self.is_grf() { Some(self.number() * target.register_bytes() + self.value as u32) } else { None }
    }

    /// The architecture register that it names, if any. Its offset may lead on to a later one of the same kind.
    #[inline]
    pub const fn arf_register(&self) -> Option<Arf> {
        if matches!(self.file, File::Arf) { Some(Arf(self.number() as u8)) } else { None }
    }

    /// The first element's offset from the start of the register that it names, which may lie past that register's
    /// end; 0 for an indirect operand or an immediate.
    #[inline]
    pub const fn byte_offset(&self) -> u32 {
        if matches!(self.file, File::Grf | File::Arf) { self.value as u32 } else { 0 }
    }

    /// The first element's offset in the register in which it lies; 0 for an indirect operand or an immediate.
    #[inline]
    pub const fn byte_in_register(&self, target: Target) -> u32 {
        self.byte_offset() & (target.register_bytes() - 1)
    }

    /// The bits, if it is an immediate.
    #[inline]
    pub const fn imm_bits(&self) -> Option<u64> {
        if self.is_imm() { Some(self.value) } else { None }
    }

    /// Whether it is directly in the general registers.
    #[inline]
    pub const fn is_grf(&self) -> bool {
        matches!(self.file, File::Grf)
    }

    /// Whether it is an immediate.
    #[inline]
    pub const fn is_imm(&self) -> bool {
        matches!(self.file, File::Imm)
    }

    /// Whether it is addressed through `a0`.
    #[inline]
    pub const fn is_indirect(&self) -> bool {
        matches!(self.file, File::Indirect)
    }

    /// Whether it is an architecture register of the same kind as `kind`.
    #[inline]
    pub const fn is_arf(&self, kind: Arf) -> bool {
        matches!(self.arf_register(), Some(register) if register.kind().0 == kind.kind().0)
    }

    /// Whether it is the null register.
    #[inline]
    pub const fn is_null(&self) -> bool {
        self.is_arf(Arf::NULL)
    }

    /// Whether it is an accumulator.
    #[inline]
    pub const fn is_accumulator(&self) -> bool {
        self.is_arf(Arf::ACC0)
    }

    /// Whether every lane gets the same value.
    #[inline]
    pub const fn is_scalar(&self) -> bool {
        self.region.is_scalar() && !self.ty.is_packed_vector()
    }

    /// Whether the value is negated, after any `abs`. For logic operations from Gen8 on, that means inverted.
    #[inline]
    pub const fn is_negated(&self) -> bool {
        self.modifiers & NEGATE != 0
    }

    /// Whether the absolute value is taken.
    #[inline]
    pub const fn is_abs(&self) -> bool {
        self.modifiers & ABS != 0
    }

    /// Whether it is negated or its absolute value is taken.
    #[inline]
    pub const fn has_modifier(&self) -> bool {
        self.modifiers & (NEGATE | ABS) != 0
    }

    /// The swizzle of an Align16 source.
    #[inline]
    pub const fn swizzle(&self) -> Swizzle {
        self.swizzle
    }

    /// The components that an Align16 destination writes, x lowest.
    #[inline]
    pub const fn write_mask(&self) -> u8 {
        !self.modifiers >> MASKED_SHIFT
    }

    /// The accumulator, `mme0` to `mme7`, that extends an operand of `madm`, `math.invm` or `math.rsqtm`.
    #[inline]
    pub const fn mme(&self) -> Option<u8> {
        if self.mme == NO_MME { None } else { Some(self.mme) }
    }

    /// Whether it has no swizzle, write mask or `mme` accumulator.
    #[inline]
    pub const fn is_align1(&self) -> bool {
        // One comparison serves for all three.
        let extras = [self.modifiers & !(NEGATE | ABS), self.swizzle.0, self.mme, 0];
        u32::from_le_bytes(extras) == u32::from_le_bytes([0, Swizzle::XYZW.0, NO_MME, 0])
    }

    /// The bytes from the first element's start to the last one's end, over `lanes` lanes.
    #[inline(always)]
    pub const fn extent(&self, lanes: u8) -> u32 {
        (self.region.element(lanes.saturating_sub(1) as u32) + 1) << self.ty.log2_bytes()
    }

    /// The same bits as another type. The region still counts elements.
    #[inline]
    #[must_use]
    pub const fn with_type(self, ty: Type) -> Self {
        if self.is_imm() { Self::imm(self.value, ty) } else { Self { ty, ..self } }
    }

    /// With another region. An immediate has none.
    #[inline]
    #[must_use]
    pub const fn with_region(self, region: Region) -> Self {
        if self.is_imm() { self } else { Self { region, ..self } }
    }

    /// With `stride` elements from each lane's to the next.
    #[inline]
    #[must_use]
    pub const fn with_stride(self, stride: u8) -> Self {
        self.with_region(Region::linear(stride))
    }

    /// The first element, for every lane.
    #[inline]
    #[must_use]
    pub const fn scalar(self) -> Self {
        self.with_region(Region::SCALAR)
    }

    /// The same, in another general register. Any operand but a direct one there stays as it is.
    #[inline]
    #[must_use]
    pub const fn in_register(self, number: u16) -> Self {
        if self.is_grf() { Self { value: (number as u64) << 32 | self.value & 0xffff_ffff, ..self } } else { self }
    }

    /// The same, from a byte address in the general registers. Any operand but a direct one there stays as it is.
    #[inline]
    #[must_use]
    pub const fn moved_to(self, address: u32) -> Self {
        if self.is_grf() { Self { value: 0, ..self }.offset(address) } else { self }
    }

    /// Starting `bytes` further on. Immediates and the null register stay as they are. An address that is too far
    /// stops at one that has no encoding, and never wraps around.
    #[inline(always)]
    #[must_use]
    pub const fn offset(self, bytes: u32) -> Self {
        let value = match self.file {
            File::Imm => self.value,
            File::Arf if self.is_null() => self.value,
            File::Grf | File::Arf => {
                self.value & !0xffff_ffff | at_most(self.value as u32 as u64 + bytes as u64, MAX_OFFSET)
            }
            File::Indirect => {
                let step = at_most(bytes as u64, u16::MAX as u64) as u16;
                self.value & !0xffff | (self.value as i16).saturating_add_unsigned(step) as u16 as u64
            }
        };
        Self { value, ..self }
    }

    /// Starting `elements` further on: the subregister number of assembly.
    #[inline]
    #[must_use]
    pub const fn at(self, elements: u32) -> Self {
        self.offset(elements.saturating_mul(self.ty.bytes()))
    }

    /// Starting at what `lane` gets.
    #[inline(always)]
    #[must_use]
    pub const fn lane(self, lane: u32) -> Self {
        if lane == 0 { self } else { self.later_lane(lane) }
    }

    const fn later_lane(self, lane: u32) -> Self {
        let moved = self.at(self.region.element(lane));
        if self.is_indirect() && self.region.vertical().is_none() {
            let address = at_most((moved.value >> 16) + (lane / self.region.width() as u32) as u64, u8::MAX as u64);
            Self { value: address << 16 | moved.value & 0xffff, ..moved }
        } else {
            moved
        }
    }

    /// With the negation toggled. Immediates cannot be encoded with modifiers.
    #[inline]
    #[must_use]
    pub const fn negated(self) -> Self {
        Self { modifiers: self.modifiers ^ NEGATE, ..self }
    }

    /// The absolute value.
    #[inline]
    #[must_use]
    pub const fn abs(self) -> Self {
        self.with_modifiers(false, true)
    }

    /// With exactly these modifiers.
    #[inline]
    #[must_use]
    pub const fn with_modifiers(self, negate: bool, abs: bool) -> Self {
        Self { modifiers: self.modifiers & !(NEGATE | ABS) | (negate as u8 * NEGATE) | (abs as u8 * ABS), ..self }
    }

    /// With a swizzle, for an Align16 source.
    #[inline]
    #[must_use]
    pub const fn with_swizzle(self, swizzle: Swizzle) -> Self {
        Self { swizzle, ..self }
    }

    /// With a write mask (x lowest), for an Align16 destination.
    #[inline]
    #[must_use]
    pub const fn with_write_mask(self, mask: u8) -> Self {
        Self { modifiers: self.modifiers & (NEGATE | ABS) | !mask << MASKED_SHIFT, ..self }
    }

    /// Extended by one of `mme0` to `mme7`, or by none (`nomme`).
    #[inline]
    #[must_use]
    pub const fn with_mme(self, mme: Option<u8>) -> Self {
        Self { mme: if let Some(index) = mme { index } else { NO_MME }, ..self }
    }

    /// In the form that destinations have: a [`Region::linear`] whose stride is not 0.
    #[inline]
    #[must_use]
    pub const fn as_destination(self) -> Self {
        match self.region.stride(u8::MAX) {
            Some(0) => self.with_stride(1),
            Some(stride) => self.with_stride(stride),
            None => self,
        }
    }
}

const fn at_most(value: u64, limit: u64) -> u64 {
    if value < limit { value } else { limit }
}

impl core::fmt::Debug for Operand {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = f.debug_tuple("Operand");
        match self.file {
            File::Grf => fields.field(&format_args!("r{}+{}", self.number(), self.byte_offset())),
            File::Arf => fields.field(&format_args!("{:?}+{}", Arf(self.number() as u8), self.byte_offset())),
            File::Indirect => fields.field(&self.indirect_place()),
            File::Imm => fields.field(&Place::Imm(self.value)),
        };
        fields.field(&self.ty).field(&self.region);
        if self.modifiers != 0 || self.swizzle != Swizzle::XYZW || self.mme != NO_MME {
            fields.field(&(self.is_negated(), self.is_abs(), self.write_mask(), self.swizzle, self.mme()));
        }
        fields.finish()
    }
}

macro_rules! immediates {
    ($($rust:ty => $ty:ident, $bits:expr;)*) => {$(
        impl From<$rust> for Operand {
            #[inline]
            fn from(value: $rust) -> Self {
                Self::imm($bits(value) as u64, Type::$ty)
            }
        }
    )*};
}

immediates! {
    u16 => UW, u16::from;
    i16 => W, i16::cast_unsigned;
    u32 => UD, u32::from;
    i32 => D, i32::cast_unsigned;
    u64 => UQ, u64::from;
    i64 => Q, i64::cast_unsigned;
    f32 => F, f32::to_bits;
    f64 => DF, f64::to_bits;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_carries_at_the_size_of_the_targets_registers() {
        let operand = Operand::grf(200, Type::D).lane(25);
        assert_eq!(operand.byte_offset(), 100);
        assert_eq!(operand.place(Target::TGL), Place::Grf { number: 203, byte: 4 });
        assert_eq!(operand.place(Target::BMG), Place::Grf { number: 201, byte: 36 });
        assert_eq!(operand.grf_address(Target::BMG), Some(200 * 64 + 100));
        assert_eq!(operand.normalised(Target::BMG), Operand::grf(201, Type::D).at(9));
    }

    #[test]
    fn an_architecture_register_keeps_its_kind() {
        let second = Operand::arf(Arf::ACC0, Type::F).at(8);
        assert_eq!(second.place(Target::TGL), Place::Arf { register: Arf::ACC1, byte: 0 });
        assert_eq!(second.place(Target::BMG), Place::Arf { register: Arf::ACC0, byte: 32 });
        assert!(second.offset(u32::MAX).normalised(Target::TGL).is_accumulator());
    }
}
