//! Checks the client's description once, so that the rest can index freely.

use crate::{Error, File, Function, Operand, Reg, Role, Shape};

/// Larger than any real file, and small enough for sums of sizes not to overflow.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) fn validate(function: &impl Function, file: &File) -> Result<(), Error> {
    let file_bytes = u64::from(file.registers) * u64::from(file.register_bytes);
    if !file.register_bytes.is_power_of_two() || !(1..=MAX_FILE_BYTES).contains(&file_bytes) {
        return Err(Error::File);
    }
    let (regs, blocks) = (function.regs(), function.blocks());
    if let Some(index) = regs.iter().position(|shape| !holds(file, shape)) {
        return Err(Error::Shape(Reg(index as u32)));
    }
    let bytes = |operand: &Operand| {
        let shape = regs.get(operand.reg.index())?;
        (operand.count > 0 && operand.part_range().end <= shape.parts.into())
            .then_some((shape.part_bytes, operand.count))
    };
    let mut next = 0;
    for (index, block) in blocks.iter().enumerate() {
        if block.start != next
            || block.end <= block.start
            || block.end > function.inst_count().min(1 << 30) as u32
            || block.successors().iter().any(|&to| to as usize >= blocks.len())
            || block.awaited_since.is_some_and(|since| since > block.start)
            || function.operands(block.insts().end - 1).iter().any(|operand| operand.writes())
        {
            return Err(Error::Block(index));
        }
        next = block.end;
        for inst in block.insts() {
            let operands = function.operands(inst);
            let is_sound_copy = || matches!(operands, [to, from] if to.role == Role::Def && from.role == Role::Read && bytes(to) == bytes(from));
            let is_unsound = |operand: &Operand| bytes(operand).is_none() || is_contradicted(operand, operands);
            if operands.iter().any(is_unsound) || function.is_copy(inst) && !is_sound_copy() {
                return Err(Error::Operand(inst));
            }
        }
    }
    Ok(())
}

/// Whether `operand` keeps a part that another of its instruction's operands defines anew.
fn is_contradicted(operand: &Operand, all: &[Operand]) -> bool {
    let overlaps = |other: &Operand| {
        let (ours, theirs) = (operand.part_range(), other.part_range());
        other.reg == operand.reg && ours.start < theirs.end && theirs.start < ours.end
    };
    operand.role == Role::Update && all.iter().any(|other| other.role == Role::Def && overlaps(other))
}

fn holds(file: &File, shape: &Shape) -> bool {
    let within = file.register_bytes - 1;
    let sized = match shape.part_bytes {
        bytes if bytes < file.register_bytes => bytes.is_power_of_two() && shape.parts == 1 && shape.align == bytes,
        bytes => bytes & within == 0 && shape.parts > 0 && shape.align.is_power_of_two(),
    };
    let start = shape.fixed.unwrap_or(0);
    let end = start.saturating_add(shape.bytes().max(shape.align));
    sized && start & (within | (shape.align - 1)) == 0 && end <= file.registers * file.register_bytes
}
