#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;

use alloc::vec::Vec;

mod binary;
mod context;
mod error;
pub mod limits;
mod module;
mod operations;
mod options;
mod outline;
mod translate;

pub use binary::is_spirv;
pub use context::Context;
pub use error::{Error, ErrorKind};
pub use options::{Constant, Options};
pub use outline::{KernelOutline, Outline, with_defaults};

/// Translates the compute kernels of a SPIR-V module, of either byte order, into verified IR.
///
/// The module has the kernels, and the functions that they call.
///
/// # Errors
/// The module is not valid SPIR-V, a kernel uses something unsupported, the input is beyond the [`limits`], or
/// `options` do not fit the module.
pub fn translate(bytes: &[u8], options: &Options) -> Result<gen_ir::Module, Error> {
    Context::default().translate(bytes, options)
}

/// What [`translate_each`] makes of a module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translation {
    /// The kernels that could be translated. There may be none.
    pub module: gen_ir::Module,
    /// For each other kernel, in the module's order, why not. [`Error::kernel`] names it.
    pub refused: Vec<Error>,
    /// The ids given to [`Options::specialize`] that the module does not have, in rising order.
    pub unknown_constants: Vec<u32>,
}

/// As [`translate`], but goes on past a kernel that is refused.
///
/// # Errors
/// The fault is not one kernel's.
pub fn translate_each(bytes: &[u8], options: &Options) -> Result<Translation, Error> {
    Context::default().translate_each(bytes, options)
}
