//! The three-source formats: Align16 up to Gen9, Align1 from Gen11.
//!
//! An [`Instruction`] has ordinary regions on every target. As in Intel's assembler, they map to Align16 so: a vector
//! is `.xyzw`; a scalar is replicated, or for a double `.xyxy` or `.zwzw`; and width 1 is one group of four (of two
//! doubles) with a write mask. What does not map back is decoded with [`Options::ALIGN16`].

use core::hint::cold_path;

use gen_isa::{
    Arf, CondMod, Generation, Instruction, Opcode, Operand, Options, Place, Predicate, Region, Swizzle, Type,
};

use super::basic::{macro_operand, mme_code, require_align1, stride_code};
use super::field::{Field, VOID, bits};
use super::layout::{Ternary, TernaryOperand};
use super::lookup::{TernaryLookups, coded};
use super::{Bits, Decoding, Encoding, require};
use crate::{EncodeError, Part};

/// The swizzles that repeat the first and the second double of 16 bytes.
const DOUBLE_SCALARS: [Swizzle; 2] = [Swizzle::new([0, 1, 0, 1]), Swizzle::new([2, 3, 2, 3])];
/// The bit of a type's code that [`super::layout::Ternary::is_float`] holds.
pub(super) const FLOAT: u32 = 8;

/// The region that `<vertical;horizontal>` stands for: the width is implied.
pub(crate) const fn ternary_region(vertical: u8, horizontal: u8) -> Region {
    Region::new(vertical, if let Some(width) = vertical.checked_div(horizontal) { width } else { vertical }, horizontal)
}

/// A region in its fields, or [`VOID`]. `stride` is the region's.
#[inline(always)]
pub(super) const fn ternary_region_bits(
    format: &Ternary,
    fields: &TernaryOperand,
    region: Region,
    stride: Option<u8>,
) -> u128 {
    let mut exact = 0;
    while exact < format.verticals.len() && fields.vertical.exists() {
        let stated = ternary_region(format.verticals[exact], region.horizontal());
        if matches!(region.vertical(), Some(vertical) if vertical == format.verticals[exact])
            && stated.width() == region.width()
        {
            return fields.vertical.place(exact as u32)
                | fields.horizontal.place_or_void(stride_code(region.horizontal()));
        }
        exact += 1;
    }
    match (stride, fields.horizontal.width()) {
        // Align16 has vectors, and sources that are replicated.
        (Some(0), 0) => fields.replicate.place_or_void(1),
        (Some(1), 0) => 0,
        // Align1 has one bit for the destination's stride, and two for a source's. The last vertical stride is 8.
        (Some(stride @ 1..), 1) => fields.horizontal.place_or_void(stride as u32 - 1),
        (Some(0), 2) => 0,
        (Some(stride), 2) => fields.vertical.mask() | fields.horizontal.place_or_void(stride_code(stride)),
        _ => VOID,
    }
}

/// A type in its field, or [`VOID`]. In Align1 all operands are floats or none is.
pub(super) const fn ternary_type_bits(format: &Ternary, fields: &TernaryOperand, ty: Type, is_float: bool) -> u128 {
    match format.types.code(ty) {
        Some(code) if is_float && format.is_float.exists() => fields.ty.place_or_void(code ^ FLOAT),
        code => coded(fields.ty, code),
    }
}

/// `bfn` keeps its truth table and its condition where others have their condition and their modifiers.
const TRUTH_TABLE: Field = bits(87, 84).then(bits(95, 92));
const TRUTH_CONDITION: Field = bits(45, 44);
/// By code.
const TRUTH_CONDITIONS: [Option<CondMod>; 4] = [None, Some(CondMod::Eq), Some(CondMod::Gt), Some(CondMod::Lt)];

impl<const G: usize, const QUICK: bool> Bits<G, QUICK> {
    pub(super) const ALIGN1_TERNARY: bool = Self::LAYOUT.ternary.is_float.exists();

    #[inline(always)]
    pub(super) fn with_ternary(mut self, instruction: &Instruction) -> Encoding<Self> {
        let fields = &Self::LAYOUT.ternary;
        let (dst, stated16) = (&instruction.dst, Self::has(instruction, Options::ALIGN16));
        require(!dst.has_modifier(), Part::Modifier)?;
        require(!stated16 || !(Self::ALIGN1_TERNARY || Self::is_macro(instruction)), Part::AccessMode)?;
        let one_lane =
            !Self::ALIGN1_TERNARY && instruction.state.width == 1 && !stated16 && !Self::is_macro(instruction);
        if one_lane {
            Self::rarely()?;
        }
        let width = if one_lane { group_lanes(dst.ty()) } else { instruction.state.width };
        self.put_header(instruction, width, !Self::ALIGN1_TERNARY)?;
        self.put_function(instruction)?;
        if Self::ALIGN1_TERNARY {
            let is_float = instruction.src[0].ty().is_float();
            self.put(fields.is_float, is_float);
            self.put_align1_operand(0, is_float, instruction)?;
            self.put_align1_operand(1, is_float, instruction)?;
            self.put_align1_operand(2, is_float, instruction)?;
            self.put_align1_operand(3, is_float, instruction)?;
        } else {
            if instruction.src[0].ty() == Type::DF {
                Self::rarely()?;
            }
            self.put_align16_dst(instruction, one_lane)?;
            self.put_align16_src(1, instruction)?;
            self.put_align16_src(2, instruction)?;
            self.put_align16_src(3, instruction)?;
        }
        Ok(self)
    }

    pub(super) fn put_truth_table(&mut self, instruction: &Instruction) -> Encoding {
        require(!instruction.src.iter().any(Operand::has_modifier), Part::Modifier)?;
        let condition = TRUTH_CONDITIONS.iter().position(|&known| known == instruction.cond_mod);
        self.put(TRUTH_CONDITION, condition.ok_or(Part::CondMod)? as u32);
        self.put(TRUTH_TABLE, instruction.control());
        Ok(())
    }

    #[inline(never)]
    pub(super) fn ternary(mut self, opcode: Opcode, instruction: &mut Instruction) -> Decoding<()> {
        let fields = &Self::LAYOUT.ternary;
        if Self::is(opcode, Opcode::Bfn) {
            let (cond_mod, table) = (TRUTH_CONDITIONS[self.get(TRUTH_CONDITION) as usize], self.byte(TRUTH_TABLE));
            self.0 &= !(TRUTH_TABLE.mask() | TRUTH_CONDITION.mask());
            *instruction = self.header(opcode, fields.flag, cond_mod.is_some())?.with_control(table);
            (instruction.cond_mod, instruction.state.saturate) = (cond_mod, self.is_set(Self::LAYOUT.header.saturate));
        } else {
            self.read_arithmetic_header(opcode, fields.flag, instruction)?;
        }
        require(instruction.options.has(Options::ALIGN16) != Self::ALIGN1_TERNARY, Part::AccessMode)?;
        let is_macro = Self::is(opcode, Opcode::Madm);
        if Self::ALIGN1_TERNARY {
            self.read_align1_operand(&fields.dst, is_macro, &mut instruction.dst)?;
            self.read_align1_operand(&fields.src[0], is_macro, &mut instruction.src[0])?;
            self.read_align1_operand(&fields.src[1], is_macro, &mut instruction.src[1])?;
            return self.read_align1_operand(&fields.src[2], is_macro, &mut instruction.src[2]);
        }
        let ty = fields.types.value(self.get(fields.dst.ty)).ok_or(Part::Type)?;
        instruction.dst = self.ternary_register(&fields.dst, ty).with_write_mask(self.byte(fields.dst.channels));
        let shared = fields.types.value(self.get(fields.src[0].ty)).ok_or(Part::Type)?;
        instruction.src[0] = self.align16_src(&fields.src[0], shared);
        instruction.src[1] = self.align16_src(&fields.src[1], shared);
        instruction.src[2] = self.align16_src(&fields.src[2], shared);
        if !is_macro {
            if is_already_align1(instruction) {
                instruction.options = instruction.options.with(Options::ALIGN16, false);
            } else {
                *instruction = as_align1(instruction).unwrap_or(*instruction);
            }
            return Ok(());
        }
        instruction.options = instruction.options.with(Options::ALIGN16, false);
        instruction.dst = macro_operand(Self::TARGET, instruction.dst, instruction.dst.write_mask())?;
        for source in &mut instruction.src {
            *source = macro_operand(Self::TARGET, *source, source.swizzle().bits() & 15)?;
        }
        Ok(())
    }

    /// The fields and the tables of the destination, which is operand 0, or of a source.
    #[inline(always)]
    pub(super) fn ternary_fields(index: usize) -> (&'static TernaryOperand, &'static TernaryLookups) {
        let format = &Self::LAYOUT.ternary;
        (if index == 0 { &format.dst } else { &format.src[index - 1] }, &Self::LOOKUPS.ternary[index])
    }

    /// Writes the number and the offset of operand `index`.
    #[inline(always)]
    pub(super) fn put_ternary_address(&mut self, index: usize, address: u32) -> Encoding {
        let (fields, lookups) = Self::ternary_fields(index);
        if fields.subregister.is_one_run() && fields.subregister.width() == Self::REGISTER_BYTES.ilog2() {
            return self.try_put(fields.subregister.then(fields.number), address, Part::Register);
        }
        self.try_put(fields.number, address / Self::REGISTER_BYTES, Part::Register)?;
        self.put_found(lookups.subregisters.get((address % Self::REGISTER_BYTES) as usize), Part::Subregister)
    }

    #[inline(always)]
    fn put_ternary_modifiers(&mut self, fields: &TernaryOperand, operand: &Operand) -> Encoding {
        self.try_put(fields.negate, operand.is_negated(), Part::Modifier)?;
        self.try_put(fields.abs, operand.is_abs(), Part::Modifier)
    }

    #[inline(always)]
    fn put_ternary_region(&mut self, index: usize, region: Region, lanes: u8) -> Encoding {
        let (fields, lookups) = Self::ternary_fields(index);
        let bits = match region.index().into() {
            _ if !QUICK => ternary_region_bits(&Self::LAYOUT.ternary, fields, region, region.stride(lanes)),
            key if fields.vertical.exists() => lookups.regions.get(key) | lookups.verticals.get(key),
            key => lookups.regions.get(key),
        };
        self.put_found(bits, Part::Region)
    }

    #[inline(always)]
    pub(super) fn ternary_register(self, fields: &TernaryOperand, ty: Type) -> Operand {
        let byte = self.byte(fields.subregister) << (Self::REGISTER_BYTES.ilog2() - fields.subregister.width());
        Operand::new(Place::Grf { number: self.byte(fields.number).into(), byte }, ty)
            .with_modifiers(self.is_set(fields.negate), self.is_set(fields.abs))
    }

    #[inline(always)]
    fn put_align16_dst(&mut self, instruction: &Instruction, one_lane: bool) -> Encoding {
        let (dst, (fields, lookups)) = (&instruction.dst, Self::ternary_fields(0));
        require(!QUICK || dst.is_plain_grf(), Part::File)?;
        let mut address = dst.grf_address(Self::TARGET).ok_or(Part::File)?;
        if !one_lane {
            self.put_ternary_region(0, dst.region(), 32)?;
        }
        let channels = if Self::is_macro(instruction) {
            mme_code(Self::TARGET, dst)?
        } else if Self::has(instruction, Options::ALIGN16) {
            require(dst.mme().is_none(), Part::Mme).map(|()| dst.write_mask())?
        } else if one_lane {
            require_align1(dst)?;
            require(address.is_multiple_of(dst.ty().bytes()), Part::Subregister)?;
            let lane = address / dst.ty().bytes() % u32::from(group_lanes(dst.ty()));
            address -= lane * dst.ty().bytes();
            lane_mask(dst.ty(), lane)
        } else {
            require_align1(dst).map(|()| 0xf)?
        };
        self.put(fields.channels, channels);
        self.put_found(lookups.types.get(dst.ty() as usize), EncodeError::Type(dst.ty()))?;
        self.put_ternary_address(0, address)
    }

    #[inline(always)]
    fn put_align16_src(&mut self, index: usize, instruction: &Instruction) -> Encoding {
        let (source, (fields, _)) = (instruction.operands()[index], Self::ternary_fields(index));
        if !source.is_plain_grf() {
            cold_path();
            require(source.is_grf(), Part::File)?;
            if !Self::is_macro(instruction) && !Self::has(instruction, Options::ALIGN16) {
                require_align1(source)?;
            }
            self.put_ternary_modifiers(fields, source)?;
        }
        self.put_align16_type(index, instruction)?;
        let (mut address, mut region) = (source.grf_address(Self::TARGET).ok_or(Part::File)?, source.region());
        let channels = if Self::is_macro(instruction) {
            mme_code(Self::TARGET, source)?
        } else if Self::has(instruction, Options::ALIGN16) {
            require(source.mme().is_none(), Part::Mme).map(|()| source.swizzle().bits())?
        } else if !QUICK && region.is_scalar() && source.ty() == Type::DF {
            let swizzle = DOUBLE_SCALARS[address as usize >> 3 & 1];
            (region, address) = (Region::PACKED, address & !8);
            swizzle.bits()
        } else {
            Swizzle::XYZW.bits()
        };
        // A region that is a scalar only at this width is not replicated.
        require(QUICK || region.is_scalar() || region.stride(instruction.state.width) == Some(1), Part::Region)?;
        self.put_ternary_region(index, region, instruction.state.width)?;
        self.put(fields.channels, channels);
        self.put_ternary_address(index, address)
    }

    /// The later sources have the type of the first, but some generations mix singles and halves.
    #[inline(always)]
    fn put_align16_type(&mut self, index: usize, instruction: &Instruction) -> Encoding {
        let (fields, lookups) = Self::ternary_fields(index);
        let (ty, first) = (instruction.operands()[index].ty(), instruction.src[0].ty());
        if fields.ty.width() > 1 {
            return self.put_found(lookups.types.get(ty as usize), EncodeError::Type(ty));
        }
        if ty != first || ty == Type::HF {
            cold_path();
            // Broadwell shares the quick copy with Cherry View, but not these bits.
            require(!QUICK || Self::GENERATION != Generation::Gen8, Part::Type)?;
            if fields.ty.exists() && [ty, first].iter().all(|ty| matches!(ty, Type::F | Type::HF)) {
                self.put(fields.ty, ty == Type::HF);
            } else if ty != first {
                return Err(EncodeError::Type(ty));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn align16_src(self, fields: &TernaryOperand, shared: Type) -> Operand {
        let format = &Self::LAYOUT.ternary;
        let ty = match shared {
            Type::F | Type::HF if fields.ty.width() == 1 => [Type::F, Type::HF][self.get(fields.ty) as usize],
            _ => shared,
        };
        let is_third = fields.number.mask() == format.src[2].number.mask();
        let vector = if is_third { Region::linear(1) } else { ternary_region(2, 1) };
        let source = self.ternary_register(fields, ty).with_swizzle(Swizzle::from_bits(self.byte(fields.channels)));
        source.with_region(if self.is_set(fields.replicate) { Region::SCALAR } else { vector })
    }

    /// Up to Gen11 one bit says "not a general register": an accumulator where it can be one, else an immediate.
    #[inline(always)]
    fn is_gen11_immediate(fields: &TernaryOperand, ty: Type) -> bool {
        fields.immediate.exists() && ty != Type::NF
    }

    #[inline(always)]
    fn put_align1_operand(&mut self, index: usize, is_float: bool, instruction: &Instruction) -> Encoding {
        let (format, (fields, lookups)) = (&Self::LAYOUT.ternary, Self::ternary_fields(index));
        let operand = instruction.operands()[index];
        let (ty, mut region) = (operand.ty(), operand.region());
        let key = usize::from(is_float) * Type::ALL.len() + ty as usize;
        self.put_found(lookups.types.get(key), EncodeError::Type(ty))?;
        if Self::is_macro(instruction) {
            self.try_put(fields.mme, mme_code(Self::TARGET, operand)?, Part::Mme)?;
            region = Region::new(4, 4, 1);
        }
        if !operand.is_plain_grf() {
            cold_path();
            if !Self::is_macro(instruction) {
                require_align1(operand)?;
            }
            if let Some(bits) = operand.imm_bits() {
                require(fields.immediate.exists() && ty.bytes() == 2, Part::Immediate)?;
                require(!operand.has_modifier(), Part::Modifier)?;
                self.put(if format.file_marks_grf { fields.is_immediate } else { fields.file }, true);
                return self.try_put(fields.immediate, bits as u32, Part::Immediate);
            }
            self.put_ternary_modifiers(fields, operand)?;
        }
        let address = match operand.grf_address(Self::TARGET) {
            Some(address) => address,
            None => match Self::rarely().map(|()| operand.place(Self::TARGET))? {
                Place::Arf { register, byte } if format.file_marks_grf || !Self::is_gen11_immediate(fields, ty) => {
                    u32::from(Self::arf_number(register)?) * Self::REGISTER_BYTES + u32::from(byte)
                }
                _ => return Err(Part::File.into()),
            },
        };
        self.put(fields.file, operand.is_grf() == format.file_marks_grf);
        self.put_ternary_address(index, address)?;
        self.put_ternary_region(index, region, instruction.state.width)
    }

    #[inline(always)]
    fn read_align1_operand(self, fields: &TernaryOperand, is_macro: bool, operand: &mut Operand) -> Decoding<()> {
        let format = &Self::LAYOUT.ternary;
        let ty = format.types.value(self.get(fields.ty) | (self.get(format.is_float) * FLOAT)).ok_or(Part::Type)?;
        let is_grf = self.is_set(fields.file) == format.file_marks_grf;
        let is_immediate = match Self::GENERATION {
            Generation::Gen11 => !is_grf && Self::is_gen11_immediate(fields, ty),
            _ => self.is_set(fields.is_immediate),
        };
        if is_immediate {
            require(ty.bytes() == 2 && !is_macro, Part::Immediate)?;
            *operand = Operand::imm(self.get(fields.immediate).into(), ty);
            return Ok(());
        }
        let horizontal = self.get(fields.horizontal);
        let region = match (fields.horizontal.width(), fields.vertical.exists()) {
            (1, _) => Self::MEANINGS.strides[horizontal as usize + 1],
            (_, false) => Self::MEANINGS.strides[horizontal as usize],
            (_, true) => Self::MEANINGS.ternary_regions[(self.get(fields.vertical) << 2 | horizontal) as usize],
        };
        *operand = self.ternary_register(fields, ty).with_region(region);
        if !is_grf {
            cold_path();
            let register = Arf::from_number(Self::arf_number(Arf::from_number(self.byte(fields.number)))?);
            let byte = if register == Arf::NULL { 0 } else { operand.byte_in_register(Self::TARGET) as u8 };
            let moved = Operand::new(Place::Arf { register, byte }, ty).with_region(region);
            *operand = moved.with_modifiers(operand.is_negated(), operand.is_abs());
        }
        if is_macro {
            *operand = macro_operand(Self::TARGET, *operand, self.byte(fields.mme))?;
        }
        Ok(())
    }
}

/// The lanes that one write mask covers.
fn group_lanes(ty: Type) -> u8 {
    if ty == Type::DF { 2 } else { 4 }
}

/// The write mask of one lane of a group.
fn lane_mask(ty: Type, lane: u32) -> u8 {
    if ty == Type::DF { 3 << (2 * lane) } else { 1 << lane }
}

/// Whether [`as_align1`] has no more to do than to drop the option, as for most.
#[inline(always)]
fn is_already_align1(Instruction { state, dst, src: [a, b, c], .. }: &Instruction) -> bool {
    let has_lanes = state.width > 1 && matches!(state.predicate, Predicate::None | Predicate::Normal);
    has_lanes && a.ty() != Type::DF && dst.is_align1() && a.is_align1() && b.is_align1() && c.is_align1()
}

/// The Align16 instruction with ordinary regions, if it has an exact form with them.
#[inline(never)]
fn as_align1(align16: &Instruction) -> Option<Instruction> {
    let mut plain = *align16;
    plain.options = plain.options.with(Options::ALIGN16, false);
    for source in &mut plain.src {
        *source = match (source.ty() == Type::DF, source.is_scalar()) {
            (false, true) => *source,
            (_, false) if source.swizzle() == Swizzle::XYZW => *source,
            (true, false) if source.byte_offset() & 8 == 0 => {
                source.at(DOUBLE_SCALARS.iter().position(|&swizzle| swizzle == source.swizzle())? as u32).scalar()
            }
            _ => return None,
        }
        .with_swizzle(Swizzle::XYZW);
    }
    let (state, dst) = (align16.state, align16.dst);
    if !matches!(state.predicate, Predicate::None | Predicate::Normal) {
        return None;
    }
    if dst.write_mask() == 0xf {
        return (state.width > 1).then_some(plain);
    }
    let lanes = group_lanes(dst.ty());
    let lane = (0..lanes.into()).find(|&lane| lane_mask(dst.ty(), lane) == dst.write_mask())?;
    // Another lane than the first has its own bits of the mask and the flag, and its own elements of a vector.
    let any_lane_serves =
        state.no_mask && !state.is_predicated() && !plain.writes_flag() && plain.src.iter().all(Operand::is_scalar);
    let starts_group = dst.byte_offset().is_multiple_of(dst.ty().bytes() * u32::from(lanes));
    plain.dst = dst.at(lane).with_write_mask(0xf);
    plain.state.width = 1;
    (state.width == lanes && starts_group && (lane == 0 || any_lane_serves)).then_some(plain)
}
