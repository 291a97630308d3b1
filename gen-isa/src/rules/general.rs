//! Rules about the execution state, the kinds and places of operands, and branches.

use super::facts::{BFLOAT, BYTES, COMMON, Facts, PACKED, PLAIN, QWORDS, Span, WIDE, is};
use super::findings::{Checked, Findings};
use super::{Rule, Rules};
use crate::{Arf, Generation, Instruction, Opcode, Operand, Options, Place, Target, Type, Workaround};

/// Whether the target runs the opcode.
#[inline]
pub(super) const fn runs(target: Target, opcode: Opcode) -> bool {
    opcode.exists_on(target) && !matches!(opcode, Opcode::Illegal)
}

#[inline(always)]
pub(super) fn check_opcode(target: Target, instruction: &Instruction, broken: &mut Rules) {
    let opcode = instruction.opcode;
    let function_exists = opcode != Opcode::Math || instruction.math_function().is_some_and(|f| f.exists_on(target));
    broken.flag(Rule::OpcodeExists, !runs(target, opcode) || !function_exists);
}

/// `lanes` is the instruction's width, given apart so that it can be a constant.
#[inline(always)]
pub(super) fn check_state(target: Target, instruction: &Instruction, lanes: u8, found: &mut impl Findings) -> Checked {
    found.flag(Rule::ExecutionWidth, !matches!(lanes, 1 | 2 | 4 | 8 | 16 | 32))?;
    let (opcode, state) = (instruction.opcode, &instruction.state);
    let (width, offset) = (u32::from(lanes), u32::from(state.offset));
    if offset != 0 || width > 32 {
        check_offset(target, instruction, width, found)?;
    }
    let uses_flag = state.is_predicated() || instruction.writes_flag();
    if uses_flag {
        let last_bit = 16 * u32::from(state.flag.half()) + offset + width;
        found.flag(Rule::FlagBits, last_bit > 32 || u32::from(state.flag.index()) >= target.flag_count())?;
    }
    found.flag(Rule::Align16Exists, instruction.options.has(Options::ALIGN16) && !target.has_align16())?;
    if let Some(token) = instruction.swsb.token.filter(|_| target.has_software_scoreboard()) {
        found.flag(Rule::TokenExists, u32::from(token.id()) >= target.token_count())?;
    }
    if !target.has_simd32() && width == 32 && opcode.is_alu() {
        found.flag(Rule::Simd32, !state.no_mask || uses_flag || instruction.cond_mod.is_some())?;
    }
    Ok(())
}

#[inline(always)]
fn check_offset(target: Target, instruction: &Instruction, width: u32, found: &mut impl Findings) -> Checked {
    let offset = u32::from(instruction.state.offset);
    let is_aligned = |lanes: u32| offset & (lanes.wrapping_sub(1) | 3) == 0;
    found.flag(Rule::ChannelOffset, offset + width > 32)?;
    if is_aligned(width) && offset % 8 == 0 {
        return Ok(());
    }
    found.rarely(|broken| {
        let has_double = instruction.sources().iter().chain([&instruction.dst]).any(|it| it.ty() == Type::DF);
        // Ivy Bridge's width counts a double twice, and its mask once.
        let fits_pairs = target.generation() == Generation::Gen7 && has_double && is_aligned(width / 2);
        broken.flag(Rule::ChannelOffset, !is_aligned(width) && !fits_pairs);
        let has_nibbles = target.native_width() <= 8 && (target.has_simd32() || has_double);
        broken.flag(Rule::NibbleOffset, offset % 8 != 0 && !has_nibbles);
    })
}

#[inline(always)]
pub(super) fn check_operands(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    if f.all_types & !COMMON != 0 {
        check_uncommon_types(f, found)?;
    }
    let is_wide_immediate = |source: &Operand| source.is_imm() && is(source, f.source_types & EIGHT_BYTES);
    let is_binary = f.source_operands.len() == 2;
    let is_misplaced = f.instruction.dst.is_imm() || is_binary && (f.src(0).is_imm() || is_wide_immediate(f.src(1)));
    found.flag(Rule::ImmediatePosition, is_misplaced)?;
    check_place(f, &f.dst, found)
}

#[inline(always)]
pub(super) fn check_source(f: &Facts<'_>, source: &Span<'_>, found: &mut impl Findings) -> Checked {
    // IGC's idle `add` reads null.
    found.flag(
        Rule::NullSource,
        source.operand.is_null() && !(f.instruction.dst.is_null() && f.target.needs(Workaround::SeparateMultiplies)),
    )?;
    check_place(f, source, found)
}

/// The rules about where one operand is.
#[inline(always)]
fn check_place(f: &Facts<'_>, span: &Span<'_>, found: &mut impl Findings) -> Checked {
    let operand = span.operand;
    found.flag(Rule::ElementAlignment, span.start & (span.size - 1) != 0)?;
    if let Some(address) = operand.grf_address(f.target) {
        found.flag(Rule::RegisterBounds, address + (span.end - span.start) > f.file_bytes)?;
    }
    if !(operand.is_grf() || operand.is_imm() || operand.is_null()) || span.region.vertical().is_none() {
        found.rarely(|broken| check_rare_places(f, broken))?;
    }
    Ok(())
}

const EIGHT_BYTES: u32 = WIDE | super::facts::types(&[Type::NF]);

#[inline(always)]
fn check_uncommon_types(f: &Facts<'_>, found: &mut impl Findings) -> Checked {
    let has_byte_immediate = f.all_types & BYTES != 0 && f.any_operand_is(|it| it.is_imm() && is(it, BYTES));
    found.flag(Rule::TypeExists, has_byte_immediate || f.all_types & QWORDS != 0 && !f.target.has_type(Type::Q))?;
    if f.all_types & !PLAIN != 0 {
        found.rarely(|broken| broken.flag(Rule::TypeExists, f.any_operand_is(|it| has_impossible_type(f, it))))?;
    }
    let has_late_byte = f.source_types & BYTES != 0 && f.source_operands.iter().skip(1).any(|it| is(it, BYTES));
    found.flag(Rule::ByteSource1, has_late_byte && !f.target.has_byte_src1())
}

fn has_impossible_type(f: &Facts<'_>, operand: &Operand) -> bool {
    let is_gen7_double = operand.is_imm() && operand.ty() == Type::DF && !f.target.has_fp64();
    !f.target.has_type(operand.ty())
        || is(operand, if operand.is_imm() { BFLOAT } else { PACKED })
        || is_gen7_double && f.opcode != Opcode::Dim
        || operand.ty() == Type::NF && !operand.is_accumulator()
}

/// Architecture registers and indirect operands.
fn check_rare_places(f: &Facts<'_>, broken: &mut Rules) {
    let (dst, src1) = (&f.instruction.dst, f.src(1));
    let leaves = |operand: &Operand| operand.arf_register().is_some_and(|it| leaves_register(f, it, operand));
    broken.flag(Rule::RegisterBounds, f.any_operand_is(leaves));
    let is_late_arf = f.source_operands.len() == 2 && src1.arf_register().is_some() && !src1.is_null();
    broken.flag(Rule::ArfPosition, is_late_arf && (!src1.is_accumulator() || f.before(Generation::Gen11)));
    broken.flag(
        Rule::AddressRegisters,
        f.any_operand_is(|it| it.is_indirect() && last_address(f, it) >= f.target.address_registers()),
    );
    let has_rows = |operand: &Operand| operand.region().vertical().is_none();
    let later_has_rows = f.source_operands.iter().skip(1).any(has_rows);
    broken.flag(Rule::AddressedRows, has_rows(dst) || later_has_rows || has_rows(f.src(0)) && !f.src(0).is_indirect());
    if f.target.needs(Workaround::DropKeptSources) && f.any_source_is(Operand::is_indirect) {
        let is_direct = !dst.is_null() && !dst.is_indirect();
        broken.flag(Rule::IndirectPredicate, is_direct && f.instruction.state.is_predicated());
        broken.flag(Rule::IndirectAccumulator, dst.is_accumulator());
    }
    let reads_enables = f.any_source_is(|it| it.is_arf(Arf::CE));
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

fn leaves_register(f: &Facts<'_>, register: Arf, operand: &Operand) -> bool {
    let bytes = match register.kind() {
        Arf::A0 => 2 * f.target.address_registers(),
        Arf::F0 | Arf::IP | Arf::CE => 4,
        Arf::CR0 | Arf::N0 => 12,
        _ => return false,
    };
    f.span(operand).end > bytes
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
