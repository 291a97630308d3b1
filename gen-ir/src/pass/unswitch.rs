//! Loop unswitching: a loop that branches on a loop-invariant condition becomes two, and the branch goes before them.
//!
//! The condition must be the same in the whole group. Otherwise a thread would run both loops, and work-items that
//! should meet at a barrier or a sub-group operation would be in different ones.

use alloc::vec::Vec;

use super::ssa::SsaUpdater;
use super::unroll::{Budget, Motive};
use crate::analysis::uniformity::{Sharing, Uniformity};
use crate::analysis::{Cfg, DefBlocks, Loop, def_blocks};
use crate::arena::Arena;
use crate::{Block, Function, Id, Inst, Op, Terminator};

/// A longer loop gains too little to pay for its copy.
const MAX_SIZE: usize = 64;
/// How deep a condition's computation is followed.
const MAX_DEPTH: u32 = 4;

/// Unswitches each small innermost loop on one branch. Tells whether there were any.
pub(super) fn unswitch_loops(function: &mut Function, cfg: &mut Cfg, budget: &mut Budget, arena: &Arena) -> bool {
    let is_small =
        |which: &&Loop| (2..MAX_SIZE).contains(&which.span().len()) && cfg.loop_size(function, which) <= MAX_SIZE;
    let loops: Vec<&Loop> = cfg.loops().iter().filter(is_small).filter(|each| cfg.is_innermost(each)).collect();
    if loops.is_empty() {
        return false;
    }
    let (defs, mut uniform, mut plans) = (def_blocks(function, arena), None, Vec::new());
    for each in loops {
        let can_unswitch = |&&block: &&Block| {
            matches!(*function.terminator(block), Terminator::Branch(condition, _)
                if is_invariant(function, cfg, &defs, each, condition, MAX_DEPTH)
                    && (always_runs(function, cfg, each, block) || is_specified(function, condition, MAX_DEPTH)))
                && !uniform
                    .get_or_insert_with(|| Uniformity::for_sharing(function, cfg, Sharing::Group, |_| false))
                    .is_divergent_branch(block)
        };
        if let Some(&block) = cfg.blocks_of(each).iter().find(can_unswitch)
            && budget.spend(Motive::Overhead, cfg.loop_size(function, each))
        {
            plans.push((each, block));
        }
    }
    if plans.is_empty() {
        return false;
    }
    let mut updater = SsaUpdater::new(arena);
    for (each, block) in plans {
        let Terminator::Branch(condition, _) = *function.terminator(block) else { continue };
        let condition = hoist(function, cfg, &defs, each, condition);
        let copy = updater.copy_loop(function, cfg, each);
        for (block, side) in [(block, 0), (copy(block), 1)] {
            function.blocks[block].terminator = Terminator::Jump(function.terminator(block).successors()[side]);
        }
        let headers = [each.header(), copy(each.header())];
        function.blocks[cfg.preheader(each)].terminator = Terminator::Branch(condition, headers);
    }
    cfg.update(function);
    updater.finish(function, cfg);
    true
}

fn is_invariant(function: &Function, cfg: &Cfg, defs: &DefBlocks, of: &Loop, value: Id, depth: u32) -> bool {
    let is_operand_invariant = |&arg: &Id| is_invariant(function, cfg, defs, of, arg, depth - 1);
    !cfg.is_in(defs[value], of)
        || depth > 0 && is_arithmetic(&function[value]) && function[value].args().iter().all(is_operand_invariant)
}

fn is_arithmetic(inst: &Inst) -> bool {
    inst.op.is_pure() && inst.op.list().is_none()
}

/// Whether the loop's first iteration is certain to reach `block`.
fn always_runs(function: &Function, cfg: &Cfg, of: &Loop, block: Block) -> bool {
    cfg.dominates_latch(block, of) && cfg.exiting_blocks(function, of).all(|exiting| cfg.dominates(block, exiting))
}

/// Whether a value is never unspecified, so that it is safe to branch on even where the program would not.
fn is_specified(function: &Function, value: Id, depth: u32) -> bool {
    let inst = &function[value];
    is_arithmetic(inst)
        && !matches!(inst.op, Op::Undef | Op::DivS | Op::DivU | Op::RemS | Op::RemU)
        && inst.args().iter().all(|&arg| depth > 0 && is_specified(function, arg, depth - 1))
}

/// Computes a value that [`is_invariant`] in the loop's preheader.
fn hoist(function: &mut Function, cfg: &Cfg, defs: &DefBlocks, of: &Loop, value: Id) -> Id {
    if !cfg.is_in(defs[value], of) {
        return value;
    }
    let mut inst: Inst = function[value];
    inst.args_mut().iter_mut().for_each(|arg| *arg = hoist(function, cfg, defs, of, *arg));
    function.append(cfg.preheader(of), inst)
}
