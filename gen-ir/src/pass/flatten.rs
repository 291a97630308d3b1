//! If-conversion: turning small branches into selects, and chains of tests into one.

use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::arena::{Arena, Table};
use crate::{Block, Function, Id, Incoming, Op, Terminator, Type};

/// The most work, in instructions, that is done needlessly to save a branch.
const MAX_COST: usize = 8;
/// Joins with more predecessors are left alone, as each change there rewrites all their operands.
const MAX_PREDS: u32 = 32;

/// Works from the last block up, so that inner branches go first. Tells whether anything changed.
pub(super) fn flatten_branches(function: &mut Function, cfg: &mut Cfg, arena: &Arena) -> bool {
    let mut preds = arena.block_table(function, 0);
    function.blocks().for_each(|block| preds[block] = cfg.preds(block).len() as u32);
    let mut pass = Flatten { function, cfg, preds };
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        while pass.flatten(block) || pass.absorb(block) {
            changed = true;
        }
    }
    if changed {
        cfg.update(function);
    }
    changed
}

struct Flatten<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    preds: Table<'a, Block, u32>,
}

impl Flatten<'_> {
    /// What it costs to run `arm` always; `None` if that is not allowed.
    fn cost(&self, head: Block, arm: Block) -> Option<usize> {
        let insts = self.function.insts(arm);
        if self.preds[arm] != 1 || insts.len() > 4 * MAX_COST || self.cfg.loop_of(arm) != self.cfg.loop_of(head) {
            return None;
        }
        let cost = |&id: &Id| match self.function[id].op {
            Op::DivS | Op::DivU | Op::RemS | Op::RemU => None,
            Op::FDiv | Op::Sqrt if self.function[id].ty == Type::F64 => None,
            Op::FNeg | Op::FAbs | Op::Bitcast | Op::Trunc | Op::ZExt | Op::SExt => Some(0),
            op => op.is_pure().then_some(1),
        };
        insts.iter().map(cost).sum()
    }

    fn flatten(&mut self, head: Block) -> bool {
        let Terminator::Branch(condition, to) = *self.function.terminator(head) else { return false };
        let costs = to.map(|arm| self.cost(head, arm));
        let next = to.map(|arm| *self.function.terminator(arm));
        if let ([Some(a), Some(b)], [Terminator::Jump(join), second]) = (costs, next)
            && second == next[0]
            && self.is_worth(a + b, join, to)
        {
            to.into_iter().for_each(|arm| self.hoist(head, arm));
            self.choose(head, condition, join, to);
            self.function.blocks[head].terminator = Terminator::Jump(join);
            return true;
        }
        for side in 0..2 {
            let (arm, join) = (to[side], to[1 - side]);
            let sources = if side == 0 { [arm, head] } else { [head, arm] };
            let Some(shared) = next[side].successors().iter().position(|&to| to == join) else { continue };
            let far = next[side].successors().iter().copied().find(|&to| to != join);
            if !costs[side].is_some_and(|cost| self.is_worth(cost, join, sources))
                || far.is_some_and(|far| self.preds[far] > MAX_PREDS)
            {
                continue;
            }
            self.hoist(head, arm);
            self.choose(head, condition, join, sources);
            self.function.blocks[head].terminator = match (next[side], far) {
                (Terminator::Branch(second, _), Some(far)) => {
                    let tests = [self.test(head, condition, side == 0), self.test(head, second, shared == 1)];
                    self.function.rename_pred(far, arm, head);
                    Terminator::Branch(self.append(head, Op::And, Type::Bool, &tests), [far, join])
                }
                _ => Terminator::Jump(join),
            };
            return true;
        }
        false
    }

    fn is_worth(&self, cost: usize, join: Block, sources: [Block; 2]) -> bool {
        let differs = |&&phi: &&Id| self.operand(phi, sources[0]) != self.operand(phi, sources[1]);
        self.preds[join] <= MAX_PREDS && cost + self.function.phis(join).iter().filter(differs).count() <= MAX_COST
    }

    fn operand(&self, phi: Id, from: Block) -> Id {
        self.function.incoming(phi).iter().find(|incoming| incoming.from == from).map_or(phi, |incoming| incoming.value)
    }

    fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Id]) -> Id {
        self.function.append(block, crate::Inst::new(op, ty, args))
    }

    fn test(&mut self, block: Block, condition: Id, holds: bool) -> Id {
        if holds { condition } else { self.append(block, Op::Not, Type::Bool, &[condition]) }
    }

    /// Moves the instructions of `arm` to the end of `head`, and leaves it unreachable.
    fn hoist(&mut self, head: Block, arm: Block) {
        let mut insts = core::mem::take(&mut self.function.blocks[arm]).insts;
        self.function.blocks[head].insts.append(&mut insts);
        // The empty list goes back, for its memory.
        self.function.blocks[arm].insts = insts;
    }

    /// Replaces two edges into `join` by one from `head`, with selects for its phis.
    fn choose(&mut self, head: Block, condition: Id, join: Block, sources: [Block; 2]) {
        for n in 0..self.function.phis(join).len() {
            let phi = self.function.insts(join)[n];
            let [a, b] = sources.map(|from| self.operand(phi, from));
            let value =
                if a == b { a } else { self.append(head, Op::Select, self.function[phi].ty, &[condition, a, b]) };
            let others: SmallVec<[Incoming; 4]> =
                self.function.incoming(phi).iter().copied().filter(|old| !sources.contains(&old.from)).collect();
            self.function.set_incoming(phi, others.into_iter().chain([Incoming { from: head, value }]));
        }
        self.preds[join] -= 1;
    }

    /// Appends to `head` the short block that it alone jumps to, so that the two can be an arm.
    fn absorb(&mut self, head: Block) -> bool {
        let Terminator::Jump(next) = *self.function.terminator(head) else { return false };
        let terminator = *self.function.terminator(next);
        let crowded = terminator.successors().iter().any(|&to| self.preds[to] > MAX_PREDS);
        if self.preds[next] != 1 || self.function.insts(next).len() > 4 * MAX_COST || crowded {
            return false;
        }
        for n in 0..self.function.phis(next).len() {
            let phi = self.function.insts(next)[n];
            let (value, ty) = (self.operand(phi, head), self.function[phi].ty);
            let always = self.function.make(Op::Const(1), Type::Bool, &[]);
            self.function.insts[phi] = crate::Inst::new(Op::Select, ty, &[always, value, value]);
        }
        self.hoist(head, next);
        self.function.blocks[head].terminator = terminator;
        terminator.successors().iter().for_each(|&to| self.function.rename_pred(to, next, head));
        true
    }
}
