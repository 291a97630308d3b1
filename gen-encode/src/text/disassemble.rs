//! Whole programs to text.

use alloc::{string::String, vec, vec::Vec};
use core::fmt::Write;

use gen_isa::{Instruction, Opcode, Target};

use super::classic;
use super::comments::Comments;
use super::line::{BLANK, Line, push_decimal};
use super::print::{Labels, Printer};
use crate::Decoder;
use crate::program::{has_offsets, targets};
use crate::{AtOffset, DecodeError, Encoded, decode};

/// A syntax to print in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// That of Intel's assembler, which [`super::Assembler`] reads back.
    #[default]
    Iga,
    /// That of Beignet's and Mesa's disassemblers.
    Classic,
}

/// Prints programs, one instruction a line, with labels and with each message explained in a comment.
#[derive(Clone, Copy, Debug)]
pub struct Disassembler {
    target: Target,
    syntax: Syntax,
    numeric_labels: bool,
    offsets: bool,
    base: usize,
}

/// What is known of each 8 bytes of code.
#[derive(Clone, Copy, Default)]
struct Slot {
    starts_instruction: bool,
    is_target: bool,
}

impl Disassembler {
    /// Prints IGA's syntax with labels.
    pub fn new(target: Target) -> Self {
        Self { target, syntax: Syntax::Iga, numeric_labels: false, offsets: false, base: 0 }
    }

    /// Prints another syntax.
    #[must_use]
    pub fn syntax(self, syntax: Syntax) -> Self {
        Self { syntax, ..self }
    }

    /// Prints branch targets as byte offsets from the branch. Targets outside the code always are.
    #[must_use]
    pub fn numeric_labels(self, numeric_labels: bool) -> Self {
        Self { numeric_labels, ..self }
    }

    /// Starts each line with a comment that gives the instruction's offset.
    #[must_use]
    pub fn offsets(self, offsets: bool) -> Self {
        Self { offsets, ..self }
    }

    /// Adds `base` to the number in each label, so that several programs can share a listing.
    #[must_use]
    pub fn label_base(self, base: usize) -> Self {
        Self { base, ..self }
    }

    /// Appends the listing of `code` to `out`, or nothing if the code does not decode.
    ///
    /// # Errors
    /// The first instruction that does not decode.
    pub fn write(&self, code: &[u8], out: &mut String) -> Result<(), AtOffset<DecodeError>> {
        let start = out.len();
        self.stream(code, |text| out.push_str(text)).inspect_err(|_| out.truncate(start))
    }

    /// Gives the listing of `code` to `sink`, in whole lines. Bytes that do not decode become a comment.
    ///
    /// # Errors
    /// The first instruction that does not decode.
    pub fn stream(&self, code: &[u8], mut sink: impl FnMut(&str)) -> Result<(), AtOffset<DecodeError>> {
        // A file system takes much less time over writes of this size than over smaller ones of odd lengths.
        const BATCH_BYTES: usize = 256 << 10;
        let mut batch = vec![b' '; BATCH_BYTES.min(8 * code.len()) + BLANK.len()];
        let (slots, mut used, mut decoder) = (self.survey(code), 0, Decoder::new(self.target, code));
        let next = Decoder::lender(self.target);
        let is_label = |&at: &usize| {
            at % 8 == 0 && slots.get(at / 8).is_some_and(|slot| slot.starts_instruction && slot.is_target)
        };
        let (mut is_done, mut outcome, mut comments) = (false, Ok(()), Comments::new(self.target));
        while !is_done {
            while let (false, Some(blank)) = (is_done, batch[used..].first_chunk_mut()) {
                let (offset, mut line) = (decoder.offset(), Line::over(blank));
                self.label(&slots, offset, &mut line);
                match next(&mut decoder) {
                    None => is_done = true,
                    Some(Err(failure)) => outcome = outcome.and(Err(undecoded(&code[offset..], failure, &mut line))),
                    Some(Ok((_, instruction))) if has_offsets(instruction) => {
                        let reached = targets(self.target, instruction, offset);
                        let labels = reached.map(|target| target.filter(is_label).map(|at| self.base + at));
                        line = self.line(instruction, offset, &labels, line, &mut comments);
                    }
                    Some(Ok((_, instruction))) => {
                        line = self.line(instruction, offset, &[None; 2], line, &mut comments)
                    }
                }
                used += line.len();
            }
            let lines = &mut batch[..core::mem::take(&mut used)];
            sink(str::from_utf8(lines).unwrap_or_default());
            lines.fill(b' ');
        }
        outcome
    }

    /// Finds where instructions start and which of them are branched to.
    fn survey(&self, code: &[u8]) -> Vec<Slot> {
        let mut slots = vec![Slot::default(); code.len() / 8 + 1];
        slots[code.len() / 8].starts_instruction = true;
        let mut is_branch = [false; 128];
        let branches = Opcode::ALL.iter().filter(|opcode| opcode.is_branch() && !self.numeric_labels);
        branches
            .filter_map(|opcode| opcode.number(self.target.generation()))
            .for_each(|at| is_branch[usize::from(at)] = true);
        let mut offset = 0;
        while let Some(bytes @ [first, ..]) = code.get(offset..) {
            slots[offset / 8].starts_instruction = true;
            if is_branch[usize::from(first & 0x7f)]
                && let Ok(branch) = decode(self.target, bytes)
            {
                let reached = targets(self.target, &branch, offset).into_iter().flatten();
                reached.filter(|at| at % 8 == 0 && *at <= code.len()).for_each(|at| slots[at / 8].is_target = true);
            }
            offset += Encoded::size_at(bytes);
        }
        slots
    }

    #[inline]
    fn label(&self, slots: &[Slot], offset: usize, out: &mut Line) {
        if slots[offset / 8].is_target {
            out.push('L');
            push_decimal(out, (self.base + offset) as i64);
            out.push_str(":\n");
        }
    }

    // Writing to a line cannot fail.
    #[inline(always)]
    fn line<'l>(
        &self,
        instruction: &Instruction,
        offset: usize,
        labels: &Labels,
        mut out: Line<'l>,
        comments: &mut Comments,
    ) -> Line<'l> {
        if self.offsets {
            _ = write!(out, "/* {offset:05x} */ ");
        }
        if self.syntax == Syntax::Classic {
            _ = classic::write(&mut out, self.target, instruction, *labels);
        } else {
            let mut printer = Printer::aligned(self.target, out);
            printer.instruction(instruction, labels);
            out = printer.finish();
            if instruction.opcode.is_send() {
                comments.explain(instruction, &mut out);
            }
        }
        out.push('\n');
        out
    }
}

/// Writes the line that stands for bytes that are no instruction, and gives `fault` back.
#[cold]
fn undecoded(bytes: &[u8], fault: AtOffset<DecodeError>, out: &mut Line) -> AtOffset<DecodeError> {
    _ = write!(out, "// {fault}:");
    bytes.iter().take(Encoded::size_at(bytes)).for_each(|byte| _ = write!(out, " {byte:02x}"));
    out.push('\n');
    fault
}

/// The listing of a program in IGA's syntax. [`Disassembler`] has options.
///
/// # Errors
/// The first instruction that does not decode.
pub fn disassemble(target: Target, code: &[u8]) -> Result<String, AtOffset<DecodeError>> {
    let mut out = String::new();
    Disassembler::new(target).write(code, &mut out).map(|()| out)
}
