//! The ways into the quick copy of the formats' code, which takes the usual instructions and gives up on the rest.

use gen_isa::{Format, Instruction, Opcode, Options};

use super::field::VOID;
use super::layout::{Layout, OPCODE};
use super::{Bits, Encoding, SIZES};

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

    /// By opcode.
    const ALL: &'static [Self; Opcode::ALL.len()] =
        &table!(at < Opcode::ALL.len() => Self::of(Opcode::ALL[at]), Self::Exact);
}

impl<const G: usize> Bits<G, true> {
    /// The 16-byte form, or bits that are [void](super::field::is_void).
    #[inline(never)]
    pub(super) fn encode(instruction: &Instruction) -> u128 {
        let way = Way::ALL[instruction.opcode as usize];
        if way as u8 > Way::Unary as u8 {
            return Self::encode_other(instruction, way);
        }
        let sources = if way == Way::Binary { 2 } else { 1 };
        match Self::attempt(
            instruction,
            #[inline(always)]
            |bits| bits.with_sources(instruction, sources),
        ) {
            Some(bits) => bits,
            // This gives `VOID`, but as a call it takes no registers from the rest.
            None => Self::encode_other(instruction, way),
        }
    }

    #[inline(never)]
    fn encode_other(instruction: &Instruction, way: Way) -> u128 {
        match way {
            Way::Ternary => Self::encode_ternary(instruction),
            Way::Send => Self::encode_send(instruction),
            _ => VOID,
        }
    }

    #[inline(never)]
    fn encode_ternary(instruction: &Instruction) -> u128 {
        Self::attempt(
            instruction,
            #[inline(always)]
            |bits| bits.with_ternary(instruction),
        )
        .unwrap_or(VOID)
    }

    #[inline(never)]
    fn encode_send(instruction: &Instruction) -> u128 {
        Self::attempt(
            instruction,
            #[inline(always)]
            |bits| bits.with_send(instruction),
        )
        .unwrap_or(VOID)
    }

    #[inline(always)]
    fn attempt(instruction: &Instruction, with_format: impl FnOnce(Self) -> Encoding<Self>) -> Option<u128> {
        if instruction.options.with(SIZES, false) == Options::NONE
            && let Ok(bits) = Self::of_opcode(instruction.opcode)
            && let Ok(Self(bits)) = with_format(bits)
        {
            return Some(bits);
        }
        core::hint::cold_path();
        None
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
    use gen_isa::Target;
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
