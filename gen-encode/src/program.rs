//! Where branches lead.

use gen_isa::{Instruction, Opcode, Target};

/// Whether the instruction is a branch whose targets are in the instruction itself.
#[inline]
pub(crate) fn has_offsets(instruction: &Instruction) -> bool {
    instruction.opcode.has_jip() && instruction.src[0].is_null()
}

/// What a branch's offsets count from.
#[inline]
pub(crate) fn origin(opcode: Opcode, offset: usize) -> usize {
    if opcode == Opcode::Calla { 0 } else { offset }
}

/// The offsets that JIP and UIP of the instruction at `offset` lead to, unless they lie before the code.
#[inline]
pub(crate) fn targets(target: Target, instruction: &Instruction, offset: usize) -> [Option<usize>; 2] {
    if !has_offsets(instruction) {
        return [None; 2];
    }
    let reach = |distance: i32| origin(instruction.opcode, offset).checked_add_signed(distance as isize);
    [reach(instruction.jip()), reach(instruction.uip()).filter(|_| instruction.opcode.has_uip(target))]
}
