//! Reads functions from text. Each line is a few words, with blanks between them and none inside.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::str::FromStr;

use gen_encode::text::parse_operand;
use gen_isa::payload::Field;
use gen_isa::{
    self as isa, CondMod, Descriptor, ExecState, Flag, Instruction, MathFn, Opcode, Predicate, SendInfo, Sfid, SyncFn,
    Target,
};

use super::names::{CACHINGS, DIVERGENCES, SEGMENTS, content_named, message_named, named};
use crate::error::Error;
use crate::function::Function;
use crate::id::{Block, Label, VReg};
use crate::inst::{Inst, Kind, Operand};
use crate::memory::Hints;
use crate::pass::Pass;
use crate::register::Register;

/// What is wrong with a line.
type Parsed<T> = Result<T, String>;

/// Reads and verifies the functions of a text, as [`Function`] prints them.
///
/// # Errors
/// [`Error::Syntax`], or what [`Function::verify`] finds.
pub fn parse(text: &str) -> Result<Vec<Function>, Error> {
    let (mut parser, size) = (Parser { functions: Vec::new(), block: None }, text.len());
    for (line, text) in (1..).zip(text.lines()) {
        let words: Vec<&str> = text.split_whitespace().take_while(|word| !word.starts_with(';')).collect();
        parser.line(&words).map_err(|message| Error::Syntax { line, message })?;
        if parser.functions.last().is_some_and(|function| function.labels as usize > size) {
            return Err(Error::Syntax { line, message: "a label's number is larger than the whole text".into() });
        }
    }
    parser.functions.iter().try_for_each(Function::verify)?;
    Ok(parser.functions)
}

impl FromStr for Function {
    type Err = Error;

    /// As [`parse`], for a text with exactly one function.
    fn from_str(text: &str) -> Result<Self, Error> {
        let one = <[Self; 1]>::try_from(parse(text)?).map(|[function]| function);
        one.map_err(|all| Error::Syntax { line: 1, message: format!("expected one function, and found {}", all.len()) })
    }
}

fn expected<T>(what: &str, found: &str) -> Parsed<T> {
    Err(format!("expected {what}, and found `{found}`"))
}

fn number<T: FromStr>(word: &str) -> Parsed<T> {
    word.parse().or_else(|_| expected("a number in range", word))
}

/// The number after a one-letter prefix, as in `%3` or `b2`.
fn numbered(prefix: char, word: &str) -> Parsed<u32> {
    let found = word.strip_prefix(prefix).and_then(|digits| digits.parse().ok()).filter(|&it| it < u32::MAX);
    found.map_or_else(|| expected(&format!("`{prefix}` and a number"), word), Ok)
}

fn vreg(word: &str) -> Parsed<VReg> {
    numbered('%', word).map(VReg::from_u32)
}

/// A block with its parameters or arguments.
fn edge(word: &str) -> Parsed<(Block, Vec<VReg>)> {
    let (block, list) = word.strip_suffix(')').and_then(|it| it.split_once('(')).unwrap_or((word, ""));
    Ok((Block::from_u32(numbered('b', block)?), list.split_terminator(',').map(vreg).collect::<Parsed<_>>()?))
}

fn dotted(word: &str) -> Vec<&str> {
    word.split('.').collect()
}

struct Parser {
    functions: Vec<Function>,
    /// The block of the last function that is being read.
    block: Option<Block>,
}

impl Parser {
    fn line(&mut self, words: &[&str]) -> Parsed<()> {
        match (words, self.functions.last_mut()) {
            ([], _) => {}
            (["function", target, "simd", width, rest @ ..], _) => {
                let target = target.parse::<Target>().map_err(|cause| cause.to_string())?;
                let (target, rest) = match rest {
                    ["registers", count, rest @ ..] => (target.with_register_count(number(count)?), rest),
                    _ => (target, rest),
                };
                let mut function = Function::new(target, number(width)?);
                function.last_pass = match *rest {
                    [] => None,
                    ["after", name] if let Some(pass) = Pass::named(name) => Some(pass),
                    _ => return expected("`after` and the name of a pass", &rest.join(" ")),
                };
                self.functions.push(function);
                self.block = None;
            }
            ([first, ..], None) => return expected("`function TARGET simd WIDTH`", first),
            ([label], Some(function)) if let Some(label) = label.strip_suffix(':') => {
                let (block, params) = edge(label)?;
                let next = self.block.map_or(Block::ENTRY, |_| function.add_block());
                if block != next {
                    return expected(&next.to_string(), label);
                }
                params.into_iter().for_each(|param| function.add_param(block, param));
                self.block = Some(block);
            }
            (_, Some(function)) => match self.block {
                Some(block) => instruction(function, block, words)?,
                None => declaration(function, words)?,
            },
        }
        Ok(())
    }
}

fn declaration(function: &mut Function, words: &[&str]) -> Parsed<()> {
    match *words {
        ["local_ids"] => function.frame.uses_local_ids = true,
        ["private", bytes] => function.frame.private_bytes = number(bytes)?,
        ["scratch", bytes] => function.frame.scratch_bytes = number(bytes)?,
        ["field", name, "at", offset, "size", size] => {
            let Some(content) = content_named(&dotted(name)) else { return expected("the content of a field", name) };
            function.frame.fields.push(Field::new(content, number(offset)?, number(size)?));
        }
        [name, "=", ref description @ ..] => {
            let reg = vreg(name)?;
            if function.add_register(register(description)?) != reg {
                return Err(format!("{reg} is out of turn: registers are numbered from 0, in order"));
            }
        }
        _ => return expected("a field, a register or the first block", &words.join(" ")),
    }
    Ok(())
}

fn register(words: &[&str]) -> Parsed<Register> {
    let (mut register, mut rest) = match words {
        ["flag", rest @ ..] => (Register::flag(), rest),
        ["scalar", bytes, rest @ ..] => (Register::scalar(number(bytes)?), rest),
        ["raw", bytes, rest @ ..] => (Register::raw(number(bytes)?), rest),
        ["lanes", range, "pitch", pitch, rest @ ..] if let Some((first, end)) = range.split_once("..") => {
            (Register::lanes(number(first)?..number(end)?, number(pitch)?), rest)
        }
        _ => return expected("`flag`, `scalar`, `lanes` or `raw`, with its sizes", &words.join(" ")),
    };
    loop {
        (register, rest) = match rest {
            [] => return Ok(register),
            ["parts", count, rest @ ..] => (register.with_parts(number(count)?), rest),
            ["fixed", first, rest @ ..] => (register.fixed_at(numbered('r', first)?), rest),
            ["unaligned", rest @ ..] => (register.unaligned(), rest),
            ["mutable", rest @ ..] => (register.mutable(), rest),
            [other, ..] => return expected("`parts`, `fixed`, `unaligned` or `mutable`", other),
        };
    }
}

/// What is in brackets at the start of a word, and what follows.
fn bracketed(word: &str) -> Option<(&str, &str)> {
    word.strip_prefix('(')?.split_once(')')
}

fn instruction(function: &mut Function, block: Block, words: &[&str]) -> Parsed<()> {
    let mut words = words.iter().copied().peekable();
    let guards = words.next_if(|word| word.starts_with('('));
    let name = words.next().unwrap_or_default();
    let lanes = words.next_if(|word| word.contains("|M")).map(lanes).transpose()?;
    let mut inst = mnemonic(function.target, name, lanes.unwrap_or(ExecState::SCALAR))?;
    if let Some(word) = guards {
        let Some((guards, "")) = bracketed(word) else { return expected("a predicate", word) };
        guards.split('&').try_for_each(|it| guard(&mut inst, it))?;
    }
    let (mut operands, mut labels, mut edges) = (0, Vec::new(), Vec::new());
    let mut hints = Hints::default();
    for word in words {
        if let Some((condition, flag)) = bracketed(word).filter(|&(name, _)| name != "abs") {
            let known = CondMod::ALL.iter().find(|known| known.name() == condition);
            inst.machine.cond_mod = Some(known.copied().map_or_else(|| expected("a condition", condition), Ok)?);
            set_flag(&mut inst, flag)?;
        } else if let Some(options) = word.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
            options.split(',').try_for_each(|name| option(&mut inst.machine, name))?;
        } else if let Some(offset) = word.strip_prefix("offset=") {
            hints.offset = number(offset)?;
        } else if let Some(policy) = word.strip_prefix("caching=") {
            hints.caching = named(&CACHINGS, policy).map_or_else(|| expected("a policy", policy), Ok)?;
        } else if let Some(line) = word.strip_prefix('@') {
            inst.line = Some(number(line)?);
        } else if inst.kind.is_terminator() && edges.len() < 2 {
            edges.push(edge(word)?);
        } else if word.starts_with('L') {
            labels.push(Label::from_u32(numbered('L', word)?));
        } else if operands < inst.regs.len() {
            inst.set_operand(operands, operand(function, word)?);
            operands += 1;
        } else {
            return expected("the end of the instruction", word);
        }
    }
    inst.kind = match (inst.kind, &labels[..]) {
        (Kind::Label(_), &[label]) => Kind::Label(label),
        (Kind::Plain, &[jip, ..]) if labels.len() <= 2 => Kind::Goto([jip, labels[labels.len() - 1]]),
        (kind, []) if !matches!(kind, Kind::Label(_)) => kind,
        _ => return Err(format!("`{name}` does not take {} labels", labels.len())),
    };
    function.labels = labels.iter().fold(function.labels, |count, label| count.max(label.as_u32() + 1));
    if inst.kind.is_terminator() {
        function.set_successors(block, edges.iter().map(|(to, arguments)| (*to, &arguments[..])));
    }
    function.push(block, inst.with_hints(function.target, hints).map_err(|cause| format!("`{name}`: {cause}"))?);
    Ok(())
}

fn lanes(word: &str) -> Parsed<ExecState> {
    match bracketed(word).filter(|(_, rest)| rest.is_empty()).and_then(|(inside, _)| inside.split_once("|M")) {
        Some((width, offset)) => Ok(ExecState::new(1).with_lanes(number(width)?, number(offset)?)),
        None => expected("lanes, such as `(16|M0)`", word),
    }
}

fn mnemonic(target: Target, name: &str, state: ExecState) -> Parsed<Inst> {
    let (words, none) = (dotted(name), isa::Operand::NONE);
    let moving = |kind| Inst::from(Instruction::new(Opcode::Mov, state)).with_kind(kind);
    let sending =
        |message| Inst::message(target, message, state, none.into(), &[]).map_err(|cause| format!("`{name}`: {cause}"));
    let opcode = Opcode::ALL.iter().copied().find(|opcode| opcode.name() == words[0]);
    Ok(match (&words[..], opcode) {
        (["copy"], _) => moving(Kind::Copy),
        (["indexed_read"], _) => moving(Kind::IndexedRead),
        (["indexed_write"], _) => moving(Kind::IndexedWrite),
        (["private_stride"], _) => moving(Kind::PrivateStride),
        (["address", segment, offset, half @ ("low" | "high")], _) if let Some(segment) = named(&SEGMENTS, segment) => {
            moving(Kind::Address { segment, offset: number(offset)?, high: *half == "high" })
        }
        (["undefined"], _) => Inst::pseudo(Kind::Undefined),
        (["jump"], _) => Inst::pseudo(Kind::Jump),
        (["branch", how], _) if let Some(how) = named(&DIVERGENCES, how) => Inst::pseudo(Kind::Branch(how)),
        (["end"], _) => Inst::pseudo(Kind::End),
        (["label"], _) => Inst::pseudo(Kind::Label(Label::default())),
        (["in_turns", rest @ ..], _) if let Some(it) = message_named(rest) => sending(it)?.with_kind(Kind::InTurns(it)),
        (words, _) if let Some(message) = message_named(words) => sending(message)?,
        (["math", name], _) if let Some(&function) = MathFn::ALL.iter().find(|it| it.name() == *name) => {
            Instruction::math(function, state, none, none, none).into()
        }
        (["sync", name], _) if let Some(&function) = SyncFn::ALL.iter().find(|it| it.name() == *name) => {
            let mut sync = Instruction::sync(function);
            sync.state = state;
            sync.into()
        }
        ([_, sfid, desc, ex_desc], Some(opcode)) if opcode.is_send() => {
            let info = SendInfo::new(Sfid::from_number(number(sfid)?), descriptor(desc)?, descriptor(ex_desc)?);
            Instruction::new(opcode, state).with_send_info(info).into()
        }
        ([_, control], Some(opcode @ (Opcode::Bfn | Opcode::Dpas))) => {
            Instruction::new(opcode, state).with_control(number(control)?).into()
        }
        ([_], Some(opcode)) if !opcode.is_send() && !matches!(opcode, Opcode::Math | Opcode::Sync) => {
            Instruction::new(opcode, state).into()
        }
        _ => return expected("an instruction", name),
    })
}

fn descriptor(word: &str) -> Parsed<Descriptor> {
    match (word.strip_prefix("0x").map(|digits| u32::from_str_radix(digits, 16)), word.strip_prefix('a')) {
        (Some(Ok(bits)), _) => Ok(Descriptor::Imm(bits)),
        (_, Some(dword)) => number(dword).map(Descriptor::Address),
        _ => expected("a descriptor in hexadecimal, or `a` and a dword of a0", word),
    }
}

fn guard(inst: &mut Inst, word: &str) -> Parsed<()> {
    let state = &mut inst.machine.state;
    if word == "W" {
        state.no_mask = true;
        return Ok(());
    }
    state.invert = word.starts_with('~');
    let flag = word.strip_prefix('~').unwrap_or(word);
    let group =
        |(flag, name)| Some((flag, *Predicate::ALL.iter().find(|it| !it.name().is_empty() && it.name() == name)?));
    let (flag, predicate) = flag.rsplit_once('.').and_then(group).unwrap_or((flag, Predicate::Normal));
    state.predicate = predicate;
    set_flag(inst, flag)
}

fn set_flag(inst: &mut Inst, word: &str) -> Parsed<()> {
    match word.strip_prefix('f').and_then(|it| it.split_once('.')) {
        Some((register, half @ ("0" | "1"))) => {
            let index = number::<u8>(register)?.saturating_mul(2) | u8::from(half == "1");
            inst.machine.state.flag = Flag::from_index(index);
        }
        _ => inst.flag = vreg(word)?.into(),
    }
    Ok(())
}

fn option(machine: &mut Instruction, name: &str) -> Parsed<()> {
    match (name, machine.send_info()) {
        ("Sat", _) => machine.state.saturate = true,
        ("AccWrEn", _) => machine.state.acc_write = true,
        ("EOT", Some(info)) => *machine = machine.with_send_info(info.ending_thread()),
        _ if let Some(known) = isa::Options::named(name) => *machine = machine.with_options(known),
        _ => return expected("an option", name),
    }
    Ok(())
}

fn operand(function: &Function, word: &str) -> Parsed<Operand> {
    let (text, mme) =
        word.split_once(".mme").map_or(Ok((word, None)), |(text, it)| number(it).map(|it| (text, Some(it))))?;
    let is_short = text.split_once('<').is_some_and(|(_, region)| !region.contains(','));
    let mut text = if is_short { text.replace('>', ";1,0>") } else { text.to_string() };
    let mut place = None;
    if let (Some(start), Some(end)) = (text.find('%'), text.find('<'))
        && let Some(name) = text.get(start..end)
    {
        let (reg, offset) = name.split_once('+').unwrap_or((name, "0"));
        let (reg, offset) = (vreg(reg)?, number(offset)?);
        text.replace_range(
            start..end,
            if function.register(reg).is_some_and(Register::is_flag) { "f0.0" } else { "r0.0" },
        );
        place = Some((reg, offset));
    }
    let form = parse_operand(function.target, &text)
        .map_err(|cause| format!("in `{word}`: {}", cause.message()))?
        .with_mme(mme);
    Ok(place.map_or(form.into(), |(reg, offset)| Operand::new(reg, form.offset(offset))))
}
