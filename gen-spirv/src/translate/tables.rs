//! A shader's constant tables.
//!
//! SPIR-V can index only memory, so shader compilers copy a constant array into a function's variable before each use.
//! A large one is better left in constant memory.

use alloc::vec;

use spirv::Op;

use super::Translator;
use crate::binary::{Id, Instruction};
use crate::error::Result;
use crate::module::{Definition, Variable};

/// A table of no more scalars than this does well in registers.
const SMALL_TABLE: u32 = 16;

impl<'m> Translator<'m, '_> {
    /// The one constant that a function's large variable ever holds, if nothing else is written to it.
    pub(super) fn only_value(&mut self, variable: Variable, mut instruction: Instruction<'m>) -> Result<Option<Id>> {
        if !self.entry.is_shader || self.module.ty(variable.pointee)?.scalars <= SMALL_TABLE {
            return Ok(None);
        }
        let is_constant =
            |id| matches!(self.module.definition(id), Definition::Constant { ty, .. } if ty == variable.pointee);
        let (mut value, mut pointers, mut steps) = (variable.initializer, vec![variable.id], 0);
        while instruction.op != Op::FunctionEnd && steps < crate::limits::STEPS / 64 {
            instruction = self.module.binary.instruction(instruction.end())?;
            steps += pointers.len();
            match (instruction.op, instruction.operands) {
                (Op::Load | Op::Line, _) => {}
                (Op::AccessChain | Op::InBoundsAccessChain, &[_, id, base, ..]) if pointers.contains(&base) => {
                    pointers.push(id)
                }
                (Op::Store, &[to, stored]) if to == variable.id && value.is_none_or(|value| value == stored) => {
                    value = Some(stored)
                }
                // A literal that looks like one of the pointers only forgoes the saving.
                (_, operands) if operands.iter().any(|word| pointers.contains(word)) => break,
                _ => {}
            }
        }
        let value = value.filter(|&value| instruction.op == Op::FunctionEnd && is_constant(value));
        self.charge(steps / 16)?;
        Ok(value)
    }
}
