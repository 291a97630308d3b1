#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

#[cfg(test)]
extern crate alloc;

mod arf;
mod footprint;
mod instruction;
mod latency;
mod matrix;
mod message;
mod opcode;
mod operand;
pub mod payload;
mod product;
mod region;
mod register_set;
pub mod rules;
mod send;
mod state;
mod swsb;
mod target;
mod types;
mod workaround;

pub use arf::Arf;
pub use footprint::Footprint;
pub use instruction::{Instruction, Options};
pub use latency::{Timing, Unit};
pub use matrix::MatrixShape;
pub use message::{
    AtomicOp, Caching, Coherence, Flush, Lengths, Lookup, Message, MessageError, MessageOp, Scope, Surface,
};
pub use opcode::{Format, MathFn, Opcode, SyncFn};
pub use operand::{Operand, Place, Swizzle};
pub use product::{Part, Product, UnknownTarget};
pub use region::Region;
pub use register_set::{RegisterRun, RegisterSet};
pub use send::{Descriptor, SendInfo, Sfid};
pub use state::{CondMod, ExecState, Flag, Predicate};
pub use swsb::{Pipe, Pipes, Swsb, Token};
pub use target::{Generation, IdField, Target};
pub use types::Type;
pub use workaround::Workaround;
