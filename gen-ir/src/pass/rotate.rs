//! Moving a loop's test from its top to its bottom, which saves a branch in each iteration.

use alloc::vec;
use alloc::vec::Vec;

use crate::analysis::Cfg;
use crate::{Block, Function, Id, Op, Terminator};

/// The most instructions of a header that are worth copying.
const MAX_HEADER: usize = 16;

/// Copies each header that can leave its loop to before the loop. Leaves values in private memory, for promotion.
pub(crate) fn rotate_loops(function: &mut Function, cfg: &Cfg) -> bool {
    let mut rotated = vec![false; function.blocks.len()];
    for each in cfg.loops() {
        let leaves = |block: Block| function.terminator(block).successors().iter().any(|&to| !cfg.is_in(to, each));
        let (header, latch) = (each.header(), cfg.order()[each.span().end - 1]);
        let body = &function.insts(header)[function.phis(header).len()..];
        let copyable = |&id: &Id| function[id].op.is_pure() || matches!(function[id].op, Op::Load(_));
        rotated[header.index()] =
            leaves(header) && !leaves(latch) && body.len() <= MAX_HEADER && body.iter().all(copyable);
    }
    if !rotated.contains(&true) {
        return false;
    }
    let mut unphi = rotated.clone();
    for header in function.blocks().filter(|block| rotated[block.index()]) {
        function.terminator(header).successors().iter().for_each(|to| unphi[to.index()] = true);
    }
    function.demote(|block| unphi[block.index()], |home, _| rotated[home.index()]);
    let mut copies: Vec<Id> = function.ids().collect();
    for each in cfg.loops().iter().filter(|each| rotated[each.header().index()]) {
        let (header, guard) = (each.header(), function.add_block());
        function.copy_insts(header, guard, &mut copies);
        if let Terminator::Branch(condition, to) = *function.terminator(header) {
            function.blocks[guard].terminator = Terminator::Branch(copies[condition.index()], to);
        }
        for &from in cfg.preds(header).iter().filter(|&&from| !cfg.is_in(from, each)) {
            function.retarget(from, header, guard);
        }
    }
    true
}
