//! Moves whole operands between the registers and arrays of lanes.

use gen_isa::{Arf, Generation, Instruction, Opcode, Operand, Options, Place, Target, Type};

use crate::error::{Outcome, fault};
use crate::registers::{
    self, ADDRESS, Accumulated, GRF_BYTES, REGISTER, Registers, Tracked, lane_mask, lanes_of, load, store,
};

/// A value for each lane of an instruction. An integer is extended to 64 bits; a float is its bits.
#[derive(Clone, Default)]
pub(crate) struct Lanes {
    pub bits: [u64; 32],
    /// Meaningless unless `tainted`.
    pub undefined: [u64; 32],
    /// Whether any bit may be undefined.
    pub tainted: bool,
}

impl Lanes {
    /// Makes `undefined` meaningful.
    pub fn taint(&mut self) {
        if !std::mem::replace(&mut self.tainted, true) {
            self.undefined = [0; 32];
        }
    }
}

/// The byte offset of each lane's element.
pub(crate) type Offsets = [u16; 32];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Null,
    Immediate,
    /// All lanes have one element of the register file.
    Scalar,
    /// The elements are neighbours in the register file.
    Packed,
    Scattered,
    Accumulator,
    Indirect,
}

/// An operand with its region worked out, once, into offsets.
#[derive(Clone)]
pub(crate) struct Access {
    pub operand: Operand,
    kind: Kind,
    lanes: usize,
    offsets: Offsets,
    /// One past the last byte.
    end: usize,
    /// The step between the elements of a `v` or `uv` immediate. They line up with the destination's words, so for
    /// dwords IGC spreads them out.
    nibble_step: usize,
}

impl Access {
    pub fn new(instruction: &Instruction, operand: Operand, is_source: bool) -> Outcome<Self> {
        let (lanes, size) = (usize::from(instruction.state.width), operand.ty().bytes() as usize);
        let (kind, start, limit) = match operand.place() {
            _ if operand.is_null() => (Kind::Null, 0, usize::MAX),
            Place::Imm(_) => (Kind::Immediate, 0, usize::MAX),
            Place::Indirect { .. } => (Kind::Indirect, 0, GRF_BYTES),
            Place::Grf { number, byte } => {
                (Kind::Scattered, usize::from(number) * REGISTER + usize::from(byte), GRF_BYTES)
            }
            Place::Arf { register: register @ (Arf::ACC0 | Arf::ACC1), byte } => {
                (Kind::Accumulator, usize::from(register.index()) * REGISTER + usize::from(byte), 2 * REGISTER)
            }
            Place::Arf { register, byte } => match registers::locate(register) {
                Some((start, size)) => (Kind::Scattered, start + usize::from(byte), start + size),
                None => fault!(Unsupported, "architecture register {:#04x}", register.number()),
            },
        };
        let swizzled = is_source && instruction.options.has(Options::ALIGN16);
        let element =
            |lane: u32| if swizzled { lane & !3 | u32::from(operand.swizzle().component(lane)) } else { lane };
        let offset = |lane: usize| start + operand.region().element(element(lane as u32)) as usize * size;
        let end = (0..lanes).map(offset).max().unwrap_or(start) + size;
        if end > limit {
            fault!(Illegal, "an operand runs past the end of its registers");
        }
        let kind = match kind {
            Kind::Scattered if (0..lanes).all(|lane| offset(lane) == start + lane * size) => Kind::Packed,
            Kind::Scattered if (0..lanes).all(|lane| offset(lane) == start) => Kind::Scalar,
            other => other,
        };
        let nibble_step = (instruction.dst.region().element(1) * instruction.dst.ty().bytes() / 2).max(1) as usize;
        Ok(Self {
            operand,
            kind,
            lanes,
            offsets: std::array::from_fn(|lane| offset(lane.min(lanes - 1)) as u16),
            end,
            nibble_step,
        })
    }

    /// The accumulator that an instruction uses without naming it, as elements of `ty`.
    pub fn implicit_accumulator(target: Target, instruction: &Instruction, ty: Type) -> Outcome<Self> {
        let (offset, per_register) = (u32::from(instruction.state.offset), REGISTER as u32 / ty.bytes());
        let has_acc1 = matches!(ty, Type::F | Type::HF);
        // Mesa, `lower_mulh_inst`: later parts fall back on acc0.
        if target.generation() == Generation::Gen7
            && instruction.opcode == Opcode::Mach
            && offset / per_register % 2 == 1
        {
            fault!(Illegal, "on Ivy Bridge these lanes select acc1, which holds only floats");
        }
        let first = offset % (per_register << u32::from(has_acc1));
        Self::new(instruction, Operand::arf(Arf::ACC0, ty).at(first), false)
    }

    pub fn ty(&self) -> Type {
        self.operand.ty()
    }

    fn size(&self) -> usize {
        self.ty().bytes() as usize
    }

    /// Each lane's bytes in the register file, if it lies directly there.
    pub fn direct_offsets(&self) -> Option<&[u16]> {
        matches!(self.kind, Kind::Scalar | Kind::Packed | Kind::Scattered).then(|| &self.offsets[..self.lanes])
    }

    /// Where an indirect operand's elements are now. Only those of `lanes` mean anything.
    pub fn resolve(&self, target: Target, registers: &Registers, lanes: u32) -> Outcome<Offsets> {
        let Place::Indirect { address, offset } = self.operand.place() else { return Ok(self.offsets) };
        let region = self.operand.region();
        let mut offsets = [0; 32];
        for lane in lanes_of(lanes) {
            let row = if region.vertical().is_none() { lane / usize::from(region.width()) } else { 0 };
            let word = usize::from(address) + row;
            if word >= target.address_registers() as usize {
                fault!(Illegal, "{target} has no a0.{word}");
            }
            let base = registers.number::<2>(ADDRESS + 2 * word);
            if base.undefined != 0 {
                fault!(Undefined, "the register address in a0.{word}");
            }
            let at = usize::from(displace(target, base.bits as u16, offset)) + usize::from(self.offsets[lane]);
            if at + self.size() > GRF_BYTES || at % self.size() != 0 {
                fault!(Access, "lane {lane} has the register address {at:#x}, which is misaligned or past r127");
            }
            offsets[lane] = at as u16;
        }
        Ok(offsets)
    }

    /// Reads the operand, without its modifiers. Only `lanes` need come out right.
    #[inline]
    pub fn read(&self, target: Target, registers: &Registers, lanes: u32, out: &mut Lanes) -> Outcome {
        match self.kind {
            Kind::Immediate | Kind::Null => self.read_constant(out),
            Kind::Accumulator => self.read_accumulator(registers, out),
            Kind::Indirect => self.read_file(registers, &self.resolve(target, registers, lanes)?, out),
            _ => self.read_file(registers, &self.offsets, out),
        }
        Ok(())
    }

    #[inline]
    fn read_file(&self, registers: &Registers, offsets: &Offsets, out: &mut Lanes) {
        self.gather(&registers.bytes, offsets, &mut out.bits);
        out.tainted = match self.kind {
            Kind::Scalar | Kind::Packed => {
                registers.undefined[usize::from(offsets[0])..self.end].iter().fold(0, |any, byte| any | byte) != 0
            }
            _ => true,
        };
        if out.tainted {
            self.gather(&registers.undefined, offsets, &mut out.undefined);
            out.tainted = out.undefined[..self.lanes].iter().fold(0, |any, bits| any | bits) != 0;
        }
    }

    #[inline]
    fn gather(&self, file: &[u8], offsets: &Offsets, out: &mut [u64; 32]) {
        match self.ty() {
            Type::B => self.gather_as::<1>(file, offsets, out, |bits| bits as i8 as u64),
            Type::W => self.gather_as::<2>(file, offsets, out, |bits| bits as i16 as u64),
            Type::D => self.gather_as::<4>(file, offsets, out, |bits| bits as i32 as u64),
            Type::UB => self.gather_as::<1>(file, offsets, out, |bits| bits),
            Type::UW | Type::HF => self.gather_as::<2>(file, offsets, out, |bits| bits),
            Type::UD | Type::F => self.gather_as::<4>(file, offsets, out, |bits| bits),
            _ => self.gather_as::<8>(file, offsets, out, |bits| bits),
        }
    }

    #[inline(always)]
    fn gather_as<const N: usize>(
        &self,
        file: &[u8],
        offsets: &Offsets,
        out: &mut [u64; 32],
        extend: impl Fn(u64) -> u64,
    ) {
        let (first, out) = (usize::from(offsets[0]), &mut out[..self.lanes]);
        match self.kind {
            Kind::Scalar => out.fill(extend(load::<N>(file, first))),
            Kind::Packed => {
                let elements = file[first..self.end].as_chunks::<N>().0;
                out.iter_mut().zip(elements).for_each(|(lane, element)| *lane = extend(load::<N>(element, 0)));
            }
            _ => out.iter_mut().zip(offsets).for_each(|(lane, &at)| *lane = extend(load::<N>(file, at.into()))),
        }
    }

    fn read_constant(&self, out: &mut Lanes) {
        let (bits, lanes) = (self.operand.imm_bits().unwrap_or(0), &mut out.bits[..self.lanes]);
        let mut unpack = |step: usize, element: fn(u64, usize) -> u64| {
            (0..).zip(&mut *lanes).for_each(|(n, lane)| *lane = element(bits, n * step))
        };
        match self.ty() {
            Type::UV => unpack(self.nibble_step, |bits, lane| bits >> (lane % 8 * 4) & 15),
            Type::V => unpack(self.nibble_step, |bits, lane| ((bits << (60 - lane % 8 * 4)) as i64 >> 60) as u64),
            Type::VF => unpack(1, |bits, lane| restricted_float((bits >> (lane % 4 * 8)) as u8).into()),
            ty => lanes.fill(extend(bits, ty)),
        }
        out.tainted = self.kind == Kind::Null;
        if out.tainted {
            out.undefined.fill(!0);
        }
    }

    /// An integer comes out with all the bits that the accumulator has, not just those of its type.
    fn read_accumulator(&self, registers: &Registers, out: &mut Lanes) {
        let kept = if self.ty().is_float() { type_mask(self.ty()) } else { !0 };
        for lane in 0..self.lanes {
            let Accumulated { value, size } = registers.accumulators[usize::from(self.offsets[lane] / 2)];
            out.bits[lane] = value.bits & kept;
            out.undefined[lane] = if usize::from(size) == self.size() { value.undefined & kept } else { !0 };
        }
        out.tainted = out.undefined[..self.lanes].iter().any(|&bits| bits != 0);
    }

    /// Writes the elements of `lanes`.
    #[inline]
    pub fn write(&self, target: Target, registers: &mut Registers, lanes: u32, value: &Lanes) -> Outcome {
        match self.kind {
            Kind::Null | Kind::Immediate => {}
            Kind::Accumulator => self.write_accumulator(registers, lanes, value),
            Kind::Indirect => self.write_file(registers, &self.resolve(target, registers, lanes)?, lanes, value),
            _ => self.write_file(registers, &self.offsets, lanes, value),
        }
        Ok(())
    }

    #[inline]
    fn write_file(&self, registers: &mut Registers, offsets: &Offsets, lanes: u32, value: &Lanes) {
        match self.size() {
            1 => self.scatter::<1>(registers, offsets, lanes, value),
            2 => self.scatter::<2>(registers, offsets, lanes, value),
            4 => self.scatter::<4>(registers, offsets, lanes, value),
            _ => self.scatter::<8>(registers, offsets, lanes, value),
        }
    }

    #[inline(always)]
    fn scatter<const N: usize>(&self, registers: &mut Registers, offsets: &Offsets, lanes: u32, value: &Lanes) {
        if self.kind == Kind::Packed && lanes == lane_mask(self.lanes as u8) && !value.tainted {
            let range = usize::from(offsets[0])..self.end;
            let elements = registers.bytes[range.clone()].as_chunks_mut::<N>().0;
            elements.iter_mut().zip(&value.bits).for_each(|(element, &bits)| store::<N>(element, 0, bits));
            return registers.undefined[range].fill(0);
        }
        for lane in lanes_of(lanes) {
            let at = usize::from(offsets[lane]);
            store::<N>(&mut registers.bytes, at, value.bits[lane]);
            store::<N>(&mut registers.undefined, at, if value.tainted { value.undefined[lane] } else { 0 });
        }
    }

    /// A word's channel has 33 bits and a dword's 64 (Ivy Bridge PRM vol. 4 part 3, "Accumulator Channel Precision").
    fn write_accumulator(&self, registers: &mut Registers, lanes: u32, value: &Lanes) {
        let lost = if self.ty().is_integer() && self.size() <= 2 { 64 - 33 } else { 0 };
        let keep = |bits: u64| ((bits << lost) as i64 >> lost) as u64;
        for lane in lanes_of(lanes) {
            let undefined = if value.tainted { keep(value.undefined[lane]) } else { 0 };
            let slot = usize::from(self.offsets[lane] / 2);
            registers.accumulators[slot..].iter_mut().take(self.size() / 2).for_each(|covered| covered.size = 0);
            registers.accumulators[slot] =
                Accumulated { value: Tracked { bits: keep(value.bits[lane]), undefined }, size: self.size() as u8 };
        }
    }
}

/// Adds an indirect operand's offset to its address. Before Gen8 no carry leaves the bits of the subregister.
fn displace(target: Target, address: u16, offset: i16) -> u16 {
    let sum = address.wrapping_add_signed(offset);
    if target.generation() >= Generation::Gen8 {
        sum
    } else {
        (address & !31).wrapping_add_signed(offset & !31) | sum & 31
    }
}

/// The single that an 8-bit float stands for: a sign, 3 bits of exponent biased by 3, and 4 of fraction.
fn restricted_float(byte: u8) -> u32 {
    let (sign, magnitude) = (u32::from(byte >> 7) << 31, u32::from(byte & 0x7f));
    if magnitude == 0 { sign } else { sign | ((magnitude << 19) + (124 << 23)) }
}

/// The bits that an element of `ty` has.
#[inline]
pub(crate) fn type_mask(ty: Type) -> u64 {
    u64::MAX >> (64 - 8 * ty.bytes())
}

/// The low bits of `bits` as a lane of type `ty`.
#[inline]
pub(crate) fn extend(bits: u64, ty: Type) -> u64 {
    let unused = 64 - 8 * ty.bytes();
    if ty.is_signed() { ((bits << unused) as i64 >> unused) as u64 } else { bits << unused >> unused }
}
