//! Scalar promotion in loops: memory that a loop updates at one address is a value while it runs, and is stored after.
//!
//! If other loads in the loop may see that memory, the stores stay where they are, and only its own loads go.

use super::ssa::SsaUpdater;
use crate::analysis::{Cfg, DefBlocks, Location, Loop, def_blocks};
use crate::arena::{Arena, ArenaVec};
use crate::{Block, Function, Id, Inst, Op, Terminator, Type};

/// A loop with more accesses is left alone, since each is compared with all the others.
const MAX_ACCESSES: usize = 64;

/// Tells whether any access left its loop. Loop-invariant addresses must have been hoisted.
pub(super) fn sink_stores(function: &mut Function, cfg: &mut Cfg, arena: &Arena) -> bool {
    let is_store = |&id: &Id| matches!(function[id].op, Op::Store(_));
    let writes = |which: &&Loop| cfg.blocks_of(which).iter().any(|&block| function.insts(block).iter().any(is_store));
    let loops = arena.collect(cfg.loops().iter().filter(|each| cfg.is_innermost(each)).filter(writes));
    if loops.is_empty() {
        return false;
    }
    let (defs, mut updater, mut changed) = (def_blocks(function, arena), SsaUpdater::new(arena), false);
    for each in loops {
        let cells = promotable(function, cfg, &defs, each, arena);
        if !cells.is_empty() {
            let after = split_exit(function, cfg, each);
            cells.iter().for_each(|cell| cell.promote(function, &defs, &mut updater, cfg.preheader(each), after));
            changed = true;
        }
    }
    if changed {
        cfg.update(function);
        updater.finish(function, cfg);
    }
    changed
}

fn accesses(function: &Function, cfg: &Cfg, of: &Loop) -> impl Iterator<Item = (Id, Location)> {
    let insts = cfg.blocks_of(of).iter().flat_map(|&block| function.insts(block));
    insts.filter_map(|&id| Some((id, Location::of(function, id)?)))
}

/// A place in memory, with all of a loop's accesses to it.
struct Cell<'a> {
    /// One of its stores.
    store: Inst,
    accesses: ArenaVec<'a, Id>,
    /// Whether loads at other addresses may touch it too.
    is_watched: bool,
}

/// The cells of a loop that only its latch leaves. Each is stored in every iteration, so the load before the loop and
/// the store after it touch nothing that the work-item would not.
fn promotable<'a>(
    function: &Function,
    cfg: &Cfg,
    defs: &DefBlocks,
    of: &Loop,
    arena: &'a Arena,
) -> ArenaVec<'a, Cell<'a>> {
    let all = arena.collect(accesses(function, cfg, of).take(MAX_ACCESSES + 1));
    if all.len() > MAX_ACCESSES || !cfg.exiting_blocks(function, of).eq([cfg.latch(of)]) {
        return arena.vec(0);
    }
    let mut cells = arena.vec::<Cell>(0);
    for &(id, at) in &all {
        let store = function[id];
        let is_candidate = matches!(store.op, Op::Store(access) if !access.volatile)
            && !at.is_constant()
            && !cfg.is_in(defs[store.args[0]], of)
            && cfg.dominates(defs[id], cfg.latch(of))
            && !cells.iter().any(|cell| cell.accesses.contains(&id));
        if !is_candidate {
            continue;
        }
        let touching = all.iter().filter(|(_, other)| other.may_alias(&at));
        let (own, others) =
            (touching.clone().filter(|(_, other)| *other == at), touching.filter(|(_, other)| *other != at));
        let loads = |&(id, _): &(Id, Location)| matches!(function[id].op, Op::Load(access) if !access.volatile);
        let is_watched = others.clone().next().is_some();
        if !is_watched || others.clone().all(loads) && own.clone().any(loads) {
            cells.push(Cell { store, accesses: arena.collect(own.map(|&(id, _)| id)), is_watched });
        }
    }
    cells
}

/// Puts a new block on the edge by which the latch leaves the loop.
fn split_exit(function: &mut Function, cfg: &Cfg, of: &Loop) -> Block {
    let (latch, after) = (cfg.latch(of), function.add_block());
    for &exit in { *function.terminator(latch) }.successors().iter().filter(|&&to| to != of.header()) {
        function.retarget(latch, exit, after);
        function.rename_pred(exit, latch, after);
        function.blocks[after].terminator = Terminator::Jump(exit);
    }
    after
}

impl Cell<'_> {
    fn promote(
        &self,
        function: &mut Function,
        defs: &DefBlocks,
        updater: &mut SsaUpdater,
        preheader: Block,
        after: Block,
    ) {
        let Inst { op: Op::Store(access), args: [address, stored, _], .. } = self.store else { return };
        let ty = function[stored].ty;
        let value = function.append(preheader, Inst::new(Op::Load(access), ty, &[address]));
        for &id in &self.accesses {
            if function[id].ty == Type::Void {
                if self.is_watched {
                    repeat(function, defs[id], id);
                }
                function.insts[id] = Inst::new(Op::Bitcast, ty, &[function[id].args[1]]);
                function.forget_known_zeros(id);
                updater.add_definition(function, value, id);
            } else {
                function.replace_by_copy(id, value);
            }
        }
        if !self.is_watched {
            function.append_op(after, Op::Store(access), [address, value]);
        }
    }
}

/// Puts a copy of an instruction next to it.
fn repeat(function: &mut Function, block: Block, id: Id) {
    function.append(block, function[id]);
    let insts = &mut function.blocks[block].insts;
    let place = insts.iter().position(|&each| each == id).unwrap_or(insts.len() - 1);
    insts[place..].rotate_right(1);
}
