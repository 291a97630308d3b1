//! An encoder that has seen an instruction before gives the same code and the same errors as one that has not.

use gen_encode::{Encoder, ErrorKind, strategy};
use gen_isa::{ExecState, Instruction, Message, Operand, Swsb, Target, Type};
use proptest::prelude::*;

use crate::{for_all, lines, parse};

/// The arguments of `strict`, `compaction` and `scoreboard`.
type Settings = [bool; 3];

/// Setting an option makes it forget what it has seen.
fn set(encoder: Encoder, [strict, compaction, scoreboard]: Settings) -> Encoder {
    encoder.strict(strict).compaction(compaction).scoreboard(scoreboard)
}

fn outcome(encoder: &mut Encoder) -> Result<Vec<u8>, (usize, ErrorKind)> {
    encoder.finish().map(<[u8]>::to_vec).map_err(|error| (error.offset(), error.kind()))
}

fn renumbered(mut instruction: Instruction, numbers: [u16; 4]) -> Instruction {
    for (operand, number) in instruction.operands_mut().into_iter().zip(numbers) {
        *operand = operand.in_register(number);
    }
    instruction
}

/// With each operand in the general registers some whole registers past the one that it names.
fn displaced(target: Target, mut instruction: Instruction, registers: [u32; 4]) -> Instruction {
    for (operand, registers) in instruction.operands_mut().into_iter().zip(registers).filter(|(it, _)| it.is_grf()) {
        *operand = operand.offset(registers * target.register_bytes());
    }
    instruction
}

/// Numbers that are often neighbours, and often near an end of the file.
fn numbers(target: Target) -> impl Strategy<Value = [u16; 4]> {
    let count = target.register_count() as u16;
    let number = prop_oneof![0..6u16, 40..48u16, count - 8..count + 2, 0..count];
    let cluster = (prop::sample::select(vec![0, count / 2, count - 6]), [0..6u16, 0..6, 0..6, 0..6]);
    prop_oneof![
        [number.clone(), number.clone(), number.clone(), number],
        cluster.prop_map(|(base, steps)| steps.map(|step| base + step)),
    ]
}

fn check<S: Strategy<Value = Instruction>>(cases: u32, instructions: impl Fn(Target) -> S) {
    for largest in [false, true] {
        let sized = |target: Target| target.with_register_count(if largest { u32::MAX } else { 128 });
        let case = |target| {
            let settings = [(); 3].map(|()| prop::bool::weighted(0.8));
            let registers = prop_oneof![2 => Just([0; 4]), 1 => [0..3u32, 0..3, 0..3, 0..3]];
            let instruction = (instructions(target), registers).prop_map(move |(it, by)| displaced(target, it, by));
            (instruction, settings, prop::collection::vec(numbers(sized(target)), 12))
        };
        for_all(cases, case, |target, (instruction, settings, variants)| {
            let (target, instruction) = (sized(target), instruction.with_swsb(Swsb::NONE));
            let (mut knowing, mut forgetful) = (set(Encoder::new(target), settings), Encoder::new(target));
            for variant in variants.into_iter().map(|numbers| renumbered(instruction, numbers)) {
                knowing.reset(target);
                forgetful.reset(target);
                for instruction in [variant, variant, instruction] {
                    forgetful = set(forgetful, settings);
                    forgetful.emit(instruction);
                    knowing.emit(instruction);
                }
                prop_assert_eq!(outcome(&mut knowing), outcome(&mut forgetful), "{:?}", variant);
            }
            Ok(())
        });
    }
}

fn send(target: Target) -> impl Strategy<Value = Instruction> {
    strategy::message(target).prop_map(move |message: Message| {
        let [dst, addresses, data] = [10, 50, 90].map(|number| Operand::grf(number, Type::UD));
        let (info, data) = match message.split_send_info(target) {
            Ok(info) if message.lengths(target).data > 0 => (info, data),
            split => (message.send_info(target).or(split).unwrap(), Operand::NONE),
        };
        let dst = if message.lengths(target).response == 0 { Operand::NONE } else { dst };
        Instruction::send(target, ExecState::new(8), dst, addresses, data, info)
    })
}

#[test]
fn legal_instructions_repeat_in_any_registers() {
    check(300, strategy::legal_instruction);
    check(40, strategy::align16_instruction);
}

#[test]
fn split_instructions_repeat_in_any_registers() {
    check(200, strategy::wide_instruction);
}

#[test]
fn sends_repeat_in_any_registers() {
    check(100, send);
}

#[test]
fn a_reset_to_another_target_repeats_nothing() {
    let wide = parse(Target::BMG, "add (32|M0) r200.0<1>:f r10.0<1;1,0>:f r20.0<1;1,0>:f");
    let mut encoder = Encoder::new(Target::BMG);
    let mut count_on = |target| {
        encoder.reset(target);
        (0..3).for_each(|_| encoder.emit(wide));
        encoder.finish().map(|code| lines(target, code).len()).ok()
    };
    assert_eq!(count_on(Target::BMG.with_register_count(256)), Some(3));
    assert_eq!(count_on(Target::BMG), None);
    assert_eq!(count_on(Target::DG2.with_register_count(256)), Some(6));
}

#[test]
fn a_long_program_of_many_forms_is_the_sum_of_its_parts() {
    let add =
        |index: u32| parse(Target::SKL, &format!("add (8|M0) r{}.0<1>:d r2.0<8;8,1>:d {}:d", index % 99, index / 4));
    let (mut whole, mut part, mut parts) = (Encoder::new(Target::SKL), Encoder::new(Target::SKL), Vec::new());
    for instruction in (0..10_000).map(add) {
        whole.emit(instruction);
        part = set(part, [true; 3]);
        part.reset(Target::SKL);
        part.emit(instruction);
        parts.extend_from_slice(part.finish().unwrap());
    }
    assert!(whole.finish().unwrap() == parts);
}
