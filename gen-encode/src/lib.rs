#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod binary;
mod codec;
mod compact;
mod encoder;
pub mod errata;
mod error;
mod pairs;
mod program;
pub mod scoreboard;
mod split;
#[cfg(feature = "proptest")]
pub mod strategy;
mod swsb;
pub mod text;
mod validate;

pub use codec::{Decoder, Encoded, decode, encode, without_padding};
pub use compact::{compact, expand};
pub use encoder::{Encoder, Error, ErrorKind, Label};
pub use errata::Erratum;
pub use error::{AtOffset, DecodeError, EncodeError, Part};
pub use split::{SplitError, fit, split};
pub use text::{assemble, disassemble};
pub use validate::{Fault, fitting_target, validate, validate_strict};
