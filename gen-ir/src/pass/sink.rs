//! Sinking pure instructions into the branches that use them: the late schedule of Click, "Global Code Motion / Global
//! Value Numbering".

use cranelift_entity::packed_option::PackedOption;

use crate::analysis::{Cfg, DefBlocks, def_blocks};
use crate::arena::{Arena, Table};
use crate::{Block, Function, Id, Op, Type};

/// The farthest that an instruction sinks, in blocks of the dominator tree. It keeps the pass linear.
const MAX_DISTANCE: usize = 32;

/// Tells whether anything moved.
pub(super) fn sink(function: &mut Function, cfg: &Cfg, arena: &Arena) -> bool {
    if cfg.order().len() == 1 {
        return false;
    }
    let mut all = arena.vec(function.insts.len());
    cfg.order().iter().for_each(|&block| all.extend_from_slice_copy(function.insts(block)));
    let mut sinker =
        Sinker { function, cfg, defs: def_blocks(function, arena), latest: arena.value_table(function, None.into()) };
    for &block in cfg.order() {
        function.terminator_operands(block).iter().for_each(|&operand| sinker.note_use(operand, block));
        for incoming in function.phis(block).iter().flat_map(|&phi| function.incoming(phi)) {
            sinker.note_use(incoming.value, incoming.from);
        }
    }
    // Users are placed before their operands.
    let mut has_moved = false;
    for &id in all.iter().rev() {
        if let Some(block) = sinker.better_block(id) {
            (sinker.defs[id], has_moved) = (block, true);
        }
        function.operands(id).iter().for_each(|&operand| sinker.note_use(operand, sinker.defs[id]));
    }
    if !has_moved {
        return false;
    }
    let Sinker { defs, .. } = sinker;
    for block in function.blocks() {
        let phis = function.phis(block).len();
        function.blocks[block].insts.truncate(phis);
    }
    for id in all.into_iter().filter(|&id| !matches!(function.insts[id].op, Op::Phi(_))) {
        function.blocks[defs[id]].insts.push(id);
    }
    true
}

struct Sinker<'f, 'a> {
    function: &'f Function,
    cfg: &'f Cfg,
    defs: DefBlocks<'a>,
    /// For each value, the nearest block that dominates its uses so far.
    latest: Table<'a, Id, PackedOption<Block>>,
}

impl Sinker<'_, '_> {
    #[inline(always)]
    fn note_use(&mut self, id: Id, user: Block) {
        let latest = &mut self.latest[id];
        *latest = match latest.expand() {
            Some(so_far) if so_far == self.defs[id] => return,
            Some(so_far) if so_far != user => {
                self.cfg.common_dominator_within(so_far, user, MAX_DISTANCE).unwrap_or(self.defs[id])
            }
            _ => user,
        }
        .into();
    }

    fn better_block(&self, id: Id) -> Option<Block> {
        let Self { function, cfg, .. } = *self;
        let (def_block, mut latest) = (self.defs[id], self.latest[id].expand()?);
        if latest == def_block || !function[id].op.is_pure() || matches!(function[id].op, Op::CallResult(_)) {
            return None;
        }
        // Into no loop, and out of none: past an exit, the operands would all have to be kept.
        while let Some(entered) = cfg.loops_around(latest).take_while(|around| !cfg.is_in(def_block, around)).last() {
            latest = cfg.preheader(entered);
        }
        // Nor past a join, if that keeps more values live than it frees.
        let kept = function.operands(id).iter().filter(|&&operand| !function[operand].op.is_leaf()).count();
        let pays = cfg.preds(latest).len() == 1 || kept <= 1 || function[id].ty == Type::Bool;
        (latest != def_block && cfg.loop_of(latest) == cfg.loop_of(def_block) && pays).then_some(latest)
    }
}
