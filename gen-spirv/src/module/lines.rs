//! Source lines, from `OpLine` and from the instruction sets for debug information.

use gen_ir::SourcePosition;
use spirv::{NonsemanticShaderDebuginfo100Op as Debug, Op};

use super::{Definition, EntryPoint, InstructionSet, Module};
use crate::binary::{Id, Instruction};
use crate::error::Result;

/// How many of a kernel's instructions are searched for its first line.
const FIRST_LINE_SEARCH: usize = 256;

/// A place in the source, whose file is a string that has not been read yet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    file: Id,
    line: u32,
    column: u32,
}

impl<'m> Module<'m> {
    /// An instruction of a debug set: which one, whether its numbers are literals, and its operands. The sets number
    /// their instructions alike.
    fn debug_instruction<'w>(&self, instruction: Instruction<'w>) -> Option<(Debug, bool, &'w [u32])> {
        let (Op::ExtInst, &[_, _, set, number, ref operands @ ..]) = (instruction.op, instruction.operands) else {
            return None;
        };
        let Definition::InstructionSet(InstructionSet::Debug { has_literals }) = self.definition(set) else {
            return None;
        };
        Some((Debug::from_u32(number)?, has_literals, operands))
    }

    fn debug_line(&self, has_literals: bool, [source, line, column]: [u32; 3]) -> Option<Line> {
        let Definition::Source { file } = self.definition(source) else { return None };
        let number = |word| if has_literals { Some(word) } else { self.integer_constant(word).ok()?.try_into().ok() };
        Some(Line { file, line: number(line)?, column: number(column)? })
    }

    pub(super) fn read_debug_information(&mut self, instruction: Instruction<'_>) -> Result<()> {
        match self.debug_instruction(instruction) {
            Some((Debug::DebugSource, _, &[file, ..])) => {
                self.define(instruction.operands[1], Definition::Source { file })?
            }
            Some((Debug::DebugFunction, has_literals, &[name, _, source, line, column, ..])) => {
                if let (Definition::String { at }, Some(line)) =
                    (self.definition(name), self.debug_line(has_literals, [source, line, column]))
                {
                    self.function_lines.entry(self.string_at(at).into()).or_insert(line);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The line that `instruction` gives to those after it, if it gives one. Line 0 marks code that a compiler made up.
    pub(crate) fn line(&self, instruction: Instruction<'_>) -> Option<Line> {
        let line = match (instruction.op, instruction.operands, self.debug_instruction(instruction)) {
            (Op::Line, &[file, line, column], _) => Line { file, line, column },
            (.., Some((Debug::DebugLine, has_literals, &[source, line, _, column, ..]))) => {
                self.debug_line(has_literals, [source, line, column])?
            }
            _ => return None,
        };
        (line.line > 0).then_some(line)
    }

    /// Where a kernel is declared, or else its first line. An entry point may be a wrapper that has none of its own.
    pub(crate) fn kernel_line(&self, entry: &EntryPoint) -> Option<Line> {
        if !self.has_lines {
            return None;
        }
        if let Some(&line) = self.function_lines.get(&entry.name) {
            return Some(line);
        }
        let next = |last: &Instruction<'m>| match (last.op, last.operands) {
            (Op::FunctionCall, &[_, _, callee, ..]) => self.function(callee).ok(),
            (Op::FunctionEnd, _) => None,
            _ => self.binary.instruction(last.end()).ok(),
        };
        core::iter::successors(self.function(entry.function).ok(), next)
            .take(FIRST_LINE_SEARCH)
            .find_map(|instruction| self.line(instruction))
    }

    pub(crate) fn source_position(&self, line: Option<Line>) -> Option<SourcePosition> {
        let Line { file, line, column } = line?;
        let Definition::String { at } = self.definition(file) else { return None };
        Some(SourcePosition::new(self.string_at(at), line, column))
    }
}
