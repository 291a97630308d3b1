//! Hoisting a load to the one that it continues, over branches that every path rejoins. The back end merges the loads of
//! one block only.

use core::cell::LazyCell;
use core::mem;

use crate::analysis::{Cfg, Location, Uniformity};
use crate::arena::{Arena, ArenaVec};
use crate::{Block, Function, Id, Op};

/// The most bytes that one message brings a work-item, and that it brings all of them from a uniform address.
const MERGED_BYTES: u32 = 16;
const MERGED_UNIFORM_BYTES: u32 = 128;
/// The most blocks that a load crosses at a time, and the most runs that are followed. They keep the pass linear.
const MAX_DISTANCE: usize = 8;
const MAX_RUNS: usize = 8;

/// Neighbouring bytes that a block loads, and that nothing may have written since.
#[derive(Clone, Copy)]
struct Run {
    bytes: Location,
    block: Block,
}

/// Tells whether anything moved.
pub(super) fn hoist_loads(function: &mut Function, cfg: &Cfg, arena: &Arena) -> bool {
    if cfg.order().len() < 3 {
        return false;
    }
    let moves = find_moves(function, cfg, arena);
    let mut moved = arena.table(0, false);
    moves.iter().for_each(|&(load, _)| moved[load] = true);
    if !moves.is_empty() {
        function.blocks.values_mut().for_each(|block| block.insts.retain(|&id| !moved[id]));
    }
    for &(load, to) in &moves {
        // The address is the run's base plus a constant, which may have been added too late.
        let address = function[function[load].args[0]];
        if !address.op.is_leaf() && Location::of(function, load).is_some_and(|it| it.offset != 0) {
            function.insts[load].args[0] = function.append(to, address);
        }
        function.blocks[to].insts.push(load);
    }
    !moves.is_empty()
}

/// Each load that continues a run, with that run's block.
fn find_moves<'a>(function: &Function, cfg: &Cfg, arena: &'a Arena) -> ArenaVec<'a, (Id, Block)> {
    let uniformity = LazyCell::new(|| Uniformity::new(function, cfg));
    let (mut moves, mut at_end) = (arena.vec(0), arena.block_table(function, &[][..]));
    let forget = |runs: &mut ArenaVec<Run>, id: Id| {
        if let Some(write) = function[id].op.has_effect().then(|| Location::of(function, id)).flatten() {
            runs.retain(|run| !write.may_share_object(&run.bytes));
        }
    };
    let crossings = arena.collect(cfg.order().iter().map(|&block| blocks_crossed(function, cfg, block)));
    // Only a block that a later load can move to has runs that matter at its end.
    let mut is_goal = arena.block_table(function, false);
    for (&block, _) in cfg.order().iter().zip(&crossings).rev().filter(|(_, crossed)| crossed.is_some()) {
        let is_load = |&id: &Id| matches!(function[id].op, Op::Load(_));
        is_goal[cfg.idom(block)] |= is_goal[block] || function.insts(block).iter().any(is_load);
    }
    for (&block, crossed) in cfg.order().iter().zip(crossings) {
        let mut runs = arena.vec(0);
        if let Some(between) = crossed.filter(|_| !at_end[cfg.idom(block)].is_empty()) {
            runs.extend_from_slice(mem::take(&mut at_end[cfg.idom(block)]));
            between.iter().flat_map(|&crossed| function.insts(crossed)).for_each(|&id| forget(&mut runs, id));
        }
        if runs.is_empty() && !is_goal[block] {
            continue;
        }
        for &id in function.insts(block).iter().filter(|&&id| !function[id].op.is_pure()) {
            forget(&mut runs, id);
            let Op::Load(access) = function[id].op else { continue };
            let is_sent = !access.volatile && !access.space.memory().is_in_registers();
            let Some(bytes) = Location::of(function, id).filter(|_| is_sent) else { continue };
            let has_room = |run: &Run| match run.bytes.bytes + bytes.bytes {
                ..=MERGED_BYTES => true,
                total => total <= MERGED_UNIFORM_BYTES && (run.block == block || uniformity.is_uniform(id)),
            };
            if let Some(run) = runs.iter_mut().find(|run| run.bytes.is_continued_by(&bytes) && has_room(run)) {
                run.bytes.bytes += bytes.bytes;
                moves.extend((run.block != block).then_some((id, run.block)));
            } else {
                runs.drain(..usize::from(runs.len() == MAX_RUNS));
                runs.push(Run { bytes, block });
            }
        }
        at_end[block] = runs.into_bump_slice();
    }
    moves
}

/// The blocks between `block` and its immediate dominator, if the two always run together and no loop lies between.
fn blocks_crossed<'a>(function: &Function, cfg: &'a Cfg, block: Block) -> Option<&'a [Block]> {
    let (first, last) = (cfg.position(cfg.idom(block)), cfg.position(block));
    let from_dominator = cfg.order().get(first..last).filter(|blocks| (1..=MAX_DISTANCE).contains(&blocks.len()))?;
    let leads_on = |&from: &Block| {
        let successors = function.terminator(from).successors();
        let is_inside = |&to: &Block| (cfg.position(from) + 1..=last).contains(&cfg.position(to));
        cfg.loop_of(from) == cfg.loop_of(block) && !successors.is_empty() && successors.iter().all(is_inside)
    };
    from_dominator.iter().all(leads_on).then(|| &from_dominator[1..])
}
