//! Any numbers that the API takes give an error or legal code, and never a panic.

use gen_encode::{Encoder, decode, encode, split, text, validate};
use gen_isa::{
    Arf, AtomicOp, Coherence, ExecState, Flag, Footprint, Instruction, Message, MessageOp, Opcode, Operand, Place,
    Predicate, Region, Surface, Swsb, Target, Timing, Token, Type, rules,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::for_all;

/// Mostly small powers of two, so that one odd number is often the only one.
fn byte() -> impl Strategy<Value = u8> + Clone {
    prop_oneof![6 => select(&[0, 1, 2, 4, 8, 16][..]), 1 => any::<u8>(), 1 => Just(u8::MAX)]
}

fn distance() -> impl Strategy<Value = u32> {
    prop_oneof![8 => Just(0), 1 => 0..70u32, 1 => any::<u32>()]
}

fn operand() -> impl Strategy<Value = Operand> {
    let place = prop_oneof![
        4 => (prop_oneof![6 => 0..130u16, 1 => any::<u16>()], byte()).prop_map(|(number, byte)| Place::Grf { number, byte }),
        1 => (any::<u8>(), byte()).prop_map(|(number, byte)| Place::Arf { register: Arf::from_number(number), byte }),
        1 => (byte(), any::<i16>()).prop_map(|(address, offset)| Place::Indirect { address, offset }),
        1 => any::<u64>().prop_map(Place::Imm),
    ];
    let region = prop_oneof![
        byte().prop_map(Region::linear),
        (byte(), byte(), byte()).prop_map(|(vertical, width, horizontal)| Region::new(vertical, width, horizontal)),
        (byte(), byte()).prop_map(|(width, horizontal)| Region::addressed_rows(width, horizontal)),
    ];
    (place, select(Type::ALL), region, [distance(), distance(), distance()]).prop_map(|(place, ty, region, by)| {
        Operand::new(place, ty).with_region(region).offset(by[0]).at(by[1]).lane(by[2])
    })
}

fn instruction() -> impl Strategy<Value = Instruction> {
    let state = (byte(), byte(), select(Predicate::ALL), byte()).prop_map(|(width, offset, predicate, flag)| {
        ExecState::new(8).with_lanes(width, offset).predicated(predicate, Flag::from_index(flag))
    });
    let swsb = prop_oneof![4 => Just(Swsb::NONE), 1 => (byte(), byte()).prop_map(|(distance, id)| Swsb::new(distance, Some(Token::Set(id))))];
    (select(Opcode::ALL), state, swsb, [operand(), operand(), operand(), operand()]).prop_map(
        |(opcode, state, swsb, [dst, a, b, c])| Instruction::ternary(opcode, state, dst, a, b, c).with_swsb(swsb),
    )
}

fn message() -> impl Strategy<Value = Message> {
    let surfaces = [Surface::Local, Surface::Stateless(Coherence::Coherent), Surface::A64(Coherence::Coherent)];
    let surface = prop_oneof![any::<u8>().prop_map(Surface::Bound), select(surfaces.to_vec())];
    let op = (byte(), any::<u16>(), any::<bool>()).prop_flat_map(|(n, offset, yes)| {
        select(vec![
            MessageOp::UntypedRead { channels: n },
            MessageOp::UntypedWrite { channels: n },
            MessageOp::Atomic { op: AtomicOp::Add, bytes: n, returns: yes },
            MessageOp::ByteRead { bytes: n },
            MessageOp::DwordWrite { count: n },
            MessageOp::QwordRead { count: n },
            MessageOp::BlockRead { owords: n, aligned: yes, constant: false },
            MessageOp::BlockWrite { owords: n },
            MessageOp::ScratchRead { registers: n, offset, per_dword: yes },
            MessageOp::Fence { commit: yes, flush: n },
        ])
    });
    (op, surface, byte()).prop_map(|(op, surface, lanes)| Message::new(op, surface, lanes))
}

#[test]
fn an_instruction_is_refused_or_legal() {
    for_all(
        5000,
        |_| instruction(),
        |target, instruction| {
            _ = (
                rules::objections(target, &instruction),
                Footprint::of(target, &instruction),
                Timing::of(target, &instruction),
            );
            _ = (instruction.bytes_written(target), (0..5).map(|index| instruction.bytes_read(target, index)).max());
            _ = (
                text::display(target, &instruction).to_string(),
                text::display_classic(target, &instruction).to_string(),
            );
            _ = split(target, &instruction, &mut Vec::new());
            if let Ok(bytes) = encode(target, &instruction) {
                prop_assert_eq!(decode(target, &bytes).map(|read| read.opcode), Ok(instruction.opcode));
            }
            let mut encoder = Encoder::new(target);
            encoder.emit(instruction);
            if let Ok(code) = encoder.finish() {
                prop_assert_eq!(validate(target, code), []);
            }
            Ok(())
        },
    );
}

#[test]
fn a_message_is_refused_or_reads_back() {
    for_all(
        3000,
        |_| message(),
        |target, message| {
            _ = (
                message.to_string(),
                message.lengths(target),
                Timing::of_message(target, &message, u32::MAX),
                message.split_send_info(target),
            );
            if let Ok(info) = message.send_info(target) {
                let read = Message::of_send(target, &info, message.lanes.max(1));
                prop_assert_eq!(read.map(|read| read.lengths(target)), Some(message.lengths(target)));
                // The load/store cache has one form for several of the data port's operations.
                prop_assert_eq!(read.map(|read| read.send_info(target)), Some(Ok(info)));
                prop_assert!(message.uses_load_store_cache(target) || read.is_some_and(|read| read.op == message.op));
            }
            Ok(())
        },
    );
}

#[test]
fn an_address_that_is_too_far_does_not_wrap_around() {
    let sources = [Operand::grf(2, Type::UD), Operand::arf(Arf::ACC0, Type::UD), Operand::indirect(0, 0, Type::UD)];
    for (source, shift) in sources.into_iter().flat_map(|source| (13..32).map(move |shift| (source, shift))) {
        let mut encoder = Encoder::new(Target::SKL);
        encoder.mov(Operand::grf(4, Type::UD), source.offset(1 << shift));
        assert!(encoder.finish().is_err(), "{source:?} and 2^{shift} bytes");
    }
}
