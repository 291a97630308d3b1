//! Rules about the execution state, the kinds and places of operands, and branches.

use super::facts::{BFLOAT, BYTES, DOUBLE, Facts, HALF, INTEGERS, PACKED, SINGLE, Span, is};
use super::{Rule, Rules};
use crate::{Arf, Generation, Instruction, Opcode, Operand, Options, Place, Target, Token, Type, Workaround};

/// `lanes` is the instruction's width, given apart so that it can be a constant.
#[inline(always)]
pub(super) fn check_state(target: Target, instruction: &Instruction, lanes: u8, broken: &mut Rules) {
    let (opcode, state) = (instruction.opcode, instruction.state);
    let (width, offset) = (u32::from(lanes), u32::from(state.offset));
    let function_exists = opcode != Opcode::Math || instruction.math_function().is_some_and(|f| f.exists_on(target));
    broken.flag(Rule::OpcodeExists, !opcode.exists_on(target) || opcode == Opcode::Illegal || !function_exists);
    broken.flag(Rule::ExecutionWidth, !width.is_power_of_two() || width > 32);
    let has_double = || instruction.sources().iter().chain([&instruction.dst]).any(|it| it.ty() == Type::DF);
    let is_aligned = |lanes: u32| offset & (lanes.wrapping_sub(1) | 3) == 0;
    // Ivy Bridge's width counts a double twice, and its mask once.
    let fits_pairs = || target.generation() == Generation::Gen7 && has_double() && is_aligned(width / 2);
    broken.flag(Rule::ChannelOffset, !is_aligned(width) && !fits_pairs() || offset + width > 32);
    let uses_flag = state.is_predicated() || instruction.writes_flag();
    let last_bit = 16 * u32::from(state.flag.half()) + offset + width;
    broken.flag(Rule::FlagBits, uses_flag && (last_bit > 32 || u32::from(state.flag.index()) >= target.flag_count()));
    broken.flag(Rule::Align16Exists, instruction.options.has(Options::ALIGN16) && !target.has_align16());
    broken.flag(Rule::NibbleOffset, offset % 8 != 0 && target.native_width() > 8);
    let lacks_token = |token: Token| target.has_software_scoreboard() && u32::from(token.id()) >= target.token_count();
    broken.flag(Rule::TokenExists, instruction.swsb.token.is_some_and(lacks_token));
    if !target.has_simd32() {
        broken.flag(Rule::NibbleOffset, offset % 8 != 0 && !has_double());
        broken.flag(
            Rule::Simd32,
            width == 32 && opcode.is_alu() && (!state.no_mask || uses_flag || instruction.cond_mod.is_some()),
        );
    }
}

#[inline(always)]
pub(super) fn check_operands(f: &Facts<'_>, broken: &mut Rules) {
    if f.all_types & (INTEGERS | SINGLE) != f.all_types || f.all_types & (BYTES | PACKED | RARE) != 0 {
        f.rarely(|f| check_rare_types(f, broken));
    }
    let floats = f.source_types & !INTEGERS;
    let is_mixed = floats != 0 && floats != f.source_types || floats & DOUBLE != 0 && floats & (SINGLE | HALF) != 0;
    broken.flag(Rule::IntegerFloatMix, is_mixed && f.opcode != Opcode::Smov);
    let is_wide_immediate = |source: &Operand| source.is_imm() && source.ty().bytes() == 8;
    let is_binary = f.source_operands.len() == 2;
    let is_misplaced = f.instruction.dst.is_imm() || is_binary && (f.src(0).is_imm() || is_wide_immediate(f.src(1)));
    broken.flag(Rule::ImmediatePosition, is_misplaced);
    check_place(f, &f.dst, broken);
}

#[inline(always)]
pub(super) fn check_source(f: &Facts<'_>, source: &Span<'_>, broken: &mut Rules) {
    // IGC's idle `add` reads null.
    broken.flag(
        Rule::NullSource,
        source.operand.is_null() && !(f.instruction.dst.is_null() && f.target.needs(Workaround::SeparateMultiplies)),
    );
    check_place(f, source, broken);
}

/// The rules about where one operand is.
#[inline(always)]
fn check_place(f: &Facts<'_>, span: &Span<'_>, broken: &mut Rules) {
    let operand = span.operand;
    broken.flag(Rule::ElementAlignment, span.start & (span.size - 1) != 0);
    if let Some(address) = operand.grf_address(f.target) {
        broken.flag(Rule::RegisterBounds, address + (span.end - span.start) > f.file_bytes);
    }
    if !(operand.is_grf() || operand.is_imm() || operand.is_null()) || span.region.vertical().is_none() {
        f.rarely(|f| check_rare_places(f, broken));
    }
}

/// Integer and single types that some target lacks.
const RARE: u32 = super::facts::types(&[Type::Q, Type::UQ, Type::NF, Type::VF]);

fn check_rare_types(f: &Facts<'_>, broken: &mut Rules) {
    let is_impossible = |operand: &Operand| {
        let excluded = if operand.is_imm() { BYTES | BFLOAT } else { PACKED };
        let is_gen7_double = operand.is_imm() && operand.ty() == Type::DF && !f.target.has_fp64();
        !f.target.has_type(operand.ty())
            || is(operand, excluded)
            || is_gen7_double && f.opcode != Opcode::Dim
            || operand.ty() == Type::NF && !operand.is_accumulator()
    };
    broken.flag(Rule::TypeExists, f.any_operand(|span| is_impossible(span.operand)));
    let has_late_byte = f.sources().skip(1).any(|span| is(span.operand, BYTES));
    broken.flag(Rule::ByteSource1, has_late_byte && !f.target.has_byte_src1());
}

/// Architecture registers and indirect operands.
fn check_rare_places(f: &Facts<'_>, broken: &mut Rules) {
    let (dst, src1) = (&f.instruction.dst, f.src(1));
    broken.flag(Rule::RegisterBounds, f.any_operand(|span| leaves_architecture_register(f.target, span)));
    let is_late_arf = f.source_operands.len() == 2 && src1.arf_register().is_some() && !src1.is_null();
    broken.flag(Rule::ArfPosition, is_late_arf && (!src1.is_accumulator() || f.before(Generation::Gen11)));
    broken.flag(
        Rule::AddressRegisters,
        f.any_operand(|span| last_address(f, span.operand) >= f.target.address_registers()),
    );
    let has_rows = |operand: &Operand| operand.region().vertical().is_none();
    let later_has_rows = f.sources().skip(1).any(|span| has_rows(span.operand));
    broken.flag(Rule::AddressedRows, has_rows(dst) || later_has_rows || has_rows(f.src(0)) && !f.src(0).is_indirect());
    if f.target.needs(Workaround::DropKeptSources) && f.any_source(|span| span.operand.is_indirect()) {
        let is_direct = !dst.is_null() && !dst.is_indirect();
        broken.flag(Rule::IndirectPredicate, is_direct && f.instruction.state.is_predicated());
        broken.flag(Rule::IndirectAccumulator, dst.is_accumulator());
    }
    let reads_enables = f.any_source(|span| span.operand.is_arf(Arf::CE));
    broken.flag(Rule::ChannelEnables, reads_enables && f.generation == Generation::Gen11);
    let needs_switch = dst.is_arf(Arf::CR0) && !f.target.has_software_scoreboard();
    broken.flag(Rule::ControlSwitch, needs_switch && !f.instruction.options.has(Options::SWITCH));
}

fn last_address(f: &Facts<'_>, operand: &Operand) -> u32 {
    let Place::Indirect { address, .. } = operand.place(f.target) else { return 0 };
    let region = operand.region();
    let rows = if region.vertical().is_none() { f.lanes.div_ceil(region.width()) } else { 1 };
    u32::from(address) + u32::from(rows) - 1
}

fn leaves_architecture_register(target: Target, span: &Span<'_>) -> bool {
    span.operand.arf_register().is_some_and(|register| match register.kind() {
        Arf::A0 => span.end > 2 * target.address_registers(),
        Arf::F0 => span.end > 4,
        Arf::CR0 | Arf::N0 => span.end > 12,
        Arf::IP | Arf::CE => span.end > 4,
        _ => false,
    })
}

pub(super) fn check_branch(target: Target, instruction: &Instruction, broken: &mut Rules) {
    let (opcode, state) = (instruction.opcode, instruction.state);
    broken.flag(Rule::JumpWidth, opcode == Opcode::Jmpi && state.width != 1);
    broken.flag(Rule::BranchPredicate, matches!(opcode, Opcode::Else | Opcode::Endif) && state.is_predicated());
    let file = target.register_file_bytes();
    let leaves =
        |operand: &Operand, bytes: u32| operand.grf_address(target).is_some_and(|at| at.saturating_add(bytes) > file);
    let source_leaves = leaves(&instruction.src[0], instruction.bytes_read(target, 0));
    broken.flag(Rule::RegisterBounds, source_leaves || leaves(&instruction.dst, instruction.bytes_written(target)));
}
