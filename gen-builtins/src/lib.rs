#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;

mod common;
mod convert;
mod division;
mod error;
#[doc(hidden)]
mod expr;
mod float;
mod functions;
mod geometric;
mod integer;
mod library;
mod linear;
mod math;
mod printf;
mod relational;
mod scalar;
mod soft;
mod vector;

pub use convert::{Rounding, Sign};
pub use error::Error;
pub use functions::{Accuracy, LibFunc, VectorFunc};
pub use library::Library;
pub use printf::Printable;

/// The expression layer that the library is written in, which `gen-spirv` shares, and [`Library`]'s calls on its
/// values. It is no part of this crate's API, and changes with any release.
#[doc(hidden)]
pub mod frontend {
    pub use crate::expr::{Emitter, Val};
    pub use crate::printf::printf;
    pub use crate::scalar::call;
    pub use crate::vector::call as call_vector;
}
