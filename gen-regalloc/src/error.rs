//! Why an allocation fails.

use crate::Reg;

/// Why there is no allocation, or why one is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The register file is empty, or its registers' size is no power of two.
    #[error("the register file is empty or too large, or its registers' size is no power of two")]
    File,
    /// A shape is empty, misaligned, or outside the file.
    #[error("{0} has a shape that the register file cannot hold")]
    Shape(Reg),
    /// The blocks do not cover the instructions in order, or name a block that is not there.
    #[error("block {0} is empty, out of order, names a block that does not exist, or ends in a definition")]
    Block(usize),
    /// An operand names a register or a part that is not there, a part is both defined and updated, or a copy's
    /// operands do not match.
    #[error(
        "instruction {0} has an operand that does not exist or contradicts another, or is a copy between different sizes"
    )]
    Operand(usize),
    /// Spilling is forbidden, and needed.
    #[error("{wanted} registers are live at once, and do not fit into {registers} without spilling")]
    Pressure {
        /// The most registers live at once.
        wanted: u32,
        /// The file's size.
        registers: u32,
    },
    /// Even spilling leaves no room.
    #[error("the fixed and pinned registers and one instruction's operands do not fit into the register file")]
    NoRoom,
    /// Found by [`check`](crate::check): an operand would not have its value.
    #[error("at instruction {inst}, the allocation loses the value of {reg}")]
    Lost {
        /// Where the value is lost.
        inst: usize,
        /// Whose value.
        reg: Reg,
    },
    /// Found by [`check`](crate::check): an operand or a move lies where it may not.
    #[error("instruction {0} has an operand or a move that is missing, misaligned or out of place")]
    Misplaced(usize),
}
