#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;

mod binary;
mod builtins;
mod emit;
mod error;
pub mod limits;
mod math;
mod module;
mod operations;
mod options;
mod translate;

pub use error::{Error, ErrorKind};
pub use options::{Constant, Options};

/// Translates the compute kernels of a SPIR-V module, of either byte order, into verified IR.
///
/// Each kernel becomes one function, with all its calls inlined.
///
/// # Errors
/// The module is not valid SPIR-V, a kernel uses something unsupported, the input is beyond the [`limits`], or
/// `options` name what the module does not have.
pub fn translate(bytes: &[u8], options: &Options) -> Result<gen_ir::Module, Error> {
    let binary = binary::Binary::new(bytes)?;
    translate::module(&module::Module::read(&binary, options)?)
}

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes())
}
