//! The blocks that a kernel will have in machine IR.
//!
//! They are the IR's, in the same order, and some more: the thread's one end, and after a latch a block for its other
//! edge, unless that leads to the next block anyway.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::{Block, Function, Terminator};
use gen_isa::Target;
use gen_mir::{self as mir, Exits, ThreadGraph};

use crate::error::Error;

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) blocks: PrimaryMap<mir::Block, Exits>,
    /// What each block of the IR becomes.
    pub(crate) of: SecondaryMap<Block, mir::Block>,
    pub(crate) thread: ThreadGraph,
}

impl Layout {
    pub(super) fn update(
        &mut self,
        target: Target,
        function: &Function,
        cfg: &Cfg,
        uniformity: &Uniformity,
    ) -> Result<(), Error> {
        // The side of a latch's branch that needs a block of its own.
        let detour = |block: Block| {
            let Terminator::Branch(_, to) = function.terminator(block) else { return None };
            let (here, places) = (cfg.position(block), to.map(|to| cfg.position(to)));
            let back = (0..2).filter(|&side| places[side] <= here).max_by_key(|&side| places[side])?;
            (places[1 - back] != here + 1).then_some(1 - back)
        };
        let Self { blocks, of, thread } = self;
        of.clear();
        let end = cfg.order().iter().fold(0, |next, &block| {
            of[block] = mir::Block::new(next);
            next + 1 + usize::from(detour(block).is_some())
        });
        blocks.clear();
        for &block in cfg.order() {
            let mut successors = [0, 1].map(|side| function.terminator(block).successors().get(side).map(|&to| of[to]));
            successors[0].get_or_insert(mir::Block::new(end));
            let onward = detour(block).map(|side| successors[side].replace(of[block].next()));
            blocks.push(Exits { successors, diverges: uniformity.is_divergent_branch(block) });
            onward.into_iter().for_each(|to| _ = blocks.push(Exits { successors: [to, None], diverges: false }));
        }
        blocks.push(Exits::default());
        Ok(thread.compute(target, blocks.values().copied())?)
    }

    /// Whether each lane looks at its own bit of the condition that ends a block.
    pub(crate) fn reads_every_lane(&self, block: Block) -> bool {
        self.thread.reads_every_lane(self.of[block])
    }
}
