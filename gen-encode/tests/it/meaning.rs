//! Whatever the `Encoder` accepts does in the simulator what its operands say.
//!
//! What they say is worked out here, lane by lane on exact values, with no regard for widths, splits or encodings.

use std::cell::Cell;
use std::cmp::Ordering;

use gen_encode::{Decoder, Encoder, ErrorKind, SplitError, validate_strict};
use gen_isa::rules::{Rule, Rules};
use gen_isa::{
    Arf, CondMod, ExecState, Flag, Instruction, Message, MessageOp, Opcode, Operand, Predicate, Region, Surface,
    Target, Type,
};
use gen_sim::{Registers, Simulator};
use half::f16;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::{for_all, lines, show};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Number {
    Integer(i128),
    Float(f64),
}
use Number::{Float, Integer};

impl Number {
    fn from_bits(bits: u64, ty: Type) -> Self {
        let unused = 64 - 8 * ty.bytes();
        match ty {
            Type::HF => Float(f16::from_bits(bits as u16).into()),
            Type::F => Float(f32::from_bits(bits as u32).into()),
            Type::DF => Float(f64::from_bits(bits)),
            _ if ty.is_signed() => Integer(((bits << unused) as i64 >> unused).into()),
            _ => Integer((bits << unused >> unused).into()),
        }
    }

    fn to_bits(self, ty: Type, saturates: bool) -> u64 {
        let bits = 8 * ty.bytes();
        let (least, most) =
            if ty.is_signed() { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1i128 << bits) - 1) };
        match (self, ty) {
            (Integer(value), _) if saturates && ty.is_float() => Integer(value.clamp(0, 1)).to_bits(ty, false),
            (Float(value), _) if saturates && ty.is_float() => Float(value.clamp(0.0, 1.0) + 0.0).to_bits(ty, false),
            (Integer(value), Type::F) => (value as f32).to_bits().into(),
            (Integer(value), Type::HF | Type::DF) => Float(value as f64).to_bits(ty, false),
            (Integer(value), _) => (if saturates { value.clamp(least, most) } else { value }) as u64,
            (Float(value), Type::HF) => f16::from_f64(value).to_bits().into(),
            (Float(value), Type::F) => (value as f32).to_bits().into(),
            (Float(value), Type::DF) => value.to_bits(),
            (Float(value), _) => (value as i128).clamp(least, most) as u64,
        }
    }

    fn sign(self) -> Option<Ordering> {
        self.partial_cmp(&if matches!(self, Float(_)) { Float(0.0) } else { Integer(0) })
    }
}

fn holds(condition: CondMod, order: Option<Ordering>) -> Option<bool> {
    order.map(|order| match condition {
        CondMod::Eq => order.is_eq(),
        CondMod::Ne => order.is_ne(),
        CondMod::Lt => order.is_lt(),
        CondMod::Le => order.is_le(),
        CondMod::Gt => order.is_gt(),
        _ => order.is_ge(),
    })
}

fn address(target: Target, operand: &Operand, lane: u32) -> Option<usize> {
    let (region, width) = (operand.region(), u32::from(operand.region().width()));
    let element = lane / width * u32::from(region.vertical()?) + lane % width * u32::from(region.horizontal());
    Some((operand.grf_address(target)? + element * operand.ty().bytes()) as usize)
}

/// A lane of a source. `None` for a float that could be rounded, flushed or a NaN on the way, and for what needs 65 bits.
fn source(target: Target, opcode: Opcode, operand: &Operand, lane: u32, registers: &Registers) -> Option<Number> {
    let value = match (operand.imm_bits(), operand.ty()) {
        (Some(bits), Type::UV) => Integer((bits >> (lane % 8 * 4) & 15).into()),
        (Some(bits), Type::V) => Integer((((bits >> (lane % 8 * 4)) as i8) << 4 >> 4).into()),
        (Some(bits), ty) => Number::from_bits(bits, ty),
        (None, ty) => Number::from_bits(
            u64::from_le_bytes(*registers.general()[address(target, operand, lane)?..].first_chunk()?),
            ty,
        ),
    };
    let (abs, negate) = (operand.is_abs(), operand.is_negated());
    match value {
        Integer(_) if negate && operand.ty() == Type::UQ && !opcode.is_logic() => None,
        Float(value) if value == 0.0 || value.abs() > 64.0 || (4.0 * value).fract() != 0.0 => None,
        Float(value) => Some(Float(if abs { value.abs() } else { value } * if negate { -1.0 } else { 1.0 })),
        Integer(value) if opcode.is_logic() && target.has_logic_not_modifier() => {
            Some(Integer(if negate { !value } else { value }))
        }
        Integer(value) => Some(Integer(if abs { value.abs() } else { value } * if negate { -1 } else { 1 })),
    }
}

/// `None` where the manuals leave the result open.
fn evaluate(instruction: &Instruction, sources: &[Number], passes: bool) -> Option<Number> {
    use Opcode::*;
    let count = if instruction.src[0].ty().bytes() == 8 || instruction.dst.ty().bytes() == 8 { 63 } else { 31 };
    Some(match (instruction.opcode, sources, instruction.cond_mod) {
        (Mov, &[a], _) => a,
        (Sel, &[a, b], None) => [b, a][usize::from(passes)],
        (Sel, &[a, b], Some(condition)) => [b, a][usize::from(holds(condition, a.partial_cmp(&b))?)],
        (Csel, &[a, b, c], Some(condition)) => [b, a][usize::from(holds(condition, c.sign())?)],
        (Add, &[Float(a), Float(b)], _) => Float(a + b),
        (Mul, &[Float(a), Float(b)], _) => Float(a * b),
        (Mad, &[Float(a), Float(b), Float(c)], _) => Float(a + b * c),
        (Rndd, &[Float(a)], _) => Float(a.floor()),
        (Add, &[Integer(a), Integer(b)], _) => Integer(a + b),
        (Mul, &[Integer(a), Integer(b)], _) => Integer(a * b),
        (Mad, &[Integer(a), Integer(b), Integer(c)], _) => Integer(a + b * c),
        (Avg, &[Integer(a), Integer(b)], _) => Integer((a + b + 1) >> 1),
        (Not, &[Integer(a)], _) => Integer(!a),
        (And, &[Integer(a), Integer(b)], _) => Integer(a & b),
        (Or, &[Integer(a), Integer(b)], _) => Integer(a | b),
        (Xor, &[Integer(a), Integer(b)], _) => Integer(a ^ b),
        (Shl, &[Integer(a), Integer(b)], _) => Integer(a << (b & count)),
        (Asr, &[Integer(a), Integer(b)], _) | (Shr, &[Integer(a @ 0..), Integer(b)], _) => Integer(a >> (b & count)),
        (Lzd, &[Integer(a)], _) => Integer((a as u32).leading_zeros().into()),
        (Cbit, &[Integer(a @ 0..)], _) => Integer(a.count_ones().into()),
        _ => return None,
    })
}

/// The registers after `instruction`.
fn meaning(target: Target, instruction: &Instruction, before: &Registers) -> Option<Registers> {
    let (Instruction { opcode, state, dst, cond_mod, .. }, mut after) = (*instruction, before.clone());
    for lane in 0..u32::from(state.width) {
        let channel = lane + u32::from(state.offset);
        let (flag, bit) = (Flag::from_index(state.flag.index() + channel as u8 / 16), 1 << (channel % 16));
        let passes = !state.is_predicated() || (before.flag(flag) & bit != 0) != state.invert;
        if !state.no_mask && before.execution_mask() >> channel & 1 == 0 || !passes && opcode != Opcode::Sel {
            continue;
        }
        let sources = instruction.sources().iter().map(|operand| source(target, opcode, operand, lane, before));
        let sources = sources.collect::<Option<Vec<_>>>()?;
        let (bits, order) = if opcode == Opcode::Cmp {
            let order = sources[0].partial_cmp(&sources[1]);
            (u64::from(holds(cond_mod?, order)?).wrapping_neg(), order)
        } else {
            let mut value = evaluate(instruction, &sources, passes)?;
            if dst.ty().is_integer() && instruction.sources().iter().all(|source| source.ty() == Type::HF) {
                value = Number::from_bits(value.to_bits(Type::HF, false), Type::HF);
            }
            let bits = value.to_bits(dst.ty(), state.saturate);
            (bits, Number::from_bits(bits, dst.ty()).sign())
        };
        if let Some(at) = address(target, &dst, lane) {
            after.set_general(at, &bits.to_le_bytes()[..dst.ty().bytes() as usize]);
        }
        if instruction.writes_flag() {
            after.set_flag(flag, after.flag(flag) & !bit | if holds(cond_mod?, order)? { bit } else { 0 });
        }
    }
    Some(after)
}

/// Makes instructions with no regard for what a target has.
struct Maker(TestRng);

impl Maker {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.next_u32() as usize % choices.len()]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.0.next_u32().is_multiple_of(count)
    }

    fn ty(&mut self) -> Type {
        use Type::*;
        self.pick(&[D, D, UD, UD, F, F, DF, DF, W, UW, B, UB, HF, Q, UQ])
    }

    fn bits(&mut self, ty: Type) -> u64 {
        match ty.is_float() {
            true => Float(f64::from(self.0.next_u32() % 255 + 1) / self.pick(&[4.0, -4.0])).to_bits(ty, false),
            false => (self.0.next_u64() as i64 >> self.pick(&[0, 0, 46, 48, 60])) as u64,
        }
    }

    fn register(&mut self, ty: Type) -> Operand {
        let element = if self.one_in(5) { self.0.next_u32() % (32 / ty.bytes()) } else { 0 };
        Operand::grf(self.pick(&[2, 3, 4, 20, 20, 40, 60, 80]), ty).at(element)
    }

    fn source(&mut self, usual: Type, is_last: bool) -> Operand {
        let ty = if self.one_in(5) { self.ty() } else { usual };
        if is_last && self.one_in(3) {
            let ty = if self.one_in(8) { self.pick(&[Type::V, Type::UV]) } else { ty };
            return Operand::imm(self.bits(ty), ty);
        }
        let rows = Region::new(self.pick(&[0, 1, 4, 8, 16]), self.pick(&[2, 4, 8]), self.pick(&[0, 1, 2]));
        let region = if self.one_in(10) { rows } else { Region::linear(self.pick(&[1, 1, 1, 1, 0, 2, 4])) };
        self.register(ty).with_region(region).with_modifiers(self.one_in(10), self.one_in(16))
    }

    fn instruction(&mut self) -> Instruction {
        use Opcode::*;
        let opcode = self.pick(&[
            Mov, Mov, Add, Mul, Mul, Mul, Mad, Sel, Csel, Cmp, Avg, Not, And, Or, Xor, Shl, Shr, Asr, Lzd, Cbit, Rndd,
        ]);
        let width = self.pick(&[1, 2, 4, 8, 8, 16, 16, 32]);
        let mut state = ExecState::new(width).with_lanes(width, self.pick(&[0, 0, 0, 4, 8, 16]) & !(width - 1));
        (state.no_mask, state.saturate, state.flag) =
            (self.one_in(4), self.one_in(12), self.pick(&[Flag::F0_0, Flag::F0_1, Flag::F1_0]));
        if self.one_in(4) {
            (state.predicate, state.invert) = (Predicate::Normal, self.one_in(2));
        }
        let (mut instruction, usual) = (Instruction::new(opcode, state), self.ty());
        let count = instruction.source_count();
        (0..count).for_each(|index| instruction.src[index] = self.source(usual, index + 1 == count));
        let ty = if self.one_in(4) { self.ty() } else { usual };
        let narrowing = (usual.bytes().max(2) / ty.bytes()).clamp(1, 4) as u8;
        instruction.dst = self.register(ty).with_stride(self.pick(&[narrowing, narrowing, narrowing, narrowing, 1, 2]));
        if matches!(opcode, Cmp | Csel) || opcode == Sel && !state.is_predicated() || self.one_in(12) {
            instruction.cond_mod =
                Some(self.pick(&[CondMod::Eq, CondMod::Ne, CondMod::Lt, CondMod::Le, CondMod::Gt, CondMod::Ge]));
        }
        if opcode == Cmp && self.one_in(2) {
            instruction.dst = Operand::null(ty);
        }
        instruction
    }

    fn registers(&mut self, target: Target, instruction: &Instruction) -> Registers {
        let mut registers = Registers::new(self.0.next_u32() | self.pick(&[0, !0]));
        registers.set_general(0, &vec![0x5a; target.register_file_bytes() as usize]);
        (0..4).for_each(|index| registers.set_flag(Flag::from_index(index), self.0.next_u32() as u16));
        for operand in instruction.sources() {
            for at in (0..instruction.state.width.into()).filter_map(|lane| address(target, operand, lane)) {
                registers.set_general(at, &self.bits(operand.ty()).to_le_bytes()[..operand.ty().bytes() as usize]);
            }
        }
        registers
    }
}

fn run(target: Target, code: &[u8], registers: &mut Registers) -> Result<(), gen_sim::Error> {
    let instructions: Vec<_> = Decoder::new(target, code).map(|decoded| decoded.unwrap().1).collect();
    Simulator::new(target).execute(&instructions, registers)
}

#[test]
fn an_accepted_instruction_does_what_its_operands_say() {
    let (compared, expanded) = (Cell::new(0), Cell::new(0));
    for_all(
        12_000,
        |_| any::<[u8; 16]>().no_shrink(),
        |target, seed| {
            let mut maker = Maker(TestRng::from_seed(RngAlgorithm::XorShift, &seed));
            let instruction = maker.instruction();
            let mut registers = maker.registers(target, &instruction);
            let mut encoder = Encoder::new(target);
            encoder.emit(instruction);
            let Ok(code) = encoder.finish() else { return Ok(()) };
            let listing = || format!("`{}` became {:#?}", show(target, &instruction), lines(target, code));
            let is_own = |fault: &gen_encode::AtOffset<_>| matches!(fault.error, gen_encode::Fault::Rule(_));
            prop_assert!(!validate_strict(target, code).iter().any(is_own), "{}", listing());
            let Some(expected) = meaning(target, &instruction, &registers) else { return Ok(()) };
            let outcome = run(target, code, &mut registers);
            let flags = |registers: &Registers| [0, 1, 2, 3].map(|index| registers.flag(Flag::from_index(index)));
            let agrees = registers.general() == expected.general() && flags(&registers) == flags(&expected);
            prop_assert!(outcome.is_ok() && agrees, "{}: {outcome:?}", listing());
            compared.set(compared.get() + 1);
            expanded.set(expanded.get() + usize::from(lines(target, code).iter().any(|line| line.contains("mach"))));
            Ok(())
        },
    );
    assert!(
        compared.get() > 20_000 && expanded.get() > 200,
        "{compared:?} were compared, {expanded:?} of them expanded"
    );
}

/// The 64 bytes from r10 after `body`, which finds `input` over and over from r20.
fn result(target: Target, input: [u8; 8], body: impl Fn(&mut Encoder)) -> Result<Vec<u8>, ErrorKind> {
    let (mut encoder, mut registers) = (Encoder::new(target), Registers::default());
    body(&mut encoder);
    let r10 = 10 * target.register_bytes() as usize;
    registers.set_general(r10, &[0; 64]);
    registers.set_general(2 * r10, &input.repeat(8));
    run(target, encoder.finish().map_err(|error| error.kind())?, &mut registers).unwrap();
    Ok(registers.general()[r10..][..64].to_vec())
}

#[test]
fn a_product_has_all_bits_of_both_factors() {
    let dwords = |register| Operand::grf(register, Type::UD);
    for (&target, factor) in Target::ALL.iter().flat_map(|target| [(target, 3u32), (target, 100_000)]) {
        let multiply =
            |e: &mut Encoder| e.with(ExecState::new(16), |e| e.binary(Opcode::Mul, dwords(10), dwords(20), factor));
        assert_eq!(
            result(target, [3, 0, 0, 0, 3, 0, 0, 0], multiply),
            Ok((3 * factor).to_le_bytes().repeat(16)),
            "{target}"
        );
    }
}

#[test]
fn an_expanded_multiply_does_not_share_the_accumulator() {
    let dwords = Operand::grf(20, Type::UD);
    let multiply = |e: &mut Encoder| e.binary(Opcode::Mul, dwords, dwords, dwords);
    let keep = |e: &mut Encoder| e.mov(Operand::arf(Arf::ACC0, Type::UD), dwords);
    assert_eq!(result(Target::IVB, [0; 8], |e| [keep(e), multiply(e)][0]), Err(ErrorKind::AccumulatorInUse));
    assert_eq!(result(Target::TGL, [0; 8], |e| [multiply(e), keep(e)][0]), Err(ErrorKind::AccumulatorInUse));
    let mut encoder = Encoder::new(Target::TGL);
    multiply(&mut encoder);
    encoder.end_thread();
    assert_eq!(validate_strict(Target::TGL, encoder.finish().unwrap()), []);
}

#[test]
fn a_double_is_one_lane_on_every_target() {
    let doubles = |register| Operand::grf(register, Type::DF);
    for &target in Target::ALL.iter().filter(|target| target.has_type(Type::DF)) {
        let sum = result(target, 1f64.to_le_bytes(), |e| e.binary(Opcode::Add, doubles(10), doubles(20), doubles(20)));
        assert_eq!(sum, Ok(2f64.to_le_bytes().repeat(8)), "{target}");
    }
}

#[test]
fn a_send_has_no_more_lanes_than_its_message() {
    // The load/store cache takes its number of lanes from the instruction, so there the lengths disagree.
    let is_too_wide = |rules: Rules| rules.contains(Rule::MessageWidth) || rules.contains(Rule::MessageLengths);
    for &target in Target::ALL {
        let (lanes, register) = (target.native_width(), Operand::grf(10, Type::UD));
        let load = Message::new(MessageOp::UntypedRead { channels: 1 }, Surface::Local, lanes);
        let sent = result(target, [0; 8], |e| e.with(ExecState::new(2 * lanes), |e| e.send(load, register, register)));
        assert!(matches!(sent, Err(ErrorKind::Split(SplitError::Illegal(rules))) if is_too_wide(rules)));
    }
}
