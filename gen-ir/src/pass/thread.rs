//! Jump threading: leading an edge straight to where it is known to go on.
//!
//! Front ends leave `break`, `continue` and `return` as a variable that is set on each edge and tested after a join.
//! An edge that brings such a constant gets its own copy of the little code up to the last branch that it decides.

use smallvec::SmallVec;

use super::convergence::convergent_loops;
use super::ssa::SsaUpdater;
use crate::analysis::{Cfg, LoopId};
use crate::arena::{Arena, Table};
use crate::eval::evaluate;
use crate::{Block, Function, Id, Op, Terminator};

/// The most blocks and instructions that are copied for one edge.
const MAX_BLOCKS: usize = 12;
const MAX_INSTS: usize = 16;
/// Finding an edge's phi operands takes time in proportion to the predecessors.
const MAX_PREDS: usize = 64;

/// An edge, the blocks that it is known to pass, and the block after those.
struct Path {
    from: Block,
    blocks: SmallVec<[Block; MAX_BLOCKS]>,
    to: Block,
}

/// Tells whether anything changed.
pub(super) fn thread_jumps(function: &mut Function, cfg: &mut Cfg, arena: &Arena) -> bool {
    let (mut paths, convergent) = (arena.vec(0), convergent_loops(function, cfg, arena));
    for &join in cfg.order().iter().filter(|&&block| (2..=MAX_PREDS).contains(&cfg.preds(block).len())) {
        let brings_constant = |from: Block| {
            let mut operands = function.phis(join).iter().flat_map(|&phi| function.incoming(phi));
            operands.any(|incoming| incoming.from == from && function.constant(incoming.value).is_some())
        };
        paths.extend(
            cfg.preds(join)
                .iter()
                .filter(|&&from| brings_constant(from))
                .filter_map(|&from| follow(function, cfg, &convergent, from, join)),
        );
    }
    if paths.is_empty() {
        return false;
    }
    let mut updater = SsaUpdater::new(arena);
    for Path { from, blocks, to } in paths {
        let shortcut = blocks.iter().rev().fold(to, |next, &block| {
            let copy = updater.copy_block(function, block);
            function.blocks[copy].terminator = Terminator::Jump(next);
            copy
        });
        function.retarget(from, blocks[0], shortcut);
    }
    cfg.update(function);
    updater.finish(function, cfg);
    true
}

/// Runs the code from an edge on, as far as it is pure and its branches are decided.
fn follow(function: &Function, cfg: &Cfg, convergent: &Table<LoopId, bool>, from: Block, join: Block) -> Option<Path> {
    let (mut known, mut blocks, mut path) = (SmallVec::<[(Id, u64); 2 * MAX_INSTS]>::new(), SmallVec::new(), None);
    let (mut previous, mut block, mut size) = (from, join, 0);
    // Passing a loop's header would give the loop a second entry.
    while blocks.len() < MAX_BLOCKS && cfg.loop_at(block).is_none() && cfg.preds(block).len() <= MAX_PREDS {
        let (insts, phis) = (function.insts(block), function.phis(block).len());
        size += insts.len() - phis;
        // Passing a loop's exit could take the sub-group operations before it out of that loop.
        let leaves_convergent_loop = |&to: &Block| {
            cfg.loops_around(block).take_while(|around| !cfg.is_in(to, around)).any(|left| convergent[left.id])
        };
        if function.terminator(block).successors().iter().any(leaves_convergent_loop) {
            break;
        }
        if size > MAX_INSTS || !insts[phis..].iter().all(|&id| function[id].op.is_pure()) {
            break;
        }
        let value = |known: &[(Id, u64)], id: Id| {
            function.constant(id).or_else(|| Some(known.iter().find(|entry| entry.0 == id)?.1))
        };
        for &id in insts {
            let inst = &function[id];
            let bits = match inst.op {
                Op::Phi(_) => function
                    .incoming(id)
                    .iter()
                    .find(|incoming| incoming.from == previous)
                    .and_then(|incoming| value(&known, incoming.value)),
                Op::Intrinsic(..) => None,
                _ => {
                    let mut operands = [0; 3];
                    let all = operands
                        .iter_mut()
                        .zip(inst.args())
                        .all(|(bits, &arg)| value(&known, arg).map(|found| *bits = found).is_some());
                    all.then(|| evaluate(inst.op, inst.ty, function[inst.args[0]].ty, operands)).flatten()
                }
            };
            known.extend(bits.map(|bits| (id, bits)));
        }
        blocks.push(block);
        previous = block;
        block = match *function.terminator(block) {
            Terminator::Jump(to) => to,
            Terminator::Branch(condition, to) if let Some(bits) = value(&known, condition) => {
                path = Some((blocks.len(), to[usize::from(bits == 0)]));
                to[usize::from(bits == 0)]
            }
            _ => break,
        };
    }
    let (len, to) = path?;
    blocks.truncate(len);
    Some(Path { from, blocks, to })
}
