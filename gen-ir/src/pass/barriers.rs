//! Removing barriers that order nothing: no memory that work-items share is touched since the barrier before, or
//! between them and the kernel's end.

use crate::analysis::alias::Region;
use crate::analysis::{Cfg, Location};
use crate::arena::Arena;
use crate::{Block, Fence, Function, Id, Op, Terminator};

/// The strongest fence of the barriers since shared memory was last touched; `None` if there has been no barrier.
type Ordered = Option<Fence>;

/// Tells whether any barrier went. A function that is no kernel keeps all, as its callers are not known.
pub(super) fn remove_redundant_barriers(function: &mut Function, cfg: &Cfg, arena: &Arena) -> bool {
    if function.kernel.is_none() || !function.insts.values().any(|inst| matches!(inst.op, Op::Barrier(_))) {
        return false;
    }
    // A latch is met after its header, so each block starts out with what its own instructions ensure.
    let mut at_end = arena.block_table(function, None);
    for &block in cfg.order() {
        at_end[block] = function.insts(block).iter().fold(None, |ordered, &id| after(function, id, ordered));
    }
    let mut changed = false;
    for &block in cfg.order() {
        let mut ordered = cfg.preds(block).iter().map(|&from| at_end[from]).min().unwrap_or(Some(Fence::Global));
        let mut insts = core::mem::take(&mut function.blocks[block].insts);
        let (count, needed) = (insts.len(), needed_length(function, block, &insts));
        let mut indices = 0..;
        insts.retain(|&id| {
            let is_late = indices.next().is_some_and(|index| index >= needed);
            let is_redundant = matches!(function[id].op, Op::Barrier(fence) if is_late || ordered >= Some(fence));
            ordered = after(function, id, ordered);
            !is_redundant
        });
        changed |= insts.len() != count;
        (function.blocks[block].insts, at_end[block]) = (insts, ordered);
    }
    changed
}

fn touches_shared_memory(function: &Function, id: Id) -> bool {
    let is_shared = |at: Location| !at.is_constant() && at.region() != Some(Region::Private);
    !matches!(function[id].op, Op::Barrier(_) | Op::Fence(_)) && Location::of(function, id).is_some_and(is_shared)
}

fn after(function: &Function, id: Id, before: Ordered) -> Ordered {
    match function[id].op {
        Op::Barrier(fence) => before.max(Some(fence)),
        _ => before.filter(|_| !touches_shared_memory(function, id)),
    }
}

/// How many of a block's instructions can come before an access to shared memory.
fn needed_length(function: &Function, block: Block, insts: &[Id]) -> usize {
    match function.terminator(block) {
        Terminator::Return(_) => insts.iter().rposition(|&id| touches_shared_memory(function, id)).unwrap_or(0),
        _ => insts.len(),
    }
}
