//! Intel Gen7 to Xe-LP GPUs as data: targets, instructions, messages and hardware rules.
//!
//! ```
//! use gen_isa::{ExecState, Instruction, Opcode, Operand, Target, Type};
//!
//! // add (16|M0) r10.0<1>:f r20.0<8;8,1>:f 1.0:f
//! let (sum, x) = (Operand::grf(10, Type::F), Operand::grf(20, Type::F));
//! let add = Instruction::binary(Opcode::Add, ExecState::new(16), sum, x, 1.0f32.into());
//! assert_eq!(add.dst.extent(add.state.width), 2 * Target::SKL.register_bytes());
//! ```
#![no_std]

extern crate alloc;

mod footprint;
mod instruction;
mod latency;
mod message;
mod opcode;
mod operand;
mod region;
pub mod rules;
mod send;
mod state;
mod swsb;
mod target;
mod types;

pub use footprint::{Footprint, RegisterSet};
pub use instruction::{Instruction, Options};
pub use latency::{Timing, Unit};
pub use message::{AtomicOp, Coherence, Lengths, Message, MessageError, MessageOp, Surface};
pub use opcode::{Format, MathFn, Opcode, SyncFn};
pub use operand::{Arf, Operand, Place, Swizzle};
pub use region::Region;
pub use send::{Descriptor, SendInfo, Sfid};
pub use state::{CondMod, ExecState, Flag, Predicate};
pub use swsb::{Swsb, Token};
pub use target::{Generation, Target, UnknownTarget};
pub use types::Type;
