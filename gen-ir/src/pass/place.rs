//! Choosing the block in which each movable instruction runs (Click, "Global Code Motion / Global Value Numbering").

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;

use crate::analysis::{Cfg, Groups, Loop, homes};
use crate::{Block, Function, Id, Op, Terminator};

/// The farthest that an instruction sinks, in blocks of the dominator tree. It keeps the pass linear.
const MAX_SINK: usize = 32;

/// Moves pure instructions out of loops, and into the branches that use them. The function comes from the rewriter.
///
/// `may_hoist` is asked about each load and each loop that it could leave. It must only allow a load that cannot
/// fault, and whose memory does not change in that loop.
pub fn place(function: &mut Function, cfg: &Cfg, mut may_hoist: impl FnMut(&Function, Id, &Loop) -> bool) {
    if cfg.order().len() == 1 {
        return;
    }
    let mut homes = homes(function);
    let mut all: Vec<Id> = cfg.order().iter().flat_map(|&block| function.insts(block)).copied().collect();
    if !cfg.loops().is_empty() {
        hoist(function, cfg, &mut all, &mut homes, &mut may_hoist);
    }

    // For each value, the nearest block that dominates its uses so far; users are placed before their operands.
    let mut needed: Vec<Option<Block>> = vec![None; homes.len()];
    let need = |needed: &mut [Option<Block>], homes: &[Block], id: Id, block: Block| {
        if function[id].op.is_pure() && !function[id].op.is_leaf() {
            let (home, mut common) = (homes[id.index()], needed[id.index()].unwrap_or(block));
            let mut climbs = 0..MAX_SINK;
            while !cfg.dominates(common, block) && common != home {
                common = if climbs.next().is_some() { cfg.idom(common) } else { home };
            }
            needed[id.index()] = Some(common);
        }
    };
    for &block in cfg.order() {
        function.terminator_operands(block).iter().for_each(|&operand| need(&mut needed, &homes, operand, block));
        for incoming in function.phis(block).iter().flat_map(|&phi| function.incoming(phi)) {
            need(&mut needed, &homes, incoming.value, incoming.from);
        }
    }
    for &id in all.iter().rev() {
        let home = homes[id.index()];
        if let Some(mut latest) = needed[id.index()] {
            // Into no loop, and out of none: past an exit, the operands would all have to be kept.
            while let Some(entered) = cfg.loops_around(latest).take_while(|around| !cfg.is_in(home, around)).last() {
                latest = cfg.idom(entered.header());
            }
            // Nor far when that frees fewer values than it keeps.
            let kept = function[id].args().iter().filter(|&&arg| !function[arg].op.is_leaf()).count();
            let conditional = cfg.preds(latest).len() == 1 || kept <= 1 || function[id].ty == crate::Type::Bool;
            if cfg.loop_of(latest) == cfg.loop_of(home) && conditional {
                homes[id.index()] = latest;
            }
        }
        function[id].args().iter().for_each(|&arg| need(&mut needed, &homes, arg, homes[id.index()]));
    }

    let is_phi = |id: &Id| matches!(function[*id].op, Op::Phi(_));
    let phis_first = all.iter().copied().filter(is_phi).chain(all.iter().copied().filter(|id| !is_phi(id)));
    let lists = Groups::new(function.blocks.len(), phis_first.map(|id| (homes[id.index()].index(), id)));
    for (block, data) in function.blocks.iter_mut() {
        data.insts.clear();
        data.insts.extend(&lists[block.index()]);
    }
}

/// Gives each instruction of `all` the home before the outermost loop that does not change it. Of those that come out
/// equal from different branches, one stays.
fn hoist(
    function: &mut Function,
    cfg: &Cfg,
    all: &mut Vec<Id>,
    homes: &mut [Block],
    may_hoist: &mut impl FnMut(&Function, Id, &Loop) -> bool,
) {
    let mut kept: Vec<Id> = function.ids().collect();
    let mut hoisted = HashMap::new();
    all.retain(|&id| {
        function.map_operands(id, |operand| kept[operand.index()]);
        let inst = function[id];
        let invariant = |around: &&Loop| {
            inst.args().iter().all(|arg| !cfg.is_in(homes[arg.index()], around))
                && (inst.op.is_pure() || may_hoist(function, id, around))
        };
        if (inst.op.is_pure() || matches!(inst.op, Op::Load(_)))
            && let Some(outermost) = cfg.loops_around(homes[id.index()]).take_while(invariant).last()
        {
            homes[id.index()] = cfg.idom(outermost.header());
            kept[id.index()] = *hoisted.entry((inst, outermost.header())).or_insert(id);
        }
        kept[id.index()] == id
    });
    for &block in cfg.order() {
        (0..function.phis(block).len())
            .for_each(|n| function.map_operands(function.insts(block)[n], |operand| kept[operand.index()]));
        function.map_terminator(block, |operand| kept[operand.index()]);
    }
}

/// Leads branches past arms that only jump on, other than into a loop. Tells whether any control flow changed.
pub fn bypass_empty_blocks(function: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &arm in cfg.order().iter().rev() {
        let (&[head], &Terminator::Jump(to), []) = (cfg.preds(arm), function.terminator(arm), function.insts(arm))
        else {
            continue;
        };
        // A phi's operand would be copied on both of the branch's edges, and in a loop each time round.
        let is_cheap = function.phis(to).is_empty()
            || cfg.loop_of(head) == cfg.loop_of(arm) && function.phis(to).len() <= 2 && cfg.preds(to).len() <= MAX_SINK;
        if is_cheap
            && cfg.loop_at(to).is_none()
            && matches!(function.terminator(head), Terminator::Branch(_, both) if !both.contains(&to))
        {
            function.retarget(head, arm, to);
            function.rename_pred(to, arm, head);
            function.blocks[arm].terminator = Terminator::Unreachable;
            changed = true;
        }
    }
    changed
}
