//! Strength reduction: an induction variable that takes several instructions to derive gets a phi and one addition.

use core::iter;

use smallvec::SmallVec;

use crate::analysis::{BasicInduction, Cfg, Induction, Inductions, Loop, def_blocks};
use crate::arena::{Arena, ArenaVec};
use crate::rewrite::{Rewriter, Writer};
use crate::{Block, Function, Id, Incoming, Inst, List, Op, Type};

/// Each new phi holds a register through its loop, so a loop that needs more than this gets none.
const MAX_PHIS: u32 = 6;
/// The longest derivation that is followed.
const MAX_CHAIN: usize = 8;

/// Reduces the `i32` induction variables of a function whose loop-invariant code is hoisted. Tells whether there were
/// any.
pub(super) fn reduce_strength(function: &mut Function, cfg: &Cfg, rewriter: &mut Rewriter, arena: &Arena) -> bool {
    if cfg.loops().is_empty() {
        return false;
    }
    let defs = def_blocks(function, arena);
    let inductions = Inductions::new(function, cfg, &defs, arena);
    let candidates = candidates(function, cfg, &inductions, arena);
    let header = |id: Id| cfg.loop_of(defs[id]).map_or(Block::ENTRY, |around| around.header());
    let mut counts = arena.block_table(function, 0);
    candidates.iter().for_each(|&id| counts[header(id)] += 1);

    let chosen = candidates.into_iter().filter(|&id| counts[header(id)] <= MAX_PHIS);
    let plans = arena.collect(chosen.filter_map(|id| Plan::new(function, &inductions, id)));
    if plans.is_empty() {
        return false;
    }
    rewriter.amend(function, |out| {
        for plan in &plans {
            let block = defs[plan.value];
            cfg.loop_of(block).into_iter().for_each(|around| plan.apply(out, cfg, block, around));
        }
    });
    true
}

/// The induction variables that every iteration computes through one that nothing else needs.
fn candidates<'a>(function: &Function, cfg: &Cfg, inductions: &Inductions, arena: &'a Arena) -> ArenaVec<'a, Id> {
    // A constant that is added last stays, so that neighbouring addresses share one variable.
    let is_offset = |id: Id| matches!(function[id].op, Op::Add) && function.constant(function[id].args[1]).is_some();
    let base = |id: Id| inductions.source(id).filter(|_| is_offset(id)).unwrap_or(id);
    let mut needed = arena.value_table(function, false);
    for &block in cfg.order() {
        for &user in function.insts(block).iter().filter(|&&user| inductions.source(user).is_none()) {
            function.for_each_operand(user, |operand| {
                if inductions.source(operand).is_some() {
                    needed[base(operand)] = true;
                }
            });
        }
    }
    let saves_work = |id: Id| {
        let from = inductions.source(id).map(base);
        from.is_some_and(|from| inductions.source(from).is_some() && !needed[from])
    };
    let is_in_each_round = |block| cfg.loop_of(block).is_some_and(|around| cfg.dominates_latch(block, around));
    let is_candidate = |&id: &Id| needed[id] && function[id].ty == Type::I32 && saves_work(id);
    let blocks = cfg.order().iter().filter(|&&block| is_in_each_round(block));
    arena.collect(blocks.flat_map(|&block| function.insts(block)).copied().filter(is_candidate))
}

/// How to reduce one variable, noted before any is changed.
struct Plan {
    value: Id,
    /// Its derivation from the basic variable on: each instruction, and its operand that is an induction variable.
    chain: SmallVec<[(Inst, Id); MAX_CHAIN]>,
    basic: BasicInduction,
}

impl Plan {
    fn new(function: &Function, inductions: &Inductions, value: Id) -> Option<Self> {
        let mut chain = SmallVec::new();
        for id in iter::successors(Some(value), |&id| inductions.source(id)).take(MAX_CHAIN) {
            match inductions.get(id)? {
                Induction::Derived { from } => chain.insert(0, (function[id], from)),
                Induction::Basic(basic) => return Some(Self { value, chain, basic }),
            }
        }
        None
    }

    /// Derives the first value and the step in the preheader, and turns the variable itself into the phi.
    fn apply(&self, out: &mut Writer, cfg: &Cfg, def_block: Block, around: &Loop) {
        let (preheader, header, latch) = (cfg.preheader(around), around.header(), cfg.latch(around));
        let BasicInduction { mut start, mut step, .. } = self.basic;
        out.resume(preheader);
        for &(Inst { op, ty, args: [a, b, _], .. }, from) in &self.chain {
            let with = |value: Id| [a, b].map(|arg| if arg == from { value } else { arg });
            start = out.op(op, with(start));
            step = match op {
                Op::Mul | Op::Shl => out.op(op, with(step)),
                Op::Sub if b == from => {
                    let zero = out.constant(ty, 0);
                    out.op(Op::Sub, [zero, step])
                }
                _ => step,
            };
        }
        let (phi, ty) = (self.value, out.ty(self.value));
        out.function.insts[phi] = Inst::new(Op::Phi(List::default()), ty, &[]);
        out.resume(latch);
        let next = out.op(Op::Add, [phi, step]);
        let function = &mut out.function;
        let incoming = [Incoming { from: preheader, value: start }, Incoming { from: latch, value: next }];
        function.set_incoming(phi, incoming);
        function.blocks[def_block].insts.retain(|&id| id != phi);
        function.blocks[header].insts.insert(0, phi);
    }
}
