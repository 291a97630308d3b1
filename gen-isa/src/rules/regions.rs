//! Rules about regions, and about how operands lie in registers.

use super::facts::{BYTES, DWORDS, Facts, Regions, SINGLE, Span, WORDS, is};
use super::findings::{Checked, Findings};
use super::{Rule, Rules};
use crate::{Generation, Operand, Type};

/// The rules about the destination, and about the instruction as a whole.
#[inline(always)]
pub(super) fn check(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    if f.regions == Regions::Unchecked {
        return Ok(());
    }
    check_span(f, &f.dst, found)?;
    let is_too_wide = u32::from(f.lanes) * f.execution_size() > 2 * f.register;
    found.flag(Rule::ExecutionBytes, is_too_wide || f.dst.end > 2 * f.register && f.dst.operand.is_null())?;
    found.flag(Rule::DestinationStride, !matches!(f.dst.stride, Some(1 | 2 | 4)))?;
    if f.counts_pairs() {
        found.rarely(|broken| check_pairs(f, broken))?;
    }
    match f.regions {
        Regions::Ternary => check_ternary(f, found)?,
        Regions::Align1 if f.before(Generation::Gen9) || f.is_math => check_splits(f, found)?,
        _ => {}
    }
    Ok(())
}

/// The rules about one source.
#[inline(always)]
pub(super) fn check_source(f: &Facts<'_>, source: &Span<'_>, found: &mut impl Findings) -> Checked {
    match f.regions {
        Regions::Align1 => check_align1_source(f, source, found)?,
        Regions::Align16 => check_align16_source(f, source, found)?,
        Regions::Ternary => found.flag(Rule::TernaryRegions, !fits_ternary(f, source))?,
        Regions::Implied => {}
        Regions::Unchecked => return Ok(()),
    }
    check_span(f, source, found)?;
    if f.dst.end > f.register { check_halves(f, source, found) } else { Ok(()) }
}

#[inline(always)]
fn check_span(f: &Facts<'_>, span: &Span<'_>, found: &mut impl Findings) -> Checked {
    found.flag(Rule::TwoRegisters, span.end > 2 * f.register && !span.operand.is_null())
}

#[inline(always)]
fn check_align16_source(f: &Facts<'_>, source: &Span<'_>, found: &mut impl Findings) -> Checked {
    let vertical = source.region.vertical();
    let is_allowed = matches!(vertical, Some(0 | 4)) || vertical == Some(2) && f.generation > Generation::Gen7;
    found.flag(Rule::Align16Stride, !is_allowed)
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
fn check_align1_source(f: &Facts<'_>, source: &Span<'_>, found: &mut impl Findings) -> Checked {
    if f.before(Generation::Gen9) && f.is_double(source) && !f.is_double(&f.dst) {
        found.rarely(|broken| check_oword_split(f, broken))?;
    }
    let region = source.region;
    let (width, horizontal) = (u32::from(region.width()), u32::from(region.horizontal()));
    if width == 1 {
        // For 64-bit operands, low-power parts demand the opposite.
        let is_demanded =
            f.target.has_strict_64bit_regions() && source.size == 8 && region.vertical() == Some(horizontal as u8);
        return found.flag(Rule::SingleColumn, horizontal != 0 && !is_demanded);
    }
    // Beignet's code for Gen7 has two forms in which the unused part of a region is wrong.
    let is_gen7 = f.before(Generation::Gen8);
    found.flag(Rule::RowWidth, width > f.lanes.into() && !(is_gen7 && f.lanes == 1))?;
    let Some(vertical) = region.vertical().map(u32::from) else { return Ok(()) };
    let is_one_row = width == f.lanes.into() && horizontal != 0 && !(is_gen7 && f.dst.operand.is_accumulator());
    found.flag(Rule::FullRowStride, is_one_row && vertical != width * horizontal)?;
    found.flag(Rule::ScalarRegion, vertical == 0 && horizontal == 0)?;
    if source.end > f.register && !source.operand.is_indirect() {
        let rows_repeat = (vertical * source.size) & (f.register - 1) == 0;
        let crossed = match rows_repeat {
            true => row_crosses(f, source, 0),
            false => found.rarely(|_| any_row_crosses(f, source))?,
        };
        found.flag(Rule::RowInRegister, crossed)?;
    }
    Ok(())
}

/// Whether the row that starts at `lane` crosses the end of a register.
#[inline(always)]
fn row_crosses(f: &Facts<'_>, source: &Span<'_>, lane: u32) -> bool {
    let elements = (u32::from(source.region.width()) - 1) * u32::from(source.region.horizontal()) + 1;
    (source.at(lane) & (f.register - 1)) + elements * source.size > f.register
}

fn any_row_crosses(f: &Facts<'_>, source: &Span<'_>) -> bool {
    (0..f.lanes.into()).step_by(source.region.width().into()).any(|lane| row_crosses(f, source, lane))
}

/// The lanes in the result's first register must not write what a later lane reads.
#[inline(always)]
fn check_halves(f: &Facts<'_>, source: &Span<'_>, found: &mut impl Findings) -> Checked {
    let Some((written, read)) = f.dst.operand.grf_address(f.target).zip(source.operand.grf_address(f.target)) else {
        return Ok(());
    };
    let (written, read) = (written - f.dst.start, read - source.start);
    // One comparison tells whether the two are within reach of each other, either way.
    let reach = source.end.max(f.register) - 1;
    if written.wrapping_sub(read).wrapping_add(reach) > 2 * reach {
        return Ok(());
    }
    core::hint::cold_path();
    let is_in_place = written + f.dst.start == read + source.start && source.pitch() == f.dst.pitch();
    if is_in_place {
        return Ok(());
    }
    found.rarely(|broken| broken.flag(Rule::OverlappingHalves, halves_overlap(f, source, written, read)))
}

/// Whether they do, lane by lane. `written` and `read` are the addresses of the operands' first registers.
fn halves_overlap(f: &Facts<'_>, source: &Span<'_>, written: u32, read: u32) -> bool {
    let (half, lanes) = (u32::from(f.lanes / 2), u32::from(f.lanes));
    let overlap = |early: u32, late: u32| {
        let (written, read) = (written + f.dst.at(early), read + source.at(late));
        written < read + source.size && read < written + f.dst.size
    };
    (half..lanes).any(|late| (0..half).any(|early| overlap(early, late)))
}

/// How older hardware needs the lanes to fall on either side of a register's end.
#[inline(always)]
fn check_splits(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    let (dst, half) = (&f.dst, u32::from(f.lanes) / 2);
    let is_gen7 = f.before(Generation::Gen8);
    if is_gen7 && f.lanes >= 16 && f.all_types & BYTES != 0 {
        found.rarely(|broken| broken.flag(Rule::ByteMix, mixes_bytes(f)))?;
    }
    if f.is_double(dst) {
        found.flag(Rule::EvenSplit, dst.at(half) < f.register || dst.at(half.saturating_sub(1)) >= f.register)?;
        if is_gen7 {
            found.rarely(|broken| check_gen7_halves(f, broken))?;
        }
    }
    Ok(())
}

/// How a destination in one register must lie when a source is in two.
fn check_oword_split(f: &Facts<'_>, broken: &mut Rules) {
    let (low, lanes) = (f.lanes_below(&f.dst, f.register / 2), u32::from(f.lanes));
    broken.flag(Rule::OwordSplit, f.dst.is_direct() && low != 0 && low != lanes && 2 * low != lanes);
}

fn check_gen7_halves(f: &Facts<'_>, broken: &mut Rules) {
    let lanes = u32::from(f.lanes);
    for (index, source) in f.sources().enumerate().filter(|(_, span)| span.is_direct() && span.is_vector()) {
        if f.is_double(&source) {
            let (low, second) = (f.lanes_below(&source, f.register), source.at(lanes / 2));
            let moves = f.sources().len() == 2 && second != source.start + f.register;
            broken.flag(Rule::SourceSplit, low != f.lanes_below(&f.dst, f.register) || moves);
        } else {
            let widens =
                is(source.operand, WORDS) && source.pitch() == Some(2) && f.dst_pitch() == 4 && f.dst.size == 4;
            broken.flag(Rule::SourceSpan, !widens);
            broken.flag(Rule::WordSource1, widens && index == 1);
        }
    }
    let per_register = if f.execution_size() == 8 { 4 } else { 8 };
    broken.flag(Rule::MaskedHalves, !f.instruction.state.no_mask && (lanes / 2 != per_register || f.counts_pairs()));
}

fn mixes_bytes(f: &Facts<'_>) -> bool {
    let is_byte_vector = |span: &Span<'_>| is(span.operand, BYTES) && span.is_vector() && !span.operand.is_null();
    let differs = |source: &Span<'_>| !is_byte_vector(source) || source.pitch() != f.dst.pitch();
    match is_byte_vector(&f.dst) {
        true => f.any_source(|source| source.is_vector() && differs(source)),
        false => f.any_source(is_byte_vector),
    }
}

#[inline(always)]
fn check_ternary(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    let (instruction, dst) = (f.instruction, &f.dst);
    let has_condition = instruction.cond_mod.is_some() && f.lanes > 16 && f.before(Generation::Gen12);
    found.flag(Rule::TernaryWidth, has_condition || f.generation == Generation::Gen7 && dst.end > f.register)?;
    if f.target.has_align1_ternary() {
        return check_align1_ternary(f, found);
    }
    found.flag(Rule::TernaryOperands, !(dst.operand.is_grf() && instruction.src.iter().all(Operand::is_grf)))?;
    // A lone half is placed by a write mask of four, and by the dwords of the subregister field.
    let dst_fits = if f.lanes == 1 && !f.is_align16 { dst.start % 16 < 4 * dst.size } else { is_packed(dst) };
    found.flag(Rule::TernaryRegions, !dst_fits)?;
    let is_lane_free = instruction.state.no_mask && !instruction.state.is_predicated() && !instruction.writes_flag();
    let is_moved = f.lanes == 1 && !dst.start.is_multiple_of(16);
    found.flag(
        Rule::TernaryLane,
        is_moved && (!is_lane_free || instruction.src.iter().any(|source| !source.region().is_scalar()))
            || f.lanes == 1 && instruction.is_macro(),
    )
}

#[inline(always)]
fn check_align1_ternary(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    let is_short = |source: &Operand| source.is_imm() && matches!(source.ty(), Type::UW | Type::W | Type::HF);
    let first_may_accumulate = f.generation > Generation::Gen11 || f.src(0).ty() == Type::NF;
    let dst = &f.instruction.dst;
    let fit = [
        dst.is_grf() || dst.is_accumulator() || dst.is_null(),
        f.src(0).is_grf() || is_short(f.src(0)) || f.src(0).is_accumulator() && first_may_accumulate,
        f.src(1).is_grf() || f.src(1).is_accumulator() && is(f.src(1), SINGLE | DWORDS | WORDS | super::facts::HALF),
        f.src(2).is_grf() || is_short(f.src(2)) || f.src(2).is_accumulator() && !f.before(Generation::Xe2),
    ];
    found.flag(Rule::TernaryOperands, fit != [true; 4])?;
    let alignment = if f.before(Generation::XeHpg) { 8 } else { 2 };
    let dst_fits = f.dst.start.is_multiple_of(alignment) && matches!(f.dst.stride, Some(1 | 2));
    found.flag(Rule::TernaryRegions, !dst_fits)
}

/// Whether a three-source instruction can state the source's region.
#[inline(always)]
fn fits_ternary(f: &Facts<'_>, source: &Span<'_>) -> bool {
    if f.target.has_align1_ternary() {
        source.stride.is_none_or(|stride| stride <= 4)
    } else if source.is_vector() {
        is_packed(source)
    } else {
        source.start.is_multiple_of(if f.before(Generation::Gen9) { 4 } else { 2 })
    }
}

/// Whether the elements are consecutive, from the start of an Align16 group.
#[inline(always)]
fn is_packed(span: &Span<'_>) -> bool {
    span.stride == Some(1) && span.start.is_multiple_of(16)
}
