//! The rules for one instruction.

use gen_isa::rules::{self, Rules};
use gen_isa::{Arf, Flag, Opcode, Type};

use crate::function::Function;
use crate::id::VReg;
use crate::inst::{Inst, Kind};
use crate::pass::Pass;
use crate::register::RegisterKind;

/// What is wrong with an instruction.
#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("{0}")]
    Form(&'static str),
    #[error("{0} {1}")]
    Register(VReg, &'static str),
    #[error("it is illegal: {0}")]
    Illegal(Rules),
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(Problem::Form(otherwise)) }
}

#[inline]
pub(super) fn check(function: &Function, inst: &Inst, is_last: bool) -> Result<(), Problem> {
    let state = inst.machine.state;
    let is_run = state.width.is_power_of_two() && u32::from(state.offset) + u32::from(state.width) <= 32;
    require(is_run, "its width must be a power of two, and its lanes among the first 32")?;
    require(
        inst.kind.is_terminator() == is_last,
        "a block has one terminator, at its end, until branches are lowered",
    )?;
    check_kind(function, inst)?;
    match inst.flag() {
        Some(flag) => check_flag(function, flag).and(require(inst.uses_flag(), "it does not use its flag"))?,
        None => require(!inst.uses_flag() || function.is_past(Pass::AllocateFlags), "its flag must be virtual")?,
    }
    check_operand::<0>(function, inst)?;
    check_operand::<1>(function, inst)?;
    check_operand::<2>(function, inst)?;
    check_operand::<3>(function, inst)?;
    let is_final =
        function.is_past(Pass::Split) && matches!(inst.kind, Kind::Plain | Kind::Message(_) | Kind::Address { .. });
    match is_final.then(|| rules::objections(function.target, &inst.machine)) {
        Some(broken) if !broken.is_empty() => Err(Problem::Illegal(broken)),
        _ => Ok(()),
    }
}

/// Each place has its own copy, whose branches are easier to predict.
#[inline(always)]
fn check_operand<const N: usize>(function: &Function, inst: &Inst) -> Result<(), Problem> {
    match inst.regs[N].expand() {
        Some(reg) => check_virtual(function, inst, N, reg),
        None if inst.form(N).is_imm() || inst.form(N).is_null() => Ok(()),
        None => check_physical(function, inst, N),
    }
}

#[inline]
fn check_kind(function: &Function, inst: &Inst) -> Result<(), Problem> {
    let (machine, is_move) = (&inst.machine, inst.machine.opcode == Opcode::Mov);
    let is_plain_move = is_move && !inst.uses_flag() && !machine.state.saturate;
    let is_offset = || machine.src[1].ty() == Type::UW && machine.src[1].is_grf();
    let is_known = |label: crate::id::Label| label.as_u32() < function.labels;
    let (is_sound, last_pass) = match inst.kind {
        Kind::Plain => (!machine.opcode.is_branch(), None),
        Kind::Copy => (is_plain_move && is_whole_copy(function, inst), Some(Pass::Allocate)),
        Kind::Undefined => (inst.regs[0].is_some(), Some(Pass::Allocate)),
        Kind::IndexedRead => (is_move && machine.src[0].is_grf() && is_offset(), Some(Pass::Expand)),
        Kind::IndexedWrite => {
            (is_move && machine.dst.is_grf() && is_offset() && machine.src[1].is_scalar(), Some(Pass::Expand))
        }
        Kind::Address { .. } => (is_move && machine.src[0].is_imm() && machine.src[0].ty().bytes() == 4, None),
        Kind::PrivateStride => (is_move, Some(Pass::Expand)),
        Kind::Message(_) => (machine.opcode.is_send(), None),
        Kind::InTurns(_) => {
            (machine.opcode.is_send() && inst.uses_flag() && machine.src[2].is_grf(), Some(Pass::Expand))
        }
        Kind::Jump | Kind::Branch(_) | Kind::End => (inst.regs.iter().all(|reg| reg.is_none()), None),
        Kind::Label(label) => (function.is_past(Pass::Expand) && is_known(label), None),
        Kind::Goto(labels) => (function.is_past(Pass::Expand) && labels.into_iter().all(is_known), None),
    };
    require(is_sound, "its opcode or operands do not suit its kind, or it comes before its time")?;
    require(last_pass.is_none_or(|pass| !function.is_past(pass)), "a pass should have replaced it")
}

/// Whether both sides are whole parts of one layout, so that the copy does nothing if they share a place.
fn is_whole_copy(function: &Function, inst: &Inst) -> bool {
    let (dst, source, width) = (&inst.machine.dst, &inst.machine.src[0], inst.machine.state.width);
    let part = |n: usize| {
        let shape = function.regs.get(inst.regs[n].expand()?)?.1;
        let (bytes, size) = (inst.extent(function.target, n)?, shape.part_bytes());
        (size > 0 && bytes.start % size == 0).then(|| (size, bytes.end.div_ceil(size) - bytes.start / size))
    };
    let is_alike =
        dst.ty() == source.ty() && (width == 1 || dst.region().stride(width) == source.region().stride(width));
    is_alike && !source.has_modifier() && dst.is_grf() == source.is_grf() && part(0).is_some() && part(0) == part(1)
}

fn check_flag(function: &Function, reg: VReg) -> Result<(), Problem> {
    match function.register(reg) {
        _ if function.is_past(Pass::AllocateFlags) => Err(Problem::Register(reg, "should have been allocated")),
        Some(register) if register.is_flag() => Ok(()),
        _ => Err(Problem::Register(reg, "is no flag")),
    }
}

#[inline(always)]
fn check_virtual(function: &Function, inst: &Inst, n: usize, reg: VReg) -> Result<(), Problem> {
    let (form, state, fail) = (inst.form(n), inst.machine.state, |problem| Err(Problem::Register(reg, problem)));
    let Some((register, shape)) = function.regs.get(reg).filter(|_| !function.is_past(Pass::Allocate)) else {
        return fail("does not exist, or should have been allocated");
    };
    if register.is_flag() {
        check_flag(function, reg)?;
        let whole = gen_isa::Operand::flag(Flag::F0_0, function.flag_type());
        if form.with_region(whole.region()) != whole {
            return fail("must be named as a whole, with no modifier");
        }
    } else if form.grf_address(function.target) != Some(form.byte_offset()) {
        return fail("must be named by an offset from r0");
    } else if inst.extent(function.target, n).map_or(form.byte_offset() + 1, |bytes| bytes.end) > shape.bytes() {
        return fail("is too small for the operand");
    }
    // At full width the write would overrun a scalar, and under the mask it would be skipped if the first lane is off.
    let is_scalar = matches!(register.kind, RegisterKind::Scalar { .. } | RegisterKind::Flag);
    if n == 0 && is_scalar && (state.width != 1 || !state.no_mask) {
        return fail("holds one value for the thread, and must be written at width 1 and with no mask");
    }
    Ok(())
}

fn check_physical(function: &Function, inst: &Inst, n: usize) -> Result<(), Problem> {
    let form = inst.form(n);
    if function.is_past(Pass::Allocate) {
        return Ok(());
    }
    let is_header = || {
        let end = inst.extent(function.target, n).map(|bytes| bytes.end);
        n > 0
            && form.grf_address(function.target) == Some(form.byte_offset())
            && end.is_some_and(|end| end <= function.target.register_bytes())
    };
    require(!form.is_indirect() && (!form.is_grf() || is_header()), "of the general registers it may only read r0")?;
    require(!form.is_arf(Arf::F0) || function.is_past(Pass::AllocateFlags), "its flags must be virtual")
}
