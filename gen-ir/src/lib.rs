//! A scalar SSA IR for GPU compute kernels.
//!
//! A [`Module`] holds [`Function`]s and [`Global`] variables. A function describes what one work-item does; a
//! [`Kernel`] is a function that the host can launch. Make functions with a [`Builder`]:
//!
//! ```
//! use gen_ir::{Builder, Kernel, Module, Op, Param, Space, Type};
//!
//! let mut b = Builder::kernel("double", Kernel::new([Param::pointer("data", Space::Global)]));
//! let index = b.global_id(0);
//! let address = b.element(b.param(0), index, 4);
//! let x = b.load(Type::F32, Space::Global, address);
//! let twice = b.binary(Op::FAdd, x, x);
//! b.store(Space::Global, address, twice);
//! b.ret(&[]);
//!
//! let mut module = Module::new();
//! module.add_function(b.finish()?);
//! assert_eq!(module.kernels().count(), 1);
//! # Ok::<(), gen_ir::Error>(())
//! ```
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod analysis;
mod arena;
pub mod backend;
mod builder;
mod effects;
mod error;
mod eval;
mod function;
mod id;
mod image;
pub mod interp;
mod intrinsic;
mod kernel;
mod line;
mod lowered;
pub mod matrix;
mod memory;
mod module;
mod op;
pub mod pass;
mod relation;
mod rewrite;
mod rules;
mod text;
mod types;
mod typing;
mod verify;
mod work_item;

pub use builder::{Builder, BuilderContext, Value, Variable};
pub use effects::Effects;
pub use error::{Error, ErrorKind};
pub use function::{Function, Incoming, Inst, Slot, Terminator, Unroll};
pub use id::{Block, FunctionId, GlobalId, Id, SlotId};
pub use image::{Addressing, ImageType, Sampler};
pub use intrinsic::Intrinsic;
pub use kernel::{AccessQualifier, Kernel, Param, ParamKind, SourcePosition};
pub use line::Line;
pub use memory::{Access, AtomicOp, Fence, Space};
pub use module::{Global, Module};
pub use op::{List, Op, Reduction};
pub use relation::{FloatCond, IntCond};
pub use text::ParseError;
pub use types::Type;
pub use work_item::{Axis, Builtin};
