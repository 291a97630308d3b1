//! Where an operand's elements lie.

use gen_isa::{Arf, Generation, Instruction, Opcode, Operand, Options, Place, Swizzle, Target, Type};

use crate::error::{Outcome, fault};
use crate::registers::{self, ADDRESS, Registers, Tracked, accumulator_channel, lanes_of};

/// The position of each lane's element in the register file.
pub(crate) type Positions = [u16; 32];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Null,
    Immediate,
    /// Neighbouring lanes are `pitch` bytes apart: 0 if all have one element.
    Strided {
        pitch: u8,
    },
    /// Any other region.
    Irregular,
    Indirect,
}

/// An operand with its place in the register file worked out.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub operand: Operand,
    pub layout: Layout,
    /// The position of the first element.
    pub start: u16,
    pub width: u8,
    /// The bytes of an element in the file. An integer in the accumulator has all 8 of its channel.
    size: u8,
    /// The bytes from one element of the region to the next.
    unit: u8,
    is_swizzled: bool,
    /// The step between the elements of a `v` or `uv` immediate. They line up with the destination's words, so for
    /// dwords IGC spreads them out.
    nibble_step: u8,
}

impl Access {
    pub fn source(target: Target, instruction: &Instruction, operand: Operand) -> Outcome<Self> {
        Self::new(
            target,
            instruction,
            operand,
            instruction.options.has(Options::ALIGN16) && operand.swizzle() != Swizzle::XYZW,
        )
    }

    pub fn destination(target: Target, instruction: &Instruction, operand: Operand) -> Outcome<Self> {
        Self::new(target, instruction, operand, false)
    }

    /// The accumulator that an instruction uses without naming it, as elements of `ty`.
    pub fn implicit_accumulator(target: Target, instruction: &Instruction, ty: Type) -> Outcome<Self> {
        let (offset, per_register) = (u32::from(instruction.state.offset), target.register_bytes() / ty.bytes());
        let has_acc1 = matches!(ty, Type::F | Type::HF | Type::DF) && (ty != Type::DF || target.has_separate_pipes());
        // Mesa, `lower_mulh_inst`: later parts fall back on acc0.
        if target.generation() == Generation::Gen7
            && instruction.opcode == Opcode::Mach
            && offset / per_register % 2 == 1
        {
            fault!(Illegal, "on Ivy Bridge these lanes select acc1, which holds only floats");
        }
        let first = offset % (per_register << u32::from(has_acc1));
        Self::destination(target, instruction, Operand::arf(Arf::ACC0, ty).at(first))
    }

    fn new(target: Target, instruction: &Instruction, operand: Operand, is_swizzled: bool) -> Outcome<Self> {
        let (register_bytes, file_bytes) = (target.register_bytes() as usize, target.register_file_bytes() as usize);
        let operand = operand.normalised(target);
        let (width, size, dst) = (instruction.state.width, operand.ty().bytes() as u8, instruction.dst);
        let mut access =
            Self { operand, layout: Layout::Irregular, start: 0, width, size, unit: size, is_swizzled, nibble_step: 1 };
        let (start, limit) = match operand.place(target) {
            _ if operand.is_null() => return Ok(Self { layout: Layout::Null, ..access }),
            Place::Imm(_) => {
                let nibble_step = (dst.region().element(1) * dst.ty().bytes() / 2).max(1) as u8;
                return Ok(Self { layout: Layout::Immediate, nibble_step, ..access });
            }
            Place::Indirect { .. } => (0, file_bytes),
            Place::Grf { number, byte } => (usize::from(number) * register_bytes + usize::from(byte), file_bytes),
            Place::Arf { register, byte }
                if register.kind() == Arf::ACC0 && u32::from(register.index()) < target.accumulator_count() =>
            {
                (access.unit, access.size) = (8, if operand.ty().is_float() { size } else { 8 });
                let first = usize::from(register.index()) * register_bytes + usize::from(byte);
                let end = target.accumulator_count() as usize * register_bytes;
                (accumulator_channel(size.into(), first), accumulator_channel(size.into(), end))
            }
            Place::Arf { register, byte } => match registers::locate(register) {
                Some((start, size)) => (start + usize::from(byte), start + size),
                None => fault!(Unsupported, "architecture register {:#04x}", register.number()),
            },
        };
        let stride = if width == 1 { Some(0) } else { operand.region().stride(width) };
        match stride.filter(|_| !is_swizzled).and_then(|stride| stride.checked_mul(access.unit)) {
            _ if operand.is_indirect() => access.layout = Layout::Indirect,
            Some(pitch) => access.layout = Layout::Strided { pitch },
            None => {}
        }
        if start + access.extent() > limit {
            fault!(Illegal, "an operand runs past the end of its registers");
        }
        Ok(Self { start: start as u16, ..access })
    }

    #[inline(always)]
    pub fn ty(&self) -> Type {
        self.operand.ty()
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size.into()
    }

    /// Whether every lane gets the same value.
    #[inline(always)]
    pub fn is_scalar(&self) -> bool {
        match self.layout {
            Layout::Null | Layout::Strided { pitch: 0 } => true,
            Layout::Immediate => self.width == 1 || !self.ty().is_packed_vector(),
            _ => self.width == 1,
        }
    }

    /// The bytes from the first element to the end of the farthest.
    pub fn extent(&self) -> usize {
        let last = usize::from(self.width) - 1;
        self.size()
            + match self.layout {
                Layout::Strided { .. } => self.offset(last),
                _ => (0..=last).map(|lane| self.offset(lane)).fold(0, usize::max),
            }
    }

    /// How far a lane's element is from the first, or from its row's address.
    #[inline(always)]
    pub fn offset(&self, lane: usize) -> usize {
        if let Layout::Strided { pitch } = self.layout {
            return lane * usize::from(pitch);
        }
        let lane = lane as u32;
        let element =
            if self.is_swizzled { lane & !3 | u32::from(self.operand.swizzle().component(lane)) } else { lane };
        self.operand.region().element(element) as usize * usize::from(self.unit)
    }

    /// Where the elements of `lanes` are now.
    #[inline]
    pub fn resolve(&self, target: Target, registers: &Registers, lanes: u32) -> Outcome<Positions> {
        let mut positions = [0; 32];
        for lane in lanes_of(lanes) {
            positions[lane] = self.position(target, registers, lane)? as u16;
        }
        Ok(positions)
    }

    #[inline(always)]
    fn position(&self, target: Target, registers: &Registers, lane: usize) -> Outcome<usize> {
        let Place::Indirect { address, offset } = self.operand.place(target) else {
            return Ok(usize::from(self.start) + self.offset(lane));
        };
        let region = self.operand.region();
        let row = if region.vertical().is_none() { lane >> region.width().ilog2() } else { 0 };
        let word = usize::from(address) + row;
        if word >= target.address_registers() as usize {
            fault!(Illegal, "{target} has no a0.{word}");
        }
        let base = registers.number::<2>(ADDRESS + 2 * word);
        if registers.doubts(base.undefined as u32) != 0 {
            fault!(Undefined, "the register address in a0.{word}");
        }
        let at = usize::from(displace(target, base.bits as u16, offset)) + self.offset(lane);
        if at + self.size() > target.register_file_bytes() as usize || at & (self.size() - 1) != 0 {
            let last = target.register_count() - 1;
            fault!(Access, "lane {lane} has the register address {at:#x}, which is misaligned or past r{last}");
        }
        Ok(at)
    }

    /// A lane's value, extended to 64 bits, without the operand's modifiers.
    #[inline(always)]
    pub fn read(&self, target: Target, registers: &Registers, lane: usize) -> Outcome<Tracked<u64>> {
        Ok(match self.layout {
            Layout::Null => Tracked { bits: 0, undefined: !0 },
            Layout::Immediate => Tracked { bits: self.constant(lane), undefined: 0 },
            _ => {
                let element = registers.element(self.position(target, registers, lane)?, self.size());
                element.map(|bits| self.extend(bits))
            }
        })
    }

    /// An element's value in 64 bits. An accumulator's channel has those already.
    #[inline(always)]
    pub fn extend(&self, bits: u64) -> u64 {
        if self.size == 8 { bits } else { extend(bits, self.ty()) }
    }

    /// A lane's part of an immediate.
    pub fn constant(&self, lane: usize) -> u64 {
        let (bits, nibble) = (self.operand.imm_bits().unwrap_or(0), lane * usize::from(self.nibble_step) % 8 * 4);
        match self.ty() {
            Type::UV => bits >> nibble & 15,
            Type::V => ((bits << (60 - nibble)) as i64 >> 60) as u64,
            Type::VF => restricted_float((bits >> (lane % 4 * 8)) as u8).into(),
            ty => extend(bits, ty),
        }
    }
}

/// Adds an indirect operand's offset to its address. Before Gen8 no carry leaves the bits of the subregister.
fn displace(target: Target, address: u16, offset: i16) -> u16 {
    let sum = address.wrapping_add_signed(offset);
    if target.generation() >= Generation::Gen8 {
        sum
    } else {
        let within = target.register_bytes() as u16 - 1;
        (address & !within).wrapping_add(offset as u16 & !within) | sum & within
    }
}

/// The single that an 8-bit float stands for: a sign, 3 bits of exponent biased by 3, and 4 of fraction.
fn restricted_float(byte: u8) -> u32 {
    let (sign, magnitude) = (u32::from(byte >> 7) << 31, u32::from(byte & 0x7f));
    if magnitude == 0 { sign } else { sign | ((magnitude << 19) + (124 << 23)) }
}

/// The bits that a number of `size` bytes has.
#[inline(always)]
pub(crate) fn size_mask(size: usize) -> u64 {
    u64::MAX >> (64 - 8 * size)
}

/// The bits that an element of `ty` has.
#[inline(always)]
pub(crate) fn type_mask(ty: Type) -> u64 {
    size_mask(ty.bytes() as usize)
}

/// The low bits of `bits` as a lane of type `ty`.
#[inline(always)]
pub(crate) fn extend(bits: u64, ty: Type) -> u64 {
    let unused = 64 - 8 * ty.bytes();
    if ty.is_signed() { ((bits << unused) as i64 >> unused) as u64 } else { bits << unused >> unused }
}
