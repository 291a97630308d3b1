//! Rules about regions, and about how operands lie in registers.

use super::facts::{BYTES, DWORDS, Facts, SINGLE, Span, WORDS, is};
use super::{Rule, Rules};
use crate::{Generation, Opcode, Operand, Type};

#[inline(always)]
pub(super) fn check(f: &Facts<'_>, broken: &mut Rules) {
    // `smov` names all lanes, but writes only those of its mask.
    if f.opcode == Opcode::Smov {
        return;
    }
    broken.flag(Rule::TwoRegisters, f.any_operand(|span| span.end > 2 * f.register && !span.operand.is_null()));
    let is_too_wide = u32::from(f.lanes) * f.execution_size() > 2 * f.register;
    broken.flag(Rule::ExecutionBytes, is_too_wide || f.dst().end > 2 * f.register && f.dst().operand.is_null());
    let stride = f.dst().operand.region().stride(f.lanes);
    broken.flag(Rule::DestinationStride, !matches!(stride, Some(1 | 2 | 4)));
    if f.dst().end > f.register {
        broken.flag(Rule::OverlappingHalves, f.any_source(|source| first_half_clobbers(f, source)));
    }
    if f.counts_pairs() {
        check_pairs(f, broken);
    }
    if f.is_ternary {
        check_ternary(f, broken);
    } else if f.is_align16 {
        let is_allowed =
            |vertical| matches!(vertical, Some(0 | 4)) || vertical == Some(2) && f.generation > Generation::Gen7;
        broken.flag(Rule::Align16Stride, f.any_source(|span| !is_allowed(span.operand.region().vertical())));
    } else if !f.instruction.is_macro() {
        f.sources().for_each(|source| check_source(f, &source, broken));
        if f.before(Generation::Gen9) || f.opcode == Opcode::Math {
            check_splits(f, broken);
        }
    }
}

/// Ivy Bridge's doubles, each of which is two neighbouring elements.
fn check_pairs(f: &Facts<'_>, broken: &mut Rules) {
    let parts_a_pair = |span: &Span<'_>| {
        let is_apart = |lane: u32| !span.at(lane).is_multiple_of(8) || span.at(lane + 1) != span.at(lane) + 4;
        span.operand.ty() == Type::DF && !span.operand.is_null() && (0..f.lanes.into()).step_by(2).any(is_apart)
    };
    broken.flag(Rule::DoublePairs, !f.is_align16 && (f.lanes == 1 || f.any_operand(parts_a_pair)));
}

#[inline(always)]
fn check_source(f: &Facts<'_>, source: &Span<'_>, broken: &mut Rules) {
    let region = source.operand.region();
    let (width, horizontal) = (u32::from(region.width()), u32::from(region.horizontal()));
    if width == 1 {
        // For 64-bit operands, low-power parts demand the opposite.
        let is_demanded =
            f.target.has_strict_64bit_regions() && source.size == 8 && region.vertical() == Some(horizontal as u8);
        return broken.flag(Rule::SingleColumn, horizontal != 0 && !is_demanded);
    }
    // Beignet's code for Gen7 has two forms in which the unused part of a region is wrong.
    let is_gen7 = f.before(Generation::Gen8);
    broken.flag(Rule::RowWidth, width > f.lanes.into() && !(is_gen7 && f.lanes == 1));
    let Some(vertical) = region.vertical().map(u32::from) else { return };
    let is_one_row = width == f.lanes.into() && horizontal != 0 && !(is_gen7 && f.dst().operand.is_accumulator());
    broken.flag(Rule::FullRowStride, is_one_row && vertical != width * horizontal);
    broken.flag(Rule::ScalarRegion, vertical == 0 && horizontal == 0);
    if source.end > f.register && !source.operand.is_indirect() {
        let row = ((width - 1) * horizontal + 1) * source.size;
        let crosses = |lane: u32| (source.at(lane) & (f.register - 1)) + row > f.register;
        let rows_repeat = (vertical * source.size) & (f.register - 1) == 0;
        let crossed = if rows_repeat { crosses(0) } else { (0..f.lanes.into()).step_by(width as usize).any(crosses) };
        broken.flag(Rule::RowInRegister, crossed);
    }
}

/// Whether the lanes in the result's first register write what a later lane reads.
#[inline(always)]
fn first_half_clobbers(f: &Facts<'_>, source: &Span<'_>) -> bool {
    let Some((written, read)) = f.dst().operand.grf_address(f.target).zip(source.operand.grf_address(f.target)) else {
        return false;
    };
    let (written, read) = (written - f.dst().start, read - source.start);
    if written.abs_diff(read) >= source.end.max(f.register) {
        return false;
    }
    let (half, lanes) = (u32::from(f.lanes / 2), u32::from(f.lanes));
    let is_in_place = written + f.dst().start == read + source.start && source.pitch(f.lanes) == f.dst().pitch(f.lanes);
    let overlap = |early: u32, late: u32| {
        let (written, read) =
            (u64::from(written) + u64::from(f.dst().at(early)), u64::from(read) + u64::from(source.at(late)));
        written < read + u64::from(source.size) && read < written + u64::from(f.dst().size)
    };
    !is_in_place && (half..lanes).any(|late| (0..half).any(|early| overlap(early, late)))
}

/// How older hardware needs the lanes to fall on either side of a register's end.
fn check_splits(f: &Facts<'_>, broken: &mut Rules) {
    let (dst, lanes) = (&f.dst(), u32::from(f.lanes));
    let is_gen7 = f.before(Generation::Gen8);
    if is_gen7 && lanes >= 16 {
        broken.flag(Rule::ByteMix, mixes_bytes(f));
    }
    if !dst.is_direct() {
        return;
    }
    if !f.is_double(dst) {
        if f.before(Generation::Gen9) && f.any_source(|source| f.is_double(source)) {
            let low = f.lanes_below(dst, f.register / 2);
            broken.flag(Rule::OwordSplit, low != 0 && low != lanes && 2 * low != lanes);
        }
        return;
    }
    broken.flag(Rule::EvenSplit, dst.at(lanes / 2) < f.register || dst.at((lanes / 2).saturating_sub(1)) >= f.register);
    if is_gen7 {
        check_gen7_halves(f, broken);
    }
}

fn check_gen7_halves(f: &Facts<'_>, broken: &mut Rules) {
    let lanes = u32::from(f.lanes);
    for (index, source) in f.sources().enumerate().filter(|(_, span)| span.is_direct() && span.is_vector()) {
        if f.is_double(&source) {
            let (low, second) = (f.lanes_below(&source, f.register), source.at(lanes / 2));
            let moves = f.sources().len() == 2 && second != source.start + f.register;
            broken.flag(Rule::SourceSplit, low != f.lanes_below(&f.dst(), f.register) || moves);
        } else {
            let widens = is(source.operand, WORDS)
                && source.pitch(f.lanes) == Some(2)
                && f.dst_pitch() == 4
                && f.dst().size == 4;
            broken.flag(Rule::SourceSpan, !widens);
            broken.flag(Rule::WordSource1, widens && index == 1);
        }
    }
    let per_register = if f.execution_size() == 8 { 4 } else { 8 };
    broken.flag(Rule::MaskedHalves, !f.instruction.state.no_mask && (lanes / 2 != per_register || f.counts_pairs()));
}

fn mixes_bytes(f: &Facts<'_>) -> bool {
    let is_byte_vector = |span: &Span<'_>| is(span.operand, BYTES) && span.is_vector() && !span.operand.is_null();
    let differs = |source: &Span<'_>| !is_byte_vector(source) || source.pitch(f.lanes) != f.dst().pitch(f.lanes);
    match is_byte_vector(&f.dst()) {
        true => f.any_source(|source| source.is_vector() && differs(source)),
        false => f.any_source(is_byte_vector),
    }
}

fn check_ternary(f: &Facts<'_>, broken: &mut Rules) {
    let (instruction, dst) = (f.instruction, &f.dst());
    let has_condition = instruction.cond_mod.is_some() && f.lanes > 16 && f.before(Generation::Gen12);
    broken.flag(Rule::TernaryWidth, has_condition || f.generation == Generation::Gen7 && dst.end > f.register);
    if f.target.has_align1_ternary() {
        return check_align1_ternary(f, broken);
    }
    broken.flag(Rule::TernaryOperands, f.any_operand(|span| !span.operand.is_grf()));
    let is_packed = |span: &Span<'_>| span.pitch(f.lanes) == Some(span.size) && span.start.is_multiple_of(16);
    // A lone half is placed by a write mask of four, and by the dwords of the subregister field.
    let dst_fits = if f.lanes == 1 && !f.is_align16 { dst.start % 16 < 4 * dst.size } else { is_packed(dst) };
    let scalar_alignment = if f.before(Generation::Gen9) { 4 } else { 2 };
    let fits = |source: &Span<'_>| {
        if source.is_vector() { is_packed(source) } else { source.start.is_multiple_of(scalar_alignment) }
    };
    broken.flag(Rule::TernaryRegions, !dst_fits || f.any_source(|source| !fits(source)));
    let is_lane_free = instruction.state.no_mask && !instruction.state.is_predicated() && !instruction.writes_flag();
    let is_moved = f.lanes == 1 && !dst.start.is_multiple_of(16);
    broken.flag(
        Rule::TernaryLane,
        is_moved && (!is_lane_free || f.any_source(Span::is_vector)) || f.lanes == 1 && instruction.is_macro(),
    );
}

fn check_align1_ternary(f: &Facts<'_>, broken: &mut Rules) {
    let is_short = |source: &Operand| source.is_imm() && matches!(source.ty(), Type::UW | Type::W | Type::HF);
    let first_may_accumulate = f.generation > Generation::Gen11 || f.src(0).ty() == Type::NF;
    let dst = &f.instruction.dst;
    let fit = [
        dst.is_grf() || dst.is_accumulator() || dst.is_null(),
        f.src(0).is_grf() || is_short(f.src(0)) || f.src(0).is_accumulator() && first_may_accumulate,
        f.src(1).is_grf() || f.src(1).is_accumulator() && is(f.src(1), SINGLE | DWORDS | WORDS | super::facts::HALF),
        f.src(2).is_grf() || is_short(f.src(2)),
    ];
    broken.flag(Rule::TernaryOperands, fit != [true; 4]);
    let dst_fits = f.dst().start.is_multiple_of(8) && matches!(dst.region().stride(f.lanes), Some(1 | 2));
    let has_odd_stride = |source: &Span<'_>| source.operand.region().stride(f.lanes).is_some_and(|stride| stride > 4);
    broken.flag(Rule::TernaryRegions, !dst_fits || f.any_source(has_odd_stride));
}
