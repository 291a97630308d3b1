//! Value-range propagation: folding what the branches above an instruction, and the bounds of loop counters, decide.
//!
//! One walk of the dominator tree keeps an interval for each integer, and the order of each pair that a branch has
//! compared. Bounds checks and clamps that cannot fire go, and signed operations on natural numbers become unsigned.
//! A counter's range is also kept as its known bits, which narrow the arithmetic on it from then on.

use crate::analysis::{BasicInduction, Cfg, Counter, DefBlocks, Loop, Orders, Range, def_blocks};
use crate::arena::{Arena, ArenaMap, ArenaVec, Table};
use crate::{Block, Builtin, Function, Id, Incoming, IntCond, Op, Terminator, Type};

/// How many levels of `and`, `or` and `not` are looked through in a condition.
const MAX_DEPTH: u32 = 4;

/// Tells whether any branch has been decided. All else that it leaves to fold can wait for the next rewriting.
pub(super) fn propagate_ranges(function: &mut Function, cfg: &Cfg, arena: &Arena) -> bool {
    let mut facts = Facts { ranges: arena.value_table(function, None), orders: arena.map(), undo: arena.vec(32) };
    let defs = (!cfg.loops().is_empty()).then(|| def_blocks(function, arena));
    // The dominators of the current block, each with the length that the undo log had at its start.
    let mut scopes = arena.vec::<(Block, usize)>(16);
    let mut has_decided = false;
    for &block in cfg.dominator_preorder(arena) {
        while let Some((_, len)) = scopes.pop_if(|&mut (outer, _)| !cfg.dominates(outer, block)) {
            facts.forget_since(len);
        }
        scopes.push((block, facts.undo.len()));
        if let &[from] = cfg.preds(block)
            && let Terminator::Branch(condition, [then, _]) = *function.terminator(from)
        {
            facts.assume(function, condition, block == then, MAX_DEPTH);
        }
        let around = cfg.loop_at(block).zip(defs.as_ref());
        around.into_iter().for_each(|(which, defs)| facts.bound_counters(function, cfg, defs, which));
        for &phi in function.phis(block).iter().filter(|&&phi| function[phi].ty == Type::Bool) {
            facts.ranges[phi] = tested_on_entry(function, cfg, block, phi).map(|holds| Range::exactly(holds.into()));
        }
        for n in around.map_or(0, |_| function.phis(block).len())..function.insts(block).len() {
            let id = function.insts(block)[n];
            if function[id].ty.is_int() {
                facts.ranges[id] = facts.derive(function, id);
            }
            facts.fold(function, id);
        }
        if let Terminator::Branch(condition, to) = *function.terminator(block)
            && let Some(holds) = facts.decide(function, condition, MAX_DEPTH)
        {
            function.blocks[block].terminator =
                Terminator::Branch(function.make_constant(Type::Bool, holds.into()), to);
            has_decided = true;
        }
    }
    has_decided
}

/// The value of a boolean phi of `block`, if every edge that brings an operand has been taken because of that operand.
/// Rotation leaves such a phi where a loop's body repeats its test.
fn tested_on_entry(function: &Function, cfg: &Cfg, block: Block, phi: Id) -> Option<bool> {
    let outcome = |&Incoming { from, value }: &Incoming| {
        let (from, to) = match (function.terminator(from), cfg.preds(from)) {
            (Terminator::Jump(_), &[before]) => (before, from),
            _ => (from, block),
        };
        let Terminator::Branch(condition, [then, _]) = *function.terminator(from) else { return None };
        (condition == value && function[value].op != Op::Undef).then_some(to == then)
    };
    function.incoming(phi).iter().map(outcome).reduce(|a, b| a.filter(|_| a == b))?
}

/// What a fact replaced.
enum Undo {
    Range(Id, Option<Range>),
    Orders([Id; 2], Orders),
}

/// What holds in the current block.
struct Facts<'a> {
    /// Beyond what a value's known bits say. A boolean is 0 or 1 here.
    ranges: Table<'a, Id, Option<Range>>,
    /// By the pair, with the lower id first.
    orders: ArenaMap<'a, [Id; 2], Orders>,
    undo: ArenaVec<'a, Undo>,
}

/// A comparison with the lower id first.
fn ordered(cond: IntCond, a: Id, b: Id) -> (IntCond, [Id; 2]) {
    if a < b { (cond, [a, b]) } else { (cond.swapped(), [b, a]) }
}

impl Facts<'_> {
    fn forget_since(&mut self, len: usize) {
        for undo in self.undo.drain(len..).rev() {
            match undo {
                Undo::Range(id, range) => self.ranges[id] = range,
                Undo::Orders(pair, orders) => _ = self.orders.insert(pair, orders),
            }
        }
    }

    fn range(&self, function: &Function, id: Id) -> Range {
        let (inst, group_size) = (&function[id], || function.kernel()?.group_size);
        let by_bits = match inst.op {
            Op::Const(bits) => return Range::exactly(inst.ty.signed(bits)),
            Op::Builtin(Builtin::LocalId(axis)) if let Some(size) = group_size() => {
                Range::up_to(i64::from(size[axis as usize].min(i32::MAX as u32)) - 1)
            }
            _ => Range::from_known_zeros(inst.ty, function.known_zeros(id)),
        };
        self.ranges[id].map_or(by_bits, |range| range.intersection(by_bits))
    }

    /// An `undef` may differ at each use, so nothing is learnt of it.
    fn refine(&mut self, function: &Function, id: Id, range: Range) {
        if function[id].op != Op::Undef {
            self.undo.push(Undo::Range(id, self.ranges[id].replace(range)));
        }
    }

    fn derive(&self, function: &Function, id: Id) -> Option<Range> {
        let (inst, of) = (&function[id], |id| self.range(function, id));
        match (inst.op, inst.args()) {
            (Op::Phi(_), _) => function.incoming(id).iter().map(|incoming| of(incoming.value)).reduce(Range::union),
            (Op::Select, &[_, a, b]) => Some(of(a).union(of(b))),
            (_, &[a, ..]) if !function[a].ty.is_int() => None,
            (Op::SExt, &[a]) => Some(of(a)),
            (Op::ZExt, &[a]) => Some(of(a)).filter(|range| range.is_natural()),
            (Op::Trunc, &[a]) => Some(of(a)).filter(|range| range.fits(inst.ty)),
            (op, &[a, b]) => Range::apply(op, inst.ty, of(a), of(b)),
            _ => None,
        }
    }

    fn assume(&mut self, function: &Function, condition: Id, holds: bool, depth: u32) {
        self.refine(function, condition, Range::exactly(holds.into()));
        match (function[condition].op, function[condition].args()) {
            (Op::ICmp(cond), &[a, b]) if function[a].ty.is_int() => {
                self.assume_order(function, if holds { cond } else { cond.negated() }, a, b);
            }
            _ if depth == 0 => {}
            (Op::Not, &[a]) => self.assume(function, a, !holds, depth - 1),
            (op @ (Op::And | Op::Or), both) if holds == (op == Op::And) => {
                both.iter().for_each(|&each| self.assume(function, each, holds, depth - 1));
            }
            _ => {}
        }
    }

    fn assume_order(&mut self, function: &Function, cond: IntCond, a: Id, b: Id) {
        let [first, second] = [a, b].map(|id| self.range(function, id));
        self.refine(function, a, first.satisfying(cond, second));
        self.refine(function, b, second.satisfying(cond.swapped(), first));
        let (cond, pair) = ordered(cond, a, b);
        let orders = self.orders.entry(pair).or_insert(Orders::ANY);
        self.undo.push(Undo::Orders(pair, core::mem::replace(orders, orders.intersection(Orders::of(cond)))));
    }

    fn decide_order(&self, function: &Function, cond: IntCond, a: Id, b: Id) -> Option<bool> {
        let (cond, pair @ [a, b]) = ordered(cond, a, b);
        let by_ranges = Orders::between(self.range(function, a), self.range(function, b));
        self.orders.get(&pair).map_or(by_ranges, |&known| known.intersection(by_ranges)).decide(cond)
    }

    /// The value of a boolean that is not a constant itself, if it is certain here.
    fn decide(&self, function: &Function, condition: Id, depth: u32) -> Option<bool> {
        if let Some(known) = self.ranges[condition] {
            return Some(known.low != 0);
        }
        let inner = |id| self.decide(function, id, depth - 1);
        match (function[condition].op, function[condition].args()) {
            (Op::ICmp(cond), &[a, b]) if function[a].ty.is_int() => self.decide_order(function, cond, a, b),
            _ if depth == 0 => None,
            (Op::Not, &[a]) => inner(a).map(|holds| !holds),
            (op @ (Op::And | Op::Or), &[a, b]) => {
                let (sides, decisive) = ([inner(a), inner(b)], op == Op::Or);
                if sides.contains(&Some(decisive)) { Some(decisive) } else { sides[0].and(sides[1]) }
            }
            _ => None,
        }
    }

    /// Simplifies an instruction in place.
    fn fold(&self, function: &mut Function, id: Id) {
        let inst = function[id];
        let is_natural = |id: &Id| function[*id].ty.is_int() && self.range(function, *id).is_natural();
        let unsigned = match (inst.op, inst.args()) {
            (Op::Select | Op::And | Op::Or, &[first, ..]) if function[first].ty == Type::Bool => {
                return self.fold_conditions(function, id);
            }
            (Op::MinS | Op::MaxS | Op::MinU | Op::MaxU, &[a, b]) => {
                let at_most = if matches!(inst.op, Op::MinS | Op::MaxS) { IntCond::LeS } else { IntCond::LeU };
                let is_sorted = |&[x, y]: &[Id; 2]| self.decide_order(function, at_most, x, y) == Some(true);
                if let Some([lesser, greater]) = [[a, b], [b, a]].into_iter().find(is_sorted) {
                    function.replace_by_copy(id, if matches!(inst.op, Op::MinS | Op::MinU) { lesser } else { greater });
                }
                return;
            }
            (Op::SExt, _) => Op::ZExt,
            (Op::DivS, _) => Op::DivU,
            (Op::RemS, _) => Op::RemU,
            _ => return,
        };
        if inst.args().iter().all(is_natural) {
            function.insts[id].op = unsigned;
        }
    }

    fn fold_conditions(&self, function: &mut Function, id: Id) {
        let inst = function[id];
        for (n, &arg) in inst.args().iter().enumerate() {
            if function[arg].ty == Type::Bool
                && let Some(holds) = self.decide(function, arg, MAX_DEPTH)
            {
                function.insts[id].args[n] = function.make_constant(Type::Bool, holds.into());
            }
        }
    }

    /// Learns what it can of a loop's basic induction variables, from the facts before the loop.
    fn bound_counters(&mut self, function: &mut Function, cfg: &Cfg, defs: &DefBlocks, which: &Loop) {
        for n in 0..function.phis(which.header()).len() {
            let phi = function.insts(which.header())[n];
            if let Some(BasicInduction { start, step, .. }) = BasicInduction::new(function, cfg, defs, which, phi) {
                let common = function.known_zeros(start) & function.known_zeros(step);
                function.add_known_zeros(phi, common & !common.wrapping_add(1));
            }
        }
        let Some(counter) = Counter::find(function, cfg, defs, which) else { return };
        let Counter { variable: BasicInduction { phi, start, next, .. }, tested, cond, bound, .. } = counter;
        if let Some(range) = self.counter_range(function, &counter) {
            self.ranges[phi] = Some(range);
            function.add_known_zeros(phi, range.known_zeros());
        }
        if tested == next && self.decide_order(function, cond, start, bound) == Some(true) {
            self.assume_order(function, cond, phi, bound);
        }
    }

    /// The values of a counter's phi, if it is certain not to wrap.
    fn counter_range(&self, function: &Function, counter: &Counter) -> Option<Range> {
        let Counter { variable, tested, cond, bound, .. } = *counter;
        let [start, step, bound] = [variable.start, variable.step, bound].map(|id| self.range(function, id));
        let (ty, tests_next) = (function[tested].ty, tested == variable.next);
        let advanced = |range| Range::apply(Op::Add, ty, range, step);
        let cond = match cond {
            IntCond::Ne => meeting_order(if tests_next { advanced(start)? } else { start }, step, bound)?,
            _ => cond,
        };
        // Assume that it only moves away from its start, and then check that no step wraps.
        let onward = match (step.low >= 0, step.high <= 0) {
            (true, _) => Range { low: start.low, ..Range::full(ty) },
            (_, true) => Range { high: start.high, ..Range::full(ty) },
            _ => return None,
        };
        let passing = onward.satisfying(cond, bound);
        let all = start.union(if tests_next { passing } else { advanced(passing)? });
        (!tests_next || advanced(all).is_some()).then_some(all)
    }
}

/// The order that `!=` stands for in the test of a counter that is first tested at `first`, if it must meet its bound.
fn meeting_order(first: Range, step: Range, bound: Range) -> Option<IntCond> {
    let step = step.constant()?;
    let lands = || bound.constant()?.checked_sub(first.constant()?)?.checked_rem(step);
    match step {
        _ if step.unsigned_abs() != 1 && lands() != Some(0) => None,
        1.. => (first.high <= bound.low).then_some(IntCond::LtS),
        _ => (first.low >= bound.high).then_some(IntCond::GtS),
    }
}
