//! Keeping sub-group operations in their loops.
//!
//! A block in a loop runs once a trip, for the work-items that reach it in that trip. A block outside runs once, for
//! all that have left. So the results of a sub-group operation change if its block drops out of a loop, as it does when
//! a branch after it folds to the exit. An *anchor* prevents that: a back edge from the block that is never taken. Its
//! condition is `any true`, which no pass may fold.

use alloc::vec;
use alloc::vec::Vec;

use cranelift_entity::PrimaryMap;

use crate::analysis::{Cfg, Loop, LoopId};
use crate::arena::{Arena, Table};
use crate::{Block, Function, Incoming, Inst, Op, Terminator, Type};

impl Function {
    /// Gives each block an anchor to a loop's header, which must dominate it.
    pub(crate) fn anchor(&mut self, mut blocks_and_headers: Vec<(Block, Block)>) {
        blocks_and_headers.sort_unstable_by_key(|&(block, header)| (header, block));
        blocks_and_headers.dedup();
        // A block with several anchors grows into a chain, and each new one goes at its end.
        let mut ends: PrimaryMap<Block, Block> = self.blocks().collect();
        for run in blocks_and_headers.chunk_by(|a, b| a.1 == b.1) {
            let header = run[0].1;
            let latches: Vec<Block> =
                run.iter().map(|&(block, _)| self.add_back_edge(&mut ends[block], header)).collect();
            for phi in self.phis(header).to_vec() {
                let value = self.make(Op::Undef, self[phi].ty, &[]);
                let operands = self.incoming(phi).to_vec();
                self.set_incoming(
                    phi,
                    operands.into_iter().chain(latches.iter().map(|&from| Incoming { from, value })),
                );
            }
        }
    }

    /// Moves the terminator of `block` to a new block, which takes its place there. Gives the old one.
    fn add_back_edge(&mut self, block: &mut Block, header: Block) -> Block {
        let (latch, rest) = (*block, self.add_block());
        let truth = self.make(Op::Const(1), Type::Bool, &[]);
        let always = self.append(latch, Inst::new(Op::Any, Type::Bool, &[truth]));
        let terminator =
            core::mem::replace(&mut self.blocks[latch].terminator, Terminator::Branch(always, [rest, header]));
        self.blocks[rest].terminator = terminator;
        terminator.successors().iter().for_each(|&to| self.rename_pred(to, latch, rest));
        *block = rest;
        latch
    }

    fn has_anchor(&self, block: Block, header: Block) -> bool {
        let Terminator::Branch(condition, [_, to]) = *self.terminator(block) else { return false };
        to == header && self[condition].op == Op::Any && self.constant(self[condition].args[0]) == Some(1)
    }

    fn has_subgroup_operation(&self, block: Block) -> bool {
        self.insts(block).iter().any(|&id| self[id].op.is_subgroup())
    }
}

/// For each loop, whether there is a sub-group operation in it.
pub(super) fn convergent_loops<'a>(function: &Function, cfg: &Cfg, arena: &'a Arena) -> Table<'a, LoopId, bool> {
    let mut convergent = arena.table(cfg.loops().len(), false);
    for &block in
        cfg.order().iter().filter(|&&block| cfg.loop_depth(block) > 0 && function.has_subgroup_operation(block))
    {
        cfg.loops_around(block).for_each(|around| convergent[around.id] = true);
    }
    convergent
}

/// Anchors the sub-group operations that folding could take out of a loop. Tells whether there were any.
pub(super) fn anchor_subgroup_operations(function: &mut Function, cfg: &mut Cfg, arena: &Arena) -> bool {
    let convergent = convergent_loops(function, cfg, arena);
    let mut anchors = Vec::new();
    for each in cfg.loops().iter().filter(|each| convergent[each.id]) {
        let needs_anchor =
            |&block: &Block| function.has_subgroup_operation(block) && !function.has_anchor(block, each.header());
        anchors.extend(may_drop_out(function, cfg, each).filter(needs_anchor).map(|block| (block, each.header())));
    }
    let has_any = !anchors.is_empty();
    if has_any {
        function.anchor(anchors);
        cfg.update(function);
    }
    has_any
}

/// The blocks from which a path leaves the loop before it meets a block that every trip runs. The others stay in the
/// loop for as long as there is one.
fn may_drop_out<'a>(function: &Function, cfg: &'a Cfg, of: &Loop) -> impl Iterator<Item = Block> + use<'a> {
    let (header, span) = (of.header(), of.span());
    let latches =
        cfg.preds(header).iter().copied().filter(|&from| cfg.is_in(from, of) && !function.has_anchor(from, header));
    let last_of_every_trip = latches.reduce(|a, b| cfg.common_dominator(a, b)).unwrap_or(header);
    let blocks = cfg.blocks_of(of);
    let mut work: Vec<Block> = cfg.exiting_blocks(function, of).collect();
    let mut found = vec![false; blocks.len()];
    while let Some(block) = work.pop() {
        if !cfg.dominates(block, last_of_every_trip)
            && !core::mem::replace(&mut found[cfg.position(block) - span.start], true)
        {
            work.extend(cfg.preds(block));
        }
    }
    blocks.iter().zip(found).filter_map(|(&block, found)| found.then_some(block))
}
