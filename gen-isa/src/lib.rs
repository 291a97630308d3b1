#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;

mod footprint;
mod instruction;
mod latency;
mod message;
mod opcode;
mod operand;
mod product;
mod region;
pub mod rules;
mod send;
mod state;
mod swsb;
mod target;
mod types;
mod workaround;

pub use footprint::{Footprint, RegisterSet};
pub use instruction::{Instruction, Options};
pub use latency::{Timing, Unit};
pub use message::{AtomicOp, Coherence, Lengths, Message, MessageError, MessageOp, Surface};
pub use opcode::{Format, MathFn, Opcode, SyncFn};
pub use operand::{Arf, Operand, Place, Swizzle};
pub use product::{Product, UnknownTarget};
pub use region::Region;
pub use send::{Descriptor, SendInfo, Sfid};
pub use state::{CondMod, ExecState, Flag, Predicate};
pub use swsb::{Swsb, Token};
pub use target::{Generation, Target};
pub use types::Type;
pub use workaround::Workaround;
