//! Why machine IR cannot be read or compiled.

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt;

use crate::id::{Block, VReg};

/// An instruction's place in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Its block.
    pub block: Block,
    /// Its place there, counted from 0.
    pub index: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "instruction {} of {}", self.index, self.block)
    }
}

/// Why machine IR cannot be read or compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text cannot be read.
    #[error("line {line}: {message}")]
    #[non_exhaustive]
    Syntax {
        /// Counted from 1.
        line: usize,
        /// What is wrong.
        message: String,
    },
    /// The function breaks a rule of [`Function::verify`](crate::Function::verify) or of the hardware, or a pass is run
    /// out of turn. The message names the place.
    #[error("{0}")]
    Invalid(String),
    /// The registers do not suffice, and spilling is forbidden or does not help.
    #[error("at {at}, {value} finds no place{}: {demand} of {registers} registers are live", how(*.may_spill))]
    #[non_exhaustive]
    Registers {
        /// Where the room runs out.
        at: Location,
        /// A value that is live there.
        value: VReg,
        /// How many registers are wanted there.
        demand: u32,
        /// How many there are to give.
        registers: u32,
        /// Whether spilling was allowed.
        may_spill: bool,
    },
    /// Private variables and spills take too much memory.
    #[error("it needs {needed} bytes of scratch space a thread, and the limit is {limit}")]
    #[non_exhaustive]
    Scratch {
        /// How many bytes they take.
        needed: u64,
        /// How many there are.
        limit: u32,
    },
    /// The encoder refuses an instruction.
    #[error(transparent)]
    Encode(#[from] Box<gen_encode::Error>),
}

fn how(may_spill: bool) -> &'static str {
    if may_spill { "" } else { " without spilling" }
}

impl Error {
    pub(crate) fn invalid(place: impl fmt::Display, problem: impl fmt::Display) -> Self {
        Self::Invalid(alloc::format!("{place}: {problem}"))
    }
}
