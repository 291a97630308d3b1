#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;

mod argument;
mod bind;
mod dispatch;
mod error;
mod grid;
mod image;
mod kernel;
pub mod printf;
mod program;
mod runtime;
mod sampler;
mod segment;
mod source;
mod zebin;

pub use argument::{Access, AccessQualifier, Argument, ArgumentKind, Binding, Qualifiers};
pub use bind::Value;
pub use dispatch::{Dispatch, ImageSurface, Surface};
pub use error::Error;
pub use gen_isa::payload::{Content, Field, Property};
pub use grid::Grid;
pub use image::{ChannelType, Image, ImageType, Order};
pub use kernel::{Kernel, SourceLine};
pub use program::Program;
pub use sampler::{Addressing, Filter, Sampler};
pub use segment::{Addresses, Relocation, RelocationKind, Segment, SegmentId};
