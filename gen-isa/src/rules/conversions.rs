//! Rules about operands of different types, and about 64-bit operations on low-power parts.

use super::facts::{BFLOAT, BYTES, Facts, HALF, INTEGERS, PACKED, QWORDS, SINGLE, Span, WIDE, is};
use super::findings::{Checked, Findings};
use super::{Rule, Rules};
use crate::{Generation, Opcode, Options};

#[inline(always)]
pub(super) fn check(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    if f.all_types & WIDE != 0 {
        // IGC gives byte sources to 64-bit integer arithmetic.
        let extends_bytes = f.opcode != Opcode::Mov && f.dst_is(QWORDS);
        found.flag(Rule::DirectConversion, crosses(f, WIDE, HALF) || crosses(f, WIDE, BYTES) && !extends_bytes)?;
    }
    if f.all_types & (HALF | PACKED) != 0 {
        found.rarely(|broken| check_special_types(f, broken))?;
    }
    if f.execution_size() > f.dst.size && f.lanes > 1 && !f.is_align16 {
        check_narrowing(f, found)?;
    }
    if f.target.has_strict_64bit_regions() && (f.all_types & WIDE != 0 || f.is_dword_multiply()) && !f.is_ternary {
        found.rarely(|broken| check_low_power(f, broken))?;
    }
    Ok(())
}

/// Whether it converts between two sets of types, either way.
#[inline(always)]
fn crosses(f: &Facts<'_>, a: u32, b: u32) -> bool {
    f.dst_is(a) && f.source_types & b != 0 || f.dst_is(b) && f.source_types & a != 0
}

#[inline(always)]
fn check_narrowing(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    let (size, pitch, is_byte) = (f.execution_size(), f.dst_pitch(), f.dst_is(BYTES));
    let packs_floats = f.is_mixed_float() && (f.target.has_mixed_float() || f.target.has_aligned_regions());
    if packs_floats || f.dst_is(BFLOAT) || f.is_ternary && !f.target.has_align1_ternary() {
        return Ok(());
    }
    if is_byte && pitch == 1 {
        return found.flag(Rule::PackedBytes, !f.is_raw_move());
    }
    found.flag(Rule::NarrowingStride, pitch != size && !(is_byte && (pitch > size || f.is_raw_move())))?;
    // From Xe2 a byte may be any of its dword's (IGC, `supportsByteDestinationSubreg2Or3`).
    let last_byte = if f.target.has_narrow_packing_limits() { 3 } else { 1 };
    found.flag(Rule::NarrowingAlignment, f.dst.start % size > if is_byte { last_byte } else { 0 })
}

fn check_special_types(f: &Facts<'_>, broken: &mut Rules) {
    let (start, pitch, is_vector) = (f.dst.start, f.dst_pitch(), f.lanes > 1);
    let is_spread = pitch == 4 && start.is_multiple_of(4);
    broken.flag(Rule::HalfIntegerStride, crosses(f, HALF, INTEGERS) && is_vector && !is_spread && !f.is_align16);
    if f.source_types & PACKED != 0 {
        let unpacked = if f.source_types & PACKED & SINGLE != 0 { 4 } else { 2 };
        // The elements line up with the result's first 16 bytes, so IGC skips every other one with a wider pitch.
        let skips = pitch > unpacked && f.dst.end <= start + 16;
        broken.flag(Rule::VectorImmediate, !start.is_multiple_of(16) || pitch != unpacked && !skips);
        broken.flag(Rule::VectorImmediatePitch, skips && is_vector);
    }
    if !f.is_mixed_float() {
        return;
    }
    let is_packed = f.dst_is(HALF) && pitch == 2;
    broken.flag(Rule::MixedFloatExists, !f.target.has_mixed_float() && f.opcode != Opcode::Mov);
    broken.flag(Rule::MixedFloatIndirect, f.any_source(|source| source.operand.is_indirect()));
    if f.target.has_aligned_regions() {
        broken.flag(Rule::MixedFloatWidth, is_packed && f.lanes > f.target.native_width());
    } else if f.target.has_mixed_float() && f.lanes > 8 && (f.dst_is(SINGLE) || is_packed) {
        let has_half_register = f.any_source(|source| is(source.operand, HALF) && !source.operand.is_imm());
        let only_widens = f.dst_is(SINGLE) && (f.opcode == Opcode::Mov || f.is_ternary && !has_half_register);
        broken.flag(Rule::MixedFloatWidth, !only_widens);
        broken.flag(Rule::MixedFloatWidening, only_widens && f.before(Generation::Gen12));
    }
    broken.flag(Rule::MixedFloatSelect, f.opcode == Opcode::Sel && f.dst_is(HALF));
    let is_placed = pitch == 4 || is_packed && start.is_multiple_of(16);
    broken.flag(Rule::MixedFloatDestination, f.dst_is(HALF) && is_vector && !is_placed);
}

fn check_low_power(f: &Facts<'_>, broken: &mut Rules) {
    let differs = |source: &Span<'_>| {
        let (region, pitch) = (source.operand.region(), f.dst_pitch());
        let is_plain =
            region.vertical().map(u32::from) == Some(u32::from(region.width()) * u32::from(region.horizontal()));
        !is_plain || source.pitch() != Some(pitch) || !pitch.is_multiple_of(8) || source.start != f.dst.start
    };
    let has_regions = !f.is_align16 && !f.instruction.is_macro();
    broken.flag(Rule::LowPowerPitch, has_regions && f.any_source(|source| source.is_vector() && differs(source)));
    broken.flag(Rule::LowPowerIndirect, f.any_operand(|span| span.operand.is_indirect()));
    let names_arf = f.any_operand(|span| span.is_direct() && !span.operand.is_grf());
    let controls_dependencies = f.instruction.options.has(Options::NO_DD_CHECK | Options::NO_DD_CLEAR);
    broken.flag(Rule::LowPowerArf, names_arf || controls_dependencies || has_regions && f.uses_accumulator());
}
