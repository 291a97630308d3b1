#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]
#![cfg_attr(not(feature = "alloc"), expect(dead_code, unused_imports, reason = "only whole programs need them"))]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// Single instructions.
mod allocator;
mod binary;
mod codec;
mod compact;
mod error;
mod fit;

// Whole programs, and text.
#[cfg(feature = "alloc")]
mod encoder;
#[cfg(feature = "alloc")]
pub mod errata;
#[cfg(feature = "alloc")]
mod pairs;
#[cfg(feature = "alloc")]
mod program;
#[cfg(feature = "alloc")]
pub mod scoreboard;
#[cfg(feature = "alloc")]
mod split;
#[cfg(feature = "alloc")]
mod swsb;
#[cfg(feature = "alloc")]
pub mod text;
#[cfg(feature = "alloc")]
mod validate;

// For users' tests.
#[cfg(feature = "proptest")]
pub mod property;
#[cfg(feature = "proptest")]
pub mod strategy;

pub use self::allocator::Allocator;
pub use self::codec::{Decoder, Encoded, decode, encode, encode_into, without_padding};
pub use self::compact::{compact, expand};
pub use self::error::{AtOffset, DecodeError, EncodeError, Part};
pub use self::fit::fit;
#[cfg(feature = "alloc")]
pub use self::{
    encoder::{Condition, Encoder, Error, ErrorKind, Label},
    errata::Erratum,
    split::{SplitError, split},
    text::{assemble, disassemble},
    validate::{Fault, fitting_target, validate, validate_strict},
};
