//! The format of one- and two-source instructions, whose operand fields sends and branches share.

use core::hint::cold_path;

use gen_isa::{Arf, Generation, Instruction, MathFn, Opcode, Operand, Options, Place, Region, Swizzle, Target, Type};

use super::field::VOID;
use super::layout::{IMMEDIATE, OperandFields};
use super::lookup::OperandLookups;
use super::meanings::RESERVED;
use super::{Bits, Decoding, Encoding, require};
use crate::{EncodeError, Part};

const ARF: u32 = 0;
pub(super) const GRF: u32 = 1;
/// The code of an operand that no `mme` accumulator extends.
const NO_MME: u8 = 8;

/// The codes of the strides 0, 1, 2, 4 and so on up to 32. Other strides get one that fits no field.
const STRIDES: [u8; 256] = {
    let (mut codes, mut code) = ([u8::MAX; 256], 0);
    while code <= 6 {
        codes[1 << code >> 1] = code as u8;
        code += 1;
    }
    codes
};

#[inline(always)]
pub(super) const fn stride_code(stride: u8) -> u32 {
    STRIDES[stride as usize] as u32
}

/// The code of a source's vertical stride. Rows that have their own addresses fill the field.
#[inline(always)]
const fn vertical_code(fields: &OperandFields, region: Region) -> u32 {
    if let Some(vertical) = region.vertical() { stride_code(vertical) } else { fields.vertical.get(u128::MAX) }
}

/// A source's region in its fields, or [`VOID`].
#[inline(always)]
pub(super) const fn source_region_bits(fields: &OperandFields, region: Region) -> u128 {
    let width = match stride_code(region.width()) {
        code @ 1..=5 => fields.width.place(code - 1),
        _ => VOID,
    };
    let vertical = fields.vertical.place_or_void(vertical_code(fields, region));
    vertical | width | fields.horizontal.place_or_void(stride_code(region.horizontal()))
}

/// An Align1 operand's region in its fields, or [`VOID`]. A destination has only a stride.
#[inline(always)]
pub(super) const fn region_bits(fields: &OperandFields, region: Region) -> u128 {
    match region.stride(32) {
        _ if fields.vertical.exists() => source_region_bits(fields, region),
        Some(stride @ 1..) => fields.horizontal.place_or_void(stride_code(stride)),
        _ => VOID,
    }
}

#[inline(always)]
pub(super) const fn stride_of(code: u32) -> u8 {
    (1u32 << code >> 1) as u8
}

pub(super) fn mme_code(target: Target, operand: &Operand) -> Encoding<u8> {
    require(operand.mme().is_none_or(|index| index < NO_MME), Part::Mme)?;
    require(operand.is_grf(), Part::File)?;
    require(operand.byte_in_register(target) == 0, Part::Subregister)?;
    require(operand.region().stride(32) == Some(1), Part::Region)?;
    require(operand.swizzle() == Swizzle::XYZW && operand.write_mask() == 0xf, Part::Swizzle)?;
    Ok(operand.mme().unwrap_or(NO_MME))
}

/// A macro operand at the start of `read`'s register, extended as `code` says.
pub(super) fn macro_operand(target: Target, read: Operand, code: u8) -> Decoding<Operand> {
    let Place::Grf { number, .. } = read.place(target) else { return Err(Part::File.into()) };
    require(code <= NO_MME, Part::Mme)?;
    let operand = Operand::grf(number, read.ty()).with_modifiers(read.is_negated(), read.is_abs());
    Ok(operand.with_mme((code < NO_MME).then_some(code)))
}

/// Refuses what only Align16 and macro instructions can say.
#[inline(always)]
pub(super) fn require_align1(operand: &Operand) -> Result<(), Part> {
    require(operand.is_align1(), if operand.mme().is_some() { Part::Mme } else { Part::Swizzle })
}

/// The codes of a source's vertical stride, its width and its horizontal stride, in 4, 3 and 2 bits.
#[inline(always)]
pub(super) const fn region_codes(fields: &OperandFields, bits: u128) -> u32 {
    let rows = fields.width.then(fields.vertical);
    debug_assert!(rows.is_one_run());
    fields.horizontal.then(rows).get(bits)
}

impl<const G: usize, const QUICK: bool> Bits<G, QUICK> {
    #[inline(always)]
    fn require_room_for_src1(instruction: &Instruction) -> Result<(), Part> {
        let [src0, src1, _] = &instruction.src;
        let is_wide = src1.is_imm() && src1.ty().bytes() == 8;
        // The quick copy has given up on both by now.
        require(QUICK || !src0.is_imm() && !is_wide, Part::Immediate)
    }

    /// From Gen12 a 64-bit immediate covers the condition modifier.
    #[inline(always)]
    fn require_room_for_function(instruction: &Instruction) -> Encoding {
        let covered = !QUICK
            && Self::GENERATION >= Generation::Gen12
            && instruction.src[0].is_imm()
            && instruction.src[0].ty().bytes() == 8;
        Ok(require(!covered || (instruction.cond_mod.is_none() && instruction.opcode != Opcode::Math), Part::CondMod)?)
    }

    pub(super) fn with_basic(self, instruction: &Instruction) -> Encoding<Self> {
        match instruction.math_function().is_some_and(MathFn::is_macro) {
            true => self.with_macro(instruction),
            false => self.with_sources(instruction, instruction.source_count()),
        }
    }

    #[inline(always)]
    pub(super) fn with_sources(mut self, instruction: &Instruction, sources: usize) -> Encoding<Self> {
        let (layout, [src0, src1, _]) = (Self::LAYOUT, &instruction.src);
        let align16 = Self::has(instruction, Options::ALIGN16);
        self.put_header(instruction, instruction.state.width, align16)?;
        self.put_function(instruction)?;
        self.put_dst(&instruction.dst, align16)?;
        if Self::is(instruction.opcode, Opcode::Dim) {
            self = self.with_double_immediate(instruction)?;
        } else {
            self.put_src(0, src0, align16, !QUICK || sources == 1)?;
        }
        if sources == 2 {
            Self::require_room_for_src1(instruction)?;
            self.put_src(1, src1, align16, true)?;
        } else if align16 {
            self.put_absent_align16_src1(instruction)?;
        } else if Self::is(instruction.opcode, Opcode::Movi) && !src0.is_imm() {
            // From Gen11 it has a second source, which is null.
            self.put_register_type(&layout.src[1], Type::UD)?;
        }
        Self::require_room_for_function(instruction).map(|()| self)
    }

    /// Haswell has no type for the double immediate of `dim`, and calls it a float.
    #[inline(never)]
    fn with_double_immediate(mut self, instruction: &Instruction) -> Encoding<Self> {
        let source = &instruction.src[0];
        let bits = source.imm_bits().filter(|_| source.ty() == Type::DF).ok_or(Part::Immediate)?;
        require(!instruction.state.is_predicated() && instruction.state.flag.index() == 0, Part::Flag)?;
        self.put_immediate_type(&Self::LAYOUT.src[0], Type::F)?;
        self.put_wide_immediate(bits);
        Ok(self)
    }

    #[inline(never)]
    fn with_macro(mut self, instruction: &Instruction) -> Encoding<Self> {
        let (align16, stated16) = (Self::GENERATION < Generation::Gen11, instruction.options.has(Options::ALIGN16));
        self.put_header(instruction, instruction.state.width, align16 || stated16)?;
        self.put_function(instruction)?;
        require(!stated16, Part::AccessMode)?;
        self.put_macro_operands(instruction, align16).map(|()| self)
    }

    /// Intel's assembler has no Align16, so there the unused fields are as Mesa fills them.
    fn put_absent_align16_src1(&mut self, instruction: &Instruction) -> Encoding {
        let (layout, src0) = (Self::LAYOUT, &instruction.src[0]);
        if src0.is_imm() && (src0.ty().bytes() < 8 || instruction.opcode == Opcode::Dim) {
            self.put(layout.src[1].ty, self.get(layout.src[0].ty));
        } else if instruction.opcode == Opcode::Math && !src0.is_imm() {
            self.put_align16_null_src1(Type::F)?;
        }
        Ok(())
    }

    pub(super) fn put_align16_null_src1(&mut self, ty: Type) -> Encoding {
        self.put_any_src(1, &Operand::null(ty).with_region(Region::new(4, 4, 1)), true)
    }

    /// The `mme` accumulator takes the low bits of the subregister, in either access mode.
    fn put_macro_operands(&mut self, instruction: &Instruction, align16: bool) -> Encoding {
        let layout = Self::LAYOUT;
        let operands = core::iter::once(&instruction.dst).chain(instruction.sources());
        for (operand, fields) in operands.zip([&layout.dst, &layout.src[0], &layout.src[1]]) {
            let code = mme_code(Self::TARGET, operand)?;
            self.put_place(fields, operand)?;
            self.put_register_type(fields, operand.ty())?;
            self.put(fields.byte, code << Self::mme_shift(fields));
            if !fields.vertical.exists() {
                require(!operand.has_modifier(), Part::Modifier)?;
                self.put(fields.horizontal, !align16);
                continue;
            }
            self.put(fields.negate, operand.is_negated());
            self.put(fields.abs, operand.is_abs());
            match Self::GENERATION {
                _ if align16 => self.put(fields.vertical, stride_code(if operand.ty() == Type::DF { 2 } else { 4 })),
                _ if instruction.state.width == 1 => {}
                Generation::Gen11 => self.put_region(fields, Region::new(2, 2, 1))?,
                _ => self.put_region(fields, Region::linear(1))?,
            }
        }
        Ok(())
    }

    /// It passes over the bit for an odd byte.
    fn mme_shift(fields: &OperandFields) -> u32 {
        (!fields.byte.is_one_run()).into()
    }

    /// Whether the number names an architecture register that Align1 can reach.
    #[inline(always)]
    fn arf_exists(register: Arf) -> bool {
        let count = match register.kind() {
            // Gen8 and Gen9 reach the other macro accumulators through Align16 swizzles of the first.
            Arf::ACC0 if matches!(Self::GENERATION, Generation::Gen8 | Generation::Gen9) => 3,
            Arf::ACC0 => Self::LAYOUT.first_mme + 8,
            Arf::F0 => Self::TARGET.flag_count() as u8 / 2,
            Arf::SR0 => 2,
            Arf::MSG0 => 8,
            Arf::FC0 => 5,
            kind if kind.number() == 0xe0 => 0,
            _ => 1,
        };
        register.index() < count
    }

    #[inline(always)]
    pub(super) fn arf_number(register: Arf) -> Result<u8, Part> {
        require(Self::arf_exists(register), Part::Register).map(|()| register.number())
    }

    /// Writes where a register operand is.
    #[inline(always)]
    pub(super) fn put_place(&mut self, fields: &OperandFields, operand: &Operand) -> Encoding {
        if let Some(address) = operand.grf_address(Self::TARGET) {
            if fields.file.exists() {
                self.put(fields.file, GRF);
            }
            return self.put_address(fields, address);
        }
        cold_path();
        if fields.file.exists() && operand.arf_register() == Some(Arf::NULL) && operand.byte_offset() == 0 {
            return Ok(());
        }
        Self::rarely()?;
        match operand.place(Self::TARGET) {
            Place::Arf { register, byte } if fields.file.exists() => {
                self.put(fields.number, Self::arf_number(register)?);
                self.put_byte(fields, byte.into())
            }
            Place::Indirect { address, offset } if fields.indirect.exists() => {
                if Self::GENERATION < Generation::Gen12 && fields.file.exists() {
                    self.put(fields.file, GRF);
                }
                self.put(fields.indirect, true);
                self.try_put(fields.address, address, Part::Address)?;
                require(!fields.counts_words || offset % 2 == 0, Part::AddressOffset)?;
                self.try_put_signed(
                    fields.address_offset,
                    (offset >> u8::from(fields.counts_words)).into(),
                    Part::AddressOffset,
                )
            }
            _ => Err(Part::File.into()),
        }
    }

    #[inline(always)]
    fn put_address(&mut self, fields: &OperandFields, address: u32) -> Encoding {
        if fields.byte.width() == Self::REGISTER_BYTES.ilog2() && fields.byte.is_one_run() {
            return self.try_put(fields.byte.then(fields.number), address, Part::Register);
        }
        self.try_put(fields.number, address / Self::REGISTER_BYTES, Part::Register)?;
        self.put_byte(fields, address % Self::REGISTER_BYTES)
    }

    /// Writes an operand that is directly in the general registers, in Align1, but for its modifiers.
    #[inline(always)]
    fn put_grf(&mut self, fields: &OperandFields, lookups: &OperandLookups, operand: &Operand) -> Encoding {
        self.put_address(fields, operand.grf_address(Self::TARGET).ok_or(Part::File)?)?;
        self.put_found(lookups.grf_types.get(operand.ty() as usize), EncodeError::Type(operand.ty()))?;
        self.put_found(lookups.grf_regions.get(operand.region().index().into()), Part::Region)
    }

    #[inline(always)]
    fn put_byte(&mut self, fields: &OperandFields, byte: u32) -> Encoding {
        require(!fields.counts_words || byte.is_multiple_of(2), Part::Subregister)?;
        self.try_put(fields.byte, byte >> u8::from(fields.counts_words), Part::Subregister)
    }

    /// Reads where a register operand is. With `aligned`, the low four bits of its offset belong to something else.
    #[inline(always)]
    pub(super) fn place(self, fields: &OperandFields, aligned: bool) -> Decoding<Place> {
        let (keep, shift): (i16, u8) = (if aligned { !15 } else { !0 }, fields.counts_words.into());
        let file = if fields.file.exists() { self.get(fields.file) } else { GRF };
        if self.is_set(fields.indirect) {
            Self::rarely()?;
            require(file == GRF || Self::GENERATION >= Generation::Gen12, Part::File)?;
            let offset = (fields.address_offset.get_signed(self.0) as i16) << shift & keep;
            return Ok(Place::Indirect { address: self.byte(fields.address), offset });
        }
        if file == GRF {
            return Ok(self.grf_place(fields, aligned));
        }
        cold_path();
        let (number, byte) = (self.byte(fields.number), self.subregister(fields, aligned));
        match file {
            ARF if number < 16 => Ok(Place::Arf { register: Arf::NULL, byte: 0 }),
            ARF if !QUICK => {
                Ok(Place::Arf { register: Arf::from_number(Self::arf_number(Arf::from_number(number))?), byte })
            }
            _ => Err(Part::File.into()),
        }
    }

    #[inline(always)]
    fn grf_place(self, fields: &OperandFields, aligned: bool) -> Place {
        Place::Grf { number: self.byte(fields.number).into(), byte: self.subregister(fields, aligned) }
    }

    #[inline(always)]
    fn subregister(self, fields: &OperandFields, aligned: bool) -> u8 {
        self.byte(fields.byte) << u8::from(fields.counts_words) & if aligned { !15 } else { !0 }
    }

    #[inline(always)]
    pub(super) fn put_register_type(&mut self, fields: &OperandFields, ty: Type) -> Encoding {
        self.put(fields.ty, Self::LAYOUT.register_types.code(ty).ok_or(EncodeError::Type(ty))?);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn register_type(self, fields: &OperandFields) -> Result<Type, Part> {
        Self::MEANINGS.register_types.value(self.get(fields.ty)).ok_or(Part::Type)
    }

    /// Requires the 16-byte alignment that leaves room for a swizzle or a descriptor's bits.
    pub(super) fn require_aligned(operand: &Operand) -> Result<(), Part> {
        match operand.place(Self::TARGET) {
            Place::Indirect { offset, .. } => require(offset % 16 == 0, Part::AddressOffset),
            _ => require(operand.byte_in_register(Self::TARGET).is_multiple_of(16), Part::Subregister),
        }
    }

    /// As `put_dst`, in one copy that the other formats share.
    #[inline(never)]
    pub(super) fn put_any_dst(&mut self, operand: &Operand, align16: bool) -> Encoding {
        self.put_dst(operand, align16)
    }

    #[inline(always)]
    fn put_dst(&mut self, operand: &Operand, align16: bool) -> Encoding {
        let fields = &Self::LAYOUT.dst;
        if QUICK && operand.is_plain_grf() {
            return self.put_grf(fields, &Self::LOOKUPS.dst, operand);
        }
        cold_path();
        let region = operand.region();
        if QUICK {
            require(operand.is_plain_null(), Part::File)?;
            return self.put_found(Self::LOOKUPS.null_dsts.get(operand.ty() as usize), Part::Type);
        }
        self.put_place(fields, operand)?;
        self.put_register_type(fields, operand.ty())?;
        require(!operand.has_modifier(), Part::Modifier)?;
        self.put_region(fields, region)?;
        if !align16 {
            return Ok(require_align1(operand)?);
        }
        Self::require_aligned(operand)?;
        require(region.stride(32) == Some(1), Part::Region)?;
        require(operand.mme().is_none(), Part::Mme)?;
        self.try_put(fields.channels, operand.write_mask(), Part::Swizzle)
    }

    #[inline(always)]
    fn register(self, fields: &OperandFields, align16: bool) -> Decoding<Operand> {
        Ok(Operand::new(self.place(fields, align16)?, self.register_type(fields)?))
    }

    #[inline(always)]
    pub(super) fn read_dst(self, align16: bool, dst: &mut Operand) -> Decoding<()> {
        let fields = &Self::LAYOUT.dst;
        if QUICK && self.has_only(fields.file.mask(), fields.file.place(GRF)) {
            let (ty, stride) = (self.register_type(fields)?, self.get(fields.horizontal));
            let region = Self::MEANINGS.strides[stride as usize];
            require(region != Region::SCALAR, Part::Region)?;
            *dst = Operand::new(self.grf_place(fields, false), ty).with_region(region);
            return Ok(());
        }
        cold_path();
        *dst = self.register(fields, align16)?;
        require(align16 || self.is_set(fields.horizontal), Part::Region)?;
        *dst = match align16 {
            true => dst.with_write_mask(self.byte(fields.channels)),
            false => dst.with_region(Self::MEANINGS.strides[self.get(fields.horizontal) as usize]),
        };
        Ok(())
    }

    #[inline(always)]
    pub(super) fn put_region(&mut self, fields: &OperandFields, region: Region) -> Encoding {
        self.put_found(region_bits(fields, region), Part::Region)
    }

    #[inline(always)]
    fn put_src(&mut self, index: usize, operand: &Operand, align16: bool, may_be_immediate: bool) -> Encoding {
        let (fields, lookups) = (&Self::LAYOUT.src[index], &Self::LOOKUPS.src[index]);
        if QUICK && operand.is_plain_grf() {
            return self.put_grf(fields, lookups, operand);
        }
        if (!QUICK || operand.is_plain_imm())
            && let Some(bits) = operand.imm_bits()
        {
            require(may_be_immediate, Part::Immediate)?;
            require(!operand.has_modifier(), Part::Modifier)?;
            return self.put_immediate(index, bits, operand.ty());
        }
        cold_path();
        let modifiers = fields.negate.place(operand.is_negated().into()) | fields.abs.place(operand.is_abs().into());
        if QUICK {
            require_align1(operand)?;
            return self.put_grf(fields, lookups, operand).map(|()| self.0 |= modifiers);
        }
        self.0 |= modifiers;
        let region = operand.region();
        self.put_place(fields, operand)?;
        self.put_register_type(fields, operand.ty())?;
        if !align16 {
            require_align1(operand)?;
            return self.put_region(fields, region);
        }
        Self::require_aligned(operand)?;
        require(region.width() == 4 && region.horizontal() == 1, Part::Region)?;
        require(operand.mme().is_none(), Part::Mme)?;
        self.try_put(fields.vertical, vertical_code(fields, region), Part::Region)?;
        self.try_put(fields.channels, operand.swizzle().bits(), Part::Swizzle)
    }

    /// As `put_src`, in one copy that the other formats share.
    #[inline(never)]
    pub(super) fn put_any_src(&mut self, index: usize, operand: &Operand, align16: bool) -> Encoding {
        match index {
            0 => self.put_src(0, operand, align16, true),
            _ => self.put_src(1, operand, align16, true),
        }
    }

    /// Marks a source as an immediate of a type, leaving its value's bits to the caller.
    #[inline(always)]
    pub(super) fn put_immediate_type(&mut self, fields: &OperandFields, ty: Type) -> Encoding {
        self.mark_immediate(fields);
        self.put(fields.ty, Self::LAYOUT.immediate_types.code(ty).ok_or(EncodeError::Type(ty))?);
        Ok(())
    }

    #[inline(always)]
    fn mark_immediate(&mut self, fields: &OperandFields) {
        if fields.is_immediate.exists() {
            self.put(fields.is_immediate, true);
        } else {
            self.put(fields.file, OperandFields::IMMEDIATE_FILE);
        }
    }

    #[inline(always)]
    fn put_immediate(&mut self, index: usize, bits: u64, ty: Type) -> Encoding {
        let fields = &Self::LAYOUT.src[index];
        if !QUICK && ty.bytes() == 8 {
            self.put_wide_immediate(bits);
            return self.put_immediate_type(fields, ty);
        }
        self.mark_immediate(fields);
        self.0 |= u128::from(bits.wrapping_mul(Self::LOOKUPS.immediate_factors[ty as usize])) << 64;
        self.put_found(Self::LOOKUPS.src[index].immediate_types.get(ty as usize), EncodeError::Type(ty))
    }

    #[inline(always)]
    fn put_wide_immediate(&mut self, bits: u64) {
        let [low, high] = Self::LAYOUT.wide_immediate;
        self.put(low, bits as u32);
        self.put(high, (bits >> 32) as u32);
    }

    #[inline(always)]
    fn wide_immediate(self) -> u64 {
        let [low, high] = Self::LAYOUT.wide_immediate;
        u64::from(self.get(low)) | u64::from(self.get(high)) << 32
    }

    #[inline(always)]
    pub(super) fn is_immediate(self, fields: &OperandFields) -> bool {
        fields.is_immediate_in(self.0)
    }

    #[inline(always)]
    pub(super) fn src(self, fields: &OperandFields, align16: bool) -> Decoding<Operand> {
        let mut source = Operand::NONE;
        self.read_src(fields, align16, true, &mut source).map(|()| source)
    }

    /// Each kind of source is stored by itself, which takes less than to merge them first.
    #[inline(always)]
    fn read_src(
        self,
        fields: &OperandFields,
        align16: bool,
        may_be_immediate: bool,
        source: &mut Operand,
    ) -> Decoding<()> {
        let modifiers = fields.negate.mask() | fields.abs.mask();
        let kind = fields.file.mask() | fields.is_immediate.mask() | fields.indirect.mask() | modifiers;
        if QUICK && self.has_only(kind, fields.file.place(GRF)) {
            let (ty, region) = (self.register_type(fields)?, self.source_region(fields, false)?);
            *source = Operand::new(self.grf_place(fields, false), ty).with_region(region);
        } else if self.is_immediate(fields) {
            require(may_be_immediate, Part::Immediate)?;
            let ty = Self::MEANINGS.immediate_types.value(self.get(fields.ty)).ok_or(Part::Type)?;
            let bits = match ty.bytes() {
                8 => Self::rarely().map(|()| self.wide_immediate())?,
                _ => self.get(IMMEDIATE).into(),
            };
            *source = Operand::imm(bits, ty);
        } else {
            cold_path();
            *source = self.register(fields, align16)?;
            let region = self.source_region(fields, align16)?;
            *source = source.with_modifiers(self.is_set(fields.negate), self.is_set(fields.abs)).with_region(region);
            if align16 {
                *source = source.with_swizzle(Swizzle::from_bits(self.byte(fields.channels)));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn source_region(self, fields: &OperandFields, align16: bool) -> Result<Region, Part> {
        let codes = if align16 { self.get(fields.vertical) << 5 | 2 << 2 | 1 } else { region_codes(fields, self.0) };
        let region = Self::MEANINGS.regions[codes as usize];
        require(region != RESERVED, Part::Region).map(|()| region)
    }

    /// `is_binary` tells the opcode's format.
    #[inline(always)]
    pub(super) fn basic(self, opcode: Opcode, mut is_binary: bool, instruction: &mut Instruction) -> Decoding<()> {
        let layout = Self::LAYOUT;
        let src0_type = || layout.immediate_types.value(self.get(layout.src[0].ty));
        // The quick copy gives up on a wide immediate when it comes to it.
        let function_is_covered = !QUICK
            && Self::GENERATION >= Generation::Gen12
            && self.is_immediate(&layout.src[0])
            && src0_type().is_some_and(|ty| ty.bytes() == 8);
        if Self::is(opcode, Opcode::Math) {
            require(!function_is_covered, Part::Function)?;
            *instruction = self.math_header()?;
            instruction.state.saturate = self.is_set(layout.header.saturate);
            if instruction.is_macro() {
                return self.macro_operands(instruction);
            }
            is_binary = instruction.source_count() == 2;
        } else {
            let covered = if function_is_covered { layout.header.function.mask() } else { 0 };
            Self(self.0 & !covered).read_arithmetic_header(opcode, layout.header.flag, instruction)?;
        }
        let align16 = self.is_set(layout.header.align16);
        self.read_dst(align16, &mut instruction.dst)?;
        self.read_src(&layout.src[0], align16, !(QUICK && is_binary), &mut instruction.src[0])?;
        instruction.src[2] = Operand::NONE;
        if is_binary {
            self.read_src(&layout.src[1], align16, true, &mut instruction.src[1])?;
            return Ok(Self::require_room_for_src1(instruction)?);
        }
        instruction.src[1] = Operand::NONE;
        if Self::is(opcode, Opcode::Dim) {
            require(instruction.src[0].is_imm(), Part::File)?;
            require(!instruction.state.is_predicated() && instruction.cond_mod.is_none(), Part::Flag)?;
            instruction.src[0] = Operand::imm(self.wide_immediate(), Type::DF);
        }
        Ok(())
    }

    fn math_header(self) -> Decoding<Instruction> {
        let header = &Self::LAYOUT.header;
        let function = MathFn::from_number(self.byte(header.function)).ok_or(Part::Function)?;
        require(!function.is_macro() || Self::GENERATION >= Generation::Gen8, Part::Function)?;
        let read = self.header(Opcode::Math, header.flag, function.is_macro())?;
        let mut math = Instruction::math(function, read.state, Operand::NONE, Operand::NONE, Operand::NONE);
        (math.options, math.swsb) = (read.options, read.swsb);
        Ok(math)
    }

    #[cold]
    fn macro_operands(self, instruction: &mut Instruction) -> Decoding<()> {
        let layout = Self::LAYOUT;
        require(instruction.options.has(Options::ALIGN16) == (Self::GENERATION < Generation::Gen11), Part::AccessMode)?;
        instruction.options = instruction.options.with(Options::ALIGN16, false);
        let read = |fields: &OperandFields| {
            require(!self.is_immediate(fields), Part::File)?;
            let operand = Operand::new(self.place(fields, true)?, self.register_type(fields)?);
            let operand = operand.with_modifiers(self.is_set(fields.negate), self.is_set(fields.abs));
            macro_operand(Self::TARGET, operand, self.byte(fields.byte) >> Self::mme_shift(fields) & 15)
        };
        instruction.dst = read(&layout.dst)?;
        for index in 0..instruction.source_count() {
            instruction.src[index] = read(&layout.src[index])?;
        }
        Ok(())
    }
}
