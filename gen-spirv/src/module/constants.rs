//! Constants, split into scalars.

use alloc::vec::Vec;
use core::iter;

use gen_ir::Type as Scalar;
use spirv::Op;

use super::{Definition, Module};
use crate::binary::{self, Id, Instruction};
use crate::error::{ErrorKind, Result, malformed, too_large, unsupported};
use crate::limits;

/// A number, or an address.
#[derive(Clone, Copy, Default)]
pub(crate) struct ConstantScalar {
    pub(crate) bits: u64,
    /// The variable whose address is added to `bits`, or 0.
    pub(crate) base: Id,
}

impl ConstantScalar {
    pub(super) fn number(bits: u64) -> Self {
        Self { bits, base: 0 }
    }
}

/// The ids that a constant is made of.
pub(crate) fn constant_operands(constant: Instruction<'_>) -> &[Id] {
    let operands = constant.operands.get(2..).unwrap_or(&[]);
    match (constant.op, operands) {
        (Op::SpecConstantOp, &[opcode, ref rest @ ..]) => match Op::from_u32(opcode) {
            Some(Op::CompositeExtract) => rest.get(..1).unwrap_or(rest),
            Some(Op::CompositeInsert | Op::VectorShuffle) => rest.get(..2).unwrap_or(rest),
            _ => rest,
        },
        (Op::ConstantComposite | Op::SpecConstantComposite, _) => operands,
        (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, _) => operands,
        _ => &[],
    }
}

impl<'m> Module<'m> {
    /// `ocloc` can write a constant before its operands. Such a one waits for the module's end.
    pub(super) fn read_constant(&mut self, instruction: Instruction<'m>) -> Result<()> {
        if constant_operands(instruction).iter().all(|&id| !matches!(self.definition(id), Definition::None)) {
            return self.define_constant(instruction);
        }
        let [_, id] = instruction.take()?;
        self.early_constants.insert(id, instruction).map_or(Ok(()), |_| Err(malformed!("%{id} is defined twice")))
    }

    /// Defines the constants that have waited, each after its operands. One in a cycle meets an undefined operand.
    pub(super) fn define_early_constants(&mut self) -> Result<()> {
        let mut open = Vec::new();
        while let Some((_, first)) = self.early_constants.pop_first() {
            open.push((first, constant_operands(first)));
            while let Some((constant, operands)) = open.last_mut() {
                let Some(operand) = operands.split_off_first() else {
                    let constant = *constant;
                    open.pop();
                    self.define_constant(constant).map_err(|error| constant.blame(error))?;
                    continue;
                };
                open.extend(self.early_constants.remove(operand).map(|next| (next, constant_operands(next))));
            }
        }
        Ok(())
    }

    fn define_constant(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([ty, id], operands) = instruction.split()?;
        let first = self.constants.len();
        let is_undefined = |&part: &Id| matches!(self.definition(part), Definition::Undefined { .. });
        let definition = match instruction.op {
            _ if self.decorations.check(id).is_err() => Definition::Unsupported { at: instruction.at },
            Op::ConstantComposite | Op::SpecConstantComposite if operands.iter().all(is_undefined) => {
                Definition::Undefined { ty }
            }
            Op::ConstantNull => Definition::Zero { ty },
            Op::Undef => Definition::Undefined { ty },
            op => match self.push_scalars(op, ty, id, operands) {
                Ok(()) if self.constants.len() - first == self.ty(ty)?.scalars as usize => {
                    Definition::Constant { ty, first: first as u32 }
                }
                Ok(()) => return Err(malformed!("a constant does not fit its type")),
                Err(error) if error.kind() == ErrorKind::Unsupported => Definition::Unsupported { at: instruction.at },
                Err(error) => return Err(error),
            },
        };
        self.define(id, definition)
    }

    fn push_scalars(&mut self, op: Op, ty: Id, id: Id, operands: &[u32]) -> Result<()> {
        let layout = *self.ty(ty)?;
        let bits = match op {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse => 0,
            Op::Constant | Op::SpecConstant => binary::number(operands)?,
            Op::ConstantSampler => super::opaque::sampler_bits(operands)?,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                return operands.iter().try_for_each(|&part| self.push_copy(part).map(drop));
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let ([part], end) =
                    (binary::split(operands)?.0, self.constants.len().saturating_add(layout.scalars as usize));
                while self.constants.len() < end && self.push_copy(part).and_then(|ty| self.ty(ty))?.scalars > 0 {}
                return Ok(());
            }
            Op::SpecConstantOp => return self.push_result(ty, id, operands),
            _ => return Err(unsupported!("Op{op:?}")),
        };
        let scalar = layout.component()?;
        let is_default = matches!(op, Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant);
        let given = if is_default { self.specialization(id, scalar)? } else { None };
        self.constants.push(ConstantScalar::number(given.unwrap_or(bits) & scalar.mask()));
        Ok(())
    }

    /// Appends the scalars of a constant or the address of a variable, and returns its type.
    pub(super) fn push_copy(&mut self, id: Id) -> Result<Id> {
        let definition = self.definition(id);
        let ty = match definition {
            Definition::Constant { ty, .. } | Definition::Zero { ty } | Definition::Undefined { ty } => ty,
            Definition::Variable { at } => {
                self.constants.push(ConstantScalar { bits: 0, base: id });
                return Ok(self.binary.instruction(at)?.take::<1>()?[0]);
            }
            Definition::Unsupported { .. } => return Err(unsupported!("a part of this constant")),
            _ => return Err(malformed!("%{id} is not a constant")),
        };
        let count = self.ty(ty)?.scalars as usize;
        self.copied_scalars = self.copied_scalars.saturating_add(count);
        if self.copied_scalars > limits::CONSTANT_SCALARS {
            return Err(too_large("scalars in a module's constants", limits::CONSTANT_SCALARS));
        }
        match definition {
            Definition::Constant { first, .. } => {
                self.constants.extend_from_within(first as usize..first as usize + count)
            }
            _ => self.constants.extend(iter::repeat_n(ConstantScalar::default(), count)),
        }
        Ok(ty)
    }

    /// The scalars of a constant other than a null or an undefined one.
    pub(crate) fn constant_scalars(&self, id: Id) -> Option<&[ConstantScalar]> {
        let Definition::Constant { ty, first } = self.definition(id) else { return None };
        Some(&self.constants[first as usize..][..self.ty(ty).ok()?.scalars as usize])
    }

    /// The value of a constant integer, read as unsigned.
    pub(crate) fn integer_constant(&self, id: Id) -> Result<u64> {
        match (self.definition(id), self.constant_scalars(id)) {
            (Definition::Zero { .. }, _) => Ok(0),
            (Definition::Unsupported { at }, _) => Err(self.unsupported_constant(at)),
            (_, Some(&[ConstantScalar { bits, base: 0 }])) => Ok(bits),
            _ => Err(malformed!("%{id} must be a constant integer")),
        }
    }

    /// The value of a constant integer, read as signed.
    pub(super) fn signed_constant(&self, id: Id) -> Result<i64> {
        let scalar = match self.definition(id) {
            Definition::Constant { ty, .. } => self.ty(ty)?.component()?,
            _ => Scalar::I64,
        };
        Ok(scalar.signed(self.integer_constant(id)?))
    }

    /// The error for a use of the [`Definition::Unsupported`] at word `at`.
    pub(crate) fn unsupported_constant(&self, at: u32) -> crate::Error {
        let refusal = self.binary.instruction(at).and_then(|instruction| {
            let [ty, id] = instruction.take()?;
            self.ty(ty)?;
            self.decorations.check(id)?;
            Ok(instruction.blame(unsupported!("a constant that cannot be computed before the kernel runs")))
        });
        refusal.unwrap_or_else(|error| error)
    }
}
