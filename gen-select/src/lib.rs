#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;

mod builder;
mod context;
mod data;
mod demands;
mod error;
mod kernel;
mod limits;
mod lower;
mod options;
mod select;
mod stages;
mod width;

pub use builder::{Builder, State, Value};
pub use context::Context;
pub use data::{Data, MAX_DATA_BYTES};
pub use error::Error;
pub use gen_mir::Segment;
pub use kernel::Lowered;
pub use limits::{LOCAL_ALIGN, MAX_PAYLOAD_BYTES, MAX_PRIVATE_BYTES};
pub use lower::Parameter;
pub use options::Options;
pub use stages::{Observer, Optimised, Selected};
pub use width::Width;
