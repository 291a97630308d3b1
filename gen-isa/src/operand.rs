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

/// The bits of `Operand::flags`. An operand that is directly in the general registers has none of the three for files.
const ABS: u8 = 1;
const NEGATE: u8 = 1 << 1;
const IN_ARF: u8 = 1 << 2;
const INDIRECT: u8 = 1 << 3;
const IMMEDIATE: u8 = 1 << 4;
/// Set where `Operand::channels` is not zero, so that one test of the flags tells an ordinary operand.
const HAS_CHANNELS: u8 = 1 << 5;

/// The fields of `Operand::channels`, each zero by default: how the swizzle differs from xyzw, the components that
/// are not written, and one more than the number of the `mme` accumulator.
const SWIZZLE: u16 = 0x00ff;
const UNWRITTEN: u16 = 0x0f00;
const MME: u16 = 0xf000;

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
// In this order, an immediate is read as one word.
#[repr(C, align(8))]
pub struct Operand {
    /// A byte offset, an indirect operand's offset, or the low half of an immediate.
    low: u32,
    /// A register's number, an indirect operand's word of `a0`, or the high half of an immediate.
    high: u32,
    region: Region,
    ty: Type,
    flags: u8,
    channels: u16,
}

impl Operand {
    /// What stands where an instruction has no operand: `null:ud`, a scalar.
    pub const NONE: Self = Self::null(Type::UD).scalar();

    /// Consecutive elements from `place` on, or an immediate.
    #[inline(always)]
    pub const fn new(place: Place, ty: Type) -> Self {
        let (flags, low, high) = match place {
            Place::Grf { number, byte } => (0, byte as u32, number as u32),
            Place::Arf { register, byte } => (IN_ARF, byte as u32, register.0 as u32),
            Place::Indirect { address, offset } => (INDIRECT, offset as u16 as u32, address as u32),
            Place::Imm(bits) => {
                let bits = bits & IMMEDIATE_BITS[ty as usize];
                (IMMEDIATE, bits as u32, (bits >> 32) as u32)
            }
        };
        let region = if flags == IMMEDIATE { Region::SCALAR } else { Region::PACKED };
        Self { low, high, region, ty, flags, channels: 0 }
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
        let passed = self.low >> target.register_bytes().trailing_zeros();
        let (number, byte) = (self.number() as u64 + passed as u64, self.byte_in_register(target) as u8);
        if self.is_grf() {
            Place::Grf { number: at_most(number, u16::MAX as u64) as u16, byte }
        } else if self.is_imm() {
            Place::Imm(self.bits())
        } else if self.is_indirect() {
            self.indirect_place()
        } else {
            Place::Arf { register: Arf(at_most(number, self.number() as u64 | 0x0f) as u8), byte }
        }
    }

    /// The same operand, named by the register in which its first element lies.
    #[inline(always)]
    #[must_use]
    pub const fn normalised(self, target: Target) -> Self {
        if self.byte_offset() < target.register_bytes() {
            return self;
        }
        let Self { low, high, .. } = Self::new(self.place(target), self.ty);
        Self { low, high, ..self }
    }

    /// The number of the register that a direct operand names, from which its [offset](Operand::byte_offset) counts. For
    /// any other operand it means nothing.
    #[inline]
    pub const fn number(&self) -> u32 {
        self.high
    }

    /// All of it as two numbers: its place, with a register's number in the high half, and the rest.
    #[inline(always)]
    pub(crate) const fn words(&self) -> [u64; 2] {
        let rest = self.ty as u64 | (self.flags as u64) << 8 | (self.channels as u64) << 16;
        [self.bits(), self.region.word() as u64 | rest << 32]
    }

    /// The bits of an immediate.
    #[inline]
    const fn bits(&self) -> u64 {
        (self.high as u64) << 32 | self.low as u64
    }

    #[inline]
    const fn indirect_place(&self) -> Place {
        Place::Indirect { address: self.high as u8, offset: self.low as i16 }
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
        if self.is_grf() { Some(self.number() * target.register_bytes() + self.low) } else { None }
    }

    /// The architecture register that it names, if any. Its offset may lead on to a later one of the same kind.
    #[inline]
    pub const fn arf_register(&self) -> Option<Arf> {
        if self.flags & IN_ARF != 0 { Some(Arf(self.number() as u8)) } else { None }
    }

    /// The first element's offset from the start of the register that it names, which may lie past that register's
    /// end; 0 for an indirect operand or an immediate.
    #[inline]
    pub const fn byte_offset(&self) -> u32 {
        if self.flags & (INDIRECT | IMMEDIATE) == 0 { self.low } else { 0 }
    }

    /// The first element's offset in the register in which it lies; 0 for an indirect operand or an immediate.
    #[inline]
    pub const fn byte_in_register(&self, target: Target) -> u32 {
        self.byte_offset() & (target.register_bytes() - 1)
    }

    /// The bits, if it is an immediate.
    #[inline]
    pub const fn imm_bits(&self) -> Option<u64> {
        if self.is_imm() { Some(self.bits()) } else { None }
    }

    /// Whether it is directly in the general registers.
    #[inline]
    pub const fn is_grf(&self) -> bool {
        self.flags & (IN_ARF | INDIRECT | IMMEDIATE) == 0
    }

    /// Whether it is an immediate.
    #[inline]
    pub const fn is_imm(&self) -> bool {
        self.flags & IMMEDIATE != 0
    }

    /// Whether it is addressed through `a0`.
    #[inline]
    pub const fn is_indirect(&self) -> bool {
        self.flags & INDIRECT != 0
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
        self.flags & NEGATE != 0
    }

    /// Whether the absolute value is taken.
    #[inline]
    pub const fn is_abs(&self) -> bool {
        self.flags & ABS != 0
    }

    /// Whether it is negated or its absolute value is taken.
    #[inline]
    pub const fn has_modifier(&self) -> bool {
        self.flags & (NEGATE | ABS) != 0
    }

    /// The swizzle of an Align16 source.
    #[inline]
    pub const fn swizzle(&self) -> Swizzle {
        Swizzle(self.channel(SWIZZLE) ^ Swizzle::XYZW.0)
    }

    /// The components that an Align16 destination writes, x lowest.
    #[inline]
    pub const fn write_mask(&self) -> u8 {
        self.channel(UNWRITTEN) ^ 0xf
    }

    /// The accumulator, `mme0` to `mme7`, that extends an operand of `madm`, `math.invm` or `math.rsqtm`.
    #[inline]
    pub const fn mme(&self) -> Option<u8> {
        self.channel(MME).checked_sub(1)
    }

    #[inline]
    const fn channel(&self, field: u16) -> u8 {
        ((self.channels & field) >> field.trailing_zeros()) as u8
    }

    #[inline]
    const fn with_channel(self, field: u16, value: u8) -> Self {
        let channels = self.channels & !field | (value as u16) << field.trailing_zeros() & field;
        Self { channels, flags: self.flags & !HAS_CHANNELS | if channels == 0 { 0 } else { HAS_CHANNELS }, ..self }
    }

    /// Whether it has no swizzle, write mask or `mme` accumulator.
    #[inline]
    pub const fn is_align1(&self) -> bool {
        self.flags & HAS_CHANNELS == 0
    }

    /// Whether it is directly in the general registers, with no modifier, swizzle, write mask or `mme` accumulator.
    #[inline]
    pub const fn is_plain_grf(&self) -> bool {
        self.flags == 0
    }

    /// Whether it is an immediate, with none of those either.
    #[inline]
    pub const fn is_plain_imm(&self) -> bool {
        self.flags == IMMEDIATE
    }

    /// Whether it is just what [`Operand::null`] gives for its type.
    #[inline]
    pub const fn is_plain_null(&self) -> bool {
        let null = Self::null(self.ty);
        self.flags == null.flags && self.bits() == null.bits() && self.region.word() == null.region.word()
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
        if self.is_imm() { Self::imm(self.bits(), ty) } else { Self { ty, ..self } }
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
        if self.is_grf() { Self { high: number as u32, ..self } } else { self }
    }

    /// The same, from a byte address in the general registers. Any operand but a direct one there stays as it is.
    #[inline]
    #[must_use]
    pub const fn moved_to(self, address: u32) -> Self {
        if self.is_grf() { Self { low: 0, high: 0, ..self }.offset(address) } else { self }
    }

    /// Starting `bytes` further on. Immediates and the null register stay as they are. An address that is too far
    /// stops at one that has no encoding, and never wraps around.
    #[inline(always)]
    #[must_use]
    pub const fn offset(self, bytes: u32) -> Self {
        let low = if self.is_grf() || self.flags & IN_ARF != 0 && !self.is_null() {
            at_most(self.low as u64 + bytes as u64, MAX_OFFSET) as u32
        } else if self.is_indirect() {
            let step = at_most(bytes as u64, u16::MAX as u64) as u16;
            (self.low as i16).saturating_add_unsigned(step) as u16 as u32
        } else {
            self.low
        };
        Self { low, ..self }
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

    #[inline]
    const fn later_lane(self, lane: u32) -> Self {
        let moved = self.at(self.region.element(lane));
        if self.is_indirect() && self.region.vertical().is_none() {
            let address = at_most(moved.high as u64 + (lane / self.region.width() as u32) as u64, u8::MAX as u64);
            Self { high: address as u32, ..moved }
        } else {
            moved
        }
    }

    /// With the negation toggled. Immediates cannot be encoded with modifiers.
    #[inline]
    #[must_use]
    pub const fn negated(self) -> Self {
        Self { flags: self.flags ^ NEGATE, ..self }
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
        Self { flags: self.flags & !(NEGATE | ABS) | (negate as u8 * NEGATE) | (abs as u8 * ABS), ..self }
    }

    /// With a swizzle, for an Align16 source.
    #[inline]
    #[must_use]
    pub const fn with_swizzle(self, swizzle: Swizzle) -> Self {
        self.with_channel(SWIZZLE, swizzle.0 ^ Swizzle::XYZW.0)
    }

    /// With a write mask (x lowest), for an Align16 destination.
    #[inline]
    #[must_use]
    pub const fn with_write_mask(self, mask: u8) -> Self {
        self.with_channel(UNWRITTEN, !mask)
    }

    /// Extended by one of `mme0` to `mme7`, or by none (`nomme`). A number that is too large stops at one that has no
    /// encoding.
    #[inline]
    #[must_use]
    pub const fn with_mme(self, mme: Option<u8>) -> Self {
        self.with_channel(MME, if let Some(index) = mme { at_most(index as u64 + 1, 0xf) as u8 } else { 0 })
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
        match self.arf_register() {
            Some(register) => fields.field(&format_args!("{register:?}+{}", self.byte_offset())),
            None if self.is_indirect() => fields.field(&self.indirect_place()),
            None if self.is_imm() => fields.field(&Place::Imm(self.bits())),
            None => fields.field(&format_args!("r{}+{}", self.number(), self.byte_offset())),
        };
        fields.field(&self.ty).field(&self.region);
        if self.has_modifier() || !self.is_align1() {
            fields.field(&(self.is_negated(), self.is_abs(), self.write_mask(), self.swizzle(), self.mme()));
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
