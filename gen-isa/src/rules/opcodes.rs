//! Rules of particular opcodes.

use super::facts::{BFLOAT, BYTES, DOUBLE, DWORDS, Facts, HALF, INTEGERS, QWORDS, SINGLE, WORDS, is};
use super::{Rule, Rules};
use crate::Opcode::*;
use crate::{Generation, MathFn, Options, Type, Workaround};

#[inline(always)]
pub(super) fn check(f: &Facts<'_>, broken: &mut Rules) {
    let (state, has_condition) = (f.instruction.state, f.instruction.cond_mod.is_some());
    let (sources, results) = allowed_types(f);
    broken.flag(Rule::OperandTypes, f.source_types & !sources != 0 || !f.dst_is(results));
    let works_on_bits = matches!(f.opcode, Bfe | Bfi1 | Bfi2 | Bfrev | Cbit | Fbh | Fbl | Bfn);
    if f.src(0).has_modifier() | f.src(1).has_modifier() | f.src(2).has_modifier() {
        broken.flag(Rule::SourceModifier, works_on_bits || refuses_modifier(f));
        broken.flag(Rule::RotateNegation, matches!(f.opcode, Rol | Ror));
    }
    broken.flag(Rule::Saturation, state.saturate && (works_on_bits || refuses_saturation(f)));
    broken.flag(
        Rule::Condition,
        has_condition && (works_on_bits && f.opcode != Bfn || matches!(f.opcode, Mach | Macl | Movi | Smov)),
    );
    match f.opcode {
        Cmp | Cmpn => check_compare(f, broken),
        Sel => broken.flag(Rule::Condition, has_condition == state.is_predicated()),
        Csel => broken.flag(Rule::Condition, !has_condition || state.is_predicated()),
        Madm => broken.flag(Rule::Condition, has_condition && !f.before(Generation::Xe2)),
        Mul => check_multiply(f, broken),
        Math => f.rarely(|f| check_math(f, broken)),
        Bfi1 | Bfi2 => broken.flag(Rule::BitFieldWidth, f.generation == Generation::Gen75 && f.lanes > 8),
        _ => {}
    }
}

/// The types that the sources may have, and those that the result may.
#[inline(always)]
fn allowed_types(f: &Facts<'_>) -> (u32, u32) {
    const ANY: u32 = u32::MAX;
    const NARROW: u32 = BYTES | WORDS | DWORDS;
    let both = |set| (set, set);
    let from_gen11 = |set| if f.before(Generation::Gen11) { 0 } else { set };
    let logical = if f.target.has_int64_logic() { ANY } else { !QWORDS };
    match f.opcode {
        Mov | Mul | Mad | Add if f.all_types & BFLOAT != 0 => both(BFLOAT | SINGLE),
        _ if f.all_types & BFLOAT != 0 => both(0),
        Not | And | Or | Xor => both(INTEGERS & logical),
        Sel | Cmp | Cmpn => (logical, ANY),
        Shl | Shr | Asr => both(INTEGERS),
        Rol | Ror => both(WORDS | DWORDS | if f.before(Generation::Xe2) { 0 } else { QWORDS }),
        Add3 | Bfn => both(WORDS | DWORDS),
        Srnd if is(f.src(0), SINGLE) => (SINGLE | WORDS | DWORDS, HALF),
        Srnd => both(0),
        Avg | Lzd | Cbit | Sad2 | Sada2 => both(NARROW),
        Mach => (NARROW, DWORDS),
        Addc | Subb => (DWORDS | WORDS, DWORDS),
        Bfe | Bfi2 | Dp4a | Macl => both(DWORDS),
        // The manual has dwords only, but IGC gives `fbl` words.
        Bfrev | Fbh | Fbl => (NARROW, DWORDS),
        Bfi1 => (DWORDS | WORDS, DWORDS),
        Frc | Rndu | Rndd | Rnde | Rndz => (SINGLE, SINGLE | NARROW),
        Dp2 | Dp3 | Dp4 | Dph | Line | Pln | Lrp => both(SINGLE),
        F32to16 => (SINGLE, WORDS | DWORDS),
        F16to32 => (WORDS | DWORDS, SINGLE),
        Mul => (!QWORDS, ANY),
        Mad if f.source_types & INTEGERS != 0 => both(from_gen11(NARROW)),
        Mad | Madm if f.all_types & DOUBLE != 0 => both(DOUBLE),
        Mad | Madm => both(SINGLE | HALF),
        Csel => both(SINGLE | if f.target.has_half_math() { HALF } else { 0 } | from_gen11(WORDS | DWORDS)),
        Math => both(match f.instruction.math_function() {
            Some(function) if function.is_integer() => DWORDS,
            Some(function) if function.is_macro() => SINGLE | DOUBLE,
            _ => SINGLE | if f.target.has_half_math() { HALF } else { 0 },
        }),
        _ => both(ANY),
    }
}

#[inline(always)]
fn refuses_saturation(f: &Facts<'_>) -> bool {
    let from_gen12 = matches!(f.opcode, Lzd | Mach | Macl) && !f.before(Generation::Gen12);
    let from_xe2 = f.opcode == Madm && !f.before(Generation::Xe2);
    from_gen12 || from_xe2 || f.opcode.is_logic() || matches!(f.opcode, Cmp | Cmpn | Addc | Frc | Rol | Ror | Smov)
}

#[inline(always)]
fn refuses_modifier(f: &Facts<'_>) -> bool {
    let takes_abs = f.any_source(|source| source.operand.is_abs());
    match f.opcode {
        _ if f.any_source(|source| source.operand.is_imm() && source.operand.has_modifier()) => true,
        Addc | Subb | Dp4a | Pln | Smov | Srnd => true,
        // IGC negates the count on Gen11.
        Rol | Ror => takes_abs || f.src(0).has_modifier() || f.generation != Generation::Gen11,
        Lzd => !f.before(Generation::Xe2),
        Math => f.source_types & INTEGERS != 0,
        Not | And | Or | Xor if f.target.has_logic_not_modifier() => takes_abs,
        _ => false,
    }
}

#[inline(always)]
fn check_compare(f: &Facts<'_>, broken: &mut Rules) {
    let (instruction, into_null) = (f.instruction, f.instruction.dst.is_null());
    broken.flag(Rule::Condition, instruction.cond_mod.is_none());
    broken.flag(
        Rule::CompareSwitch,
        f.before(Generation::Gen8) && into_null && !instruction.options.has(Options::SWITCH),
    );
    let is_wide_null = into_null && f.lanes >= 16 && f.target.needs(Workaround::DwordNullInWideCompare);
    broken.flag(Rule::CompareNullType, is_wide_null && instruction.dst.ty() != Type::D);
    let is_compressed = f.lanes > 8 && f.execution_size() == 4;
    broken.flag(Rule::CompareWidth, f.generation == Generation::Gen7 && !into_null && is_compressed);
}

#[inline(always)]
fn check_multiply(f: &Facts<'_>, broken: &mut Rules) {
    let is_gen7 = f.before(Generation::Gen8);
    let reads_accumulator = f.any_source(|it| it.operand.is_accumulator() && (is_gen7 || is(it.operand, INTEGERS)));
    broken.flag(Rule::MultiplyAccumulator, reads_accumulator);
    if f.source_types & DWORDS == 0 {
        return;
    }
    broken.flag(Rule::MultiplyOrder, !is(f.src(0), DWORDS));
    broken.flag(Rule::MultiplyDwords, f.is_dword_multiply() && !f.before(Generation::Gen11));
    if f.target.multiplies_by_low_word() && is(f.src(1), DWORDS) {
        let (dst, state) = (&f.instruction.dst, f.instruction.state);
        let precedes_mach = dst.is_accumulator() || dst.is_null() && state.acc_write;
        broken.flag(Rule::MultiplyLowWord, !precedes_mach && f.src(1).imm_bits().is_none_or(|bits| bits > 0xffff));
    }
    let has_controls = f.instruction.state.saturate || f.instruction.cond_mod.is_some();
    let modifies_narrow = !f.before(Generation::Gen12) && f.src(1).has_modifier() && !is(f.src(1), DWORDS);
    broken.flag(Rule::MultiplyControls, has_controls && f.dst_is(WORDS | DWORDS) || modifies_narrow);
}

fn check_math(f: &Facts<'_>, broken: &mut Rules) {
    let Some(function) = f.instruction.math_function() else { return };
    let takes_immediates = !f.before(Generation::Gen8) && !function.is_macro();
    let has_other_source = f.any_source(|it| !(it.operand.is_grf() || it.operand.is_imm() && takes_immediates));
    broken.flag(Rule::MathOperands, has_other_source || !f.instruction.dst.is_grf());
    broken.flag(Rule::MathWidth, f.lanes > if function.is_integer() { 8 } else { 2 * f.target.native_width() });
    broken.flag(Rule::QuotientAndRemainder, function == MathFn::IntDivRem && f.generation == Generation::Gen8);
    broken.flag(Rule::HalfMathWidth, f.lanes > f.target.native_width() && f.all_types & HALF != 0);
    let has_scalar_half = f.lanes > 1 && f.any_source(|it| is(it.operand, HALF) && !it.is_vector());
    broken.flag(Rule::HalfMathScalar, has_scalar_half && f.target.needs(Workaround::NoScalarHalfMath));
}
