//! Copies the sources that a target cannot read where they lie.
//!
//! From Xe-HPG, only the integer pipe moves data between lanes, and on Xe2 even that packs bytes and words only from
//! certain places. `gen_isa::rules` finds such sources. Each vector starts a register, so that can be asked before
//! allocation, while a temporary costs nothing but its `mov`.

use gen_isa::rules::{self, Rule, Rules};
use gen_isa::{self as isa, ExecState, Instruction, Opcode, Target, Type};

use crate::error::Error;
use crate::function::{Cursor, Function};
use crate::inst::{Inst, Kind, Operand};
use crate::register::Register;

/// The rules that a copy mends, in the order in which they are mended. No copy breaks an earlier one.
const MENDED: [Rule; 4] = [Rule::ScalarByteToFloat, Rule::AlignedRegions, Rule::NarrowPacking, Rule::ByteResultSource1];

pub(crate) fn run(function: &mut Function) -> Result<(), Error> {
    if !function.target.has_aligned_regions() {
        return Ok(());
    }
    function.rewrite(|cursor| {
        let (target, inst) = (cursor.function.target, cursor.inst());
        let is_arithmetic = matches!(inst.kind, Kind::Plain | Kind::Copy) && inst.machine.opcode.is_alu();
        if is_arithmetic && (0..inst.machine.source_count()).any(|n| may_be_misplaced(target, &inst.machine, n)) {
            let inst = *inst;
            add(cursor, inst);
        } else {
            cursor.keep();
        }
        Ok(())
    })
}

#[inline]
fn pitch(operand: &isa::Operand) -> u32 {
    operand.region().element(1) << operand.ty().log2_bytes()
}

/// A quick test that most sources fail.
#[inline]
fn may_be_misplaced(target: Target, Instruction { dst, src, .. }: &Instruction, n: usize) -> bool {
    let is_beside = || pitch(&src[n]) == pitch(dst) && src[n].byte_in_register(target) == dst.byte_in_register(target);
    src[n].is_grf() && (src[n].ty().bytes() < 4 || !src[n].is_scalar() && !is_beside())
}

/// Those among [`MENDED`] tell what source `n` breaks.
fn objections(target: Target, machine: &Instruction, n: usize) -> Rules {
    if !may_be_misplaced(target, machine, n) {
        return Rules::default();
    }
    // Two lanes show the pitches, and are never too wide. The other sources must not answer for this one.
    let mut probe = *machine;
    (probe.state.width, probe.dst) = (machine.state.width.min(2), machine.dst.normalised(target));
    for (index, source) in probe.src[..machine.source_count()].iter_mut().enumerate() {
        let blameless = isa::Operand::grf(0, if source.ty().bytes() == 1 { Type::W } else { source.ty() }).scalar();
        *source = if index == n { source.normalised(target) } else { blameless };
    }
    rules::objections(target, &probe)
}

/// Writes an instruction, after the copies that it needs.
fn add(cursor: &mut Cursor, mut inst: Inst) {
    let target = cursor.function.target;
    for n in 0..inst.machine.source_count() {
        let mut broken = objections(target, &inst.machine, n);
        for rule in MENDED {
            if !broken.contains(rule) {
                continue;
            }
            let ([dst, source, ..], machine) = (inst.operands(), inst.machine);
            let is_exact = dst.form.ty() == source.form.ty() && !source.form.has_modifier() && !machine.state.saturate;
            if rule == Rule::AlignedRegions && machine.opcode == Opcode::Mov && is_exact && !machine.writes_flag() {
                return move_bits(cursor, inst.with_kind(Kind::Plain));
            }
            let copy = copy_source(cursor, &inst, n, rule);
            inst.set_operand(n + 1, copy);
            broken = objections(target, &inst.machine, n);
        }
    }
    cursor.add(inst);
}

/// Writes a `mov` between like types as moves of integers.
fn move_bits(cursor: &mut Cursor, inst: Inst) {
    let [dst, source, ..] = inst.operands();
    let bytes = dst.form.ty().bytes();
    let ty = Type::integer(bytes.min(4), false).unwrap_or(Type::UD);
    for byte in (0..bytes).step_by(4) {
        let part = |form: isa::Operand| form.with_type(ty).with_stride((pitch(&form) / ty.bytes()) as u8).offset(byte);
        add(cursor, inst.with_operands(dst.map(part), &[source.map(part)]));
    }
}

/// Copies source `n` to where it keeps `rule`, and gives it there.
fn copy_source(cursor: &mut Cursor, inst: &Inst, n: usize, rule: Rule) -> Operand {
    let (target, source) = (cursor.function.target, inst.operands()[n + 1]);
    let (wanted, start) = (pitch(&inst.machine.dst), inst.machine.dst.byte_in_register(target));
    let (pitch, start) = match rule {
        Rule::AlignedRegions => (wanted.max(source.form.ty().bytes()), start),
        Rule::NarrowPacking => (4, start / wanted * 4 % target.register_bytes()),
        _ => (2, 0),
    };
    let is_widened = source.form.ty().bytes() == 1 && (rule == Rule::ScalarByteToFloat || pitch > 4);
    let ty =
        if is_widened { Type::integer(2, source.form.ty().is_signed()).unwrap_or(Type::W) } else { source.form.ty() };
    let ExecState { width, offset, no_mask, .. } = inst.machine.state;
    let is_scalar = width == 1 || source.form.is_scalar();
    let (register, state, form) = if is_scalar {
        (Register::scalar(4), ExecState::SCALAR, isa::Operand::grf(0, ty).scalar())
    } else {
        let (lanes, form) = (ExecState::new(width).with_lanes(width, offset), isa::Operand::grf_at(start, ty));
        let register = Register::raw(start + pitch * u32::from(width - 1) + ty.bytes()).unaligned();
        (register, if no_mask { lanes.unmasked() } else { lanes }, form.with_stride((pitch / ty.bytes()) as u8))
    };
    let copy = Operand::new(cursor.function.add_register(register), form);
    let plain = Inst::new(Opcode::Mov, state, copy, &[source.map(|form| form.with_modifiers(false, false))]);
    if is_widened || is_scalar {
        add(cursor, plain)
    } else {
        move_bits(cursor, plain)
    }
    copy.map(|form| form.with_modifiers(source.form.is_negated(), source.form.is_abs()))
}
