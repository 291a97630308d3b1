//! Whole programs from text.

use alloc::{format, string::ToString, vec::Vec};
use core::ops::Range;

use gen_isa::{Instruction, Options, Target};
use hashbrown::HashMap;

use super::ParseError;
use super::cursor::{Cursor, Parsed};
use super::memo::Memo;
use super::parse::LabelSpans;
use crate::program::{has_offsets, origin, targets};
use crate::{EncodeError, Encoded, encode};

/// Turns text in IGA's syntax into machine code, one instruction for each that is written.
#[derive(Clone, Copy, Debug)]
pub struct Assembler {
    target: Target,
    numeric_labels: bool,
    compact: bool,
    threads: usize,
}

/// Some lines, assembled but for their branches.
struct Part<'t> {
    code: Vec<u8>,
    labels: HashMap<&'t [u8], usize>,
    branches: Vec<Branch>,
}

impl Part<'_> {
    /// With room for a usual listing of so many bytes. Memory that is not used costs less than to move what is there.
    fn for_text(bytes: usize) -> Self {
        let (code, branches) = (Vec::with_capacity(bytes / 4), Vec::with_capacity(bytes / 1024));
        Self { code, labels: HashMap::with_capacity(bytes / 1024), branches }
    }

    /// `None` if both parts define one label.
    #[cfg(feature = "std")]
    fn followed_by(mut self, next: Self) -> Option<Self> {
        let base = self.code.len();
        if next.labels.into_iter().any(|(name, at)| self.labels.insert(name, base + at).is_some()) {
            return None;
        }
        self.branches.extend(next.branches.into_iter().map(|branch| Branch { offset: base + branch.offset, ..branch }));
        self.code.extend(next.code);
        Some(self)
    }
}

/// A branch, which is encoded once all labels are known.
struct Branch {
    instruction: Instruction,
    offset: usize,
    span: Range<usize>,
    labels: LabelSpans,
}

impl Assembler {
    /// Compacts only where the text says `{Compacted}`, and refuses branches that leave the code.
    pub fn new(target: Target) -> Self {
        Self { target, numeric_labels: false, compact: false, threads: 1 }
    }

    /// Accepts byte offsets that lead outside the code.
    #[must_use]
    pub fn numeric_labels(self, numeric_labels: bool) -> Self {
        Self { numeric_labels, ..self }
    }

    /// Compacts whatever has a compact form and is not marked `{NoCompact}`. Branches must then use labels.
    #[must_use]
    pub fn compact(self, compact: bool) -> Self {
        Self { compact, ..self }
    }

    /// Shares a long text among at most this many threads. The result is the same.
    #[cfg(feature = "std")]
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The machine code of `text`.
    ///
    /// # Errors
    /// The first line that does not parse or has no encoding. The hardware's rules are
    /// [checked apart](crate::validate).
    pub fn assemble(&self, text: &str) -> Result<Vec<u8>, ParseError> {
        let shared = (self.threads > 1).then(|| self.in_parallel(text)).flatten();
        let Part { mut code, labels, branches } = shared.map_or_else(|| self.part(text, 0), Ok)?;
        branches.into_iter().try_for_each(|branch| self.patch(text, branch, &labels, &mut code))?;
        Ok(code)
    }

    /// [`Assembler::assemble`] on one thread, for about `bytes` bytes of UTF-8 that are read a piece at a time. For a
    /// long text that is faster than to find the memory for all of it.
    ///
    /// It gives `None` for any fault, which takes the whole text to place, and may do so for a very long line or a
    /// comment across lines.
    #[cfg(feature = "std")]
    pub fn assemble_from(&self, mut input: impl std::io::Read, bytes: usize) -> Option<Vec<u8>> {
        /// A piece stays in the processor's cache.
        const PIECE_BYTES: usize = 128 << 10;
        let (mut buffer, mut filled, mut memo) = (alloc::vec![0; PIECE_BYTES], 0, Memo::for_text(bytes));
        // The labels' names outlive their pieces here, and the branches' spans are moved to them.
        let (mut names, mut definitions) = (alloc::string::String::new(), Vec::new());
        let Part { mut code, mut labels, mut branches } = Part::for_text(bytes);
        let mut keep = |name: &str| {
            names.push_str(name);
            names.len() - name.len()..names.len()
        };
        loop {
            let read = input.read(&mut buffer[filled..]).ok()?;
            filled += read;
            let is_line_end = |&byte: &u8| byte == b'\n';
            let end =
                if read == 0 { filled } else { buffer[..filled].iter().rposition(is_line_end).map_or(0, |at| at + 1) };
            let (text, known) = (str::from_utf8(&buffer[..end]).ok()?, branches.len());
            let so_far = Part { code, labels: HashMap::new(), branches };
            (code, branches) = {
                let part = self.extended(so_far, text, 0, &mut memo).ok()?;
                for (name, offset) in part.labels {
                    definitions.push((keep(str::from_utf8(name).ok()?), offset));
                }
                (part.code, part.branches)
            };
            for branch in &mut branches[known..] {
                branch.span = 0..0;
                branch.labels.iter_mut().flatten().for_each(|span| *span = keep(&text[span.clone()]));
            }
            buffer.copy_within(end..filled, 0);
            filled -= end;
            if read == 0 {
                break;
            } else if filled == PIECE_BYTES {
                return None;
            }
        }
        if definitions.into_iter().any(|(name, offset)| labels.insert(&names.as_bytes()[name], offset).is_some()) {
            return None;
        }
        branches.into_iter().try_for_each(|branch| self.patch(&names, branch, &labels, &mut code)).ok()?;
        Some(code)
    }

    #[cfg(not(feature = "std"))]
    fn in_parallel<'t>(&self, _: &'t str) -> Option<Part<'t>> {
        None
    }

    /// `None` if the text is short, may have a comment across lines, or has a fault, which one thread must place.
    #[cfg(feature = "std")]
    fn in_parallel<'t>(&self, text: &'t str) -> Option<Part<'t>> {
        use rayon::prelude::*;

        const BYTES_PER_THREAD: usize = 256 << 10;
        let count = self.threads.min(text.len() / BYTES_PER_THREAD);
        if count < 2 || text.contains("/*") {
            return None;
        }
        let cut = |n: usize| {
            let near = text.len() / count * n;
            let line = text.as_bytes()[near..].iter().position(|&byte| byte == b'\n').filter(|_| n < count);
            line.map_or(text.len(), |end| near + end + 1)
        };
        let part = |n: usize| self.part(&text[..cut(n + 1)], if n == 0 { 0 } else { cut(n) }).ok();
        (0..count).into_par_iter().map(part).try_reduce_with(Part::followed_by).flatten()
    }

    /// Assembles `text` from the byte `from`, which starts a line.
    fn part<'t>(&self, text: &'t str, from: usize) -> Parsed<Part<'t>> {
        let bytes = text.len() - from;
        self.extended(Part::for_text(bytes), text, from, &mut Memo::for_text(bytes))
    }

    /// The same, after what `part` has.
    fn extended<'t>(&self, part: Part<'t>, text: &'t str, from: usize, memo: &mut Memo) -> Parsed<Part<'t>> {
        let (Part { mut code, mut labels, mut branches }, mut cursor) = (part, Cursor::new(self.target, text));
        cursor.rewind(from);
        loop {
            cursor.separators();
            if cursor.is_done() {
                break;
            }
            let start = cursor.position();
            let name = if cursor.may_be_at_label() { cursor.word() } else { &[] };
            if !name.is_empty() && cursor.eat(b':') {
                if name[0].is_ascii_digit() || labels.insert(name, code.len()).is_some() {
                    let fault = if name[0].is_ascii_digit() { "starts with a digit" } else { "is defined twice" };
                    return Err(cursor.error_from(start, format!("the label `{}` {fault}", name.escape_ascii())));
                }
                continue;
            }
            cursor.rewind(start);
            let (mut instruction, mut spans) = (Instruction::NOP, LabelSpans::default());
            let span = start..cursor.instruction(&mut instruction, &mut spans, memo)?;
            if !cursor.at_end_of_statement() {
                return Err(cursor.expected("the end of the instruction"));
            }
            if has_offsets(&instruction) {
                branches.push(Branch { instruction, offset: code.len(), span, labels: spans });
                code.resize(code.len() + instruction.encoded_bytes(), 0);
            } else {
                self.encode(text, &instruction, span)?.append_to(&mut code);
            }
        }
        Ok(Part { code, labels, branches })
    }

    #[inline(always)]
    fn encode(&self, text: &str, instruction: &Instruction, span: Range<usize>) -> Parsed<Encoded> {
        let may_compact = self.compact && crate::compact::may_compact(instruction);
        if may_compact && let Ok(compacted) = self.compacted(instruction) {
            return Ok(compacted);
        }
        let encoded = encode(self.target, instruction);
        encoded.map_err(|error| ParseError::new(text, span, error.to_string()))
    }

    fn compacted(&self, instruction: &Instruction) -> Result<Encoded, EncodeError> {
        encode(self.target, &instruction.with_options(Options::COMPACTED))
    }

    fn patch(&self, text: &str, branch: Branch, labels: &HashMap<&[u8], usize>, code: &mut [u8]) -> Parsed<()> {
        let Branch { instruction, offset, span, labels: spans } = branch;
        let fail = |span: &Range<usize>, message| ParseError::new(text, span.clone(), message);
        let mut offsets = [instruction.jip(), instruction.uip()];
        let reached = targets(self.target, &instruction, offset);
        for index in 0..1 + usize::from(instruction.opcode.has_uip(self.target)) {
            if let Some(label) = &spans[index] {
                let name = &text[label.clone()];
                let at =
                    *labels.get(name.as_bytes()).ok_or_else(|| fail(label, format!("there is no label `{name}`")))?;
                let distance = i32::try_from(at as i64 - origin(instruction.opcode, offset) as i64);
                offsets[index] = distance.map_err(|_| fail(label, "the label is out of reach".into()))?;
            } else if self.compact {
                return Err(fail(&span, "compaction moves instructions, so this branch needs a label".into()));
            } else if !self.numeric_labels && reached[index].is_none_or(|at| at > code.len()) {
                return Err(fail(&span, "the branch leads outside the code".into()));
            }
        }
        let encoded = self.encode(text, &instruction.with_offsets(offsets[0], offsets[1]), span)?;
        code[offset..offset + encoded.len()].copy_from_slice(&encoded);
        Ok(())
    }
}

/// The machine code of a program in IGA's syntax. [`Assembler`] has options.
///
/// # Errors
/// As for [`Assembler::assemble`].
pub fn assemble(target: Target, text: &str) -> Result<Vec<u8>, ParseError> {
    Assembler::new(target).assemble(text)
}
