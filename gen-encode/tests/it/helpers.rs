//! The `Encoder`'s state stack, allocator and helpers, whose code must run on every target with no erratum.

use gen_encode::{Encoder, ErrorKind, validate_strict};
use gen_isa::rules::Rule;
use gen_isa::{Coherence, CondMod, ExecState, Flag, Instruction, Opcode, Operand, Surface, Target, Type};
use gen_sim::{Check, RawBuffer, RawLaunch, Simulator};

const DATA: Surface = Surface::Bound(0);
const ADDRESS: u64 = 0x3_0000_1000;

fn everywhere() -> impl Iterator<Item = (Target, u8)> {
    let pairs = Target::ALL.iter().flat_map(|&target| [8, 16, 32].map(|width| (target, width)));
    pairs.filter(|&(target, width)| width < 32 || target.has_simd32())
}

/// Runs a group of two threads on 1,024 dwords that count up, and gives those. `body` gets the work-items' numbers.
fn run(target: Target, width: u8, body: impl FnOnce(&mut Encoder, Operand)) -> Vec<u32> {
    let (mut encoder, size) = (Encoder::new(target), target.register_bytes() as usize);
    encoder.allocate_from(5..128);
    encoder.with(ExecState::new(width), |e| body(e, Operand::grf(1, Type::UD)));
    encoder.end_thread();
    let code = encoder.finish().unwrap_or_else(|error| panic!("SIMD{width} on {target}: {error}"));
    assert_eq!(validate_strict(target, code), [], "SIMD{width} on {target}");

    let thread = |number: u32| {
        let mut registers = vec![0; size];
        registers[11] = if target.has_counted_barriers() { 2 } else { 0 };
        registers.extend((0..32).flat_map(|lane| (number * u32::from(width) + lane).to_le_bytes()));
        registers
    };
    let (payload, masks) = ([thread(0), thread(1)].concat(), [u32::MAX >> (32 - width); 2]);
    let launch = RawLaunch::new(1, &masks, &payload, size + 128).local_bytes(1024);
    let mut buffers = [RawBuffer::new((0..1024u32).flat_map(u32::to_le_bytes).collect(), ADDRESS, &[0])];
    let simulator = Simulator::new(target).strict(true).fuse_threads(target.has_fused_eus()).check(Check::Races, true);
    simulator.run_raw(code, &launch, &mut buffers).unwrap_or_else(|error| panic!("SIMD{width} on {target}: {error}"));
    buffers[0].bytes.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)).collect()
}

fn scaled(e: &mut Encoder, ids: Operand, bytes: u16) -> Operand {
    let offsets = e.vector(Type::UD);
    e.binary(Opcode::Mul, offsets, ids, bytes);
    offsets
}

/// Checks that `body` leaves in a vector, which starts as the work-items' numbers, what `expected` makes of each.
fn computes(target: Target, width: u8, body: impl FnOnce(&mut Encoder, Operand), expected: fn(u32) -> u32) {
    let found = run(target, width, |e, ids| {
        let (value, offsets) = (e.vector(Type::UD), scaled(e, ids, 4));
        e.mov(value, ids);
        body(e, value);
        e.store(DATA, offsets, value, 1);
    });
    let items = 2 * u32::from(width);
    assert_eq!(found[..items as usize], Vec::from_iter((0..items).map(expected)), "SIMD{width} on {target}");
}

#[test]
fn lanes_branch_and_loop_each_on_their_own() {
    let collatz = |e: &mut Encoder, steps: Operand| {
        let (n, odd, flag) = (e.vector(Type::UD), e.vector(Type::UD), e.flag());
        e.mov(n, steps);
        e.mov(steps, 0u32);
        let step = |e: &mut Encoder| {
            e.binary(Opcode::And, odd, n, 1u32);
            let is_even = e.compare(CondMod::Eq, flag, odd, 0u32);
            let triple = |e: &mut Encoder| {
                e.binary(Opcode::Mul, n, n, 3u16);
                e.binary(Opcode::Add, n, n, 1u32);
                // This overwrites the flag of the branch that it is in.
                let is_large = e.compare(CondMod::Gt, flag, n, 100u32);
                e.if_then(is_large, |e| e.binary(Opcode::Add, steps, steps, 1000u32));
            };
            e.if_else(!is_even, triple, |e| e.binary(Opcode::Shr, n, n, 1u32));
            e.binary(Opcode::Add, steps, steps, 1u32);
        };
        e.while_do(|e| e.compare(CondMod::Gt, flag, n, 1u32), step);
    };
    let expected = |mut n: u32| {
        let mut steps = 0;
        while n > 1 {
            (n, steps) =
                if n % 2 == 1 { (3 * n + 1, steps + 1 + 1000 * u32::from(n > 33)) } else { (n / 2, steps + 1) };
        }
        steps
    };
    everywhere().for_each(|(target, width)| computes(target, width, collatz, expected));
}

#[test]
fn a_uniform_condition_takes_the_whole_thread() {
    let body = |e: &mut Encoder, value: Operand| {
        let (round, flag) = (e.scalar(Type::D), e.flag());
        e.with(ExecState::SCALAR, |e| e.mov(round, 0));
        e.do_while(|e| {
            let is_second = e.with(ExecState::SCALAR, |e| e.compare(CondMod::Eq, flag, round, 1));
            e.if_else(
                is_second,
                |e| e.binary(Opcode::Shl, value, value, 1u32),
                |e| e.binary(Opcode::Add, value, value, 5u32),
            );
            e.with(ExecState::SCALAR, |e| {
                e.binary(Opcode::Add, round, round, 1);
                e.compare(CondMod::Lt, flag, round, 3)
            })
        });
    };
    everywhere().for_each(|(target, width)| computes(target, width, body, |id| 2 * (id + 5) + 5));
}

#[test]
fn an_arm_or_a_loop_may_be_longer_than_sixteen_bits_reach() {
    let long = |e: &mut Encoder, value: Operand, term: u32| {
        (0..17_000).for_each(|_| e.emit(Instruction::NOP));
        e.binary(Opcode::Add, value, value, term);
    };
    let body = |e: &mut Encoder, value: Operand| {
        let flag = e.flag();
        let is_low = e.compare(CondMod::Lt, flag, value, 5u32);
        e.if_else(is_low, |e| long(e, value, 100), |e| long(e, value, 200));
        e.while_do(|e| e.compare(CondMod::Lt, flag, value, 210u32), |e| long(e, value, 60));
    };
    let expected = |id| match id {
        0..5 => id + 220,
        5..10 => id + 260,
        _ => id + 200,
    };
    [Target::IVB, Target::HSW, Target::SKL, Target::BMG]
        .into_iter()
        .for_each(|target| computes(target, 16, body, expected));
}

#[test]
fn components_go_through_local_memory_and_past_a_barrier() {
    for ((target, width), components) in everywhere().flat_map(|it| [(it, 1), (it, 3)]) {
        let items = 2 * u32::from(width);
        let found = run(target, width, |e, ids| {
            let (data, own) = (e.vectors(Type::F, components), scaled(e, ids, 16));
            e.load(DATA, own, data, components);
            e.store(Surface::Local, own, data, components);
            e.barrier(&[Surface::Local]);
            // The addresses lie where the data is loaded to.
            let opposite = data.with_type(Type::UD);
            e.binary(Opcode::Xor, opposite, own, 16 * (items - 1));
            e.load(Surface::Local, opposite, data, components);
            e.store(DATA, own, data, components);
        });
        let expected = (0..4 * items).map(|at| if at % 4 < components { at ^ (4 * (items - 1)) } else { at });
        assert_eq!(found[..4 * items as usize], Vec::from_iter(expected), "SIMD{width} on {target}");
    }
}

#[test]
fn a_masked_load_of_words_leaves_the_other_lanes_alone() {
    let body = |e: &mut Encoder, value: Operand| {
        let (words, offsets, flag) = (e.vector(Type::UW), scaled(e, value, 4), e.flag());
        e.mov(words, 7u16);
        e.compare(CondMod::Gt, flag, value, 2u32);
        e.with(e.state().predicated(gen_isa::Predicate::Normal, flag), |e| e.load(DATA, offsets, words, 1));
        e.mov(value, words);
    };
    everywhere().for_each(|(target, width)| computes(target, width, body, |id| if id > 2 { id } else { 7 }));
}

#[test]
fn all_lanes_may_share_one_64_bit_address() {
    let body =
        |e: &mut Encoder, value: Operand| e.load(Surface::A64(Coherence::Coherent), (ADDRESS + 400).into(), value, 1);
    everywhere()
        .filter(|(target, _)| target.has_a64())
        .for_each(|(target, width)| computes(target, width, body, |_| 100));
}

#[test]
fn the_thread_ends_cleanly_after_the_accumulator_and_with_a_large_file() {
    let body = |e: &mut Encoder, value: Operand| {
        e.with(ExecState::new(8).unmasked(), |e| e.mov(Operand::arf(gen_isa::Arf::ACC0, Type::F), 1f32));
        e.binary(Opcode::Add, value, value, 1u32);
    };
    [Target::TGL, Target::DG2.with_register_count(256)]
        .into_iter()
        .for_each(|target| computes(target, 16, body, |id| id + 1));
}

/// The cause and the line of what goes wrong in `body`.
fn mistake(body: impl FnOnce(&mut Encoder)) -> (ErrorKind, u32) {
    let mut encoder = Encoder::new(Target::IVB);
    body(&mut encoder);
    let error = encoder.finish().unwrap_err();
    assert_eq!(error.location().file(), file!());
    (error.kind(), error.location().line())
}

#[test]
fn states_are_popped_in_the_scope_that_pushed_them() {
    let (mut encoder, wide) = (Encoder::new(Target::SKL), ExecState::new(16));
    encoder.push(wide);
    encoder.push(ExecState::SCALAR);
    encoder.pop();
    assert_eq!(encoder.state(), wide);
    encoder.pop();
    assert!(encoder.finish().is_ok());

    assert_eq!(mistake(|e| e.pop()), (ErrorKind::PopWithoutPush, line!()));
    assert_eq!(mistake(|e| e.push(wide)), (ErrorKind::PushWithoutPop, line!()));
    assert_eq!(mistake(|e| [e.with(wide, |e| e.push(wide)), e.pop()][0]), (ErrorKind::PushWithoutPop, line!()));
    assert_eq!(mistake(|e| [e.push(wide), e.with(wide, |e| e.pop())][0]), (ErrorKind::PopWithoutPush, line!()));
}

#[test]
fn the_allocator_gives_only_what_it_was_given() {
    let (dwords, qwords) = (Operand::grf(2, Type::UD), Operand::grf(4, Type::UQ));
    assert_eq!(mistake(|e| _ = e.vector(Type::F)), (ErrorKind::NoRegisters(1), line!()));
    assert_eq!(mistake(|e| e.store(DATA, dwords, dwords, 1)), (ErrorKind::NoRegisters(2), line!()));
    assert_eq!(mistake(|e| e.load(DATA, dwords, qwords, 1)), (ErrorKind::Access, line!()));
    assert_eq!(mistake(|e| _ = e.flag()), (ErrorKind::NoFlag, line!()));
    assert_eq!(mistake(|e| e.free(dwords)), (ErrorKind::NotAllocated, line!()));
    assert_eq!(mistake(|e| e.free_flag(Flag::F0_1)), (ErrorKind::NotAllocated, line!()));
}

#[test]
fn an_error_has_the_callers_line_the_instruction_and_the_rule() {
    let (mut encoder, far) = (Encoder::new(Target::SKL), Operand::grf(127, Type::F));
    let line = line!() + 1;
    encoder.with(ExecState::new(16), |e| e.mov(far, 1f32));
    let error = encoder.finish().unwrap_err();
    assert!(error.rules().contains(Rule::RegisterBounds));
    assert_eq!(error.instruction(), Some("mov (16|M0) r127.0<1>:f 1.0:f"));
    assert!(
        error.to_string().starts_with(&format!("{}:{line}:", file!()))
            && error.to_string().contains("[RegisterBounds]")
    );

    let never_bound = |e: &mut Encoder| [e.label()].into_iter().for_each(|label| e.jump(label));
    assert_eq!(mistake(never_bound), (ErrorKind::UnboundLabel, line!() - 1));
}
