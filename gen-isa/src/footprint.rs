//! The registers that an instruction reads and writes, stated or implied.

use core::ops::{BitAnd, BitOr, BitOrAssign};

use crate::{Arf, Descriptor, Instruction, MathFn, Opcode, Operand, Place, Predicate, Region, Target};

/// A set of whole general registers and of architecture state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet {
    general: [u64; 2],
    /// A bit for each byte of the flags, then the sets below.
    other: u64,
}

impl RegisterSet {
    /// How many members there can be: [`RegisterSet::members`] gives numbers below this.
    pub const CAPACITY: usize = 140;
    /// Nothing.
    pub const EMPTY: Self = Self::other(0);
    /// Every general register.
    pub const GENERAL: Self = Self { general: [u64::MAX; 2], other: 0 };
    /// Every flag.
    pub const FLAGS: Self = Self::other(0xff);
    /// The accumulators, those of macros included.
    pub const ACCUMULATORS: Self = Self::other(1 << 8);
    /// `a0`.
    pub const ADDRESS: Self = Self::other(1 << 9);
    /// Every other architecture register: modes, masks, notifications and the instruction pointer.
    pub const CONTROL: Self = Self::other(1 << 10);

    const fn other(other: u64) -> Self {
        Self { general: [0; 2], other }
    }

    /// `count` general registers from `first`, as far as they exist.
    #[inline]
    pub fn general(first: u32, count: u32) -> Self {
        /// The registers below each number.
        static BELOW: [[u64; 2]; 129] = {
            let (mut table, mut end) = ([[u64::MAX; 2]; 129], 0);
            while end < 128 {
                let bits = (1u128 << end) - 1;
                table[end] = [bits as u64, (bits >> 64) as u64];
                end += 1;
            }
            table
        };
        let (low, high) = (BELOW[first.min(128) as usize], BELOW[first.saturating_add(count).min(128) as usize]);
        Self { general: [low[0] ^ high[0], low[1] ^ high[1]], other: 0 }
    }

    /// The set of the one member that [`RegisterSet::members`] gives this number, if there is one.
    #[inline]
    pub fn member(number: usize) -> Self {
        match number {
            ..128 => Self::general(number as u32, 1),
            128..Self::CAPACITY => Self::other(1 << (number - 128)),
            _ => Self::EMPTY,
        }
    }

    /// Whether it has no member.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.general[0] | self.general[1] | self.other == 0
    }

    /// Whether the sets share a member.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// The members as small numbers: a general register's own, and numbers past those for the rest.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = usize> {
        let (mut word, mut base, mut rest) = (self.general[0], 0, [self.general[1], self.other]);
        core::iter::from_fn(move || {
            while word == 0 {
                if rest == [0; 2] {
                    return None;
                }
                (word, base, rest) = (rest[0], base + 64, [rest[1], 0]);
            }
            let member = base + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(member)
        })
    }

    /// The flag bytes that hold `count` bits from bit `first`.
    #[inline]
    fn flag_bits(first: u32, count: u32) -> Self {
        let (first, last) = ((first / 8).min(7), ((first + count.max(1) - 1) / 8).min(7));
        Self::other((2 << last) - (1 << first))
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        let general = [self.general[0] | other.general[0], self.general[1] | other.general[1]];
        Self { general, other: self.other | other.other }
    }
}

impl BitOrAssign for RegisterSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        let general = [self.general[0] & other.general[0], self.general[1] & other.general[1]];
        Self { general, other: self.other & other.other }
    }
}

/// All that an instruction may read and write. Where that is decided at run time, by an indirect operand or a
/// computed descriptor, it is the most that could be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// What it may read, the execution mask aside.
    pub reads: RegisterSet,
    /// What it may write, the execution mask aside.
    pub writes: RegisterSet,
}

impl Footprint {
    /// The footprint of `instruction`.
    #[inline]
    pub fn of(target: Target, instruction: &Instruction) -> Self {
        let (state, mut footprint) = (instruction.state, Self::default());
        let is_lane_wise =
            instruction.opcode.is_alu() && !matches!(instruction.opcode, Opcode::Line | Opcode::Pln | Opcode::Math);
        let (dst, shift) = (&instruction.dst, target.register_bytes().trailing_zeros());
        let written = if is_lane_wise { dst.extent(state.width) } else { instruction.bytes_written(target) };
        footprint.writes = touched(dst, written, shift);
        let mut is_indirect = dst.is_indirect();
        for (index, source) in instruction.sources().iter().enumerate().filter(|(_, source)| !source.is_imm()) {
            let read = if is_lane_wise { source.extent(state.width) } else { instruction.bytes_read(target, index) };
            footprint.reads |= touched(source, read, shift);
            is_indirect |= source.is_indirect();
        }
        if is_indirect {
            footprint.reads |= RegisterSet::ADDRESS;
        }
        let first_bit = 16 * u32::from(state.flag.index()) + u32::from(state.offset);
        match state.predicate {
            Predicate::None => {}
            Predicate::AnyV | Predicate::AllV => footprint.reads |= RegisterSet::FLAGS,
            // A group of 32 takes the whole register, whichever half is named.
            group => {
                let lanes = u32::from(group.group());
                footprint.reads |= RegisterSet::flag_bits(first_bit & !(lanes - 1), lanes.max(state.width.into()));
            }
        }
        if instruction.writes_flag() {
            footprint.writes |= RegisterSet::flag_bits(first_bit, state.width.into());
        }
        if instruction.reads_accumulator_implicitly() {
            footprint.reads |= RegisterSet::ACCUMULATORS;
        }
        if instruction.writes_accumulator_implicitly() {
            footprint.writes |= RegisterSet::ACCUMULATORS;
        }
        let is_computed = |descriptor| matches!(descriptor, Descriptor::Address(_));
        if instruction.send_info().is_some_and(|info| is_computed(info.desc) || is_computed(info.ex_desc)) {
            footprint.reads |= RegisterSet::ADDRESS;
        }
        footprint
    }
}

/// What lies in `bytes` bytes from an operand's start, where registers have `1 << shift` bytes.
#[inline(always)]
fn touched(operand: &Operand, bytes: u32, shift: u32) -> RegisterSet {
    let Some(address) = operand.grf_address() else { return touched_elsewhere(operand, bytes) };
    let (first, end) = (address >> shift, (address.saturating_add(bytes).wrapping_sub(1) >> shift).wrapping_add(1));
    if bytes == 0 { RegisterSet::EMPTY } else { RegisterSet::general(first, end - first) }
}

#[inline]
fn touched_elsewhere(operand: &Operand, bytes: u32) -> RegisterSet {
    match operand.place() {
        Place::Grf { .. } | Place::Imm(_) => RegisterSet::EMPTY,
        Place::Indirect { .. } => RegisterSet::GENERAL,
        Place::Arf { register, byte } => match register.kind() {
            Arf::NULL => RegisterSet::EMPTY,
            Arf::A0 => RegisterSet::ADDRESS,
            Arf::ACC0 => RegisterSet::ACCUMULATORS,
            Arf::F0 => RegisterSet::flag_bits(32 * u32::from(register.index()) + 8 * u32::from(byte), 8 * bytes),
            _ => RegisterSet::CONTROL,
        },
    }
}

/// The most registers that a computed descriptor can give a payload or a response.
const LONGEST_MESSAGE: u32 = 16;

impl Instruction {
    /// Whether it reads an accumulator that is not among its sources.
    #[inline]
    pub const fn reads_accumulator_implicitly(&self) -> bool {
        matches!(self.opcode, Opcode::Mac | Opcode::Mach | Opcode::Sada2) || self.is_macro()
    }

    /// Whether it may write an accumulator that is not its destination.
    #[inline]
    pub const fn writes_accumulator_implicitly(&self) -> bool {
        self.state.acc_write || matches!(self.opcode, Opcode::Mach | Opcode::Addc | Opcode::Subb) || self.is_macro()
    }

    /// The bytes from the destination's start to the end of what may be written there.
    #[inline]
    pub fn bytes_written(&self, target: Target) -> u32 {
        if let Some(info) = self.send_info() {
            return info.response_registers().unwrap_or(LONGEST_MESSAGE) * target.register_bytes();
        }
        match self.opcode {
            Opcode::Call | Opcode::Calla => 8,
            Opcode::Math if self.math_function() == Some(MathFn::IntDivRem) => {
                self.dst.extent(self.state.width) + target.register_bytes()
            }
            _ => self.dst.extent(self.state.width),
        }
    }

    /// The bytes from the start of source `index` to the end of what may be read there.
    #[inline]
    pub fn bytes_read(&self, target: Target, index: usize) -> u32 {
        let (Some(source), lanes) = (self.src.get(index), self.state.width) else { return 0 };
        if let Some(info) = self.send_info() {
            let registers = if index == 0 { info.src0_registers() } else { info.src1_registers() };
            return registers.unwrap_or(LONGEST_MESSAGE) * target.register_bytes();
        }
        match (self.opcode, index) {
            (Opcode::Ret | Opcode::Brc, _) => 8,
            (Opcode::Line | Opcode::Pln, 0) => 16,
            (Opcode::Pln, _) => 2 * source.with_region(Region::linear(1)).extent(lanes),
            _ => source.extent(lanes),
        }
    }
}
