//! The ways into the quick copy of the formats' code, which takes the usual instructions and gives up on the rest.

use gen_isa::{Format, Instruction, Opcode, Target};

use super::field::VOID;
use super::layout::{COMPACTED, Layout, OPCODE};
use super::{Bits, Encoding, of_generation};

/// What the quick copy makes of an opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Binary,
    Unary,
    Ternary,
    Send,
    /// It leaves it to the exact copy.
    Exact,
}

impl Way {
    pub(super) const fn of(opcode: Opcode) -> Self {
        match opcode.format() {
            _ if matches!(opcode, Opcode::Math | Opcode::Dim | Opcode::Movi | Opcode::Madm | Opcode::Bfn) => {
                Self::Exact
            }
            Format::Binary => Self::Binary,
            Format::Unary => Self::Unary,
            Format::Ternary => Self::Ternary,
            Format::Send => Self::Send,
            _ => Self::Exact,
        }
    }
}

/// Gives the 16-byte form but for its options, or bits that are [void](super::field::is_void).
type Encode = fn(&Instruction) -> u128;
/// By opcode.
type Encoders = [Encode; Opcode::ALL.len()];

/// The 16-byte form but for its options, unless the quick copy gives up.
#[inline(always)]
pub(crate) fn without_options(target: Target, instruction: &Instruction) -> Option<u128> {
    let encoders = of_generation!(target, G => Bits::<G, true>::ENCODERS, &Encoders);
    let bits = encoders[instruction.opcode as usize](instruction);
    // No full instruction has the compact bit, so it tells a void low half, and spares the caller a test of its own.
    (COMPACTED.get(bits) == 0 && (bits >> 64) as u64 != u64::MAX).then_some(bits)
}

/// As a call whose result the compiler cannot see, this takes no registers from the formats' code.
#[cold]
#[inline(never)]
fn give_up(_: &Instruction) -> u128 {
    core::hint::black_box(VOID)
}

impl<const G: usize> Bits<G, true> {
    const ENCODERS: &'static Encoders = &table!(at < Opcode::ALL.len() => match Way::of(Opcode::ALL[at]) {
        Way::Binary => Self::encode_basic::<2>,
        Way::Unary => Self::encode_basic::<1>,
        Way::Ternary => Self::encode_ternary,
        Way::Send => Self::encode_send,
        Way::Exact => give_up,
    }, give_up as Encode);

    fn encode_basic<const SOURCES: usize>(instruction: &Instruction) -> u128 {
        Self::attempt(
            instruction,
            #[inline(always)]
            |bits| bits.with_sources(instruction, SOURCES),
        )
    }

    fn encode_ternary(instruction: &Instruction) -> u128 {
        Self::attempt(
            instruction,
            #[inline(always)]
            |bits| bits.with_ternary(instruction),
        )
    }

    fn encode_send(instruction: &Instruction) -> u128 {
        Self::attempt(
            instruction,
            #[inline(always)]
            |bits| bits.with_send(instruction),
        )
    }

    #[inline(always)]
    fn attempt(instruction: &Instruction, with_format: impl FnOnce(Self) -> Encoding<Self>) -> u128 {
        match Self::of_opcode(instruction.opcode) {
            Ok(bits) if let Ok(Self(bits)) = with_format(bits) => bits,
            _ => give_up(instruction),
        }
    }

    /// The fields that most arithmetic has as zero.
    const RARE: u128 = {
        let Layout { header, dst, .. } = Self::LAYOUT;
        // From Xe2 the control bit of arithmetic belongs to its destination.
        let control = if Self::TARGET.has_accumulator_write_control() { 0 } else { header.control.mask() };
        header.align16.mask() | Self::OPTIONS & !control | dst.indirect.mask()
    };

    /// Reads arithmetic of one or two sources.
    #[inline(always)]
    pub(super) fn decode(self, instruction: &mut Instruction) -> Option<()> {
        let (opcode, way) = Self::MEANINGS.opcodes[usize::from(self.byte(OPCODE))]?;
        if !matches!(way, Way::Binary | Way::Unary) || self.0 & Self::RARE != 0 {
            return None;
        }
        // The mask changes nothing, but shows the compiler what is zero.
        Self(self.0 & !Self::RARE).basic(opcode, way == Way::Binary, instruction).ok()
    }
}

#[cfg(all(test, feature = "proptest"))]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::binary::{for_generation, from_native, native};
    use crate::strategy::{legal_instruction, with_target};

    /// Each flipped bit gives another instruction, or a reserved encoding.
    fn compare_copies<const G: usize>(target: Target, legal: &Instruction) {
        let original = Bits::<G>::encode(legal).unwrap();
        for bits in (0..128).map(|bit| original ^ 1 << bit) {
            let (mut quick, mut exact) = (*legal, Instruction::NOP);
            let outcome = Bits::<G>(bits).decode(&mut exact);
            assert_eq!(from_native::<G>(bits, &mut quick).map(|()| quick), outcome.map(|()| exact), "{bits:#x}");
            assert_eq!(native(target, &exact), Bits::<G>::encode(&exact), "{exact:?}");
        }
    }

    proptest! {
        #[test]
        fn the_quick_copy_agrees_with_the_exact_one((target, instruction) in with_target(legal_instruction)) {
            for_generation!(target, G => compare_copies::<G>(target, &instruction));
        }
    }
}
