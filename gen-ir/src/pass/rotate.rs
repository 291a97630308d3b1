//! Loop rotation: moving a loop's test from its top to its bottom, which saves a branch in each iteration.

use super::ssa::SsaUpdater;
use crate::analysis::{Cfg, Loop};
use crate::arena::Arena;
use crate::{Block, Function, Id, Op};

/// The most instructions of a header that are worth copying.
const MAX_HEADER: usize = 16;

/// Copies each header that can leave its loop to before the loop, as a guard. The header itself becomes the latch.
/// Tells whether anything changed.
pub(super) fn rotate_loops(function: &mut Function, cfg: &mut Cfg, arena: &Arena) -> bool {
    let rotated = arena.collect(cfg.loops().iter().copied().filter(|each| should_rotate(function, cfg, each)));
    if rotated.is_empty() {
        return false;
    }
    let mut updater = SsaUpdater::new(arena);
    for each in &rotated {
        let header = each.header();
        let guard = updater.copy_block(function, header);
        for &preheader in cfg.preds(header).iter().filter(|&&from| !cfg.is_in(from, each)) {
            function.retarget(preheader, header, guard);
        }
        let new_header = cfg.blocks_of(each)[1];
        function.blocks[new_header].unroll = function.blocks[header].unroll.take();
    }
    cfg.update(function);
    updater.finish(function, cfg);
    true
}

fn should_rotate(function: &Function, cfg: &Cfg, which: &Loop) -> bool {
    let exits = |block: Block| function.terminator(block).successors().iter().any(|&to| !cfg.is_in(to, which));
    let (header, latch) = (which.header(), cfg.latch(which));
    let body = &function.insts(header)[function.phis(header).len()..];
    let can_copy = |&id: &Id| function[id].op.is_pure() || matches!(function[id].op, Op::Load(_));
    // Canonical loops are apart. Otherwise the guard of one loop could enter the next at its latch, or an inner loop
    // would come to share its header with this one.
    let is_apart = || {
        let only_enters = |&from: &Block| cfg.is_in(from, which) || function.terminator(from).successors().len() == 1;
        cfg.preds(header).iter().all(only_enters) && cfg.loop_at(cfg.blocks_of(which)[1]).is_none()
    };
    exits(header) && !exits(latch) && is_apart() && body.len() <= MAX_HEADER && body.iter().all(can_copy)
}
