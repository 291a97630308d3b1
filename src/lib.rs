//! A compiler back end for Intel Gen7 to Xe3 GPUs: compute kernels in, machine code out.
//!
//! This crate is the pipeline. Each stage is a crate of its own, re-exported here under a short name.
//!
//! ```
//! use gen_compiler::ir::{Builder, Kernel, Module, Param, Space};
//! use gen_compiler::{Compiler, Target};
//!
//! let mut b = Builder::kernel("iota", Kernel::new([Param::pointer("out", Space::Global)]));
//! let id = b.global_id(0);
//! let address = b.element(b.param(0), id, 4);
//! b.store(Space::Global, address, id);
//! b.ret(&[]);
//! let mut module = Module::new();
//! module.add_function(b.finish()?);
//!
//! let program = Compiler::new(Target::SKL).compile(&module)?.program;
//! assert_eq!(program.kernels[0].simd, 32);
//! assert!(program.to_zebin()?.starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//! - `std` (default): compiling a module's kernels on several threads. Without it the crate needs only `alloc`.
//! - `spirv` (default): SPIR-V input.
//! - `wgsl`: WGSL input, through `naga`.
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod compiler;
mod describe;
mod error;
mod pipeline;
#[cfg(feature = "wgsl")]
pub mod wgsl;

pub use compiler::{Compiled, Compiler, Summary};
pub use error::Error;
pub use gen_builtins as builtins;
pub use gen_encode as encode;
pub use gen_ir as ir;
pub use gen_ir::pass::Level;
pub use gen_isa as isa;
pub use gen_isa::Target;
pub use gen_mir as mir;
pub use gen_select as select;
pub use gen_select::Options;
#[cfg(feature = "spirv")]
pub use gen_spirv as spirv;
pub use gen_zebin as zebin;
pub use gen_zebin::Program;
pub use pipeline::{Observer, Pass};
