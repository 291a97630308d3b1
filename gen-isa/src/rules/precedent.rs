//! How far the verdict on one instruction holds for others.

use core::ops::Range;

use crate::{Format, Generation, Instruction, Operand, Swsb, Target};

/// An instruction that the rules have accepted. It stands for those that differ from it only in the numbers of their
/// general registers.
///
/// Most rules never see those numbers. The rest ask whether the operands lie in the file and whether they overlap, so a
/// precedent covers only operands that lie in the file, and apart wherever an overlap could matter.
///
/// ```
/// use gen_isa::rules::Precedent;
/// use gen_isa::{ExecState, Instruction, Operand, Target, Type};
///
/// let copy = |to, from| Instruction::mov(ExecState::new(16), Operand::grf(to, Type::F), Operand::grf(from, Type::F));
/// let precedent = Precedent::new(Target::SKL, &copy(10, 20), 1).unwrap();
/// assert!(precedent.covers(&copy(30, 40)));
/// assert!(!precedent.covers(&copy(41, 40)));
/// assert!(!precedent.covers(&copy(127, 40)));
/// ```
#[derive(Clone, Debug)]
pub struct Precedent {
    header: [u64; 3],
    /// For each of the operands' [words](Operand::words): adding its bias must leave none of the bits of its mask.
    biases: [[u64; 2]; 4],
    masks: [[u64; 2]; 4],
    /// By pair of [`PAIRS`].
    clashes: [Clash; PAIRS.len()],
}

/// The operands that can clash: the destination with each source, and a send's two payloads.
const PAIRS: [(usize, usize); 4] = [(0, 1), (0, 2), (0, 3), (1, 2)];

/// The bits of a register's number that a precedent leaves free.
const LAST_NUMBER: u32 = Target::MAX_REGISTERS.next_power_of_two() - 1;

/// The differences between two operands' numbers at which they overlap: `count` of them from `first`, wrapping around.
#[derive(Clone, Copy, Debug, Default)]
struct Clash {
    first: u32,
    count: u32,
    /// Whether they may have the same number all the same, as each lane then overwrites only its own source.
    is_in_place: bool,
}

impl Precedent {
    /// The precedent that `instruction` sets, which the target runs as this many `pieces`: 1, unless it is split.
    ///
    /// There is none if it would not cover the instruction itself, for what is no arithmetic and no send, for what has a
    /// scoreboard annotation, or where a rule names particular registers.
    pub fn new(target: Target, instruction: &Instruction, pieces: usize) -> Option<Self> {
        let (format, lanes) = (instruction.opcode.format(), instruction.state.width);
        let (is_alu, is_send) = (instruction.opcode.is_alu(), format == Format::Send);
        let names_registers = instruction.ends_thread() || is_send && target.generation() == Generation::Gen11;
        if names_registers || instruction.swsb != Swsb::NONE || !(is_alu || is_send || format == Format::Matrix) {
            return None;
        }
        let (operands, sources) = (instruction.operands(), instruction.source_count());
        let mut reaches = [const { 0..0 }; 4];
        let mut precedent = Self {
            header: instruction.header_words(),
            biases: [0, 1, 2, 3].map(|index| operands[index].words().map(u64::wrapping_neg)),
            masks: [[u64::MAX; 2]; 4],
            clashes: Default::default(),
        };
        for index in (0..=sources).filter(|&index| operands[index].is_grf()) {
            let used = match index {
                0 => instruction.bytes_written(target),
                _ => instruction.bytes_read(target, index - 1),
            };
            let named = if is_alu { operands[index].extent(lanes) } else { 1 };
            reaches[index] = reach(target, operands[index], used.max(named));
            // A number past the highest that fits carries out of the bits that are free.
            let slack = LAST_NUMBER - target.register_count().checked_sub(reaches[index].end)?;
            precedent.biases[index][0] = (u64::from(slack) << 32).wrapping_sub(operands[index].byte_offset().into());
            precedent.masks[index][0] = !(u64::from(LAST_NUMBER) << 32);
        }
        let clashing = match format {
            Format::Send => PAIRS.len(),
            _ if is_alu && (pieces > 1 || reaches[0].len() > 1) => sources,
            _ => 0,
        };
        for (clash, (a, b)) in precedent.clashes.iter_mut().zip(PAIRS).take(clashing) {
            if !reaches[a].is_empty() && !reaches[b].is_empty() {
                *clash = Clash {
                    first: (reaches[a].start + 1).wrapping_sub(reaches[b].end),
                    count: (reaches[a].len() + reaches[b].len() - 1) as u32,
                    is_in_place: is_alu && have_same_lanes(operands[a], operands[b], lanes),
                };
            }
        }
        precedent.covers(instruction).then_some(precedent)
    }

    /// A hash that is the same for all instructions that one precedent covers. Its high bits are the well mixed ones.
    #[inline(always)]
    pub fn hash(instruction: &Instruction) -> u64 {
        // The products are independent, so that the processor makes them side by side.
        const FACTORS: [u64; 7] =
            [0x2c1b_3c6d, 0x297a_2d39, 0x5bd1_e995, 0x1b87_3593, 0x7feb_352d, 0x27d4_eb2f, 0x1656_67b1];
        let ([state, operation, descriptors], operands) = (instruction.header_words(), instruction.operands());
        let [dst, a, b, c] = operands.map(Operand::words);
        let offsets = [dst, a, b, c].into_iter().fold(0u32, |all, [place, _]| all.rotate_left(7) ^ place as u32);
        let words = [state, operation, descriptors, dst[1], a[1], b[1], c[1]].into_iter().zip(FACTORS);
        let sum = words.fold(offsets.into(), |sum: u64, (word, factor)| sum.wrapping_add(word.wrapping_mul(factor)));
        sum.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// Whether it stands for `instruction`.
    #[inline(never)]
    pub fn covers(&self, instruction: &Instruction) -> bool {
        let ([a, b, c], operands) = (instruction.header_words(), instruction.operands());
        if a != self.header[0] || b != self.header[1] || c != self.header[2] || instruction.swsb != Swsb::NONE {
            return false;
        }
        let mut differences = [0; 2];
        for ((operand, biases), masks) in operands.iter().zip(&self.biases).zip(&self.masks) {
            for (at, word) in operand.words().into_iter().enumerate() {
                differences[at] |= word.wrapping_add(biases[at]) & masks[at];
            }
        }
        differences[0] | differences[1] == 0
            && self.clashes.iter().zip(PAIRS).all(|(clash, (a, b))| {
                let difference = operands[b].number().wrapping_sub(operands[a].number());
                difference.wrapping_sub(clash.first) >= clash.count || difference == 0 && clash.is_in_place
            })
    }
}

/// The registers in which `bytes` from an operand's start lie, counted from the one that it names.
fn reach(target: Target, operand: &Operand, bytes: u32) -> Range<u32> {
    let (start, shift) = (operand.byte_offset(), target.register_bytes().trailing_zeros());
    start >> shift..((start + bytes - 1) >> shift) + 1
}

/// Whether each lane has a place of its own, and the same in both operands if they name one register.
fn have_same_lanes(a: &Operand, b: &Operand, lanes: u8) -> bool {
    let pitch = |it: &Operand| Some(u32::from(it.region().stride(lanes)?) * it.ty().bytes()).filter(|&pitch| pitch > 0);
    a.byte_offset() == b.byte_offset() && pitch(a).is_some() && pitch(a) == pitch(b)
}
