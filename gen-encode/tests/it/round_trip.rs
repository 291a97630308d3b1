//! Decoding undoes encoding, expanding undoes compacting, and parsing undoes printing.

use gen_encode::{DecodeError, compact, decode, encode, expand, strategy, text};
use gen_isa::{ExecState, Instruction, Message, Operand, Options, Target, Type};
use proptest::prelude::*;

use crate::{for_all, sample, show};

fn any_legal(target: Target) -> impl Strategy<Value = Instruction> {
    prop_oneof![7 => strategy::legal_instruction(target), 1 => strategy::align16_instruction(target)]
}

#[test]
fn decoding_undoes_encoding() {
    for_all(4000, any_legal, |target, instruction| {
        prop_assert_eq!(decode(target, &encode(target, &instruction)?)?, instruction, "{}", show(target, &instruction));
        Ok(())
    });
}

#[test]
fn parsing_undoes_printing() {
    for_all(4000, any_legal, |target, instruction| {
        let line = show(target, &instruction);
        prop_assert_eq!(text::parse(target, &line), Ok(instruction), "{}", line);
        for source in instruction.sources() {
            let alone = text::display_operand(target, source).to_string();
            prop_assert_eq!(text::parse_operand(target, &alone), Ok(*source), "{}", alone);
        }
        Ok(())
    });
}

#[test]
fn expanding_undoes_compacting() {
    for &target in Target::ALL {
        let mut compacted = 0;
        for instruction in sample(6000, any_legal(target)).iter().filter(|it| !it.opcode.is_branch()) {
            let full = u128::from_le_bytes(encode(target, instruction).unwrap()[..].try_into().unwrap());
            let Some(short) = compact(target, full) else { continue };
            assert_eq!(expand(target, short), Ok(full), "{target}: {}", show(target, instruction));
            assert_eq!(decode(target, &short.to_le_bytes()), Ok(instruction.with_options(Options::COMPACTED)));
            compacted += 1;
        }
        assert!(compacted > 50, "{target}: only {compacted} instructions had a compact form");
    }
}

/// Random bytes, and legal instructions with a few bits flipped, which get further into the decoder.
fn bytes(target: Target) -> impl Strategy<Value = Vec<u8>> {
    let flipped = (any_legal(target), prop::collection::vec(0..128usize, 1..6)).prop_map(move |(instruction, bits)| {
        let mut bytes = encode(target, &instruction).unwrap().to_vec();
        bits.iter().for_each(|bit| bytes[bit / 8] ^= 1 << (bit % 8));
        bytes
    });
    prop_oneof![prop::collection::vec(any::<u8>(), 0..20), flipped]
}

#[test]
fn whatever_decodes_prints_and_encodes_as_itself() {
    for_all(6000, bytes, |target, bytes| {
        gen_encode::validate(target, &bytes);
        let Ok(mut instruction) = decode(target, &bytes) else { return Ok(()) };
        prop_assert!(text::display_classic(target, &instruction).to_string().ends_with(';'));
        // A compact form may have bits in unused fields that our encoding leaves out.
        instruction.options = instruction.options.with(Options::COMPACTED, false);
        let line = show(target, &instruction);
        let encoded = encode(target, &instruction).map_err(|error| TestCaseError::fail(format!("{line}: {error}")))?;
        prop_assert_eq!(decode(target, &encoded)?, instruction, "{}", line);
        prop_assert!(text::parse(target, &line).is_ok(), "{}", line);
        Ok(())
    });
}

#[test]
fn short_input_is_an_error() {
    let nop = encode(Target::SKL, &Instruction::NOP).unwrap();
    (0..16).for_each(|length| assert_eq!(decode(Target::SKL, &nop[..length]), Err(DecodeError::Truncated)));
}

#[test]
fn a_descriptor_decodes_to_its_message() {
    for_all(2000, strategy::message, |target, message| {
        let info = message.send_info(target).or_else(|_| message.split_send_info(target))?;
        let register = Operand::grf(10, Type::UD);
        let send =
            Instruction::send(target, ExecState::new(message.lanes.max(1)), register, register, Operand::NONE, info);
        let read = Message::of(target, &send).unwrap();
        if message.uses_load_store_cache(target) {
            // It has one form for several of the data port's operations.
            prop_assert_eq!(read.split_send_info(target), message.split_send_info(target));
        } else {
            prop_assert_eq!(read, message);
        }
        let sent = info.src0_registers().zip(info.src1_registers()).map(|(first, second)| first + second);
        prop_assert_eq!(sent, Some(message.lengths(target).payload()));
        Ok(())
    });
}
