//! Rules of particular opcodes.

use super::facts::{DWORDS, Facts, HALF, INTEGERS, WORDS, is};
use super::findings::{Checked, Findings};
use super::{Rule, Rules};
use crate::Opcode::*;
use crate::{Generation, MathFn, Operand, Options, Type, Workaround};

#[inline(always)]
pub(super) fn check(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    let (state, has_condition) = (&f.instruction.state, f.instruction.cond_mod.is_some());
    if f.src(0).has_modifier() | f.src(1).has_modifier() | f.src(2).has_modifier() {
        core::hint::cold_path();
        found.flag(Rule::SourceModifier, works_on_bits(f) || refuses_modifier(f))?;
        found.flag(Rule::RotateNegation, matches!(f.opcode, Rol | Ror))?;
    }
    if state.saturate {
        core::hint::cold_path();
        found.flag(Rule::Saturation, works_on_bits(f) || refuses_saturation(f))?;
    }
    if has_condition {
        let refuses = works_on_bits(f) && f.opcode != Bfn || matches!(f.opcode, Mach | Macl | Movi | Smov);
        found.flag(Rule::Condition, refuses)?;
    }
    match f.opcode {
        Cmp | Cmpn => check_compare(f, found)?,
        Sel => found.flag(Rule::Condition, has_condition == state.is_predicated())?,
        Csel => found.flag(Rule::Condition, !has_condition || state.is_predicated())?,
        Madm => found.flag(Rule::Condition, has_condition && !f.before(Generation::Xe2))?,
        Mul => check_multiply(f, found)?,
        Math => found.rarely(|broken| check_math(f, broken))?,
        Bfi1 | Bfi2 => found.flag(Rule::BitFieldWidth, f.generation == Generation::Gen75 && f.lanes > 8)?,
        _ => {}
    }
    Ok(())
}

#[inline(always)]
fn works_on_bits(f: &Facts<'_>) -> bool {
    matches!(f.opcode, Bfe | Bfi1 | Bfi2 | Bfrev | Cbit | Fbh | Fbl | Bfn)
}

#[inline(always)]
fn refuses_saturation(f: &Facts<'_>) -> bool {
    let from_gen12 = matches!(f.opcode, Lzd | Mach | Macl) && !f.before(Generation::Gen12);
    let from_xe2 = f.opcode == Madm && !f.before(Generation::Xe2);
    from_gen12 || from_xe2 || f.opcode.is_logic() || matches!(f.opcode, Cmp | Cmpn | Addc | Frc | Rol | Ror | Smov)
}

#[inline(always)]
fn refuses_modifier(f: &Facts<'_>) -> bool {
    let takes_abs = f.any_source_is(Operand::is_abs);
    match f.opcode {
        _ if f.any_source_is(|source| source.is_imm() && source.has_modifier()) => true,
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
fn check_compare(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    let (instruction, into_null) = (f.instruction, f.instruction.dst.is_null());
    found.flag(Rule::Condition, instruction.cond_mod.is_none())?;
    found.flag(
        Rule::CompareSwitch,
        f.before(Generation::Gen8) && into_null && !instruction.options.has(Options::SWITCH),
    )?;
    let is_wide_null = into_null && f.lanes >= 16 && f.target.needs(Workaround::DwordNullInWideCompare);
    found.flag(Rule::CompareNullType, is_wide_null && instruction.dst.ty() != Type::D)?;
    let is_compressed = f.lanes > 8 && f.execution_size() == 4;
    found.flag(Rule::CompareWidth, f.generation == Generation::Gen7 && !into_null && is_compressed)
}

#[inline(always)]
fn check_multiply(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    let is_gen7 = f.before(Generation::Gen8);
    let reads_accumulator = f.any_source_is(|it| it.is_accumulator() && (is_gen7 || is(it, INTEGERS)));
    found.flag(Rule::MultiplyAccumulator, reads_accumulator)?;
    if f.source_types & DWORDS == 0 {
        return Ok(());
    }
    found.flag(Rule::MultiplyOrder, !is(f.src(0), DWORDS))?;
    found.flag(Rule::MultiplyDwords, f.is_dword_multiply() && !f.before(Generation::Gen11))?;
    if f.target.multiplies_by_low_word() && is(f.src(1), DWORDS) {
        let (dst, state) = (&f.instruction.dst, f.instruction.state);
        let precedes_mach = dst.is_accumulator() || dst.is_null() && state.acc_write;
        found.flag(Rule::MultiplyLowWord, !precedes_mach && f.src(1).imm_bits().is_none_or(|bits| bits > 0xffff))?;
    }
    let has_controls = f.instruction.state.saturate || f.instruction.cond_mod.is_some();
    let modifies_narrow = !f.before(Generation::Gen12) && f.src(1).has_modifier() && !is(f.src(1), DWORDS);
    found.flag(Rule::MultiplyControls, has_controls && f.dst_is(WORDS | DWORDS) || modifies_narrow)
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
