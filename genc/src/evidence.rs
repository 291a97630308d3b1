//! `genc evidence`: the instruction forms and messages that no reference compiler vouches for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

use gen_encode::{Decoder, text};
use gen_isa::{Arf, Instruction, Message, MessageOp, Operand, Options, Place, Surface, Target, Type};

use crate::failure::{Failure, Outcome};
use crate::target::TargetArg;
use crate::{code, files};

/// Lists the instruction forms and messages in some code that appear in none of the reference code
///
/// A form is a mnemonic with the kind and type of each operand. Where all types are integers, their signs are left out.
#[derive(clap::Args)]
pub struct Args {
    /// The zebins or bare code to look into
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Zebins or bare code from a compiler whose code runs on real chips
    #[arg(short, long, required = true, num_args = 1..)]
    reference: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArg,
    /// Also tell forms apart by width, strides, predicate, condition, saturation, modifiers and cache policy
    #[arg(long)]
    fine: bool,
}

#[derive(Clone, Copy)]
struct Classifier {
    target: Target,
    fine: bool,
}

impl Classifier {
    fn form(self, instruction: &Instruction) -> String {
        let state = instruction.state;
        let mut words =
            vec![if instruction.opcode.is_send() { self.message(instruction) } else { mnemonic(instruction) }];
        if self.fine {
            let lanes = format!("({})", state.width);
            let predicate = format!("pred{}", state.predicate.name());
            let marks =
                [(&*lanes, true), (&predicate, state.is_predicated()), ("cond", instruction.cond_mod.is_some())];
            let marks = marks.into_iter().chain([("sat", state.saturate), ("accwr", state.acc_write)]);
            words.extend(marks.filter(|&(_, is_set)| is_set).map(|(mark, _)| mark.into()));
        }
        if instruction.opcode.is_alu() {
            let operands = || [&instruction.dst].into_iter().chain(instruction.sources());
            let is_integer = operands().all(|operand| operand.ty().is_integer());
            words.extend(operands().map(|operand| self.operand(operand, state.width, is_integer)));
        }
        words.join(" ")
    }

    fn operand(self, operand: &Operand, lanes: u8, drop_sign: bool) -> String {
        let kind = match operand.place(self.target) {
            Place::Grf { .. } => "r",
            Place::Imm(_) => "imm",
            Place::Indirect { .. } if operand.region().vertical().is_none() => "r[a0]<1,0>",
            Place::Indirect { .. } => "r[a0]",
            Place::Arf { register, .. } => match register.kind() {
                Arf::NULL => "null",
                Arf::A0 => "a0",
                Arf::ACC0 => "acc",
                Arf::F0 => "flag",
                Arf::CE => "ce",
                Arf::SR0 => "sr0",
                Arf::CR0 => "cr0",
                Arf::IP => "ip",
                _ => "arf",
            },
        };
        let ty = match operand.ty() {
            Type::UV if drop_sign => Type::V,
            ty if drop_sign && !ty.is_packed_vector() => Type::integer(ty.bytes(), true).unwrap_or(ty),
            ty => ty,
        };
        if !self.fine || operand.is_imm() {
            return format!("{kind}:{ty}");
        }
        let stride = operand.region().stride(lanes).map_or("2d".into(), |stride| stride.to_string());
        format!("{}{kind}<{stride}>:{ty}", if operand.has_modifier() { "-" } else { "" })
    }

    /// The message without its surface's index, its sampler's and the size of its offset.
    fn message(self, instruction: &Instruction) -> String {
        let opcode = instruction.opcode;
        let Some(mut message) = Message::of(self.target, instruction) else {
            let info = instruction
                .send_info()
                .map(|info| (info.sfid.number(), info.desc.bits().map(|desc| desc >> 8 & 0x7ff)));
            return match info {
                Some((sfid, Some(function))) => format!("{opcode} to {sfid}, function {function:#x}"),
                _ => format!("{opcode} with a computed descriptor"),
            };
        };
        if let Surface::Bound(index) = &mut message.surface {
            *index = 0;
        }
        if let MessageOp::ScratchRead { offset, .. } | MessageOp::ScratchWrite { offset, .. } = &mut message.op {
            *offset = 0;
        }
        if let MessageOp::Sample { sampler, .. } = &mut message.op {
            *sampler = 0;
        }
        if let Surface::Bindless(dword) | Surface::Scratch(dword) = &mut message.surface {
            *dword = 0;
        }
        let plain = Message::new(message.op, message.surface, message.lanes);
        let marks = [
            (", with header", message.header != plain.header),
            (", with an offset", message.offset != 0),
            (", with a cache policy", self.fine && message.caching != plain.caching),
            (", split", self.fine && !instruction.src[1].is_null()),
        ];
        let text = plain.to_string().replace("surface 0", "a surface").replace(" at register 0", "");
        let marks: String = marks.into_iter().filter_map(|(mark, is_set)| is_set.then_some(mark)).collect();
        format!("send {}{marks}", text.replace(" a0.0", ""))
    }
}

fn mnemonic(instruction: &Instruction) -> String {
    let function = (instruction.math_function().map(|function| function.name()))
        .or(instruction.sync_function().map(|function| function.name()))
        .or(instruction.options.has(Options::BRANCH_CONTROL).then_some("b"));
    function.map_or(instruction.opcode.to_string(), |function| format!("{}.{function}", instruction.opcode))
}

/// Calls `visit` with each instruction of the files, and the name of its kernel or file.
fn walk(paths: &[PathBuf], target: Target, mut visit: impl FnMut(&Instruction, &str)) -> Outcome {
    for path in paths {
        for code in code::read(path, target, None)? {
            let name = code.name.clone().unwrap_or_else(|| path.display().to_string());
            for decoded in Decoder::new(target, code.bytes()) {
                visit(&decoded.map_err(|error| Failure::in_file(path, code.describe(error)))?.1, &name);
            }
        }
    }
    Ok(())
}

pub fn run(args: &Args) -> Outcome {
    let target = args.target.target;
    let classifier = Classifier { target, fine: args.fine };
    let (mut known, mut ours) = (BTreeSet::new(), BTreeMap::new());
    walk(&args.reference, target, |instruction, _| _ = known.insert(classifier.form(instruction)))?;
    walk(&args.files, target, |instruction, name| {
        let example = || (0u64, format!("{}: {}", name.escape_debug(), text::display(target, instruction)));
        ours.entry(classifier.form(instruction)).or_insert_with(example).0 += 1;
    })?;
    let (forms, instructions) = (ours.len(), ours.values().map(|entry| entry.0).sum::<u64>());
    ours.retain(|form, _| !known.contains(form));
    let mut out = String::new();
    for (form, (count, example)) in &ours {
        writeln!(out, "{count:7}  {form:52} // {example}")?;
    }
    let unseen = ours.values().map(|entry| entry.0).sum::<u64>();
    writeln!(out, "{} of {forms} forms, in {unseen} of {instructions} instructions, are in no reference", ours.len())?;
    files::print(out)
}
