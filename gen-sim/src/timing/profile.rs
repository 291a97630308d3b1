//! What each instruction cost.

use gen_isa::Instruction;

/// An instruction's part in a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profiled {
    /// Its offset in the code.
    pub offset: u32,
    /// The instruction.
    pub instruction: Instruction,
    /// How often it issued.
    pub count: u64,
    /// The cycles that threads waited before it: for its sources, a busy pipe, a barrier or its own bytes.
    pub stall_cycles: u64,
}
