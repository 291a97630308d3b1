//! The registers that an instruction reads and writes, stated or implied.

use crate::{
    Arf, Descriptor, ExecState, Instruction, MathFn, Opcode, Operand, Place, Predicate, Region, RegisterRun,
    RegisterSet, Target,
};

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
        let (mut reads, mut writes) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        Self::for_each_write(target, instruction, |run| writes |= RegisterSet::of(run));
        Self::for_each_read(target, instruction, |run| reads |= RegisterSet::of(run));
        Self { reads, writes }
    }

    /// Visits its [`writes`](Footprint::writes), in runs that may overlap.
    #[inline(always)]
    pub fn for_each_write(target: Target, instruction: &Instruction, mut visit: impl FnMut(RegisterRun)) {
        touched(target, &instruction.dst, instruction.bytes_written(target)).into_iter().for_each(&mut visit);
        if instruction.writes_flag() {
            visit(RegisterRun::flag_bits(first_flag_bit(instruction), instruction.state.width.into()));
        }
        if instruction.writes_accumulator_implicitly() {
            visit(RegisterRun::ACCUMULATORS);
        }
    }

    /// Visits its [`reads`](Footprint::reads), in runs that may overlap.
    #[inline(always)]
    pub fn for_each_read(target: Target, instruction: &Instruction, mut visit: impl FnMut(RegisterRun)) {
        let mut reads_address = instruction.dst.is_indirect();
        for (index, source) in instruction.sources().iter().enumerate() {
            if !source.is_imm() {
                touched(target, source, instruction.bytes_read(target, index)).into_iter().for_each(&mut visit);
                reads_address |= source.is_indirect();
            }
        }
        if instruction.state.is_predicated() {
            visit(predicate_bytes(instruction));
        }
        if instruction.reads_accumulator_implicitly() {
            visit(RegisterRun::ACCUMULATORS);
        }
        if let Some(info) = instruction.send_info() {
            reads_address |=
                matches!(info.desc, Descriptor::Address(_)) || matches!(info.ex_desc, Descriptor::Address(_));
            if instruction.gathers_payload() {
                visit(RegisterRun::GENERAL);
            }
        }
        if reads_address {
            visit(RegisterRun::ADDRESS);
        }
    }
}

#[inline]
fn first_flag_bit(instruction: &Instruction) -> u32 {
    16 * u32::from(instruction.state.flag.index()) + u32::from(instruction.state.offset)
}

fn predicate_bytes(instruction: &Instruction) -> RegisterRun {
    let (first_bit, width) = (first_flag_bit(instruction), instruction.state.width.into());
    match instruction.state.predicate {
        Predicate::AnyV | Predicate::AllV => RegisterRun::FLAGS,
        Predicate::Any | Predicate::All => RegisterRun::flag_bits(first_bit, width),
        // A group of 32 takes the whole register, whichever half is named.
        group => {
            let lanes = u32::from(group.group());
            RegisterRun::flag_bits(first_bit & !(lanes - 1), lanes.max(width))
        }
    }
}

/// What lies in `bytes` bytes from an operand's start, if anything does.
#[inline(always)]
fn touched(target: Target, operand: &Operand, bytes: u32) -> Option<RegisterRun> {
    let Some(address) = operand.grf_address(target) else {
        return if operand.is_null() { None } else { touched_elsewhere(target, operand, bytes) };
    };
    let shift = target.register_bytes().trailing_zeros();
    (bytes != 0).then(|| RegisterRun::general(address >> shift, ((address + bytes - 1) >> shift) + 1))
}

#[inline(never)]
fn touched_elsewhere(target: Target, operand: &Operand, bytes: u32) -> Option<RegisterRun> {
    Some(match operand.place(target) {
        Place::Grf { .. } | Place::Imm(_) => return None,
        Place::Indirect { .. } => RegisterRun::GENERAL,
        Place::Arf { register, byte } => match register.kind() {
            Arf::A0 => RegisterRun::ADDRESS,
            Arf::ACC0 => RegisterRun::ACCUMULATORS,
            Arf::F0 => RegisterRun::flag_bits(32 * u32::from(register.index()) + 8 * u32::from(byte), 8 * bytes),
            _ => RegisterRun::CONTROL,
        },
    })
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

    /// Whether it touches just the elements that its operands' regions name.
    #[inline(always)]
    const fn is_lane_wise(&self) -> bool {
        const BY_OPCODE: &[bool; Opcode::ALL.len()] = &{
            let (mut answers, mut at) = ([false; Opcode::ALL.len()], 0);
            while at < answers.len() {
                let opcode = Opcode::ALL[at];
                answers[at] = opcode.is_alu() && !matches!(opcode, Opcode::Line | Opcode::Pln | Opcode::Math);
                at += 1;
            }
            answers
        };
        BY_OPCODE[self.opcode as usize]
    }

    /// How many sources it has, if it is arithmetic whose [`Footprint`] has only its flag and the elements that its
    /// operands' regions name.
    #[inline(always)]
    pub const fn explicit_sources(&self) -> Option<usize> {
        const BY_OPCODE: &[u8; Opcode::ALL.len()] = &{
            let (mut sources, mut at) = ([0; Opcode::ALL.len()], 0);
            while at < sources.len() {
                let it = Instruction::new(Opcode::ALL[at], ExecState::SCALAR);
                if it.is_lane_wise() && !it.reads_accumulator_implicitly() && !it.writes_accumulator_implicitly() {
                    sources[at] = it.source_count() as u8;
                }
                at += 1;
            }
            sources
        };
        match BY_OPCODE[self.opcode as usize] {
            sources @ 1.. if !self.state.acc_write => Some(sources as usize),
            _ => None,
        }
    }

    /// The bytes from the destination's start to the end of what may be written there.
    #[inline(always)]
    pub fn bytes_written(&self, target: Target) -> u32 {
        if self.is_lane_wise() { self.dst.extent(self.state.width) } else { self.other_bytes_written(target) }
    }

    fn other_bytes_written(&self, target: Target) -> u32 {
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
    #[inline(always)]
    pub fn bytes_read(&self, target: Target, index: usize) -> u32 {
        let Some(source) = self.src.get(index) else { return 0 };
        if self.is_lane_wise() { source.extent(self.state.width) } else { self.other_bytes_read(target, index) }
    }

    fn other_bytes_read(&self, target: Target, index: usize) -> u32 {
        let (source, lanes) = (&self.src[index], self.state.width);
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
