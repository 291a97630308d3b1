//! Rules about how a source lies beside the result, on parts whose pipes cannot move data between lanes at will.

use super::facts::{BFLOAT, BYTES, DWORDS, Facts, INTEGERS, SHORT_FLOAT, SINGLE, Span, WIDE, WORDS, is};
use super::findings::{Checked, Findings};
use super::{Rule, Rules};
use crate::{Arf, Opcode, Workaround};

/// Whether a pipe runs it that takes each lane's data only from where its result goes.
#[inline(always)]
fn is_aligned_operation(f: &Facts<'_>) -> bool {
    !f.dst_is(INTEGERS) || f.all_types & WIDE != 0
}

#[inline(always)]
pub(super) fn check(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    if f.target.has_aligned_regions() && !f.instruction.dst.is_grf() && is_aligned_operation(f) {
        // IGC fills `s0` with qwords.
        found.flag(Rule::AlignedArf, names_state(&f.dst) && !f.dst.operand.is_arf(Arf::S0))?;
    }
    if f.dst_is(BYTES | WORDS) && f.target.needs(Workaround::AlignNarrowResults) {
        found.rarely(|broken| check_narrow_result(f, broken))?;
    }
    Ok(())
}

#[inline(always)]
pub(super) fn check_source(f: &Facts<'_>, source: &Span<'_>, found: &mut impl Findings) -> Checked {
    let is_plain = source.operand.is_grf() && source.start == f.dst.start && source.pitch() == Some(f.dst_pitch());
    if !is_plain && !source.operand.is_imm() {
        check_moved_source(f, source, found)?;
    }
    Ok(())
}

#[inline(always)]
fn names_state(span: &Span<'_>) -> bool {
    span.is_direct() && !span.operand.is_grf() && !span.operand.is_accumulator()
}

#[inline(always)]
fn check_moved_source(f: &Facts<'_>, source: &Span<'_>, found: &mut impl Findings) -> Checked {
    let has_rows = source.region.vertical().is_none();
    found.flag(Rule::FloatAddressedRows, has_rows && is(source.operand, !INTEGERS | WIDE))?;
    let is_vector = f.lanes > 1 && source.is_vector() && source.is_direct();
    if is_aligned_operation(f) {
        found.flag(Rule::AlignedArf, names_state(source))?;
        if is_vector && !f.instruction.is_macro() {
            found.rarely(|broken| broken.flag(Rule::AlignedRegions, !is_aligned(f, source)))?;
        }
        found.flag(Rule::ScalarByteToFloat, !is_vector && is(source.operand, BYTES) && !f.dst_is(INTEGERS))?;
    } else if is_vector && f.target.has_narrow_packing_limits() && is(source.operand, BYTES | WORDS) {
        found.flag(Rule::NarrowPacking, !can_pack(f, source))?;
    }
    Ok(())
}

fn is_aligned(f: &Facts<'_>, source: &Span<'_>) -> bool {
    let Some(pitch) = source.pitch() else { return false };
    // Where an operand's place is not known, or means nothing, only its pitch counts.
    let agree = |ours: u32, theirs: u32| ours == theirs || !f.dst.is_direct();
    let half = f.register / 2;
    match (pitch, f.dst_pitch()) {
        (2, 4) if is(source.operand, SHORT_FLOAT) && f.dst_is(SINGLE) => agree(source.start % half, f.dst.start / 2),
        (4, 2) if is(source.operand, SINGLE) && f.dst_is(SHORT_FLOAT) => agree(source.start / 2, f.dst.start % half),
        (4, 4) if is(source.operand, SINGLE) && f.dst_is(BFLOAT) => agree(source.start, f.dst.start & !2),
        (4, 4) if is(source.operand, BFLOAT) && f.dst_is(SINGLE) => agree(source.start & !2, f.dst.start),
        (pitch, wanted) => pitch == wanted && agree(source.start, f.dst.start),
    }
}

#[inline(always)]
fn can_pack(f: &Facts<'_>, source: &Span<'_>) -> bool {
    let wanted = f.dst_pitch();
    let pitch = source.pitch().unwrap_or(u32::from(source.region.horizontal()) * source.size);
    if !(1..4).contains(&wanted) || pitch <= wanted || !f.dst.is_direct() {
        return true;
    }
    let ratio = pitch / wanted;
    let most = if source.size == 1 { 4 } else { 2 };
    // A byte may lie anywhere in the room that its lane has.
    ratio <= most && source.start / ratio / wanted == f.dst.start % (f.register / ratio) / wanted
}

fn check_narrow_result(f: &Facts<'_>, broken: &mut Rules) {
    let narrows = f.opcode == Opcode::Sel && f.dst_is(WORDS) && f.source_types & DWORDS != 0;
    broken.flag(Rule::SelectAlignment, narrows && !f.dst.start.is_multiple_of(8));
    if f.dst_is(BYTES) && f.source_operands.len() > 1 && f.src(1).is_grf() && is(f.src(1), WORDS) && f.dst.is_direct() {
        let (source, pitch) = (f.span(f.src(1)), f.dst_pitch());
        let is_spread = f.lanes > 1 && source.pitch() == Some(4);
        broken.flag(Rule::ByteResultSource1, pitch > 2 && source.start % 4 == 2 || pitch == 2 && is_spread);
    }
}
