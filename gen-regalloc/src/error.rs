//! Why an allocation fails.

use crate::Reg;

/// Why there is no allocation, or why one is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The register file is empty, or its registers' size is no power of two.
    #[error("the register file is empty or too large, or its registers' size is no power of two")]
    File,
    /// A shape is empty, misaligned or outside the file, or its fixed place is not free.
    #[error("{0} has a shape or a fixed place that the register file cannot give it")]
    Shape(Reg),
    /// The blocks do not cover the instructions in order, or one names a block that is not there.
    #[error("block {0} is empty, out of order, names a block that does not exist, or ends in a definition")]
    Block(usize),
    /// Instructions follow the last block, as when [`Listing::end_block`](crate::Listing::end_block) is forgotten.
    #[error("instruction {0} and those after it are in no block: is `end_block` missing?")]
    UnendedBlock(usize),
    /// A loop has a second entry, or overlaps another without lying inside it.
    #[error("block {0} is entered from outside its loop, or starts a loop that ends beyond the one around it")]
    Loop(usize),
    /// A block's arguments do not match its successor's parameters.
    #[error("the arguments of block {0} differ from its successor's parameters in number or size")]
    Arguments(usize),
    /// An operand names a register or a part that is not there, or a copy's operands do not match.
    #[error("instruction {0} has an operand that does not exist, or is a copy between different sizes")]
    Operand(usize),
    /// A part has two definitions.
    #[error("instruction {inst} defines {reg} a second time")]
    Redefined {
        /// The second definition.
        inst: usize,
        /// What it defines.
        reg: Reg,
    },
    /// A part is read or updated where some path has not defined it.
    #[error("instruction {inst} uses {reg}, which is not defined on every path there")]
    Undefined {
        /// The use.
        inst: usize,
        /// What it uses.
        reg: Reg,
    },
    /// Spilling is forbidden, and needed.
    #[error("at instruction {inst}, {reg} finds no place without spilling: {demand} of {registers} registers are live")]
    Pressure {
        /// Where the room runs out.
        inst: usize,
        /// A value that is live there.
        reg: Reg,
        /// The registers that are live there. If the file has as many, the free ones do not lie side by side.
        demand: u32,
        /// The registers that the file has to give.
        registers: u32,
    },
    /// Even with all else spilled, one instruction's operands do not fit.
    #[error("at instruction {inst}, {reg} finds no place: the operands take {demand} of {registers} registers")]
    NoRoom {
        /// The instruction.
        inst: usize,
        /// One of its operands.
        reg: Reg,
        /// The registers that its operands take.
        demand: u32,
        /// The registers that the file has to give.
        registers: u32,
    },
    /// Found by [`check`](crate::check): an operand would not have its value.
    #[error("at instruction {inst}, the allocation loses the value of {reg}")]
    Lost {
        /// Where the value is lost.
        inst: usize,
        /// Whose value.
        reg: Reg,
    },
    /// Found by [`check`](crate::check): an operand or an edit lies where it may not.
    #[error("instruction {0} has an operand or an edit that is missing, misaligned or out of place")]
    Misplaced(usize),
}
