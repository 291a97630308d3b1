//! Builds programs.

use gen_isa::{Instruction, Options};

/// Whether to try the compact form unasked. Branches keep their size, so that no offset depends on itself.
pub(crate) fn may_compact(instruction: &Instruction) -> bool {
    (instruction.opcode.is_alu() || instruction.opcode == gen_isa::Opcode::Sync)
        && !instruction.options.has(Options::NO_COMPACT)
}
