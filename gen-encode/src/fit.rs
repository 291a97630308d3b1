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
    fit_in_place(target, &mut fitted);
    fitted
}

#[inline]
pub(crate) fn normalise(target: Target, instruction: &mut Instruction) {
    let Instruction { dst, src: [a, b, c], .. } = instruction;
    for operand in [dst, a, b, c] {
        *operand = operand.normalised(target);
    }
}

/// All of [`fit`] that the rules and the encoding depend on.
#[inline]
pub(crate) fn fit_in_place(target: Target, instruction: &mut Instruction) {
    let (format, lanes) = (instruction.opcode.format(), instruction.state.width);
    if instruction.opcode.is_send() && target.generation() == Generation::Gen11 {
        forbid_preemption(target, instruction);
    }
    if !instruction.opcode.is_alu() || instruction.options.has(Options::ALIGN16) || instruction.is_macro() {
        return;
    }
    let count = if format != Format::Ternary { 2 } else { 3 * usize::from(lanes == 1) };
    for source in instruction.src[..count].iter_mut().filter(|source| source.region() != Region::SCALAR) {
        *source = source.with_region(fitted_region(target, source, lanes));
    }
    if !instruction.dst.is_grf() && !target.has_software_scoreboard() {
        let is_compare = matches!(instruction.opcode, Opcode::Cmp | Opcode::Cmpn);
        let compares_into_null = is_compare && instruction.dst.is_null() && target.generation() < Generation::Gen8;
        if compares_into_null || instruction.dst.is_arf(Arf::CR0) || instruction.dst.is_arf(Arf::SR0) {
            instruction.options = instruction.options | Options::SWITCH;
        }
        if compares_into_null && lanes >= 16 && target.needs(Workaround::DwordNullInWideCompare) {
            instruction.dst = Operand::null(Type::D);
        }
    }
}

fn forbid_preemption(target: Target, send: &mut Instruction) {
    if rules::objections(target, send).contains(Rule::SendPreemption) {
        send.options = send.options | Options::NO_PREEMPT;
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
    if region == Region::linear(1)
        && lanes >= 8
        && source.ty().bytes() == 4
        && source.is_grf()
        && source.byte_in_register(target) == 0
    {
        // By far the most common case of what follows.
        return Region::new(8, 8, 1);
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
