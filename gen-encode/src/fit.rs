//! Restates an instruction in the form that a target wants.

use gen_isa::rules::{self, Rule};
use gen_isa::{Arf, Format, Generation, Instruction, Opcode, Operand, Options, Region, Target, Type, Workaround};

/// The instruction in the form that the target wants, with the same meaning.
///
/// A source whose lanes are evenly spaced gets a region that suits the width and the register boundaries, if it only
/// states its stride (`<stride;1,0>`) or does not suit them. `{Switch}` and `{NoPreempt}` are added where the hardware
/// demands them, and the null destination of a compare gets the type that it must have. Operands are
/// [normalised](Operand::normalised).
#[must_use]
pub fn fit(target: Target, instruction: &Instruction) -> Instruction {
    let mut fitted = *instruction;
    normalise(target, &mut fitted);
    fit_in_place(&target, &mut fitted);
    fitted
}

#[inline(always)]
pub(crate) fn normalise(target: Target, instruction: &mut Instruction) {
    for operand in instruction.operands_mut() {
        if operand.byte_offset() >= target.register_bytes() {
            *operand = operand.normalised(target);
        }
    }
}

/// All of [`fit`] that the rules and the encoding depend on.
#[inline(always)]
pub(crate) fn fit_in_place(target: &Target, instruction: &mut Instruction) {
    let lanes = instruction.state.width;
    let is_basic = matches!(instruction.opcode.format(), Format::Unary | Format::Binary);
    if !is_basic || instruction.opcode == Opcode::Math || instruction.options.has(Options::ALIGN16) {
        return fit_other(target, instruction);
    }
    fit_source(target, &mut instruction.src[0], lanes);
    fit_source(target, &mut instruction.src[1], lanes);
    if !instruction.dst.is_grf() {
        fit_state_write(target, instruction);
    }
}

/// What is not arithmetic of one or two sources with ordinary regions.
#[inline(never)]
fn fit_other(target: &Target, instruction: &mut Instruction) {
    let (format, lanes) = (instruction.opcode.format(), instruction.state.width);
    if instruction.opcode.is_send() && target.generation() == Generation::Gen11 {
        forbid_preemption(*target, instruction);
    }
    if !instruction.opcode.is_alu() || instruction.options.has(Options::ALIGN16) || instruction.is_macro() {
        return;
    }
    let count = if format != Format::Ternary { 2 } else { 3 * usize::from(lanes == 1) };
    instruction.src[..count].iter_mut().for_each(|source| fit_any_source(target, source, lanes));
    if !instruction.dst.is_grf() {
        fit_state_write(target, instruction);
    }
}

/// Arithmetic whose destination is not in the general registers.
#[inline(never)]
fn fit_state_write(target: &Target, instruction: &mut Instruction) {
    if target.has_software_scoreboard() {
        return;
    }
    let is_compare = matches!(instruction.opcode, Opcode::Cmp | Opcode::Cmpn);
    let compares_into_null = target.generation() < Generation::Gen8 && is_compare && instruction.dst.is_null();
    if compares_into_null || instruction.dst.is_arf(Arf::CR0) || instruction.dst.is_arf(Arf::SR0) {
        instruction.options = instruction.options | Options::SWITCH;
    }
    if compares_into_null && instruction.state.width >= 16 && target.needs(Workaround::DwordNullInWideCompare) {
        instruction.dst = Operand::null(Type::D);
    }
}

fn forbid_preemption(target: Target, send: &mut Instruction) {
    if rules::objections(target, send).contains(Rule::SendPreemption) {
        send.options = send.options | Options::NO_PREEMPT;
    }
}

/// Scalars stay as they are. Next to them, packed dwords are by far the most common case of [`fitted_region`].
#[inline(always)]
fn fit_source(target: &Target, source: &mut Operand, lanes: u8) {
    const ROWS_OF_8: Region = Region::new(8, 8, 1);
    let index = source.region().index();
    if index == Region::SCALAR.index() {
        return;
    }
    if (index == Region::PACKED.index() || index == ROWS_OF_8.index())
        && source.is_grf()
        && source.byte_offset() == 0
        && lanes >= 8
        && source.ty().log2_bytes() == 2
    {
        *source = source.with_region(if target.has_aligned_regions() { Region::PACKED } else { ROWS_OF_8 });
    } else {
        core::hint::cold_path();
        fit_any_source(target, source, lanes);
    }
}

#[inline(never)]
fn fit_any_source(target: &Target, source: &mut Operand, lanes: u8) {
    if source.region().index() != Region::SCALAR.index() {
        *source = source.with_region(fitted_region(*target, source, lanes));
    }
}

#[inline]
fn fitted_region(target: Target, source: &Operand, lanes: u8) -> Region {
    let region = source.region();
    // From Xe-HPG the compaction tables have these forms, which need not tile a register.
    if target.has_aligned_regions()
        && !source.is_indirect()
        && let Some(stride) = region.stride(lanes)
    {
        return Region::linear(if lanes == 1 { 0 } else { stride });
    }
    if lanes == 1 && region.vertical().is_some() {
        return Region::SCALAR;
    }
    let Some(stride) = region.stride(lanes) else { return region };
    // Where an indirect operand starts is not known, and only rows of one element never cross a register's end.
    if !matches!(stride, 1 | 2 | 4) || source.is_indirect() && region.width() == 1 {
        return Region::linear(stride);
    }
    // Rows must tile a register, from the operand's offset on.
    let log2_pitch = stride.ilog2() + source.ty().log2_bytes();
    let aligned_start = source.byte_in_register(target) >> log2_pitch << log2_pitch;
    let end = aligned_start + (u32::from(lanes) << log2_pitch);
    let tile = if end <= target.register_bytes() {
        lanes.into()
    } else {
        1 << (aligned_start | target.register_bytes()).trailing_zeros() >> log2_pitch
    };
    let most = tile.min(lanes.into()) as u8;
    let width = match region.width() {
        stated @ 2.. if stated <= most => stated,
        _ => most.min(if stride == 1 { 16 } else { 8 }),
    };
    if width <= 1 { Region::linear(stride) } else { Region::new(width.saturating_mul(stride), width, stride) }
}
