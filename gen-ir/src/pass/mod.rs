//! The optimiser.

mod barriers;
mod bypass;
mod convergence;
mod dead_stores;
mod edit;
mod flatten;
pub(crate) mod generic;
mod hoist_loads;
pub(crate) mod inline;
mod lcssa;
mod licm;
mod limits;
mod pipeline;
mod promote;
mod ranges;
mod reducible;
mod refills;
mod rotate;
mod select_elements;
mod sink;
mod sink_stores;
mod split_pointers;
mod ssa;
mod strength;
mod tables;
#[cfg(test)]
mod tests;
mod thread;
mod unit;
mod unroll;
mod unswitch;

use alloc::format;

pub use self::limits::{MAX_INSTRUCTIONS, MAX_LOOP_DEPTH};
use self::pipeline::{Pass, Pipeline};
pub(crate) use self::promote::promote;
pub use self::unit::Unit;
use crate::{Error, ErrorKind, Function, FunctionId, Module};

/// How many times unrolling may uncover more, as when an outer loop turns out small once its arrays are values.
const MAX_UNROLLINGS: usize = 3;
/// On how many conditions a loop is unswitched. Each doubles its code.
const MAX_UNSWITCHINGS: usize = 2;

/// How hard to work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// Only what a back end needs, for the quickest compile.
    Quick,
    /// Everything.
    #[default]
    Full,
}

/// Gives one function of a module with no calls and no cycle of two entries, and optimised as `level` says.
///
/// `observe` is shown the function after each pass, with the pass's name.
///
/// # Errors
/// The module is [invalid](Module::verify), or the function is not in it, is recursive, or passes [`MAX_INSTRUCTIONS`]
/// or [`MAX_LOOP_DEPTH`].
///
/// ```
/// use gen_ir::Module;
/// use gen_ir::pass::{Level, optimise};
///
/// let module: Module = "
///     version 1
///     function six() -> i32 {
///     entry:
///         product: i32 = mul 2, 3
///         return product
///     }"
/// .parse()?;
/// let (six, _) = module.functions().next().unwrap();
/// let function = optimise(&module, six, Level::Full, &mut |_, _| {})?;
/// assert!(function.to_string().contains("return 6"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn optimise(
    module: &Module,
    id: FunctionId,
    level: Level,
    observe: &mut dyn FnMut(&'static str, &Function),
) -> Result<Function, Error> {
    let mut unit = Unit::default();
    optimise_into(&mut unit, module, id, level, observe).map(|()| unit.function)
}

/// As [`optimise`], into the memory of `unit`.
///
/// # Errors
/// As for [`optimise`].
pub fn optimise_into(
    unit: &mut Unit,
    module: &Module,
    id: FunctionId,
    level: Level,
    observe: &mut dyn FnMut(&'static str, &Function),
) -> Result<(), Error> {
    module.verify()?;
    if module.function(id).is_none() {
        return Err(Error::new(ErrorKind::Invalid, &format!("{id}"), "the module has no such function"));
    }
    let mut pipeline = Pipeline::new(module, unit, observe);
    pipeline.inline(id)?;
    pipeline.run(Pass::MakeReducible)?;
    pipeline.check_loop_depth()?;
    pipeline.run(Pass::Anchor)?;
    pipeline.run(Pass::Promote)?;
    if level == Level::Full {
        // These find most of their work in the front end's own code, and then share its simplification.
        pipeline.run(Pass::ThreadJumps)?;
        pipeline.run(Pass::Flatten)?;
        pipeline.run(Pass::Rotate)?;
    }
    pipeline.run(Pass::Simplify)?;
    pipeline.promote_all()?;
    if level == Level::Full {
        pipeline.run_and_clean_up(Pass::ThreadJumps)?;
        pipeline.run_and_clean_up(Pass::Flatten)?;
        pipeline.run_and_clean_up(Pass::Rotate)?;
        for _ in 0..MAX_UNROLLINGS {
            if !pipeline.run(Pass::Unroll)? {
                break;
            }
            if pipeline.run(Pass::Promote)? {
                pipeline.run(Pass::Flatten)?;
                pipeline.run(Pass::Simplify)?;
                pipeline.promote_all()?;
            }
            pipeline.run_and_clean_up(Pass::Flatten)?;
        }
        if pipeline.run_and_clean_up(Pass::SplitPointers)? {
            pipeline.run_and_clean_up(Pass::Flatten)?;
        }
        pipeline.run_and_clean_up(Pass::SelectElements)?;
        pipeline.run_and_clean_up(Pass::ShareRefills)?;
        pipeline.run_and_clean_up(Pass::PropagateRanges)?;
        for _ in 0..MAX_UNSWITCHINGS {
            if !pipeline.run_and_clean_up(Pass::Unswitch)? {
                break;
            }
        }
        if pipeline.run_and_clean_up(Pass::UnrollPartially)? {
            pipeline.run_and_clean_up(Pass::PropagateRanges)?;
        }
    }
    Ok(())
}

/// The passes that run last, once a back end has lowered pointers and so shown all address arithmetic. The function
/// must be [canonical](crate::backend#preconditions), with the variables of `module`.
///
/// `observe` is shown the function after each pass.
///
/// # Errors
/// As for [`optimise`].
pub fn optimise_lowered(
    module: &Module,
    unit: &mut Unit,
    observe: &mut dyn FnMut(&'static str, &Function),
) -> Result<(), Error> {
    let mut pipeline = Pipeline::new(module, unit, observe);
    pipeline.run(Pass::RemoveDeadStores)?;
    pipeline.run(Pass::RemoveBarriers)?;
    pipeline.run(Pass::Licm)?;
    pipeline.run(Pass::HoistLoads)?;
    pipeline.run(Pass::Sink)?;
    if pipeline.run(Pass::SinkStores)? {
        pipeline.run(Pass::Simplify)?;
    }
    pipeline.run(Pass::ReduceStrength)?;
    pipeline.run(Pass::Bypass)?;
    Ok(())
}
