//! What a back end needs to lower a function toward its hardware.
//!
//! | item | for |
//! |---|---|
//! | [`rewrite`], [`Rule`], [`Writer`] | Replacing instructions. What is written is folded and value-numbered. |
//! | [`inline`], [`dispatch_generic`] | Lowerings that need new control flow. |
//! | [`Memory`], [`Provided`] | What pointers and parameters become: kinds of memory, and values from the driver. |
//! | [`Origins`], [`Location`], [`AliasClass`] | Points-to and alias analysis. |
//! | [`Uses`], [`Sharing`] | Where values are used, and how widely lanes share them. |
//! | [`Rewriter`], [`Unit`], [`Arena`] | Keeping memory and control flow from one pass to the next. |
//! | [`optimise_into`], [`optimise_lowered`] | The passes that run before lowering, and after it. |
//!
//! The IR's ids implement `EntityRef` and `ReservedValue` of `cranelift-entity` 0.135, so they can be the keys of a
//! `SecondaryMap` and the content of a `PackedOption`.
//!
//! # Preconditions
//!
//! Nothing here verifies its input. If one of these does not hold, a call may panic or give a wrong result.
//!
//! - The function is valid, reducible and free of calls, as [`optimise`](crate::pass::optimise) leaves it.
//! - Where an item asks for a *canonical* function, that is one from `optimise` or [`rewrite`]: each loop has a
//!   preheader and one latch, and equal leaves are one value. After [`inline`] or [`dispatch_generic`], a `rewrite`
//!   makes it canonical again.
//! - A [`Cfg`](crate::analysis::Cfg) or another analysis was made from the same function, since its last change.
//! - An [`Id`](crate::Id) is only used with its own function. A rule meets two: the old one and the writer's.
//!
//! [`Function::verify`](crate::Function::verify) checks what a lowering has made. A function that holds a [`Memory`]
//! or a [`Provided`] prints, but it does not parse, and a module that holds it is invalid.
//!
//! # Example
//!
//! A rule for hardware that divides but has no remainder:
//!
//! ```
//! use gen_ir::analysis::Cfg;
//! use gen_ir::backend::{Rule, Writer, rewrite};
//! use gen_ir::pass::{Level, optimise};
//! use gen_ir::{Id, Inst, Module, Op};
//!
//! struct ExpandRemainder;
//!
//! impl Rule for ExpandRemainder {
//!     fn inst(&mut self, out: &mut Writer, _old: Id, inst: &Inst, args: &[Id]) -> Id {
//!         match (inst.op(), args) {
//!             (Op::RemU, &[a, b]) => {
//!                 let quotient = out.op(Op::DivU, [a, b]);
//!                 let multiple = out.op(Op::Mul, [quotient, b]);
//!                 out.op(Op::Sub, [a, multiple])
//!             }
//!             (op, _) => out.inst(op, inst.ty(), args),
//!         }
//!     }
//! }
//!
//! let module: Module = "
//!     version 1
//!     function divide(a: i32, b: i32) -> i32, i32 {
//!     entry:
//!         quotient: i32 = div_u a, b
//!         remainder: i32 = rem_u a, b
//!         return quotient, remainder
//!     }"
//! .parse()?;
//! let (divide, _) = module.functions().next().unwrap();
//! let function = optimise(&module, divide, Level::Full, &mut |_, _| {})?;
//!
//! let lowered = rewrite(&function, &Cfg::new(&function), &mut ExpandRemainder);
//! lowered.verify()?;
//! let text = lowered.to_string();
//! assert!(!text.contains("rem_u"));
//! // The writer saw that the quotient was there already.
//! assert_eq!(text.matches("div_u").count(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use crate::analysis::alias::{Location, class_of_object, split_address};
pub use crate::analysis::def_use::Uses;
pub use crate::analysis::origins::Origins;
pub use crate::analysis::uniformity::Sharing;
pub use crate::arena::{Arena, Table};
pub use crate::lowered::{Memory, Property, Provided};
pub use crate::memory::AliasClass;
pub use crate::pass::generic::dispatch_generic;
pub use crate::pass::inline::inline;
pub use crate::pass::{Unit, optimise_into, optimise_lowered};
pub use crate::rewrite::{Rewriter, Rule, Writer, rewrite};
