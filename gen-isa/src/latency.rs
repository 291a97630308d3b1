//! How long instructions take, in EU clock cycles.
//!
//! Arithmetic and branches follow the measurements in Mesa's `brw_ir_performance.cpp`, bank conflicts its
//! `brw_fs_bank_conflicts.cpp`, and the latency of messages IGC's `LatencyTable.h`.

use crate::{Format, Generation, Instruction, MathFn, Message, MessageOp, Opcode, Surface, Target, Type};

/// The part of the GPU that an instruction occupies, and that the threads of an EU compete for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// The EU's arithmetic pipe.
    Alu,
    /// The EU's extended math pipe.
    Math,
    /// The EU's share of its subslice's path to the caches and to local memory.
    DataPort,
    /// Nothing but the thread's own front end.
    None,
}

/// The cost of one instruction. Latencies count from the end of its issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Timing {
    /// What it occupies.
    pub unit: Unit,
    /// How long until the thread can issue its next instruction.
    pub issue: u32,
    /// How long until `unit` takes another.
    pub occupancy: u32,
    /// How long until its sources may be overwritten.
    pub read_latency: u32,
    /// How long until its destination can be read.
    pub latency: u32,
    /// How long until an accumulator that it writes can be read.
    pub accumulator_latency: u32,
    /// How long until a flag that it writes can be read.
    pub flag_latency: u32,
}

/// A generation's row of measurements.
struct Row {
    /// The latency of arithmetic. An accumulator is ready 4 cycles sooner.
    alu: u32,
    /// What single-precision `mov`, `cmp`, `add`, `mul` and `mad` take longer.
    float_extra: u32,
    /// How much later than the destination a flag is ready.
    flag_extra: u32,
    /// Whether 64-bit operations and 32 by 32-bit multiplications run at half rate, and take 4 cycles longer.
    slow_wide: bool,
    math: u32,
    /// The math pipe's cycles for each register.
    math_rate: u32,
    branch: u32,
}

const GEN7: Row = Row { alu: 12, float_extra: 2, flag_extra: 6, slow_wide: false, math: 14, math_rate: 2, branch: 2 };
const GEN75: Row = Row { alu: 10, math: 12, branch: 6, ..GEN7 };
const GEN8: Row = Row { alu: 8, float_extra: 0, flag_extra: 4, slow_wide: true, math: 16, math_rate: 4, branch: 8 };
const GEN11: Row = Row { alu: 10, slow_wide: false, ..GEN8 };

const fn row(target: Target) -> &'static Row {
    [&GEN7, &GEN75, &GEN8, &GEN8, &GEN11, &GEN11][target.generation() as usize]
}

const L3_LATENCY: u32 = 146;
const LOCAL_LATENCY: u32 = 28;
const LOCAL_FENCE_LATENCY: u32 = 23;
const BARRIER_LATENCY: u32 = 30;
const OTHER_MESSAGE_LATENCY: u32 = 50;
/// The cycles in which a send wins the bus, before it reads a register a cycle.
const SEND_ARBITRATION: u32 = 8;
/// The data port's cycles for each register and each cache line. So a SIMD16 load of 16 neighbouring dwords costs the
/// 40 cycles that Mesa gives it.
const TRANSFER: u32 = 8;

impl Timing {
    const FREE: Self = Self {
        unit: Unit::None,
        issue: 0,
        occupancy: 0,
        read_latency: 0,
        latency: 0,
        accumulator_latency: 0,
        flag_latency: 0,
    };

    /// The cost of `instruction`. A send is taken to touch as few cache lines as its data fits in.
    pub fn of(target: Target, instruction: &Instruction) -> Self {
        match instruction.opcode.format() {
            Format::Branch => Self { issue: row(target).branch, ..Self::FREE },
            Format::Send => match Message::of(target, instruction) {
                Some(message) => {
                    let lengths = message.lengths();
                    Self::of_message(&message, lengths.data.max(lengths.response).div_ceil(2))
                }
                None => Self { issue: 2, read_latency: SEND_ARBITRATION, latency: OTHER_MESSAGE_LATENCY, ..Self::FREE },
            },
            Format::Nullary | Format::Sync => Self { issue: 2, ..Self::FREE },
            _ => match instruction.math_function() {
                Some(function) => Self::of_math(target, instruction, function),
                None => Self::of_arithmetic(target, instruction),
            },
        }
    }

    /// The cost of a message that takes `accesses` turns at memory: one for each 64-byte cache line, in local memory
    /// one for each dword of the busiest bank, and for an atomic one for each lane.
    pub fn of_message(message: &Message, accesses: u32) -> Self {
        let lengths = message.lengths();
        let sent = Self { issue: 2, read_latency: SEND_ARBITRATION + lengths.payload(), ..Self::FREE };
        let latency = match (message.op, message.surface) {
            (MessageOp::Barrier, _) => return Self { latency: BARRIER_LATENCY, ..sent },
            (MessageOp::EndOfThread, _) => return sent,
            (MessageOp::Fence { .. }, Surface::Local) => LOCAL_FENCE_LATENCY,
            (_, Surface::Local) => LOCAL_LATENCY,
            _ => L3_LATENCY,
        };
        let transfers = lengths.payload() + lengths.response + accesses.min(u16::MAX.into());
        Self { unit: Unit::DataPort, occupancy: TRANSFER * transfers, latency: latency + transfers, ..sent }
    }

    fn of_math(target: Target, instruction: &Instruction, function: MathFn) -> Self {
        let row = row(target);
        let (written, executed) = (registers_written(target, instruction), registers_executed(target, instruction));
        let (issue, occupancy) = (row.math_rate * written.saturating_sub(1) + 2, row.math_rate * executed);
        let (issue, occupancy, latency) = match function {
            _ if function.is_integer() => (2, 26, 28),
            MathFn::Pow | MathFn::Fdiv => (issue, 2 * occupancy, row.math + 8),
            _ => (issue, occupancy, row.math),
        };
        Self { unit: Unit::Math, issue, occupancy, latency, flag_latency: latency, ..Self::FREE }
    }

    fn of_arithmetic(target: Target, instruction: &Instruction) -> Self {
        use Opcode::{Add, Cmp, F32to16, Lrp, Mad, Mov, Mul};
        let (row, opcode, sources) = (row(target), instruction.opcode, instruction.sources());
        let is_dword = |ty| matches!(ty, Type::D | Type::UD);
        let is_wide = sources.iter().any(|source| source.ty().bytes() == 8)
            || opcode == Mul && sources.iter().all(|source| is_dword(source.ty()));
        let is_slow = row.slow_wide && (is_wide || opcode == Lrp);
        let is_float = matches!(opcode, Mov | Cmp | Add | Mul | Mad) && instruction.src[0].ty() == Type::F;
        let rate = if is_slow || opcode == F32to16 { 4 } else { 2 };
        let latency = row.alu + if is_slow { 4 } else { 0 } + if is_float { row.float_extra } else { 0 };
        Self {
            unit: Unit::Alu,
            issue: (rate + u32::from(has_bank_conflict(target, instruction))) * registers_written(target, instruction),
            occupancy: rate * registers_executed(target, instruction),
            read_latency: 0,
            latency,
            accumulator_latency: latency - 4,
            flag_latency: latency + row.flag_extra,
        }
    }
}

fn registers_written(target: Target, instruction: &Instruction) -> u32 {
    instruction.dst.extent(instruction.state.width).div_ceil(target.register_bytes())
}

/// The registers that the lanes fill in the execution type: the widest source's, and at least a word.
fn registers_executed(target: Target, instruction: &Instruction) -> u32 {
    let bytes = instruction.sources().iter().map(|source| source.ty().bytes()).fold(2, u32::max);
    (bytes * u32::from(instruction.state.width)).div_ceil(target.register_bytes())
}

/// Whether the last two sources of a three-source instruction lie in one of the four banks: even or odd registers, of
/// the lower or the upper half. From Gen9 a register that is named twice is read once.
fn has_bank_conflict(target: Target, instruction: &Instruction) -> bool {
    let [a, b, c] = instruction.src.map(|source| source.grf_address().map(|address| address / target.register_bytes()));
    let (Format::Ternary, Some(second), Some(third)) = (instruction.opcode.format(), b, c) else { return false };
    let is_read_once = target.generation() >= Generation::Gen9 && (a == b || a == c || b == c);
    (second ^ third) & 0x41 == 0 && !is_read_once
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ExecState, Operand};

    fn mad(ty: Type, width: u8, sources: [u16; 3]) -> Instruction {
        let [a, b, c] = sources.map(|number| Operand::grf(number, ty));
        Instruction::ternary(Opcode::Mad, ExecState::new(width), Operand::grf(0, ty), a, b, c)
    }

    #[test]
    fn cost_grows_with_width_type_and_bank_conflicts() {
        let issue = |instruction| Timing::of(Target::SKL, &instruction).issue;
        assert_eq!(issue(mad(Type::F, 8, [2, 4, 7])), 2);
        assert_eq!(issue(mad(Type::F, 16, [2, 4, 7])), 4);
        assert_eq!(issue(mad(Type::HF, 16, [2, 4, 7])), 2);
        assert_eq!(issue(mad(Type::DF, 8, [2, 4, 7])), 8);
        assert_eq!(issue(mad(Type::F, 16, [2, 4, 6])), 6);
        assert_eq!(issue(mad(Type::F, 16, [4, 4, 6])), 4);
    }

    #[test]
    fn a_coalesced_load_costs_what_mesa_says() {
        let load = Message::new(MessageOp::UntypedRead { channels: 1 }, Surface::Bound(0), 16);
        assert_eq!(Timing::of_message(&load, 1).occupancy, 40);
    }
}
