#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

// The layers, from the bottom. A module uses only those that are named before it.
//
// - A machine's state: `error`, `vector`, `registers`, `operand`, `memory`, `image`.
// - One instruction: `alu`, `flow`, `check`, `message`, `matrix`, `footprint`.
// - What a launch reads: `code`, `trace`, `simulator`, `job`.
// - What it costs: `timing`, `scoreboard`, `report`, `path`, `pipeline`, `history`.
// - Running it: `thread`, `gang`, `group`, `parallel`, `origin`, `run`.
// - The entry points: `address_space`, `launch`, `argument`, `raw`, `fragment`.

mod address_space;
mod alu;
mod argument;
mod check;
mod code;
mod error;
mod flow;
mod footprint;
mod fragment;
mod gang;
mod group;
mod history;
mod image;
mod job;
mod launch;
mod matrix;
mod memory;
mod message;
mod operand;
mod origin;
mod parallel;
mod path;
mod pipeline;
mod raw;
mod registers;
mod report;
mod run;
mod scoreboard;
mod simulator;
mod thread;
mod timing;
mod trace;
mod vector;

pub use alu::MathAccuracy;
pub use argument::Argument;
pub use check::Check;
pub use error::{Cause, Context, Error, Fault, Related, ThreadId};
pub use image::texel;
pub use launch::Launch;
pub use message::Request;
pub use raw::{RawBuffer, RawLaunch};
pub use registers::Registers;
pub use report::Report;
pub use simulator::Simulator;
pub use timing::{Bound, Limit, Profiled};
pub use trace::Step;
