//! Prints one instruction in the classic syntax of Beignet's and Mesa's disassemblers.

use core::fmt::{Result, Write};

use gen_isa::{
    Descriptor, ExecState, Instruction, Message, Opcode, Operand, Options, Place, Swizzle, Target, Token, Type,
};

use super::names::{COMPONENTS, arf_name, receivers};
use super::print::Labels;

pub(super) fn write(out: &mut impl Write, target: Target, instruction: &Instruction, labels: Labels) -> Result {
    head(out, instruction)?;
    if !instruction.dst.is_null() || instruction.opcode.is_alu() || instruction.opcode.is_send() {
        let dst = &instruction.dst;
        place(out, target, dst, " ")?;
        write!(out, "<{}>", dst.region().stride(32).unwrap_or(0))?;
        if dst.write_mask() != 0xf {
            out.write_char('.')?;
            (0..4)
                .filter(|index| dst.write_mask() >> index & 1 != 0)
                .try_for_each(|at| out.write_char(COMPONENTS[at]))?;
        }
        suffix(out, instruction, dst)?;
    }
    for (index, operand) in instruction.sources().iter().enumerate() {
        if index == 0 || !(instruction.opcode.is_send() && operand.is_null()) {
            source(out, target, instruction, operand)?;
        }
    }
    if instruction.opcode.has_jip() && instruction.src[0].is_null() {
        let offsets = [("JIP", instruction.jip()), ("UIP", instruction.uip())];
        for ((name, offset), label) in
            offsets.into_iter().zip(labels).take(1 + usize::from(instruction.opcode.has_uip(target)))
        {
            match label {
                Some(label) => write!(out, " {name}: L{label}")?,
                None => write!(out, " {name}: {offset}")?,
            }
        }
    }
    message(out, target, instruction)?;
    controls(out, instruction)
}

fn flag(out: &mut impl Write, state: ExecState) -> Result {
    write!(out, "f{}", state.flag.register())?;
    if state.flag.half() == 0 { Ok(()) } else { out.write_str(".1") }
}

/// The predicate, the mnemonic with its modifiers, and the width.
fn head(out: &mut impl Write, instruction: &Instruction) -> Result {
    let state = instruction.state;
    if state.is_predicated() {
        out.write_str(if state.invert { "(-" } else { "(+" })?;
        flag(out, state)?;
        let name = state.predicate.name();
        write!(out, "{}{name}) ", if name.is_empty() { "" } else { "." })?;
    }
    write!(out, "{}{}", instruction.opcode, if state.saturate { ".sat" } else { "" })?;
    if let Some(condition) = instruction.cond_mod {
        write!(out, ".{}", ["e", "ne", "g", "ge", "l", "le", "o", "u", "eo"].get(condition as usize).unwrap_or(&"?"))?;
        if instruction.writes_flag() {
            out.write_char('.')?;
            flag(out, state)?;
        }
    }
    if let Some(name) = instruction.math_function().map(|f| f.name()).or(instruction.sync_function().map(|f| f.name()))
    {
        write!(out, " {name}")?;
    }
    if instruction.opcode == Opcode::Nop { Ok(()) } else { write!(out, "({})", state.width) }
}

fn place(out: &mut impl Write, target: Target, operand: &Operand, before: &str) -> Result {
    out.write_str(before)?;
    match operand.place(target) {
        Place::Grf { number, .. } => write!(out, "g{number}")?,
        Place::Arf { register, .. } => {
            let (name, index) = arf_name(target, register);
            out.write_str(name)?;
            index.map_or(Ok(()), |index| write!(out, "{index}"))?;
        }
        Place::Indirect { address, offset } => write!(out, "g[a0.{address} {offset}]")?,
        Place::Imm(_) => {}
    }
    match operand.byte_in_register(target) / operand.ty().bytes() {
        0 => Ok(()),
        element => write!(out, ".{element}"),
    }
}

fn type_name(out: &mut impl Write, ty: Type) -> Result {
    ty.name().chars().try_for_each(|letter| out.write_char(letter.to_ascii_uppercase()))
}

/// What ends a register operand: its macro accumulator and its type.
fn suffix(out: &mut impl Write, instruction: &Instruction, operand: &Operand) -> Result {
    match operand.mme() {
        Some(index) => write!(out, ".mme{index}")?,
        None if instruction.is_macro() => out.write_str(".nomme")?,
        None => {}
    }
    out.write_char(':')?;
    type_name(out, operand.ty())
}

fn source(out: &mut impl Write, target: Target, instruction: &Instruction, operand: &Operand) -> Result {
    let (ty, region) = (operand.ty(), operand.region());
    if let Some(bits) = operand.imm_bits() {
        match ty {
            Type::W => write!(out, " {}", bits as i16)?,
            Type::D => write!(out, " {}", bits as i32)?,
            Type::Q => write!(out, " {}", bits as i64)?,
            Type::F if f32::from_bits(bits as u32).is_finite() => write!(out, " {}", f32::from_bits(bits as u32))?,
            _ => write!(out, " {bits:#x}")?,
        }
        return type_name(out, ty);
    }
    let modifiers =
        [" ", " -", " (abs)", " -(abs)"][usize::from(operand.is_negated()) + 2 * usize::from(operand.is_abs())];
    place(out, target, operand, modifiers)?;
    match region.vertical() {
        Some(vertical) => write!(out, "<{vertical},{},{}>", region.width(), region.horizontal())?,
        None => write!(out, "<VxH,{},{}>", region.width(), region.horizontal())?,
    }
    if operand.swizzle() != Swizzle::XYZW {
        out.write_char('.')?;
        (0..4).try_for_each(|index| out.write_char(COMPONENTS[usize::from(operand.swizzle().component(index))]))?;
    }
    suffix(out, instruction, operand)
}

fn message(out: &mut impl Write, target: Target, instruction: &Instruction) -> Result {
    let Some(info) = instruction.send_info() else { return Ok(()) };
    for descriptor in [info.desc, info.ex_desc] {
        match descriptor {
            Descriptor::Imm(word) => write!(out, " {word:#010x}")?,
            Descriptor::Address(dword) => write!(out, " a0.{dword}")?,
        }
    }
    write!(out, " {}", receivers(target)[usize::from(info.sfid.number() & 15)])?;
    if let Some(message) = Message::of(target, instruction) {
        write!(out, " ({message})")?;
    }
    match info.src0_registers().zip(info.response_registers()) {
        Some((sent, received)) => write!(out, " mlen {sent} rlen {received}"),
        None => Ok(()),
    }
}

/// The braces.
fn controls(out: &mut impl Write, instruction: &Instruction) -> Result {
    let (state, options) = (instruction.state, instruction.options);
    let mode = if options.has(Options::ALIGN16) { "align16" } else { "align1" };
    write!(out, " {{ {mode} {}", if state.no_mask { "WE_all" } else { "WE_normal" })?;
    match state.width {
        8 => write!(out, " {}Q", state.offset / 8 + 1)?,
        16 => write!(out, " {}H", state.offset / 16 + 1)?,
        _ if state.offset != 0 => write!(out, " {}N", state.offset / 4 + 1)?,
        _ => {}
    }
    let listed = options.with(Options::ALIGN16 | Options::BRANCH_CONTROL, false).names().map(|name| (name, true));
    let implied = [
        ("BranchCtrl", options.has(Options::BRANCH_CONTROL)),
        ("AccWrEnable", state.acc_write),
        ("EOT", instruction.ends_thread()),
    ];
    listed.chain(implied).filter(|&(_, is_set)| is_set).try_for_each(|(name, _)| write!(out, " {name}"))?;
    if instruction.swsb.distance != 0 {
        write!(out, " @{}", instruction.swsb.distance)?;
    }
    match instruction.swsb.token {
        Some(Token::Set(id)) => write!(out, " ${id}")?,
        Some(Token::Src(id)) => write!(out, " ${id}.src")?,
        Some(Token::Dst(id)) => write!(out, " ${id}.dst")?,
        None => {}
    }
    out.write_str(" };")
}
