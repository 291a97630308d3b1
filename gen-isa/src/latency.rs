//! How long instructions take, in EU clock cycles.
//!
//! `docs/simulator.md` in the repository gives the source of each figure, and compares the whole with chips.

use crate::{
    Format, Generation, Instruction, MathFn, Message, MessageOp, Opcode, Operand, Pipe, Scope, Surface, Target, Type,
};

/// The part of the GPU that an instruction occupies, and that the threads of an EU compete for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// An arithmetic pipe. Before Gen12 an EU has two, for instructions of different threads.
    Alu,
    /// On Gen11, the one of those that takes integers. Where pipes are separate, [`Unit::Alu`] takes only floats, and
    /// this the rest.
    Integer,
    /// The EU's extended math pipe.
    Math,
    /// The EU's matrix unit.
    Matrix,
    /// The EU's share of its subslice's path to the caches, and before Gen11 to local memory.
    DataPort,
    /// From Gen11, the EU's share of its subslice's path to local memory.
    LocalMemory,
    /// The EU's share of its subslice's sampler.
    Sampler,
    /// Nothing but the thread's own front end.
    None,
}

impl Unit {
    /// Whether it serves messages, which queue while their thread goes on.
    pub const fn serves_messages(self) -> bool {
        matches!(self, Self::DataPort | Self::LocalMemory | Self::Sampler)
    }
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
const XE_HPG: Row = Row { flag_extra: 6, math: 17, ..GEN11 };

const fn row(target: Target) -> &'static Row {
    [&GEN7, &GEN75, &GEN8, &GEN8, &GEN11, &GEN11, &XE_HPG, &XE_HPG, &XE_HPG][target.generation() as usize]
}

/// The latencies of messages.
struct Messages {
    global: u32,
    local: u32,
    sampler: u32,
    barrier: u32,
}

const fn messages(target: Target) -> Messages {
    match target.generation() {
        _ if target.has_load_store_cache() => Messages { global: 200, local: 28, sampler: 214, barrier: 30 },
        Generation::Gen12 => Messages { global: 146, local: 28, sampler: 214, barrier: 30 },
        Generation::Gen11 => Messages { global: 400, local: 28, sampler: 300, barrier: 200 },
        _ => Messages { global: 400, local: 146, sampler: 300, barrier: 200 },
    }
}

const OTHER_MESSAGE_LATENCY: u32 = 50;
/// The cycles in which a send wins the bus, before it reads a register a cycle.
const SEND_ARBITRATION: u32 = 8;
const CACHE_LINE_BYTES: u32 = 64;
/// A port moves 64 bytes a cycle for this many of the EUs' lanes, which take turns.
const LANES_A_PORT: u32 = 64;
const LOCAL_FENCE_LATENCY: u32 = 23;
const GLOBAL_FENCE_LATENCY: u32 = 35;
/// What 32 lanes take longer in local memory than 16.
const WIDE_LOCAL_EXTRA: u32 = 17;
/// The latency of `dpas`, to which each row adds a cycle.
const MATRIX_LATENCY: u32 = 21;
const MATRIX_ROW_CYCLES: u32 = 2;
const TURN_BYTES: u32 = 64;
/// The texels that a sampler filters in a cycle.
const TEXELS_A_TURN: u32 = 4;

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
    #[inline(always)]
    pub fn of(target: Target, instruction: &Instruction) -> Self {
        let is_arithmetic = instruction.opcode.is_alu() && instruction.math_function().is_none();
        match is_arithmetic && !instruction.is_out_of_order(target) {
            true => Self::of_arithmetic(target, instruction),
            false => Self::of_other(target, instruction),
        }
    }

    fn of_other(target: Target, instruction: &Instruction) -> Self {
        match instruction.opcode.format() {
            Format::Branch => Self { issue: row(target).branch, ..Self::FREE },
            Format::Send => match Message::of(target, instruction) {
                Some(message) => {
                    let lengths = message.lengths(target);
                    let bytes = lengths.data.max(lengths.response) * target.register_bytes();
                    Self::of_message(target, &message, bytes.div_ceil(CACHE_LINE_BYTES))
                }
                None => Self { issue: 2, read_latency: SEND_ARBITRATION, latency: OTHER_MESSAGE_LATENCY, ..Self::FREE },
            },
            Format::Nullary | Format::Sync => Self { issue: 2, ..Self::FREE },
            Format::Matrix => {
                let rows = u32::from(instruction.control());
                let (occupancy, latency) = (MATRIX_ROW_CYCLES * rows, MATRIX_LATENCY + rows);
                Self { unit: Unit::Matrix, issue: 2, occupancy, read_latency: occupancy, latency, ..Self::FREE }
            }
            _ => Self::of_math(target, instruction, instruction.math_function().unwrap_or(MathFn::Inv)),
        }
    }

    /// The cost of a message that takes `accesses` turns at memory: one for each 64-byte cache line, in local memory
    /// one for each dword of the busiest bank, and for an atomic one for each lane.
    pub fn of_message(target: Target, message: &Message, accesses: u32) -> Self {
        let (lengths, latencies) = (message.lengths(target), messages(target));
        let turn = LANES_A_PORT / u32::from(target.native_width());
        let sent = Self { issue: 2, read_latency: SEND_ARBITRATION + lengths.payload(), ..Self::FREE };
        let (unit, latency) = match (message.op, message.surface) {
            (MessageOp::Barrier, _) => return Self { latency: latencies.barrier, ..sent },
            (MessageOp::EndOfThread, _) => return sent,
            (MessageOp::Other { .. }, _) => return Self { latency: OTHER_MESSAGE_LATENCY, ..sent },
            (MessageOp::ScopedFence { .. }, Surface::Local) => (Unit::LocalMemory, LOCAL_FENCE_LATENCY),
            (MessageOp::ScopedFence { scope: Scope::Group, .. }, _) => (Unit::DataPort, GLOBAL_FENCE_LATENCY),
            (_, Surface::Local) if message.lanes > 16 => (Unit::LocalMemory, latencies.local + WIDE_LOCAL_EXTRA),
            (MessageOp::Sample { .. } | MessageOp::SamplerFlush, _) => {
                let turns = u32::from(message.lanes).div_ceil(TEXELS_A_TURN).max(1);
                return Self {
                    unit: Unit::Sampler,
                    occupancy: turn * turns,
                    latency: latencies.sampler + turns,
                    ..sent
                };
            }
            (_, Surface::Local) if target.generation() >= Generation::Gen11 => (Unit::LocalMemory, latencies.local),
            (_, Surface::Local) => (Unit::DataPort, latencies.local),
            _ => (Unit::DataPort, latencies.global),
        };
        // The port takes in the addresses a register at a time. Then data moves while memory is accessed.
        let moves = (lengths.data.max(lengths.response) * target.register_bytes()).div_ceil(TURN_BYTES);
        let turns = lengths.header + lengths.address + moves.max(accesses.min(u16::MAX.into()));
        Self { unit, occupancy: turn * turns, latency: latency + turns, ..sent }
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

    #[inline(always)]
    fn of_arithmetic(target: Target, instruction: &Instruction) -> Self {
        use Opcode::{Add, Cmp, F32to16, Lrp, Mad, Mov, Mul};
        let (row, opcode, sources) = (row(target), instruction.opcode, instruction.sources());
        let widest = widest_source(instruction);
        let is_dword = |source: &Operand| matches!(source.ty(), Type::D | Type::UD);
        let is_wide = widest == 8 || opcode == Mul && sources.iter().all(is_dword);
        let is_slow = row.slow_wide && (is_wide || opcode == Lrp);
        let is_float = matches!(opcode, Mov | Cmp | Add | Mul | Mad) && instruction.src[0].ty() == Type::F;
        let rate = if is_slow || opcode == F32to16 { 4 } else { 2 };
        let latency = row.alu + if is_slow { 4 } else { 0 } + if is_float { row.float_extra } else { 0 };
        let written = registers_written(target, instruction);
        let executed = target.registers_for(widest * u32::from(instruction.state.width));
        let is_ternary = opcode.format() == Format::Ternary;
        let (issue, occupancy, conflicts) = match target.generation() {
            // Each pipe takes a register a cycle, or from an address for each lane an element.
            _ if target.has_separate_pipes() => {
                let is_gather = instruction.src[0].region().vertical().is_none();
                let cycles = if is_gather { instruction.state.width.into() } else { written.max(executed) };
                (1 + written, cycles, u32::from(is_ternary && has_bundle_conflict(target, instruction)))
            }
            // The pipe takes a register a cycle, after one to start.
            Generation::Gen12 => {
                (1 + written, 1 + executed, u32::from(is_ternary && has_bundle_conflict(target, instruction)))
            }
            _ => (
                rate * written,
                rate * executed,
                u32::from(is_ternary && has_bank_conflict(target, instruction)) * written,
            ),
        };
        let is_integer = || !sources.iter().chain([&instruction.dst]).any(|operand| operand.ty().is_float());
        let is_apart = match target.has_separate_pipes() {
            true => instruction.pipe(target) == Some(Pipe::Integer),
            false => target.generation() == Generation::Gen11 && is_integer(),
        };
        Self {
            unit: if is_apart { Unit::Integer } else { Unit::Alu },
            issue: issue + conflicts,
            occupancy: occupancy + conflicts,
            read_latency: 0,
            latency,
            accumulator_latency: latency - 4,
            flag_latency: latency + row.flag_extra,
        }
    }
}

/// The general register in which each source starts.
#[inline]
fn source_registers(target: Target, instruction: &Instruction) -> [Option<u32>; 3] {
    let number = |source: &Operand| Some(source.grf_address(target)? >> target.register_bytes().trailing_zeros());
    [number(&instruction.src[0]), number(&instruction.src[1]), number(&instruction.src[2])]
}

#[inline]
fn registers_written(target: Target, instruction: &Instruction) -> u32 {
    target.registers_for(instruction.dst.extent(instruction.state.width))
}

/// The registers that the lanes fill in the execution type: the widest source's, and at least a word.
fn registers_executed(target: Target, instruction: &Instruction) -> u32 {
    target.registers_for(widest_source(instruction) * u32::from(instruction.state.width))
}

/// The size of the widest element that arithmetic reads, and at least a word.
#[inline(always)]
fn widest_source(instruction: &Instruction) -> u32 {
    let count = instruction.source_count();
    let log2_bytes = |index: usize| if index < count { instruction.src[index].ty().log2_bytes() } else { 0 };
    1 << instruction.src[0].ty().log2_bytes().max(log2_bytes(1)).max(log2_bytes(2)).max(1)
}

/// Whether the last two sources of a three-source instruction lie in one of the four banks: even or odd registers, of
/// the lower or the upper half. From Gen9 a register that is named twice is read once.
fn has_bank_conflict(target: Target, instruction: &Instruction) -> bool {
    let [a, b @ Some(second), c @ Some(third)] = source_registers(target, instruction) else { return false };
    let is_read_once = target.generation() >= Generation::Gen9 && (a == b || a == c || b == c);
    (second ^ third) & 0x41 == 0 && !is_read_once
}

/// Gen12 has an even and an odd bank of 8 bundles each. It reads the last two sources of a three-source instruction in
/// one cycle, along with the first source of the next eight lanes; two in one bundle conflict, as do three in one bank.
/// If the last two are in one bundle, the first two change places.
fn has_bundle_conflict(target: Target, instruction: &Instruction) -> bool {
    let [Some(a), Some(b), Some(c)] = source_registers(target, instruction) else { return false };
    let [a, b, c] = [a, b, c].map(|number| number >> target.bank_bits().trailing_zeros());
    let share_bundle = |x: u32, y: u32| x != y && x % 16 == y % 16;
    let (a, b) = if share_bundle(b, c) { (b, a) } else { (a, b) };
    let meets_next = |next: u32| {
        share_bundle(next, b) || share_bundle(next, c) || b != c && (next ^ b) & 1 == 0 && (next ^ c) & 1 == 0
    };
    share_bundle(b, c)
        || !target.has_separate_pipes() && registers_written(target, instruction) > 1 && meets_next(a + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ExecState;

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
    fn gen12_has_bundles() {
        let occupancy = |sources| Timing::of(Target::TGL, &mad(Type::F, 16, sources)).occupancy;
        assert_eq!([[2, 4, 6], [2, 4, 20], [3, 6, 8], [2, 18, 34]].map(occupancy), [3, 3, 4, 4]);
    }

    #[test]
    fn a_message_takes_turns_for_its_addresses_and_then_for_its_lines_or_its_data() {
        let occupancy = |channels, lines| {
            let load = Message::new(MessageOp::UntypedRead { channels }, Surface::Bound(0), 16);
            Timing::of_message(Target::SKL, &load, lines).occupancy
        };
        assert_eq!([occupancy(1, 1), occupancy(1, 16), occupancy(15, 1)], [1, 16, 4].map(|turns| 8 * (2 + turns)));
    }
}
