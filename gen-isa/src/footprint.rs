//! The registers that an instruction reads and writes, stated or implied.

use crate::{Arf, Descriptor, Instruction, MathFn, Opcode, Operand, Place, Predicate, Region, RegisterSet, Target};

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
        let dst = &instruction.dst;
        let written = if is_lane_wise { dst.extent(state.width) } else { instruction.bytes_written(target) };
        footprint.writes = touched(target, dst, written);
        let mut is_indirect = dst.is_indirect();
        for (index, source) in instruction.sources().iter().enumerate().filter(|(_, source)| !source.is_imm()) {
            let read = if is_lane_wise { source.extent(state.width) } else { instruction.bytes_read(target, index) };
            footprint.reads |= touched(target, source, read);
            is_indirect |= source.is_indirect();
        }
        if is_indirect {
            footprint.reads |= RegisterSet::ADDRESS;
        }
        let first_bit = 16 * u32::from(state.flag.index()) + u32::from(state.offset);
        match state.predicate {
            Predicate::None => {}
            Predicate::AnyV | Predicate::AllV => footprint.reads |= RegisterSet::FLAGS,
            Predicate::Any | Predicate::All => footprint.reads |= RegisterSet::flag_bits(first_bit, state.width.into()),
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
        if let Some(info) = instruction.send_info() {
            if [info.desc, info.ex_desc].iter().any(|descriptor| matches!(descriptor, Descriptor::Address(_))) {
                footprint.reads |= RegisterSet::ADDRESS;
            }
            if instruction.gathers_payload() {
                footprint.reads |= RegisterSet::GENERAL;
            }
        }
        footprint
    }
}

/// What lies in `bytes` bytes from an operand's start.
#[inline(always)]
fn touched(target: Target, operand: &Operand, bytes: u32) -> RegisterSet {
    let Some(address) = operand.grf_address(target) else { return touched_elsewhere(target, operand, bytes) };
    if bytes == 0 {
        return RegisterSet::EMPTY;
    }
    let shift = target.register_bytes().trailing_zeros();
    RegisterSet::between(address >> shift, ((address + bytes - 1) >> shift) + 1)
}

#[inline]
fn touched_elsewhere(target: Target, operand: &Operand, bytes: u32) -> RegisterSet {
    match operand.place(target) {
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
        matches!(self.opcode, Opcode::Mac | Opcode::Mach | Opcode::Macl | Opcode::Sada2) || self.is_macro()
    }

    /// Whether it may write an accumulator that is not its destination.
    #[inline]
    pub const fn writes_accumulator_implicitly(&self) -> bool {
        self.state.acc_write
            || matches!(self.opcode, Opcode::Mach | Opcode::Macl | Opcode::Addc | Opcode::Subb)
            || self.is_macro()
    }

    /// The bytes from the destination's start to the end of what may be written there.
    #[inline]
    pub fn bytes_written(&self, target: Target) -> u32 {
        if let Some(info) = self.send_info() {
            // The field stops at 31, which also stands for the 32 registers of a 2D block.
            let registers = info.response_registers().map_or(LONGEST_MESSAGE, |count| count + u32::from(count == 31));
            return registers * target.register_bytes();
        }
        match self.opcode {
            Opcode::Call | Opcode::Calla => 8,
            Opcode::Dpas | Opcode::Dpasw => self.matrix_bytes(None).unwrap_or(0),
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
            (Opcode::Dpas | Opcode::Dpasw, _) => self.matrix_bytes(Some(index)).unwrap_or(0),
            (Opcode::Line | Opcode::Pln, 0) => 16,
            (Opcode::Pln, _) => 2 * source.with_region(Region::linear(1)).extent(lanes),
            _ => source.extent(lanes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CondMod, ExecState, Flag, Type};

    #[test]
    fn a_footprint_follows_the_targets_register_file() {
        let floats = |number| Operand::grf(number, Type::F);
        let state = ExecState::new(16).with_flag(Flag::from_index(7));
        let compare = Instruction::cmp(CondMod::Lt, state, floats(255), floats(63).at(8), floats(10));
        let Footprint { reads, writes } = Footprint::of(Target::BMG, &compare);
        assert!(reads.members().eq([10, 63, 64]));
        assert!(writes.members().eq([255, 256 + 14, 256 + 15]));
        assert!(Footprint::of(Target::TGL, &compare).reads.members().eq([10, 11, 64, 65]));
    }
}
