//! Loop-closed SSA (LCSSA): a value that is used after its loop passes through a phi at each exit.
//!
//! When such a loop is unrolled, each copy of an exit brings its own copy of the value to that phi.

use alloc::vec::Vec;

use super::ssa::SsaUpdater;
use crate::analysis::{Cfg, DefBlocks, Groups, Loop, LoopId, def_blocks};
use crate::arena::Arena;
use crate::{Block, Function, Id, Incoming, List, Op};

/// Closes the loops that `wanted` picks. Control flow stays as it is.
pub(crate) fn close_loops(function: &mut Function, cfg: &Cfg, arena: &Arena, wanted: impl Fn(&Loop) -> bool) {
    let defs = def_blocks(function, arena);
    let live_out = live_out(function, cfg, &defs, wanted);
    if live_out.is_empty() {
        return;
    }
    let live_out = Groups::new(arena, cfg.loops().len(), live_out.iter().copied());
    let mut updater = SsaUpdater::new(arena);
    for each in cfg.loops().iter().filter(|each| !live_out[each.id].is_empty()) {
        let successors = cfg.blocks_of(each).iter().flat_map(|&block| function.terminator(block).successors());
        let mut exits: Vec<Block> = successors.copied().filter(|&to| !cfg.is_in(to, each)).collect();
        exits.sort_unstable();
        exits.dedup();
        for exit in exits {
            let mut phis = Vec::new();
            for &value in live_out[each.id].iter().filter(|&&value| cfg.dominates(defs[value], exit)) {
                let phi = function.make_in(&mut phis, Op::Phi(List::default()), function[value].ty, &[]);
                function.set_incoming(phi, cfg.preds(exit).iter().map(|&from| Incoming { from, value }));
                updater.add_definition(function, value, phi);
            }
            function.blocks[exit].insts.splice(..0, phis);
        }
    }
    updater.finish(function, cfg);
}

/// The values that are defined in a wanted loop and used outside it, each with that loop's index.
fn live_out(function: &Function, cfg: &Cfg, defs: &DefBlocks, wanted: impl Fn(&Loop) -> bool) -> Vec<(LoopId, Id)> {
    let mut found = Vec::new();
    let mut note_use = |value: Id, user: Block| {
        let left = cfg.loops_around(defs[value]).take_while(|around| !cfg.is_in(user, around));
        found.extend(left.filter(|left| wanted(left)).map(|left| (left.id, value)));
    };
    for &block in cfg.order() {
        for &id in function.insts(block) {
            function.operands(id).iter().for_each(|&arg| note_use(arg, block));
            function.incoming(id).iter().for_each(|incoming| note_use(incoming.value, incoming.from));
        }
        function.terminator_operands(block).iter().for_each(|&operand| note_use(operand, block));
    }
    found.sort_unstable();
    found.dedup();
    found
}
