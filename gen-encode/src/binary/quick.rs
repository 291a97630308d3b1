//! The ways into the quick copy of the formats' code, which takes the usual instructions and gives up on the rest.

use gen_isa::{ExecState, Format, Instruction, Opcode, Pipes, Target};

use super::field::{VOID, is_void};
use super::layout::{Layout, OPCODE};
use super::swsb::Class;
use super::{Bits, of_generation};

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
    /// A constant parameter names one by its position.
    const ALL: [Self; 5] = [Self::Binary, Self::Unary, Self::Ternary, Self::Send, Self::Exact];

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

/// Gives the 16-byte form but for its options, or bits that are [void](is_void).
type Encode = fn(&Instruction) -> u128;
/// By opcode.
type Encoders = [Encode; Opcode::ALL.len()];

/// The 16-byte form but for its options, unless the quick copy gives up.
#[inline(always)]
pub(crate) fn without_options(target: Target, instruction: &Instruction) -> Option<u128> {
    let encoders = of_generation!(target, G => Bits::<G, true>::ENCODERS, &Encoders);
    let bits = encoders[instruction.opcode as usize](instruction);
    if is_void(bits) {
        core::hint::cold_path();
        return None;
    }
    Some(bits)
}

/// As a call whose result the compiler cannot see, this takes no registers from the formats' code.
#[cold]
#[inline(never)]
fn give_up(_: &Instruction) -> u128 {
    core::hint::black_box(VOID)
}

/// Whether it has any of what [`Bits::put_controls`] writes. The fields of each test are adjacent, and load as one.
#[inline(always)]
fn has_controls(state: &ExecState) -> bool {
    if u32::from_le_bytes([state.offset, state.predicate as u8, state.invert.into(), state.flag.index()]) != 0 {
        core::hint::cold_path();
        return true;
    }
    u16::from_le_bytes([state.saturate.into(), state.acc_write.into()]) != 0
}

impl<const G: usize> Bits<G, true> {
    const ENCODERS: &'static Encoders = &table!(at < Opcode::ALL.len() => match Way::of(Opcode::ALL[at]) {
        Way::Binary => Self::attempt::<{ Way::Binary as usize }>,
        Way::Unary => Self::attempt::<{ Way::Unary as usize }>,
        Way::Ternary => Self::attempt::<{ Way::Ternary as usize }>,
        Way::Send => Self::attempt::<{ Way::Send as usize }>,
        Way::Exact => give_up,
    }, give_up as Encode);

    /// What few instructions have is added by tail calls, which take no registers from the usual case.
    fn attempt<const WAY: usize>(instruction: &Instruction) -> u128 {
        let Ok(bits) = Self::of_opcode(instruction.opcode) else { return give_up(instruction) };
        let written = match Way::ALL[WAY] {
            Way::Binary => bits.with_sources(instruction, 2),
            Way::Unary => bits.with_sources(instruction, 1),
            Way::Ternary => bits.with_ternary(instruction),
            _ => bits.with_send(instruction),
        };
        match written {
            Ok(bits) if has_controls(&instruction.state) => Self::with_controls::<WAY>(instruction, bits),
            Ok(bits) => Self::annotated::<WAY>(instruction, bits),
            Err(_) => give_up(instruction),
        }
    }

    /// As the bits are the second argument, their high half stays in the register that returns it.
    #[inline(never)]
    fn with_controls<const WAY: usize>(instruction: &Instruction, mut bits: Self) -> u128 {
        let is_ternary = Way::ALL[WAY] == Way::Ternary;
        match bits.put_controls(&instruction.state, is_ternary && !Self::ALIGN1_TERNARY, is_ternary) {
            Ok(()) => Self::annotated::<WAY>(instruction, bits),
            Err(_) => give_up(instruction),
        }
    }

    #[inline(always)]
    fn annotated<const WAY: usize>(instruction: &Instruction, bits: Self) -> u128 {
        let distances = &Self::LOOKUPS.distances[usize::from(Way::ALL[WAY] == Way::Send)];
        match &instruction.swsb {
            swsb if swsb.token.is_some() => Self::with_annotation::<WAY, true>(instruction, bits),
            swsb if swsb.pipes != Pipes::Implied => Self::with_annotation::<WAY, false>(instruction, bits),
            swsb => bits.0 | distances.get(swsb.distance.into()),
        }
    }

    /// Without a token, the compiler knows which row of the table it is.
    #[inline(never)]
    fn with_annotation<const WAY: usize, const TOKEN: bool>(instruction: &Instruction, mut bits: Self) -> u128 {
        let (class, swsb) = (if Way::ALL[WAY] == Way::Send { Class::Send } else { Class::InOrder }, instruction.swsb);
        match bits.put_annotation(class, if TOKEN { swsb } else { swsb.with_token(None) }) {
            Ok(()) => bits.0,
            Err(_) => give_up(instruction),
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
    use gen_isa::{Flag, Operand, Predicate, Token, Type};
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

    /// `legal` with one part after the other made from `byte`. Many of them have no encoding.
    fn changes(legal: Instruction, byte: u8) -> impl Iterator<Item = Instruction> {
        let of_header: [fn(&mut Instruction, u8); 8] = [
            |it, byte| it.state.width = byte,
            |it, byte| it.state.offset = byte,
            |it, byte| it.state.flag = Flag::from_index(byte),
            |it, byte| it.state.predicate = Predicate::ALL[usize::from(byte) % Predicate::ALL.len()],
            |it, byte| (it.state.saturate, it.state.acc_write) = (byte & 1 != 0, byte & 2 != 0),
            |it, byte| it.swsb.distance = byte,
            |it, _| it.swsb.pipes = Pipes::All,
            |it, byte| it.swsb.token = Some(Token::Set(byte)),
        ];
        let of_operand: [fn(Operand, u8) -> Operand; 8] = [
            |it, byte| it.with_type(Type::ALL[usize::from(byte) % Type::ALL.len()]),
            |it, byte| it.with_stride(byte),
            |it, byte| it.offset(byte.into()),
            |it, byte| it.in_register(2 * u16::from(byte)),
            |it, byte| it.with_write_mask(byte),
            |it, _| it.negated(),
            |it, _| Operand::null(it.ty()),
            |it, _| Operand::imm(u64::MAX, it.ty()),
        ];
        (0..5).flat_map(move |part| {
            of_header.into_iter().zip(of_operand).map(move |(of_header, of_operand)| {
                let mut changed = legal;
                match part {
                    0..3 => changed.src[part] = of_operand(legal.src[part], byte),
                    3 => changed.dst = of_operand(legal.dst, byte),
                    _ => of_header(&mut changed, byte),
                }
                changed
            })
        })
    }

    proptest! {
        #[test]
        fn the_quick_copy_agrees_with_the_exact_one((target, instruction) in with_target(legal_instruction)) {
            for_generation!(target, G => compare_copies::<G>(target, &instruction));
        }

        #[test]
        fn the_quick_copy_refuses_what_the_exact_one_does(
            (target, legal) in with_target(legal_instruction),
            byte in prop_oneof![0..9u8, any::<u8>()],
        ) {
            for changed in changes(legal, byte) {
                let exact = for_generation!(target, G => Bits::<G>::encode(&changed));
                prop_assert_eq!(native(target, &changed), exact, "{:?}", changed);
            }
        }
    }
}
