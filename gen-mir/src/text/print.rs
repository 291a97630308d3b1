//! Prints a function.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Write};

use gen_encode::text::display_operand;
use gen_isa::{self as isa, Caching, Descriptor, Flag, Opcode, Target};

use super::names::{CACHINGS, DIVERGENCES, SEGMENTS, content_name, message_name, name_in};
use crate::flow::ThreadGraph;
use crate::function::Function;
use crate::id::{Block, VReg};
use crate::inst::{Inst, Kind, Operand};
use crate::memory::Hints;
use crate::register::{Register, RegisterKind};

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "function {} simd {}", self.target.full_name(), self.width)?;
        if self.target.register_counts().count() > 1 {
            write!(f, " registers {}", self.target.register_count())?;
        }
        self.last_pass.map_or(Ok(()), |pass| write!(f, " after {}", pass.name()))?;
        f.write_char('\n')?;
        frame(f, self)?;
        for (reg, (register, _)) in &self.regs {
            writeln!(f, "    {reg} = {}", register_text(register))?;
        }
        let mut thread = ThreadGraph::default();
        let has_graph = thread.compute(self.target, self.blocks().map(|block| self.exits(block))).is_ok();
        for block in self.blocks() {
            write!(f, "{}:", edge(block, self.params(block)))?;
            match has_graph.then(|| thread.awaited_since(block)).flatten() {
                Some(since) if since < block => writeln!(f, " ; awaited since {since}")?,
                _ => f.write_char('\n')?,
            }
            self.insts(block).try_for_each(|inst| writeln!(f, "    {}", words(self, block, inst).join(" ")))?;
        }
        Ok(())
    }
}

fn frame(f: &mut fmt::Formatter<'_>, Function { frame, .. }: &Function) -> fmt::Result {
    if frame.uses_local_ids {
        writeln!(f, "    local_ids")?;
    }
    for field in &frame.fields {
        writeln!(f, "    field {} at {} size {}", content_name(field.content), field.offset, field.size)?;
    }
    let memories = [("private", frame.private_bytes), ("scratch", frame.scratch_bytes)];
    memories.into_iter().filter(|&(_, bytes)| bytes > 0).try_for_each(|(name, bytes)| writeln!(f, "    {name} {bytes}"))
}

fn register_text(register: &Register) -> String {
    let mut text = match register.kind {
        RegisterKind::Flag => "flag".into(),
        RegisterKind::Scalar { bytes } => format!("scalar {bytes}"),
        RegisterKind::Lanes { first, count, pitch } => {
            format!("lanes {first}..{} pitch {pitch}", first.saturating_add(count))
        }
        RegisterKind::Raw { bytes } => format!("raw {bytes}"),
    };
    text.extend((register.parts != 1).then(|| format!(" parts {}", register.parts)));
    text.extend(register.fixed.map(|first| format!(" fixed r{first}")));
    text.extend((register.is_unaligned && register.fixed.is_none()).then_some(" unaligned"));
    text.extend(register.is_mutable.then_some(" mutable"));
    text
}

/// A block with its parameters or arguments.
fn edge(block: Block, regs: &[VReg]) -> String {
    let list: Vec<String> = regs.iter().map(ToString::to_string).collect();
    if list.is_empty() { block.to_string() } else { format!("{block}({})", list.join(",")) }
}

fn words(function: &Function, block: Block, inst: &Inst) -> Vec<String> {
    let (machine, state) = (&inst.machine, inst.machine.state);
    let flag = inst.flag().map_or_else(|| flag_name(state.flag), |flag| flag.to_string());
    let is_machine = !inst.kind.is_terminator() && !matches!(inst.kind, Kind::Label(_) | Kind::Undefined);
    let mut words = Vec::new();
    let group = if state.predicate.name().is_empty() { "" } else { "." };
    let predicate = state
        .is_predicated()
        .then(|| format!("{}{flag}{group}{}", if state.invert { "~" } else { "" }, state.predicate.name()));
    let guards: Vec<String> = (state.no_mask && is_machine).then(|| "W".into()).into_iter().chain(predicate).collect();
    words.extend((!guards.is_empty()).then(|| format!("({})", guards.join("&"))));
    words.push(mnemonic(inst));
    words.extend(is_machine.then(|| format!("({}|M{})", state.width, state.offset)));
    words.extend(machine.cond_mod.map(|condition| format!("({}){flag}", condition.name())));
    let operands = inst.operands();
    let count = operands.iter().rposition(|&it| it != isa::Operand::NONE.into()).map_or(0, |last| last + 1);
    words.extend(operands[..count].iter().map(|&it| operand(function.target, it)));
    let Hints { offset, caching } = inst.hints(function.target);
    words.extend((offset != 0).then(|| format!("offset={offset}")));
    words.extend((caching != Caching::DEFAULT).then(|| format!("caching={}", name_in(&CACHINGS, &caching))));
    match inst.kind {
        Kind::Label(label) => words.push(label.to_string()),
        Kind::Goto([jip, uip]) => {
            words.extend([jip, uip][..1 + usize::from(jip != uip)].iter().map(ToString::to_string))
        }
        kind if kind.is_terminator() => words.extend(function.successors(block).map(|(to, given)| edge(to, given))),
        _ => {}
    }
    let switches = [
        (state.saturate, "Sat"),
        (state.acc_write, "AccWrEn"),
        (inst.kind == Kind::Plain && machine.ends_thread(), "EOT"),
    ];
    let options: Vec<&str> =
        switches.into_iter().filter(|it| it.0).map(|it| it.1).chain(machine.options.names()).collect();
    words.extend((!options.is_empty()).then(|| format!("{{{}}}", options.join(","))));
    words.extend(inst.line.map(|line| format!("@{line}")));
    words
}

fn flag_name(flag: Flag) -> String {
    format!("f{}.{}", flag.register(), flag.half())
}

fn mnemonic(inst: &Inst) -> String {
    let machine = &inst.machine;
    match inst.kind {
        Kind::Copy => "copy".into(),
        Kind::Undefined => "undefined".into(),
        Kind::IndexedRead => "indexed_read".into(),
        Kind::IndexedWrite => "indexed_write".into(),
        Kind::Address { segment, offset, high } => {
            format!("address.{}.{offset}.{}", name_in(&SEGMENTS, &segment), if high { "high" } else { "low" })
        }
        Kind::PrivateStride => "private_stride".into(),
        Kind::Message(message) => message_name(message),
        Kind::InTurns(message) => format!("in_turns.{}", message_name(message)),
        Kind::Jump => "jump".into(),
        Kind::Branch(divergence) => format!("branch.{}", name_in(&DIVERGENCES, &divergence)),
        Kind::End => "end".into(),
        Kind::Label(_) => "label".into(),
        Kind::Plain | Kind::Goto(_) => {
            let descriptor = |descriptor| match descriptor {
                Descriptor::Imm(bits) => format!("{bits:#x}"),
                Descriptor::Address(dword) => format!("a{dword}"),
            };
            let send = machine
                .send_info()
                .map(|it| format!("{}.{}.{}", it.sfid.number(), descriptor(it.desc), descriptor(it.ex_desc)));
            let function = machine.math_function().map(|it| it.name()).or(machine.sync_function().map(|it| it.name()));
            let name = Opcode::name(machine.opcode);
            let has_control = matches!(machine.opcode, Opcode::Bfn | Opcode::Dpas);
            let control = has_control.then(|| machine.control().to_string());
            send.or(function.map(Into::into)).or(control).map_or(name.into(), |rest| format!("{name}.{rest}"))
        }
    }
}

/// As in assembly, with a virtual register and its offset in place of the physical one, and `<n>` for `<n;1,0>`.
fn operand(target: Target, operand: Operand) -> String {
    let form = operand.form.with_mme(None);
    let mut text = match (operand.reg(), form.byte_offset()) {
        (None, _) => display_operand(target, &form).to_string(),
        (Some(reg), offset) => {
            let start = isa::Operand::grf(0, form.ty()).with_region(form.region()).with_swizzle(form.swizzle());
            let text = display_operand(target, &start.with_modifiers(form.is_negated(), form.is_abs())).to_string();
            text.replace("r0.0", &if offset == 0 { reg.to_string() } else { format!("{reg}+{offset}") })
        }
    };
    text.extend(operand.form.mme().map(|index| format!(".mme{index}")));
    text.replace(";1,0>", ">")
}
