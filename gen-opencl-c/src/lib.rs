#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

mod device;
mod error;
mod front_end;
mod job;
mod llvm_ir;
mod options;
mod unit;

pub use device::{Device, OPENCL_VERSION};
pub use error::Error;
pub use front_end::{FrontEnd, Object, Output};
pub use options::{BuildOptions, Flag, Version};
pub use unit::Source;
