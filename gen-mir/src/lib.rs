#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;

mod context;
mod error;
mod flow;
mod function;
mod id;
mod inst;
mod memory;
mod options;
mod pass;
mod passes;
mod register;
mod text;
mod verify;

pub use context::Context;
pub use error::{Error, Location};
pub use flow::{Exits, ThreadGraph};
pub use function::{Frame, Function, Statistics};
pub use id::{Block, Label, VReg};
pub use inst::{Divergence, Inst, Kind, Operand, Segment};
pub use memory::{Data, Hints, ImageOperation, Message, MessageLayout, Operation, Space};
pub use options::Options;
pub use pass::Pass;
pub use passes::{Code, Pressure, Relocation};
pub use register::{Register, RegisterKind};
pub use text::parse;
