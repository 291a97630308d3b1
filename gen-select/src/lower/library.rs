//! Replacing operations that are too long to expand in place, or that need branches, by functions that are then inlined.

use alloc::string::ToString;
use alloc::vec::Vec;
use core::hash::Hash;

use gen_builtins::{LibFunc, Library, Sign};
use gen_ir::backend::{Arena, inline};
use gen_ir::pass::MAX_INSTRUCTIONS;
use gen_ir::{Builder, Function, Id, Module, Op, Type};
use gen_isa::Target;
use hashbrown::HashMap;

use crate::error::{Error, within};

/// Replaces each instruction for which `pick` names a routine by the function that `build` makes for that. Tells whether
/// there were any.
pub(super) fn replace<R: Eq + Hash>(
    function: &mut Function,
    pick: impl Fn(&Function, Id) -> Option<R>,
    build: impl Fn(&R) -> Result<Function, Error>,
) -> Result<bool, Error> {
    let (mut library, mut made, mut size) = (Module::new(), HashMap::new(), function.ids().len());
    for routine in function.blocks().flat_map(|block| function.insts(block)).filter_map(|&id| pick(function, id)) {
        let callee = match made.get(&routine) {
            Some(&known) => known,
            None => {
                let callee = library.add_function(build(&routine)?);
                *made.entry(routine).or_insert(callee)
            }
        };
        size += library.function(callee).map_or(0, |callee| callee.ids().len());
        within("instructions, with the routines for what the target lacks", size as u64, MAX_INSTRUCTIONS as u64)?;
    }
    if !made.is_empty() {
        inline(function, &library, &Arena::default(), |function, id| made.get(&pick(function, id)?).copied());
    }
    Ok(!made.is_empty())
}

/// Arithmetic that `gen-builtins` has a function for.
#[derive(PartialEq, Eq, Hash)]
enum Routine {
    /// A 64-bit quotient or remainder. A divisor that is an extended dword takes a third fewer instructions.
    Divide { op: Op, has_narrow_divisor: bool },
    /// An operation on doubles, with so many operands of the type `from`.
    Double { op: Op, ty: Type, from: Type, operands: usize },
}

/// Tells whether there were any such operations.
pub(super) fn call_library(function: &mut Function, target: Target) -> Result<bool, Error> {
    replace(
        function,
        #[inline(always)]
        |function, id| Routine::of(function, id, target),
        Routine::build,
    )
}

impl Routine {
    #[inline(always)]
    fn of(function: &Function, id: Id, target: Target) -> Option<Self> {
        use Op::*;
        let (op, ty, args) = (function[id].op(), function[id].ty(), function[id].args());
        let double = || {
            let from = function[*args.first()?].ty();
            (ty == Type::F64 || from == Type::F64).then_some(Self::Double { op, ty, from, operands: args.len() })
        };
        match op {
            DivS | DivU | RemS | RemU if ty == Type::I64 => {
                let has_narrow_divisor = function[args[1]].op() == SExt && matches!(op, DivS | RemS);
                Some(Self::Divide { op, has_narrow_divisor })
            }
            FDiv | Sqrt if !target.has_division_macros() => double(),
            FToS | FToU | SToF | UToF if !target.has_int64() && [ty, function[args[0]].ty()].contains(&Type::I64) => {
                double()
            }
            _ if target.has_fp64() => None,
            // These only move bits.
            Select | Bitcast | Low | High | Pack | Load(_) | Store(_) | Shuffle | BroadcastFirst => None,
            _ => double(),
        }
    }

    fn build(&self) -> Result<Function, Error> {
        let internal = |error: gen_builtins::Error| Error::Internal(error.to_string());
        let (mut b, result);
        match *self {
            Self::Divide { op, has_narrow_divisor } => {
                b = Builder::function("divide", &[Type::I64; 2], &[Type::I64]);
                let args = [
                    b.param(0),
                    b.convert(Op::Trunc, if has_narrow_divisor { Type::I32 } else { Type::I64 }, b.param(1)),
                ];
                let sign = if matches!(op, Op::DivS | Op::RemS) { Sign::Signed } else { Sign::Unsigned };
                let [quotient, remainder] =
                    Library::new().call(&mut b, LibFunc::DivRem64(sign), &args).map_err(internal)?;
                result = if matches!(op, Op::DivS | Op::DivU) { quotient } else { remainder };
            }
            Self::Double { op, ty, from, operands } => {
                b = Builder::function("double", &[from; 3][..operands], &[ty]);
                let args: Vec<_> = (0..operands).map(|n| b.param(n)).collect();
                result = Library::new().soft_double(&mut b, op, ty, &args).map_err(internal)?;
            }
        }
        b.ret(&[result]);
        Ok(b.finish()?)
    }
}
